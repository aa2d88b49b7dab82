"""A block's SEARCH that is only part of a line.

A block claims to quote whole lines, so its author may not know what else is on the line. A place
that any of the guards below objects to is found, and so counts towards ambiguity, but is refused.

    file  x = f(a, b)  # why      SEARCH  f(a, b)      applies
    file  t = 30 * 60             SEARCH  t = 30       is refused: the line goes on
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text.lexing import in_string_or_comment, is_prose
from ..text.lines import indent_of
from . import literal
from .match import Match, Query
from .words import is_inside_word, splits_name

_NEAR = 1000
"""How much of the rest of a line is looked at."""
_KEYWORD = r"\s*(?:import|from|return|raise|throw|if|for|while|use|pass|break|continue|exit)\b"
_ASSIGNMENT = r"\s*[\w.\[\]]+ [-+*/|]?= "
_TRAILING_COMMENT = r" (#|//) "


class _Place(NamedTuple):
    query: Query
    """Its two sides have no final line break."""
    match: Match
    before: str
    after: str
    """What else is on the first line, and on the last."""

    @property
    def growth(self) -> int:
        return self.query.replace.count("\n") - self.query.search.count("\n")

    def first_lines(self) -> tuple[str, str]:
        return self.query.search.partition("\n")[0], self.query.replace.partition("\n")[0]

    def keeps_last_line(self) -> bool:
        return self.query.search.rpartition("\n")[2] == self.query.replace.rpartition("\n")[2]


def find(query: Query) -> Iterator[Match]:
    search, replace = query.search.removesuffix("\n"), query.replace.removesuffix("\n")
    if not search.strip():
        return
    if _is_indented_alike(search, replace) and search not in query.text:
        search, replace = search.lstrip(), replace.lstrip()
    query, text = query._replace(search=search, replace=replace), query.text
    for match in literal.substrings(query):
        edges = match.start, match.end
        if is_inside_word(text, *edges) or any(splits_name(text, edge) for edge in edges):
            continue
        before = text[max(0, match.start - _NEAR) : match.start].rpartition("\n")[2]
        after = text[match.end : match.end + _NEAR].partition("\n")[0].strip()
        place = _Place(query, match, before, after)
        risky = any(guard(place) for guard in GUARDS)
        yield match._replace(replacement=None if risky else replace, guess=True)


def _is_indented_alike(search: str, replace: str) -> bool:
    """One attribute or expression, quoted as if it had a line of its own."""
    return "\n" not in search + replace and indent_of(search) == indent_of(replace)


def _is_code_quoted_in_text(place: _Place) -> bool:
    """`port = 8080` in `port = 9000  # was port = 8080`."""
    (path, text, search, _), first = place.query, place.first_lines()[0]
    is_code = re.match(_KEYWORD, first) or re.search(r"[=;]|\w\(|^\s*[\w-]+: \S+$", first)
    marked_off = re.fullmatch(r"\s*(#+|//+|--|;+|%+|/?\*+)\s*", place.before)
    is_setting = marked_off and not is_prose(path) and re.match(r"[A-Z]{2,} |\w+ [\d\"'/-]", first)
    start = place.match.start + len(indent_of(search))
    return bool(is_code or is_setting) and (
        bool(marked_off)
        or (not is_prose(path) and in_string_or_comment(text, start, place.match.end))
    )


def _is_end_of_longer_statement(place: _Place) -> bool:
    """`import os` in `from compat import os`. A declaration's first words may be left out."""
    first, before = place.first_lines()[0], place.before.strip()
    if not before or is_prose(place.query.path):
        return False
    if re.match(_KEYWORD, first):
        return not re.fullmatch(r"\}? ?(else|export|pub|async)?", before)
    return bool(re.match(_ASSIGNMENT, first)) and not re.fullmatch(r"[\w <>\[\]*&:]+", before)


def _changes_half_of_a_type(place: _Place) -> bool:
    """`int n` to `float n` in `unsigned int n`."""
    old, new = place.first_lines()
    first = re.match(r"(\w+) \w", old)
    follows_word = re.search(r"\w $", place.before) and not is_prose(place.query.path)
    in_text = in_string_or_comment(place.query.text, place.match.start, place.match.end)
    return bool(first and follows_word and not in_text and first[1] not in new.split())


def _is_end_of_longer_pattern(place: _Place) -> bool:
    """`build/` in `docs/build/`, and `keep.log` in `!keep.log`."""
    return place.before.endswith(("/", "!")) and " " not in place.before.strip() and not place.after


def _moves_line_start(place: _Place) -> bool:
    """Lines come or go at the front, and what stood before the match would lead another line."""
    old, new = place.first_lines()
    same_start = old == new and ("\n" in place.query.search or not indent_of(place.before))
    changes_count = place.growth or not place.query.replace
    return bool(place.before.strip() and changes_count and not same_start)


def _strands_line_end(place: _Place) -> bool:
    """Lines come or go at the end, and what stood after the match would end another line."""
    kept = "\n" in place.query.search and place.keeps_last_line()
    return bool(place.after and (place.growth or not place.query.replace) and not kept)


def _assigns_in_mid_line(place: _Place) -> bool:
    """`get(u)` to `r = get(u)` in `x = await get(u)`."""
    old, new = place.first_lines()
    return bool(place.before.strip()) and " = " in new and "=" not in old


def _comments_out_line_end(place: _Place) -> bool:
    _, _, search, replace = place.query
    adds_comment = re.search(_TRAILING_COMMENT, replace) and not re.search(
        _TRAILING_COMMENT, search
    )
    return bool(place.after and adds_comment)


def _doubles_line_start(place: _Place) -> bool:
    """REPLACE has the start of the line, which SEARCH left out."""
    before, (_, _, search, replace) = place.before.strip(), place.query
    repeated = replace.lstrip().startswith(before) and not search.lstrip().startswith(before)
    return bool(before) and repeated


def _doubles_line_end(place: _Place) -> bool:
    after, (_, _, search, replace) = place.after, place.query
    return bool(after) and replace.rstrip().endswith(after) and not search.rstrip().endswith(after)


def _changes_an_end_that_goes_on(place: _Place) -> bool:
    """It took the line to end here, and changed that end: `30` to `45` in `t = 30 * 60`."""
    goes_on = not re.match(r"[;,]? *($|#|//|/\*|--)", place.after)
    old, new = (re.findall(r"\w+|\S", side[-200:])[-1:] for side in place.query[2:])
    return not place.before.strip() and goes_on and old != new


GUARDS = [
    _is_code_quoted_in_text,
    _is_end_of_longer_statement,
    _changes_half_of_a_type,
    _is_end_of_longer_pattern,
    _moves_line_start,
    _strands_line_end,
    _assigns_in_mid_line,
    _comments_out_line_end,
    _doubles_line_start,
    _doubles_line_end,
    _changes_an_end_that_goes_on,
]
