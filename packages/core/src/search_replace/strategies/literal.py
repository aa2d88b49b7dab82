"""A tool's string, which is replaced as sent wherever it stands, short of splitting a word.

    file      "  - db"        search  "- db"        replace  "- db\\n  - cache"

The second line of `replace` has the file's indentation already, and is not shifted. Only if the
result plainly breaks the nesting, and re-indenting mends it, is the string read as whole lines.
"""

import re
from collections.abc import Iterator
from itertools import islice

from ..errors import TargetError
from ..text.lexing import LONG_STRING, in_string_or_comment
from ..text.lines import (
    has_word,
    indent_of,
    line_end,
    line_start,
    lines_down,
    nonblank_lines,
    terminated,
)
from . import whitespace
from .match import MOST_REPEATS, Match, Query, occurrences
from .reindent.merging import nesting_errors_in
from .reindent.nesting import TAB, width
from .words import Edges, follows_hyphen, splits_name, splits_word

_LONGEST_INDENT = 200
_MOST_EXAMINED = 20

_END_OF_CODE = r"[;,]?\s*$|[;,]?\s+(?:#|//)"
_INDENTED = "was indented to fit the file"
_MODIFIER = r"\b(?:export|default|async|pub|public|private|protected|static|sudo) $"
# Each occurrence costs its length to verify, which adds up inside a long run of one character.
_MOST_COMPARED = 50_000_000


def _substrings(query: Query) -> Iterator[Match]:
    _, text, search, replace = query
    insets = list(islice(occurrences(replace, search), MOST_REPEATS))
    grows = bool(insets) and replace.strip() != search.strip()
    size, most = len(search), (len(text) + _MOST_COMPARED) // max(1, len(search))
    for count, start in enumerate(occurrences(text, search)):
        if count > most:
            raise TargetError("the quoted text overlaps itself there too often to tell its place")
        done = grows and any(_stands_around(query, start, inset) for inset in insets)
        yield Match(start, start + size, replace, done)


def _stands_around(query: Query, start: int, inset: int) -> bool:
    """Whether the new text stands around a match, and not just longer lines or names."""
    _, text, search, replace = query
    low, high = start - inset, start - inset + len(replace)
    if low < 0 or not text.startswith(replace, low):
        return False
    above, below = replace[:inset], replace[inset + len(search) :]
    before = text[max(0, low - _LONGEST_INDENT) : low].rpartition("\n")[2]
    after = text[high : high + _LONGEST_INDENT].partition("\n")[0]
    # An added line that starts or ends inside a line of the file is another line.
    first, last = above.partition("\n")[0].strip(), below.rpartition("\n")[2].strip()
    starts_inside = "\n" in above and first and before.strip()
    ends_inside = "\n" in below and last and not re.match(_END_OF_CODE, after)
    edges = [edge for edge, added in ((low, above), (high, below)) if added]
    return not (
        starts_inside
        or ends_inside
        or any(splits_word(text, edge) for edge in (low, high))
        or any(splits_name(text, edge) for edge in edges)
    )


def find_words(query: Query) -> Iterator[Match]:
    """Never part of a longer word, unless the string is a prefix or a suffix and no whole name."""
    edges = Edges(query.path, query.text, query.search)
    is_suffix, is_prefix = (_is_affix(edge) for edge in (query.search, query.search[::-1]))
    found = (
        match
        for match in _substrings(query)
        if (is_suffix or edges.starts_at(match.start)) and (is_prefix or edges.ends_at(match.end))
    )
    may_be_name = is_suffix or (is_prefix and not query.search.isupper())
    return iter(_as_name_or_affix(query.text, edges, list(found))) if may_be_name else found


def _as_name_or_affix(text: str, edges: Edges, found: list[Match]) -> list[Match]:
    """`size_` is a name if code has it as one. In `startswith("size_")` it may be either."""
    whole = [match for match in found if edges.starts_at(match.start) and edges.ends_at(match.end)]
    if len(whole) in (0, len(found)):
        return found
    is_name = not all(in_string_or_comment(text, m.start, m.end) for m in whole[:_MOST_EXAMINED])
    return whole if is_name else [match._replace(replacement=None) for match in found]


