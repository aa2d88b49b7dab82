"""A rewrite is judged by what it loses. It quotes nothing, so the model may not know what goes.

    def open():                 def open():
        latch.lift()                latch.lift(2)
    def shut():         ->      # el resto sigue igual
        latch.drop()

No wording matters here. Each function gives the id of the rule that refuses, with its values.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from ..symbols import Symbol, SymbolError, symbols_of
from ..text.lexing import is_comment, is_prose
from ..text.lines import align, has_word, normalized_lines, similarity

Loss = tuple[str, *tuple[object, ...]]

_MANY_LINES = 3
_SHORT_FILE = 5
_MOST_NAMED = 10
_MOST_COMPARED = 50
_ALIKE = 0.6
_NOTICE = r"[*_]*[(\[\uff08].*[)\]\uff09][*_]*|\W*(?:\.\.\.|\u22ee).*"
_WORDS_ALONE = r"\w[\w ,'-]*[.!\u3002]?"


def of_rewrite(path: str, old: str, new: str, moved: Counter[str]) -> Loss | None:
    """`moved` counts the normalized lines that the reply's other edits add."""
    old_lines, new_lines = normalized_lines(old), normalized_lines(new)
    gone = Counter(old_lines) - Counter(new_lines) - moved
    if names := _lost_definitions(path, old, new, gone):
        listed = ", ".join(f"`{name}`" for name in names[:_MOST_NAMED])
        return "loses_definitions", listed + (" and more" if names[_MOST_NAMED:] else "")
    if loss := _under_a_remark(path, old_lines, new_lines, gone):
        return loss
    if (gone and not new_lines) or (
        2 * len(new_lines) < len(old_lines) and _is_a_part(path, old, new, gone)
    ):
        return "loses_most", len(old_lines) - gone.total(), len(old_lines)
    return None


def _is_a_part(path: str, old: str, new: str, gone: Counter[str]) -> bool:
    """Most of the file is gone, and not from functions that are still there in a shorter form."""
    functions = (old[s.start : s.end] for s in _definitions(path, old) if s.kind == "function")
    lost = (gone - Counter(normalized_lines("".join(functions)))).total()
    is_from_the_middle = new[:1] in (" ", "\t") and not old[:1].isspace()
    is_unrelated = set(re.findall(r"\w+", new)).isdisjoint(re.findall(r"\w+", old))
    return 2 * lost > len(normalized_lines(old)) > _SHORT_FILE or is_from_the_middle or is_unrelated


def lines_under_a_remark(path: str, old: str, new: str) -> Loss | None:
    old_lines, new_lines = normalized_lines(old), normalized_lines(new)
    return _under_a_remark(path, old_lines, new_lines, Counter(old_lines) - Counter(new_lines))


def _lost_definitions(path: str, old: str, new: str, gone: Counter[str]) -> list[str]:
    """Those that were neither kept, nor moved, nor renamed. Without a grammar, none is known."""
    before, after = _definitions(path, old), _definitions(path, new)
    kept, known = Counter(symbol.name for symbol in after), {symbol.name for symbol in before}
    added = [symbol for symbol in after if symbol.name not in known]
    lost: list[Symbol] = []
    for symbol in before:
        if kept[symbol.name] or (lost and symbol.start < lost[-1].end):
            continue
        text = old[symbol.start : symbol.end]
        lines = list(filter(has_word, normalized_lines(text)))
        if 2 * sum(line in gone for line in lines) <= len(lines) and len(lines) > 2:
            continue  # Its body is still there.
        successor = next(
            (s for s in added[:_MOST_COMPARED] if _succeeds(s, new, symbol, text)), None
        )
        if successor:
            added.remove(successor)
        elif any(line in gone for line in lines):
            lost.append(symbol)
    return [symbol.name for symbol in lost]


def _definitions(path: str, text: str) -> list[Symbol]:
    with suppress(SymbolError):
        return [s for s in symbols_of(path, text) if s.kind not in ("local", "heading", "key")]
    return []


def _succeeds(symbol: Symbol, text: str, old: Symbol, old_text: str) -> bool:
    """A new definition is an old one under another name or in another class."""
    if symbol.path[-1] == old.path[-1]:
        return True
    if symbol.kind == old.kind == "value" and old_text.count("\n") == 1:
        return symbol.path[:-1] == old.path[:-1]  # A line is too short to show a likeness.
    return similarity(text[symbol.start : symbol.end], old_text) >= _ALIKE


def _under_a_remark(
    path: str, old: Sequence[str], new: Sequence[str], gone: Counter[str]
) -> Loss | None:
    """A run of lines is gone, and nothing but a comment or a notice stands in its place."""
    known = set(old)
    for run in align(old, new):
        lost = [old[i] for i in run.old if old[i] in gone and has_word(old[i])]
        put = [new[j] for j in run.new if new[j] not in known]
        # A line that only rewords one of those that went stands for that one alone.
        for line in put[:_MOST_COMPARED]:
            if reworded := [x for x in lost[:2] + lost[-2:] if similarity(x, line) > _ALIKE]:
                lost.remove(reworded[0])
                put.remove(line)
        code = [line for line in lost if not is_comment(path, line)]
        is_much = len(code) >= _MANY_LINES or (code and len(run.old) == len(old))
        if is_much and put and all(_is_remark(path, line, code) for line in put):
            return "loses_lines", put[0][:100], len(lost), code[0][:100]
    return None


def _is_remark(path: str, line: str, code: Sequence[str]) -> bool:
    if is_comment(path, line) or re.fullmatch(_NOTICE, line) or line.startswith(('"""', "pass #")):
        return True
    if (
        is_prose(path)
        or not re.fullmatch(_WORDS_ALONE, line)
        or line.startswith(("pass", "return"))
    ):
        return False
    return not any(re.fullmatch(_WORDS_ALONE, each) for each in code)
