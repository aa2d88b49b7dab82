"""Where a word or a name may be cut. Scripts that put no spaces between words can be anywhere."""

import re
import unicodedata
from functools import cache

from ..text.lexing import is_prose
from ..text.lines import UNSPACED

_OPERATORS = frozenset("=<>!&|+-*/%^~")
_GAPS = frozenset(" \t\n()[]{},;\"'")
"""No word or number goes on across one of these."""
# Elsewhere, `$name` is a use of `name`.
_JOINS_WITH_DOLLAR = re.compile(r"\.(?:[cm]?[jt]sx?|vue|html|java)$")
_LISPS = (".clj", ".cljs", ".cljc", ".el", ".lisp", ".scm", ".rkt")
# A terminal's colour is an escape too.
_ESCAPE = r"(?:(?<!\\)\\[ntrb]|\[[\d;]+m)\Z"
_LOOK_BACK = 500
# Korean spaces its words, but joins particles to them.
_HANGUL = "\u1100-\u11ff\uac00-\ud7af"


class Edges:
    """Where in a file a quoted string may start and end, so as to be no part of a longer token."""

    def __init__(self, path: str, text: str, quoted: str) -> None:
        self._text, self._quoted = text, quoted
        self._gaps = _GAPS.union(
            "$" * (not _JOINS_WITH_DOLLAR.search(path)), "_" * path.endswith(".tex")
        )
        is_operator = _OPERATORS.issuperset(quoted)
        self._joiners = _OPERATORS if is_operator else frozenset("-" * path.endswith(_LISPS))
        self._has_italics = is_prose(path)

    def starts_at(self, at: int) -> bool:
        text, quoted = self._text, self._quoted
        before = text[at - 1 : at]
        if before in self._gaps or quoted[:1] in self._gaps or self._is_in_italics(at):
            return True
        is_code_letter = len(quoted) == 1 and quoted.isalpha() and before in ("\\", "%")
        if is_code_letter or before in self._joiners:
            return False
        is_version = before == "v" and re.match(r"\d+\.\d", quoted)
        return not _starts_inside_word(text, at - bool(is_version))

    def ends_at(self, at: int) -> bool:
        after = self._text[at : at + 1]
        if after in ('"', "'") and self._quoted in ("b", "f", "r", "u"):
            return self._text[at - 2 : at - 1] == after  # Otherwise it is a string's prefix.
        last = self._quoted[-1:]
        if after in self._gaps or last in self._gaps or self._is_in_italics(at - len(self._quoted)):
            return True
        is_sign = last in _OPERATORS and after in ("-", "+", "!", "~") and after != last
        return (is_sign or after not in self._joiners) and not splits_word(self._text, at)

    def _is_in_italics(self, start: int) -> bool:
        if not self._has_italics or self._text[start - 1 : start] != "_":
            return False
        end = start + len(self._quoted)
        around = self._text[max(0, start - 2) : start] + self._text[end : end + 2]
        return re.fullmatch(r"\W?__\W?", around) is not None


def splits_word(text: str, offset: int) -> bool:
    if offset == 0:
        return False
    if _is_word(text[offset - 1]) and _is_word(text[offset : offset + 1]):
        return not _follows_escape(text, offset)
    at_point = "." in text[offset - 1 : offset + 1]
    return at_point and "".join(_joined(text, offset, ".") or ()).isdigit()


def _starts_inside_word(text: str, offset: int) -> bool:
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
    """The `n` of `\\n` is no part of the next word, in a string. In `C:\\new` it is."""
    if text[offset - 1] not in "ntrbm":
        return False
    before = text[max(0, offset - _LOOK_BACK) : offset].rpartition("\n")[2]
    is_in_string = text[offset].isupper() or re.search("[\"'`]|^[\\w.]+ ?=", before)
    return bool(is_in_string and re.search(_ESCAPE, before[-16:]))


@cache
def _is_word(character: str) -> bool:
    if character.isascii():
        return re.match(r"[\w$]", character) is not None
    # An accent, a vowel sign or an undecodable byte is part of the word before it.
    is_letter = character.isalnum() or unicodedata.category(character) in ("Mn", "Mc", "Cs")
    return is_letter and not re.match(f"[{UNSPACED}{_HANGUL}\ufe00-\ufe0f]", character)


def _joined(text: str, offset: int, joiners: str) -> tuple[str, str] | None:
    """The characters on both sides of a joiner that touches `offset`."""
    for at in (offset - 1, offset):
        if 0 < at < len(text) - 1 and text[at] in joiners:
            return text[at - 1], text[at + 1]
    return None