def _is_affix(from_edge: str) -> bool:
    return re.match(r"_[^\W_]+_*(?: |$)", from_edge) is not None


def find(query: Query) -> Iterator[Match]:
    """Places that are whole lines come before those that are not, and hide them."""
    text = query.text
    found = list(find_words(query))
    lines = [match for match in found if _covers_lines(text, match)]
    at_margin = [match for match in lines if match.start == line_start(text, match.start)]
    for match in at_margin or lines:
        yield match if match.done else _as_lines(query, match)
    # `width: 1` misquotes `max-width: 1`, but a bare word may well be one part of a name.
    for match in () if lines else found:
        if query.search.isalnum() or not follows_hyphen(text, match.start):
            is_risky = _strands_modifier(query, match) or _glues_line_end(query, match)
            yield match._replace(replacement=None) if is_risky else match


def find_as_sent(query: Query) -> Iterator[Match]:
    """Anthropic's editor is literal. Only a margin that is plainly doubled or lost is mended."""
    _, text, search, replace = query
    for match in _substrings(query):
        margin = text[max(0, match.start - _LONGEST_INDENT) : match.start].rpartition("\n")[2]
        doubtful = margin.isspace() and _brings_its_margin(margin, search, replace)
        mended = None
        if margin.isspace() and not replace and search.endswith("\n") and search.strip():
            mended = match._replace(start=match.start - len(margin))  # Or the next line gets it.
        elif margin.isspace() and not match.done:
            mended = _with_one_margin(query, match) or _off_the_margin(query, match)
        yield mended or match._replace(guess=doubtful)


def _off_the_margin(query: Query, match: Match) -> Match | None:
    """The match with its later lines indented, if they would land in the first column."""
    if not (re.search(r"\n\S", query.replace) and _covers_lines(query.text, match)):
        return None
    fitted = _as_lines(query, match)
    return fitted if fitted.note else None


def _with_one_margin(query: Query, match: Match) -> Match | None:
    """The match from its line's start, if the new text has the margin and nests only that way."""
    _, text, search, replace = query
    start, end = line_start(text, match.start), line_end(text, match.end - 1)
    margin, rest = text[start : match.start], text[match.end : end]
    if indent_of(search) or indent_of(replace) != margin or replace.strip() == search.strip():
        return None
    leaps = width(margin) > TAB and _brings_its_margin(margin, search, replace)
    if not (leaps or _breaks_nesting(text, start, end, margin + replace + rest, replace + rest)):
        return None
    return Match(start, match.end, replace, guess=True, note=_INDENTED)


def find_everywhere(query: Query) -> Iterator[Match]:
    """A deleted line takes its indentation with it. Added lines cannot fit at two depths."""
    deletes_lines = not query.replace and query.search.endswith("\n")
    text, margins = query.text, set[int]()
    adds_lines = len(nonblank_lines(query.replace)) > 1 == len(nonblank_lines(query.search))
    for match in find_words(query):
        if (deletes_lines or adds_lines) and _covers_lines(text, match):
            start = line_start(text, match.start)
            margins.add(match.start - start)
            if deletes_lines:
                match = match._replace(start=start)
            elif len(margins) > 1:
                match = match._replace(replacement=None)
        yield match


def _strands_modifier(query: Query, match: Match) -> bool:
    """Lines go above `function f`, and the file has `export function f`."""
    first = query.search.partition("\n")[0]
    before = query.text[max(0, match.start - 20) : match.start]
    moves_down = f"\n{first}" in query.replace and not query.replace.startswith(first)
    return moves_down and re.search(_MODIFIER, before) is not None


def _glues_line_end(query: Query, match: Match) -> bool:
    """The last line is a bare mark, such as `//`, and the file's line goes on with words."""
    above, _, last = query.search.rpartition("\n")
    if not above or not last.strip() or has_word(last) or query.replace.endswith(last.strip()):
        return False
    return re.match(r" \w", query.text[match.end : match.end + 2]) is not None


