"""Signs that the one place found for a hunk is not the one meant. They can only refuse it."""

import re
from itertools import islice

from ..strategies import whitespace
from ..strategies.match import Match, Strategy, line_occurrences, only_closes
from ..text.document import Document
from ..text.lexing import LONG_STRING, in_string_or_comment, is_prose
from ..text.lines import (
    added_lines,
    has_word,
    indent_of,
    line_end,
    line_start,
    lines_down,
    nonblank_lines,
    normalized_lines,
    similarity,
    terminated,
)
from ..types import Hunk
from . import diagnose
from .closest import closest

_CLOSE_ENOUGH = 0.7
_ALIKE = 0.6
_CLEAR_LEAD = 0.05
_MANY_CHARACTERS = 120
_MOST_PLACES = 10
_NAMES_A_BLOCK = r"[^(]*\w\(.*[:{]$|class "
_FEW_CHARACTERS = 40
# A call with no string in it, a step of a counter or up a tree, a row of numbers, or a bare tag.
_MAY_STAND_TWICE = (
    r"\s*(?:(?:await )?[\w.>-]+\([^\"'`]*\);?|.*(?:\+\+|--|[-+]= \w+);?|[\W\d]+|</?\w+ ?/?>"
    r"|[\w.]*(?:dirname|parent)\w*\W*)\s*"
)


def has_closer_place(document: Document, hunk: Hunk, strategy: Strategy, match: Match) -> bool:
    """Whether SEARCH is likelier to be a misquote of some other lines."""
    body = document.text.body
    is_in_text = not strategy.as_sent and _is_in_text(hunk, body, match)
    if not (is_in_text or strategy.needs_best_likeness):
        return False
    start, end = line_start(body, match.start), line_end(body, match.end - 1)
    rest, found = body[:start] + body[end:], body[start:end]
    kept = set(filter(has_word, normalized_lines(hunk.search))).intersection(
        normalized_lines(found)
    )
    if match.done and any(re.match(_NAMES_A_BLOCK, x) and x not in rest for x in kept):
        return False  # No other place has this header.
    other = closest(rest, terminated(hunk.search))
    likeness = similarity(hunk.search, rest[slice(*other)]) if other else 0
    if is_in_text and other and not in_string_or_comment(rest, other[0], other[0]):
        return likeness > _ALIKE
    if match.done and not kept and found.count("\n") == 1:
        return likeness > _CLOSE_ENOUGH

    here = max(similarity(hunk.search, text) for text in (found, re.sub(LONG_STRING, "", found)))
    if match.done and found == hunk.replace and _adds_much(hunk):
        here += _CLEAR_LEAD
    return likeness > max(_CLOSE_ENOUGH, here)


def _adds_much(hunk: Hunk) -> bool:
    """So much new text does not stand in a file by chance, to the last character."""
    return sum(map(len, added_lines(hunk.search, hunk.replace))) > _MANY_CHARACTERS


def _is_in_text(hunk: Hunk, body: str, match: Match) -> bool:
    """Whether a lone line of code was found inside a comment or a string of several lines."""
    is_code = "\n" not in hunk.search.strip() and re.search(r"[=;]|\w\(", hunk.search)
    start = line_start(body, match.start)
    return bool(is_code) and not is_prose(hunk.path) and in_string_or_comment(body, start, start)


def refuse_second_application(
    document: Document, hunk: Hunk, strategy: Strategy, match: Match
) -> None:
    """Catch an edit that is in already, and now finds a look-alike of the lines it replaced."""
    body = document.text.body
    found = body[match.start : match.end]
    sent, actual = (indent_of(text.lstrip("\n")) for text in (hunk.search, found))
    same_depth = strategy.same_lines and sent == actual
    if match.done or ((strategy.as_sent or same_depth) and hunk.line is None):
        return
    if hunk.line and hunk.line == document.old_line_number(match.start):
        return
    if strategy.same_lines and hunk.replace not in body:
        return
    adds = any(map(has_word, added_lines(hunk.search, hunk.replace)))
    deletes = not adds and hunk.replace.count("\n") < hunk.search.count("\n")
    if deletes and (strategy.as_sent or same_depth):
        return
    if not adds and only_closes(hunk.replace):
        return
    if strategy.same_lines or not adds:
        places = line_occurrences(body, terminated(hunk.replace))
    else:
        places = (start for start, _ in whitespace.spans(body, hunk.replace))
    for start in islice(places, _MOST_PLACES):
        if line_start(body, match.start) <= start < match.end:
            continue
        if hunk.line is not None:
            here, there = (
                abs(document.old_line_number(at) - hunk.line) for at in (match.start, start)
            )
            if here <= there:
                continue
        raise diagnose.perhaps_applied(document, start, match)


def refuse_false_end(document: Document, hunk: Hunk, match: Match) -> None:
    """Lines for the file's end would split a block, because the file goes on after the context."""
    if not (hunk.at_end and hunk.replace.startswith(hunk.search)) or match.done:
        return
    body = document.text.body
    added = nonblank_lines(hunk.replace.removeprefix(hunk.search))
    below = nonblank_lines(body[match.end : lines_down(body, match.end, 1)])
    if added and below and len(indent_of(below[0])) > len(indent_of(added[0])):
        raise diagnose.unclear_fit(document, match)


def refuse_doubtful_skip(document: Document, hunk: Hunk, match: Match) -> None:
    """The lines beside the match may be others than the edit adds, if such lines often repeat."""
    before, found, after = hunk.replace.partition(hunk.search.strip() or "\0")
    if match.damage:  # Both sides were damaged, and the match has them mended.
        quoted = document.text.body[match.start : match.end].strip()
        before, found, after = (match.replacement or "").partition(quoted or "\0")
    added = nonblank_lines(f"{before}\n{after}")
    worded = [line for line in added if not only_closes(line)]
    is_short = len("".join(map(str.strip, worded))) <= _FEW_CHARACTERS
    repeats = is_short and all(re.fullmatch(_MAY_STAND_TWICE, x) for x in worded)
    if found and added and repeats:
        raise diagnose.perhaps_applied(document, match.start, match)
