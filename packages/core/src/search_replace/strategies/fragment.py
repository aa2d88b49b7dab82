"""Part of a line. Each finder here is the one before it with a further condition."""

import re
from collections.abc import Iterator
from itertools import islice

from ..text.lines import indent_of
from .match import MOST_REPEATS, Match, occurrences

_NEAR = 1000
"""How much of the rest of a line is looked at."""
_OPERATORS = frozenset("=<>!&|+-*/%^~")


def find_substring(text: str, search: str, replace: str) -> Iterator[Match]:
    insets = list(islice(occurrences(replace, search), MOST_REPEATS))
    for start in occurrences(text, search):
        done = replace.strip() != search.strip() and any(
            inset <= start
            and text.startswith(replace, start - inset)
            and not _splits_word(text, start - inset)
            and not _splits_word(text, start - inset + len(replace))
            for inset in insets
        )
        yield Match(start, start + len(search), replace, done)


def find_tokens(text: str, search: str, replace: str) -> Iterator[Match]:
    """Never the middle of a word or a number."""
    for match in find_substring(text, search, replace):
        if not (_splits_word(text, match.start) or _splits_word(text, match.end)):
            yield match


def find_in_string(text: str, search: str, replace: str) -> Iterator[Match]:
    """Nor part of a dotted name or an operator, and no new line break before the line's rest."""
    search, replace = search.removesuffix("\n"), replace.removesuffix("\n")
    if not search.strip():
        return
    grows = replace.count("\n") > search.count("\n")
    same_last_line = "\n" in search and search.rpartition("\n")[2] == replace.rpartition("\n")[2]
    for match in find_tokens(text, search, replace):
        if _splits_name(text, match.start) or _splits_name(text, match.end):
            continue
        strands_code = grows and not same_last_line and _after(text, match).strip()
        yield match._replace(replacement=None) if strands_code else match


def find_in_block(text: str, search: str, replace: str) -> Iterator[Match]:
    """A block claims to quote whole lines, so its author may not know what shares the line."""
    grows = replace.count("\n") > search.count("\n")
    shrinks = replace.count("\n") < search.count("\n")
    old_first, new_first = search.partition("\n")[0], replace.partition("\n")[0]
    same_last_line = search.split("\n")[-2:] == replace.split("\n")[-2:]
    for match in find_in_string(text, search, replace):
        before = text[max(0, match.start - _NEAR) : match.start].rpartition("\n")[2]
        same_start = old_first == new_first and (search.count("\n") > 1 or not indent_of(before))
        after = _after(text, match).strip()
        commented_out = re.fullmatch(r"\s*(#+|//+|--|;+|/?\*+)\s*", before) and re.search(
            r"[=(;]|^\s*(import|from|return)\b|^\s*[\w-]+: ", old_first
        )
        risky = (
            commented_out
            or (before.strip() and (grows or shrinks) and not same_start)
            or (after and shrinks and not same_last_line)
            or (before.strip() and " = " in new_first and "=" not in old_first)
            or (after and re.search(r" (#|//) ", replace) and not re.search(r" (#|//) ", search))
            or _repeats(before.strip(), after, search.strip(), replace.strip())
            # It took the line to end here, and changed that end: `30` to `45` in `30 * 60`.
            or (not before.strip() and _goes_on(after) and _ending(search) != _ending(replace))
        )
        yield match._replace(replacement=None) if risky else match


def _repeats(before: str, after: str, search: str, replace: str) -> bool:
    """Whether REPLACE has a part of the line that SEARCH left out, and would double it."""
    starts = before and replace.startswith(before) and not search.startswith(before)
    return bool(starts or (after and replace.endswith(after) and not search.endswith(after)))


def _goes_on(after: str) -> bool:
    return not re.match(r"[;,]? *($|#|//|/\*|--)", after)


def _ending(text: str) -> list[str]:
    return re.findall(r"\w+|\S", text[-200:])[-1:]


def _after(text: str, match: Match) -> str:
    return text[match.end : match.end + _NEAR].partition("\n")[0]


def _is_word(character: str) -> bool:
    # A combining accent or an undecodable byte is part of the word before it.
    return (
        character.isalnum()
        or character in ("_", "$")
        or "\u0300" <= character <= "\u036f"
        or "\udc80" <= character <= "\udcff"
    )


def _joined(text: str, offset: int, joiners: str) -> tuple[str, str] | None:
    """The characters on both sides of a joiner that touches `offset`."""
    for at in (offset - 1, offset):
        if 0 < at < len(text) - 1 and text[at] in joiners:
            return text[at - 1], text[at + 1]
    return None


def _splits_word(text: str, offset: int) -> bool:
    if offset == 0:
        return False
    if _is_word(text[offset - 1]) and _is_word(text[offset : offset + 1]):
        return True
    return "".join(_joined(text, offset, ".") or ()).isdigit()


def _splits_name(text: str, offset: int) -> bool:
    if offset > 0 and {text[offset - 1], text[offset : offset + 1]} <= _OPERATORS:
        return True
    sides = _joined(text, offset, ".-")
    return sides is not None and all(map(_is_word, sides))
