"""Where a word or a name may be cut. Scripts that put no spaces between words can be anywhere."""

import re
from functools import cache

from ..text.lines import UNSPACED

_OPERATORS = frozenset("=<>!&|+-*/%^~")
# Korean spaces its words, but joins particles to them.
_HANGUL = "\u1100-\u11ff\uac00-\ud7af"


def splits_word(text: str, offset: int) -> bool:
    if offset == 0:
        return False
    if _is_word(text[offset - 1]) and _is_word(text[offset : offset + 1]):
        return not _follows_escape(text, offset)
    at_point = "." in text[offset - 1 : offset + 1]
    return at_point and "".join(_joined(text, offset, ".") or ()).isdigit()


def starts_inside_word(text: str, offset: int) -> bool:
    """Korean joins particles to the end of a word, and nothing to its start."""
    pair = text[offset - 1 : offset + 1] if offset else ""
    return splits_word(text, offset) or (
        not pair.isascii() and re.fullmatch(f"[{_HANGUL}]{{2}}", pair) is not None
    )


def follows_hyphen(text: str, offset: int) -> bool:
    """As `width` does in `max-width`."""
    around = text[max(0, offset - 2) : offset + 1]
    return re.fullmatch("[A-Za-z]-[A-Za-z]", around) is not None


def splits_name(text: str, offset: int) -> bool:
    """Whether `offset` is inside a dotted or hyphenated name, or inside an operator."""
    if offset > 0 and {text[offset - 1], text[offset : offset + 1]} <= _OPERATORS:
        return True
    sides = _joined(text, offset, ".-")
    return sides is not None and all(map(_is_word, sides))


def _follows_escape(text: str, offset: int) -> bool:
    """The `n` of `\\n` is no part of the next word."""
    escape = text[max(0, offset - 2) : offset] in ("\\n", "\\t", "\\r")
    return escape and text[max(0, offset - 3) : offset - 2] != "\\"


@cache
def _is_word(character: str) -> bool:
    # A combining accent or an undecodable byte is part of the word before it.
    pattern = f"(?![{UNSPACED}{_HANGUL}])[\\w$\u0300-\u036f\udc80-\udcff]"
    return re.match(r"[\w$]" if character.isascii() else pattern, character) is not None


def _joined(text: str, offset: int, joiners: str) -> tuple[str, str] | None:
    """The characters on both sides of a joiner that touches `offset`."""
    for at in (offset - 1, offset):
        if 0 < at < len(text) - 1 and text[at] in joiners:
            return text[at - 1], text[at + 1]
    return None
