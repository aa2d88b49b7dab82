"""Catch a comment or a `...` that says outright that it stands for code which the edit deletes.

    def open():                 def open():
        latch.lift()    ->          # ... existing code ...
        latch.wait()                latch.drop()

An edit that quotes what it removes knows what goes, so an ordinary comment there is honest. A
rewrite does not, and `losses` judges it whatever its words are.
"""

import re
from enum import Enum

from ..text.lexing import is_comment, is_prose, without_strings
from ..text.lines import align, has_word, normalized_lines

_AFTER_CODE = r"\{ ?/\*(.*)\*/ ?\}[;,]?$| (?:#|//) (.*)|/\*( ?\.\.\..*?)\*/|\"\.\.\.\": \"(.*)\""
_NOTICE = r"[*_]*[(\[<].*[)\]>][*_]*|\.\.\.(?: .*)?|(?:\"{3}|pass #).*"
_DOTS_ALONE = r"\W*(?:\.\.\.|\u22ee|\. \. \.)\W*|.*\) \{ \.\.\. \}"
_SAMPLE_IN_PROSE = r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)"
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
_HAS_VARIADIC_DOTS = (".c", ".h", ".cc", ".cpp", ".hpp", ".m", ".lua", ".r")
_MOST_COMPARED = 50
_LONGEST = 200
# Without a comment's mark or dots there is no placeholder, so most edits need no closer look.
_MAY_HOLD_ONE = re.compile(
    r"#|\u2026|\u22ee|\uff08|//|/\*|--|\. ?\.|\"\"\"|\n[ \t]*+(?:[;%'(\[*!<_@]|\" |\{-|REM )"
)


class _Sign(Enum):
    NONE = 0
    HINT = 1
    """It could be an honest remark, so it counts only where the code around it shrinks."""
    DOTS = 2
    """It counts where it takes the place of any code."""
    OUTRIGHT = 3
    """It says that code is left out, so it counts if the edit removes any."""
    BESIDE_CODE = 4
    """It calls a line of code unchanged, so it counts only where that stands for several."""


def find(path: str, old: str, new: str, *, in_sample: bool = False) -> str | None:
    """The first placeholder that `new` puts in place of code in `old`.

    `in_sample` says that both start inside a fence in prose.
    """
    if not old or not _MAY_HOLD_ONE.search("\n" + new):
        return None
    old_lines = normalized_lines(old)
    new_lines = normalized_lines(_without_samples(old, new, in_sample) if is_prose(path) else new)
    changes = [run for run in align(old_lines, new_lines) if not run.same]
    removes_code = any(_is_code(old_lines[i], path) for run in changes for i in run.old)
    known, stubs = set(old_lines), _stubs(path, new_lines)
    for run in changes:
        gone, put = old_lines[run.old.start : run.old.stop], new_lines[run.new.start : run.new.stop]
        if line := _with_dots_inside(gone, put) or _with_dots_for_arguments(gone, put, path):
            return _as_written(line, new)
        # A comment that is one of the old lines only switches it off.
        fresh = (j for j in run.new if j not in stubs and new_lines[j].lstrip("#/ ") not in known)
        signs = {
            new_lines[j]: sign
            for j in fresh
            if (sign := _sign(new_lines[j], path)) is not _Sign.NONE
        }
        removed = [line for line in gone if _is_code(line, path)]
        written = sum(_is_code(line, path) and line not in signs for line in put)
        counts = {
            _Sign.HINT: len(removed) > written,
            _Sign.BESIDE_CODE: len(removed) > 2 + 2 * written,
            _Sign.DOTS: bool(removed) or not all(map(has_word, gone)),
            _Sign.OUTRIGHT: removes_code or len(gone) >= len(put) + 2,
        }
        for line, sign in signs.items():
            if line == "..." and _are_dots_code(path, gone, new):
                continue
            if (counts[sign] and line not in known) or _is_never_meant(line, path):
                return _as_written(line, new)
    return None


