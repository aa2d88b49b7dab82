"""Catch a comment or a `...` that stands in for code which the edit would delete.

    def open():                 def open():
        latch.lift()                latch.lift(2)
    def shut():         ->      # el resto sigue igual
        latch.drop() ...

The shape convicts in any language: a short comment stands alone where much code went. Wording can
convict with less code gone ("rest unchanged"), or acquit ("moved to gate.py").
"""

import re
from collections import Counter
from enum import IntEnum

from ..text.lexing import is_prose, without_strings
from ..text.lines import align, has_word, normalized_lines, similarity

_OPENS_COMMENT = (
    r"#+|//+|--|;+|%+|!|\"{3}|'{3}|'(?!.*')|\"(?!.*\")|\{?/\*+|<!--|[(@]\*|\{[#-]"
    r"|<%#|REM|\.\.(?= )"
)
_COMMENT = (
    rf"(?:pass )?(?:{_OPENS_COMMENT}|\* )(.*?)(?:\*+[/@)]\}}?|-->|[#-]\}}|%>|\"{{3}}|'{{3}})?"
    r"|[*_]*[(\[<](.*)[)\]>][*_]*|(\.\.\.(?: .*)?)"
)
_REAL_COMMENT = (
    rf"(?:pass )?(?:{_OPENS_COMMENT})(?:[ *]|[^\x00-\x7f]|\.\.\.|$)|//|\{{?/\*|<!--|\"{{3}}"
)
_AFTER_CODE = r"\{ ?/\*(.*)\*/ ?\}[;,]?$| (?:#|//) (.*)|/\*( ?\.\.\..*?)\*/|\"\.\.\.\": \"(.*)\""
_DOTS_ALONE = r"\u22ee|\. \. \.|\[\.\.\.\]|\{\{ \.\.\. \}\}|.*\) \{ \.\.\. \}"
_THINGS = (
    r"(?:code|file\b|function|method|class|body|content|implementation|logic|import|line|item|test"
    r"|field|propert|case|route|style|component|config|setting|script|module|definition|entr"
    r"|section|document|rule|handler|option|step|helper|markup|key|everything)\w*"
)
_STATE = (
    r"(?:unchanged|the same|same as (?:before|above)|as before|as[- ]is|as it was|omitted|intact"
    r"|not shown|unmodified|untouched|for brevity|truncated|no changes?(?: needed)?)"
)
_WHICH = r"(?:rest|remainder|remaining|existing|previous|original)"
_WORD = r"(?:[\w.'`(),/-]+ )"
_LEAD = r"(?:keep |your |all )?(?:the )?"
_ABOUT_CODE = (
    rf"{_LEAD}(?:(?:{_WHICH}|other) {_WORD}{{0,4}}{_THINGS}|rest(?! of)) {_WORD}{{0,3}}\(?{_STATE}"
)
_PERHAPS = (
    rf"{_LEAD}{_WHICH} {_WORD}{{0,4}}{_THINGS}"
    r"(?: (?:goes |go |continues )?(?:here|above|below)| remains?| continues| follows)?"
    r"|(?:existing|remaining) \w+s|etc|snip(?:ped)?"
    rf"|(?:{_WORD}{{0,2}}|{_WORD}{{0,4}}{_THINGS} {_WORD}{{0,2}})\(?{_STATE}"
    rf"(?:,? {_STATE}| here| above| below| (?:in|to) this {_THINGS})?"
    rf"|{_LEAD}(?:other )?{_STATE} {_THINGS}|(?:unchanged|omitted|not shown): .*"
)
# "Unchanged", "omitted" and "the rest", in the other languages in which models most often answer.
_STAYS = (
    "不变|不變|省略|其余|同上|原有|现有代码"
    "|変更なし|そのまま|既存の|생략|동일|나머지|기존 코드"
    "|без изменений|остальн"
    r"|sin cambios|sem altera|\bresto d|reste d[ue]|inchang|unverändert|invariat|\bigual$"
)
_SAYS_IT_WENT = (
    r"remov|delet|\bmoved|no longer|deprecat|obsolete|replaced|instead|dropped|\bnow\b|unused"
    r"|\btodo\b|fixme|no-?op|nothing|\bempty|ignor|disabled|\bnot \w+ed|handled|\bsee "
    r"|intention|purpose"
    r"|elimin|suprim|supprim|entfernt|verschoben|movid|déplac|rimoss"
    "|删除|移除|废弃|移至|移到|削除|移動|廃止|삭제|제거|удал|перенес"
)
_HAS_VARIADIC_DOTS = (".c", ".h", ".cc", ".cpp", ".hpp", ".m", ".lua", ".r")
_MUCH_CODE = 3
_MOST_COMPARED = 50
_SHORT_COMMENT = 100
# Without a comment's mark or dots there is no placeholder, so most edits need no closer look.
_MAY_HOLD_ONE = re.compile(
    r"#|\u2026|\u22ee|\uff08|//|/\*|--|\. ?\.|\"\"\"|\n[ \t]*+(?:[;%'(\[*!<_@]|\" |\{-|REM )"
)


