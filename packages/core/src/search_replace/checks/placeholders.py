"""Catch a comment or a `...` that stands in for code which the edit would delete."""

import re
from collections import Counter
from enum import IntEnum

from ..text.lines import align, has_word, normalized_lines

_COMMENT = (
    r"(?:pass )?(?:#+|//+|--|;+|%+|\"{3}|'{3}|'|\{?/\*+|<!--|\(\*|\{#|\* |REM )(.*?)"
    r"(?:\*+/\}?|-->|\*\)|#\}|\"{3}|'{3})?|[(\[](.*)[)\]]|(\.\.\.(?: .*)?)"
)
_AFTER_CODE = r"\{ ?/\*(.*)\*/ ?\}[;,]?$| (?:#|//) (.*)"
_THINGS = (
    r"(?:code|file|function|method|class|body|content|implementation|logic|import|line|item|test"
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
    rf"|(?:{_WORD}{{0,2}}|{_WORD}{{0,4}}{_THINGS} {_WORD}{{0,2}})\(?{_STATE}"
    rf"(?:,? {_STATE}| here| above| below| (?:in this |to this )?{_THINGS})?"
)
# Every placeholder holds one of these, so most edits need no closer look.
_TELLTALES = (
    *("...", "\u2026", "rest", "remain", "exist", "previous", "original", "chang", "same", "as "),
    *("as-", "omit", "intact", "shown", "unmodified", "untouched", "brevity", "truncated"),
)


class _Sign(IntEnum):
    NONE = 0
    WEAK = 1
    """Could be an honest remark, so it counts only where the code around it shrinks."""
    DOTS = 2
    """Counts where it takes the place of any code."""
    PLAIN = 3
    """Says outright that code is left out, so it counts if the edit removes any."""


def find(path: str, old: str, new: str) -> str | None:
    """The first placeholder that `new` puts in place of code in `old`."""
    if not any(map(new.lower().__contains__, _TELLTALES)):
        return None
    old_keys, new_keys = normalized_lines(old), normalized_lines(new)
    signs = {key: sign for key in Counter(new_keys) - Counter(old_keys) if (sign := _sign(key))}
    if not signs:
        return None
    changes = [run for run in align(old_keys, new_keys) if not run.same]
    removes_code = any(_is_code(old_keys[i], path) for run in changes for i in run.old)
    for run in changes:
        removed = [old_keys[i] for i in run.old if _is_code(old_keys[i], path)]
        written = sum(_is_code(new_keys[j], path) and new_keys[j] not in signs for j in run.new)
        counts = {
            _Sign.WEAK: len(removed) > written,
            _Sign.DOTS: removed,
            _Sign.PLAIN: removes_code,
        }
        for j in run.new:
            key = new_keys[j]
            if key in signs and counts[signs[key]] and not _is_stub(path, new_keys, j, removed):
                return key
    return None


def _is_code(key: str, path: str) -> bool:
    prose = path.endswith((".md", ".rst", ".txt"))
    return has_word(key) and (prose or not re.match(r"# |//|/\*|\* |<!--|-- ", key))


def _sign(key: str) -> _Sign:
    if len(key) > 200:
        return _Sign.NONE
    alone = re.fullmatch(_COMMENT, key)
    comment = alone or re.search(_AFTER_CODE, key)
    if comment is None:
        return _Sign.NONE
    text = comment[comment.lastindex or 0].strip(" ()[]<>").lower()
    words = text.strip(" .()[]<>#/")
    leads, trails = text.startswith("..."), text.endswith("...")
    hint = rf"\b({_WHICH}|other|{_STATE}|same|more {_THINGS})\b"
    if re.match(_ABOUT_CODE, words) or (leads and re.search(hint, words)):
        return _Sign.PLAIN
    if trails and (re.match(_LEAD + hint, words) or re.search(_STATE + "$", words)):
        return _Sign.PLAIN
    if not alone and comment.lastindex != 1:
        return _Sign.NONE
    if leads and trails and not key.startswith(("(", "[")):
        return _Sign.DOTS
    return _Sign.WEAK if re.fullmatch(_PERHAPS, words) else _Sign.NONE


def _is_stub(path: str, new: list[str], at: int, removed: list[str]) -> bool:
    """Whether a bare `...` is real code here."""
    if new[at] != "...":
        return False
    above = new[max(0, at - 4) : at]
    if path.endswith(".pyi") or any(line.startswith(">>> ") for line in above):
        return True
    classes = [key for key in new[:at] if key.startswith("class ")]
    declared = any(re.match(r"@(\w+\.)?(overload|abstract)", key) for key in above)
    trivial = all(
        re.fullmatch(r"pass|raise NotImplementedError.*|return( None)?", key) for key in removed
    )
    return path.endswith(".py") and (declared or trivial or "Protocol" in "".join(classes[-1:]))