def _covers_lines(text: str, match: Match) -> bool:
    before = text[max(0, match.start - _LONGEST_INDENT) : match.start].rpartition("\n")[2]
    return not before.strip() and "\n" in text[match.end - 1 : match.end + 1]


def _as_lines(query: Query, match: Match) -> Match:
    _, text, search, replace = query
    start, end = line_start(text, match.start), line_end(text, match.end - 1)
    if not replace and not search.startswith("\n"):
        return Match(start, end, "")  # No one means to leave the line's indentation behind.
    if _joins_next_line(query, match):
        replace = terminated(replace)
    as_sent = match._replace(replacement=replace)
    first, *later = search.split("\n")
    if (
        start < match.start
        and first.strip()
        and replace.partition("\n")[0] in set(later) - {first, ""}
    ):
        return as_sent._replace(start=start, guess=True, note=_INDENTED)  # A kept line moves up.
    if start == match.start or len(nonblank_lines(search)) != 1 or _adds_sibling(query, start, end):
        return as_sent
    if _brings_its_margin(text[start : match.start], search, replace):
        return Match(start, match.end, replace, guess=True, note=_INDENTED)
    if mended := _with_one_margin(query._replace(replace=replace), match):
        return mended
    # A quote with some indentation is a whole line, and a new line with the same is its sibling.
    if [indent_of(line) for line in nonblank_lines(replace)[:2]] == [indent_of(search) or None] * 2:
        deeper = re.sub(r"\n(?=.)", "\n" + text[start : match.start], replace)
        return match._replace(replacement=deeper, guess=True, note=_INDENTED)
    literal = text[start : match.start] + replace + text[match.end : end]
    window = Query(query.path, text, terminated(search), terminated(replace))
    shifted = whitespace.fitted(window, start, end)
    if shifted.done or (shifted.replacement is None and search.strip() == replace.strip()):
        return shifted
    # Taken as sent, the quoted line itself would fall out of its block.
    unseats = search.strip("\n") in replace.split("\n")[1:]
    if shifted.replacement is None and unseats:
        return shifted
    if shifted.replacement in (literal, None) and not _breaks_nesting(text, start, end, literal):
        return as_sent
    if shifted.replacement is None:
        return as_sent._replace(guess=True)
    if unseats or _breaks_nesting(text, start, end, literal, unlike=shifted.replacement):
        return shifted._replace(guess=True, note=_INDENTED)
    return as_sent._replace(guess=True)


def _brings_its_margin(margin: str, search: str, replace: str) -> bool:
    """The old text starts at its first word, and the new text is lines as the file has them."""
    indents = [indent_of(line) for line in nonblank_lines(replace)]
    starts_there = replace.startswith(margin) and indents[:1] == [margin] and not indent_of(search)
    return starts_there and any(len(indent) <= len(margin) for indent in indents[1:])


def _adds_sibling(query: Query, start: int, end: int) -> bool:
    """The line stays, has nothing nested under it, and the next new line is at its very depth."""
    line, new = query.text[start:end], nonblank_lines(query.replace)
    below = query.text[end : lines_down(query.text, end, 1)].lstrip("\n")
    stays = len(new) > 1 and new[0] == query.search.strip("\n")
    return stays and indent_of(new[1]) == indent_of(line) >= indent_of(below)


def _joins_next_line(query: Query, match: Match) -> bool:
    """Whole lines were quoted with their line break, and the new text forgot its own."""
    following = query.text[match.end : match.end + 1]
    # A space, or a bare mark such as `//`, is the start of the next line.
    starts_it = re.search(r"(?: |\n[ \t]*[-=#/*]+)\Z", query.replace[-_LONGEST_INDENT:])
    is_closer = query.replace.endswith("*/")
    return query.search.endswith("\n") and following != "\n" and (is_closer or not starts_it)


def _breaks_nesting(text: str, start: int, end: int, new: str, unlike: str | None = None) -> bool:
    errors = nesting_errors_in(text, start, end)
    allowed = errors(text[start:end])
    new = re.sub(LONG_STRING, '""', new)  # The lines of a string may stand anywhere.
    return errors(new) > allowed and (unlike is None or errors(unlike) <= allowed)
