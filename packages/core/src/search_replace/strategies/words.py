"""Where a word starts and ends. Scripts that put no spaces between words have no inside."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from ..text.lexing import name_joiners
from ..text.lines import UNSPACED
from .match import occurrences

_OPERATORS = frozenset("=<>!&|+-*/%^~")
# The `n` of `\nHello` is no part of that word.
_ESCAPE = r"\\[ntr][A-Z]"
_WITH_HYPHENS = (".css", ".scss", ".less", ".html", ".vue", ".yaml", ".yml", ".toml")
_HANGUL = "\u1100-\u11ff\uac00-\ud7af"


def whole_words(text: str, part: str) -> Iterator[int]:
    """Each offset at which `part` stands, and is not inside a longer word."""
    return (at for at in occurrences(text, part) if not is_inside_word(text, at, at + len(part)))


def is_inside_word(text: str, start: int, end: int) -> bool:
    return splits_word(text, start) or splits_word(text, end)


def is_inside_name(path: str, text: str, start: int, end: int) -> bool:
    """As `is_inside_word`, and also for `$el` in JavaScript, `==` in `!==` and `s` in `%s`."""
    part, before, after = (
        text[start:end],
        text[start - 1 : start] if start else "",
        text[end : end + 1],
    )
    joiners = (
        _OPERATORS
        if _OPERATORS.issuperset(part)
        else name_joiners(path)
        if part.isidentifier()
        else ""
    )
    is_code_letter = (
        len(part) == 1
        and part.isalpha()
        and (before in ("%", "\\") or (after in ("'", '"') and before != after))
    )
    return (
        is_code_letter
        or bool({before, after}.intersection(joiners))
        or is_inside_word(text, start, end)
    )


def is_hyphenated(path: str, text: str, start: int, end: int) -> bool:
    """`btn` in `btn-primary`, in a kind of file whose names are written so."""
    sides = (_joined(text, offset, "-") for offset in (start, end))
    return path.endswith(_WITH_HYPHENS) and any(x and all(map(_script, x)) for x in sides)


def splits_word(text: str, offset: int) -> bool:
    """A number is one word with its decimals. A change of script ends a word."""
    if not 0 < offset < len(text):
        return False
    if (script := _script(text[offset - 1])) and script == _script(text[offset]):
        return not re.fullmatch(_ESCAPE, text[max(0, offset - 2) : offset + 1])
    return "".join(_joined(text, offset, ".") or ()).isdigit()


def splits_name(text: str, offset: int) -> bool:
    """Whether `offset` is inside a dotted or hyphenated name, or inside an operator."""
    if offset > 0 and {text[offset - 1], text[offset : offset + 1]} <= _OPERATORS:
        return True
    sides = _joined(text, offset, ".-")
    return sides is not None and all(map(_script, sides))


@cache
def _script(character: str) -> str:
    """Empty for a character that is in no word. Korean joins its particles to foreign words."""
    # An accent, a vowel sign or an undecodable byte is part of the word before it.
    is_letter = character.isalnum() or unicodedata.category(character) in ("Mn", "Mc", "Cs", "Pc")
    if not is_letter or re.match(f"[{UNSPACED}\ufe00-\ufe0f]", character):
        return ""
    return "hangul" if re.match(f"[{_HANGUL}]", character) else "alphabet"


def _joined(text: str, offset: int, joiners: str) -> tuple[str, str] | None:
    """The characters on both sides of a joiner that touches `offset`."""
    for at in (offset - 1, offset):
        if 0 < at < len(text) - 1 and text[at] in joiners:
            return text[at - 1], text[at + 1]
    return None