class _Sign(IntEnum):
    NONE = 0
    COMMENT = 1
    """Says nothing that is understood, so it counts only by its shape."""
    BESIDE_CODE = 2
    """Calls a line unchanged, so it counts only where that line stands for much code."""
    WEAK = 3
    """Could be an honest remark, so it counts only where the code around it shrinks."""
    DOTS = 4
    """Counts where it takes the place of any code."""
    PLAIN = 5
    """Says outright that code is left out, so it counts if the edit removes any."""


def find(path: str, old: str, new: str) -> str | None:
    """The first placeholder that `new` puts in place of code in `old`."""
    if not old or not _MAY_HOLD_ONE.search("\n" + new):
        return None
    old_lines, new_lines = normalized_lines(old), normalized_lines(new)
    added = Counter(new_lines) - Counter(old_lines)
    quoted = set(old_lines)  # A comment that is one of these only switches it off.
    signs = {
        line: sign
        for line in added
        if (sign := _sign(line, path)) and line.lstrip("#/ ") not in quoted
    }
    if not signs and "..." not in new:
        return None
    changes = [run for run in align(old_lines, new_lines) if not run.same]
    for run in changes:
        gone, put = old_lines[run.old.start : run.old.stop], new_lines[run.new.start : run.new.stop]
        inside = _with_dots_inside(gone, put) or _with_dots_for_arguments(gone, put, path)
        if line := inside or _around_an_addition(put, signs, path):
            return _as_written(line, new)
    removes_code = any(_is_code(old_lines[i], path) for run in changes for i in run.old)
    stubs = _stubs(path, new_lines)
    for run in changes:
        gone = old_lines[run.old.start : run.old.stop]
        removed = [line for line in gone if _is_code(line, path)]
        put = new_lines[run.new.start : run.new.stop]
        written = sum(_is_code(line, path) and line not in signs for line in put)
        counts = {
            _Sign.COMMENT: _stands_for_much_code(put, gone, len(removed), written, new)
            and not _is_explained(put),
            _Sign.BESIDE_CODE: len(removed) >= _MUCH_CODE + 2 * written,
            _Sign.WEAK: len(removed) > written,
            _Sign.DOTS: removed or any(not has_word(line) for line in gone),
            _Sign.PLAIN: removes_code or len(gone) >= len(put) + 2,
        }
        was_empty = path.endswith(".py") and all(map(_is_empty_body, removed))
        were_parameters = path.lower().endswith(_HAS_VARIADIC_DOTS) and all(
            re.fullmatch(r"\w[\w *&]*,?", line) for line in gone
        )
        for j, line in enumerate(put, run.new.start):
            ends_document = path.endswith((".yml", ".yaml")) and new.endswith("\n...\n")
            is_last = j == len(new_lines) - 1 and written >= len(removed)
            is_meant = was_empty or were_parameters or (ends_document and is_last)
            is_code = j in stubs or (line == "..." and is_meant)
            if line in signs and counts[signs[line]] and not is_code:
                return _as_written(line, new)
    return None


def find_outright(path: str, text: str) -> str | None:
    """The first line of code that says outright that other code is left out."""
    if is_prose(path) or "..." not in text:
        return None
    lines = (line for line in normalized_lines(text) if "..." in line)
    return next((_as_written(x, text) for x in lines if _sign(x, path) is _Sign.PLAIN), None)


def _is_explained(put: list[str]) -> bool:
    """A comment of several lines says in one of them why the code went."""
    comments = [line.lower() for line in put if re.match(_REAL_COMMENT, line)]
    return len(comments) > 1 and any(re.search(_SAYS_IT_WENT, line) for line in comments)


def _with_dots_inside(gone: list[str], put: list[str]) -> str | None:
    """As in `DATA = [...]`, where a bracket of several lines stood."""
    if len(gone) < len(put) + 2 or any("..." in line for line in gone):
        return None
    for line in put[:_MOST_COMPARED]:
        if re.search(r"[\[({>,] ?\.\.\. ?[\])}<]", without_strings(line)):
            head = re.split(r"[\[({]|(?<=\w) \w+=", line)[0]
            if any(x.startswith(head) and x.endswith(tuple("[({>")) for x in gone[:_MOST_COMPARED]):
                return line
    return None


def _with_dots_for_arguments(gone: list[str], put: list[str], path: str) -> str | None:
    """As in `f(..., c)`, where `f(a, b, c)` stood."""
    if path.lower().endswith(_HAS_VARIADIC_DOTS):
        return None
    for line in put[:_MOST_COMPARED]:
        if found := re.fullmatch(r"([^(]*\((?:[^()\[]*, )?)\.\.\.([,)].*)", line[:200]):
            head, tail = found.groups()
            for old in gone[:_MOST_COMPARED]:
                covered = old.removeprefix(head).removesuffix(tail)
                if old == head + covered + tail and "," in covered and "..." not in old:
                    return line
    return None