def _without_samples(old: str, new: str, in_sample: bool) -> str:
    """A sample may abbreviate. Only in one that was there can a line stand for what it had."""

    def kept(sample: re.Match[str]) -> str:
        lines = sample[0].splitlines(keepends=True)
        was_there = (in_sample and sample.start() == 0) or "".join(lines[:2]) in old
        return "".join(x for x in lines if was_there and (x in old or find_outright("", x)))

    return re.sub(_SAMPLE_IN_PROSE, kept, "```\n" * in_sample + new)


def find_outright(path: str, text: str) -> str | None:
    """The first line of code that says outright that other code is left out."""
    if is_prose(path) or "..." not in text:
        return None
    lines = (line for line in normalized_lines(text) if "..." in line)
    return next((_as_written(x, text) for x in lines if _sign(x, path) is _Sign.OUTRIGHT), None)


def _is_never_meant(line: str, path: str) -> bool:
    """`# ... existing code ...` is no comment, even where nothing goes."""
    return not is_prose(path) and bool(re.fullmatch(r"\W+\.\.\. ?existing code ?\.\.\.\W*", line))


def _are_dots_code(path: str, gone: list[str], new: str) -> bool:
    """As an empty body in Python, variadic parameters in C, or the end of a YAML document."""
    if path.endswith(".py"):
        return all(
            re.fullmatch(r"pass|raise NotImplementedError.*|return( None)?", x) for x in gone
        )
    if path.lower().endswith(_HAS_VARIADIC_DOTS):
        return all(re.fullmatch(r"\w[\w *&]*,?", line) for line in gone)
    return path.endswith((".yml", ".yaml")) and new.endswith("\n...\n") and len(gone) < 2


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


def _as_written(normalized: str, text: str) -> str:
    return next(x.strip() for x in text.split("\n") if normalized_lines(x) == [normalized])


def _is_code(line: str, path: str) -> bool:
    return has_word(line) and not is_comment(path, line)


def _sign(line: str, path: str) -> _Sign:
    if len(line) > _LONGEST:
        return _Sign.NONE
    is_remark = is_comment(path, line) or is_comment("", line) or re.fullmatch(_NOTICE, line)
    if re.fullmatch(_DOTS_ALONE, line) and (is_remark or line[0] not in "(\"'"):
        return _Sign.HINT if is_prose(path) and line[0] == "[" else _Sign.DOTS
    beside_code = None if is_remark else re.search(_AFTER_CODE, line)
    if not (is_remark or beside_code):
        return _Sign.NONE
    said = beside_code[beside_code.lastindex or 0] if beside_code else line
    text = re.sub(r"^(?:pass |REM |\.\. )?[^\w.]*|[^\w.]*$", "", said).lower()
    words, leads, trails = (
        text.strip(" .()[]").removeprefix("todo: "),
        text.startswith("..."),
        text.endswith("..."),
    )
    hint = rf"\b({_WHICH}|other|{_STATE}|same|more {_THINGS})\b|{_STAYS}"
    if re.match(_ABOUT_CODE, words) or (leads and re.search(hint, words)):
        return _Sign.OUTRIGHT
    if trails and (re.match(f"{_LEAD}(?:{hint})", words) or re.search(_STATE + "$", words)):
        return _Sign.OUTRIGHT
    if beside_code and beside_code.lastindex != 1:
        return _Sign.BESIDE_CODE if re.fullmatch(rf"(?:{_THINGS} )?{_STATE}", words) else _Sign.NONE
    if leads and trails and line[0] not in "([":
        return _Sign.DOTS
    is_heading_or_item = is_prose(path) and line[0] in "#*-"
    may_stay = (leads and line[0] not in "([") or re.search(_STAYS, words)
    is_hint = re.fullmatch(_PERHAPS, words) or (may_stay and not is_heading_or_item)
    return _Sign.HINT if is_hint else _Sign.NONE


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