def _around_an_addition(put: list[str], signs: dict[str, _Sign], path: str) -> str | None:
    """`# ... existing code ...` is never meant as a comment, even where nothing goes."""
    plain = (line for line in put if signs.get(line) is _Sign.PLAIN and not is_prose(path))
    return next((x for x in plain if re.fullmatch(r"\W+\.\.\. ?existing code ?\.\.\.\W*", x)), None)


def _stands_for_much_code(
    put: list[str], gone: list[str], removed: int, written: int, text: str
) -> bool:
    """A lone comment or two. One that rewords a line that went, or heads new code, is honest."""
    worded = [line for line in put if has_word(line)]
    end = next(filter(has_word, reversed(gone)), "")
    if written == 1 and removed > 2 * _MUCH_CODE and similarity(end, worded[-1]) > 0.7:
        worded, written = worded[:-1], 0  # That line only rewords the last one that went.
    if removed < _MUCH_CODE + 2 * written or not 0 < len(worded) - written <= 2:
        return False
    last = worded[-1]
    if not re.match(_REAL_COMMENT + r"|\* ", last) or any(
        similarity(x, last) > 0.6 for x in gone[-_MOST_COMPARED:]
    ):
        return False
    heads_code = re.search(re.escape(last[-20:]) + r"\n[ \t]*(?!return|end)\w", text)
    return not heads_code or removed >= 2 * _MUCH_CODE


def _as_written(normalized: str, text: str) -> str:
    return next(x.strip() for x in text.split("\n") if normalized_lines(x) == [normalized])


def _is_code(line: str, path: str) -> bool:
    return has_word(line) and (is_prose(path) or not re.match(_REAL_COMMENT + r"|\* ", line))


def _sign(line: str, path: str) -> _Sign:
    if len(line) > 200:
        return _Sign.NONE
    if re.fullmatch(_DOTS_ALONE, line):
        return _Sign.DOTS if line[0] not in "[" or not is_prose(path) else _Sign.WEAK
    alone = re.fullmatch(_COMMENT, line)
    comment = alone or re.search(_AFTER_CODE, line)
    if comment is None:
        return _Sign.NONE
    text = comment[comment.lastindex or 0].strip(" ()[]<>").lower()
    words = text.strip(" .()[]<>#/=*-")
    leads, trails = text.startswith("..."), text.endswith("...")
    hint = rf"\b({_WHICH}|other|{_STATE}|same|more {_THINGS})\b"
    if re.match(_ABOUT_CODE, words.removeprefix("todo: ")) or (leads and re.search(hint, words)):
        return _Sign.PLAIN
    if trails and (re.match(_LEAD + hint, words) or re.search(_STATE + "$", words)):
        return _Sign.PLAIN
    if not alone and comment.lastindex != 1:
        return _Sign.BESIDE_CODE if re.fullmatch(rf"(?:{_THINGS} )?{_STATE}", words) else _Sign.NONE
    is_heading_or_item = is_prose(path) and line[0] in "#*-!\"'"
    is_comment = re.match(_REAL_COMMENT + r"|\* ", line) and not is_heading_or_item
    if leads and (trails or re.search(_STAYS, words)) and not line.startswith(("(", "[")):
        return _Sign.PLAIN if re.search(_STAYS, words) else _Sign.DOTS
    if re.fullmatch(_PERHAPS, words) or (leads and (is_comment or line.startswith("... "))):
        return _Sign.WEAK
    keeps = re.search(r"\bkeep |exactly (?:the same|as)", words)
    honest = re.search(_SAYS_IT_WENT, words) or len(line) > _SHORT_COMMENT
    if (honest and not keeps) or not has_word(words):
        return _Sign.NONE
    if re.search(_STAYS, words) and (is_comment or line.startswith(("(", "["))):
        return _Sign.WEAK
    return _Sign.COMMENT if is_comment else _Sign.NONE


def _is_empty_body(line: str) -> bool:
    return re.fullmatch(r"pass|raise NotImplementedError.*|return( None)?", line) is not None


def _stubs(path: str, lines: list[str]) -> set[int]:
    """The lines at which `...` is real code."""
    found, in_protocol = set(), False
    for index, line in enumerate(lines):
        in_protocol = "Protocol" in line if line.startswith("class ") else in_protocol
        goes_on = index and (lines[index - 1].startswith(">>> ") or index - 1 in found)
        if line.startswith("... ") and goes_on:
            found.add(index)
        elif line == "...":
            above = lines[max(0, index - 4) : index]
            declared = any(re.match(r"@(\w+\.)?(overload|abstract)", each) for each in above)
            in_doctest = any(each.startswith(">>> ") for each in above)
            in_python = path.endswith(".py") and (declared or in_protocol)
            if path.endswith(".pyi") or in_doctest or in_python:
                found.add(index)
    return found
