"""A tool's string, which is replaced as sent wherever it stands.

    file      "  - db"        search  "- db"        replace  "- db\\n  - cache"

The new text is never indented for the model. If the string starts after a line's margin, and the
new lines would plainly not fit there, the edit is refused.
"""

import re
from collections.abc import Iterator
from itertools import islice

from ..errors import TargetError
from ..text.lexing import LONG_STRING
from ..text.lines import has_word, indent_of, line_end, nonblank_lines
from .match import MOST_REPEATS, Match, Query, occurrences
from .reindent.merging import nesting_errors_in
from .words import splits_name, splits_word

_LONGEST_INDENT = 200
_END_OF_CODE = r"[;,]?\s*$|[;,]?\s+(?:#|//)"
_MODIFIER = r"\b(?:export|default|async|pub|public|private|protected|static|sudo) $"
# Each occurrence costs its length to verify, which adds up inside a long run of one character.
_MOST_COMPARED = 50_000_000


def find(query: Query) -> Iterator[Match]:
    for match in substrings(query):
        if not match.done and any(guard(query, match) for guard in _MISQUOTES):
            yield match._replace(replacement=None)
        else:
            yield match if match.done else _at_its_margin(query, match)


def find_as_sent(query: Query) -> Iterator[Match]:
    """Anthropic's editor adds or removes no line break."""
    return (match if match.done else as_sent(query, match) for match in substrings(query))


def as_sent(query: Query, match: Match) -> Match:
    fitted = _at_its_margin(query, match)
    deletes_lines = not query.replace and query.search.endswith("\n")
    if fitted.replacement is None or deletes_lines:
        return fitted
    return match._replace(guess=fitted.guess)


def substrings(query: Query) -> Iterator[Match]:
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


def _at_its_margin(query: Query, match: Match) -> Match:
    """A string that is whole lines, but for the margin of the first or the break of the last."""
    _, text, search, replace = query
    margin = text[max(0, match.start - _LONGEST_INDENT) : match.start].rpartition("\n")[2]
    if margin.strip() or "\n" not in text[match.end - 1 : match.end + 1] or search[0] == "\n":
        return match
    start, end = match.start - len(margin), line_end(text, match.end - 1)
    if not replace:
        return Match(start, end, "")  # No one means to leave the line's margin behind.
    if _lost_its_line_break(query, match):
        match = match._replace(replacement=replace + "\n")
    if not margin or (
        "\n" not in (search + replace).strip() and indent_of(search) == indent_of(replace)
    ):
        return match
    errors = nesting_errors_in(text, start, end)
    # The lines of a string may stand anywhere.
    new = re.sub(LONG_STRING, '""', f"{margin}{match.replacement}{text[match.end : end]}")
    with_margin = re.sub(r"\n(?=.)", f"\n{margin}", new)
    lacks_margin = errors(new) > max(errors(text[start:end]), errors(with_margin))
    if lacks_margin or _disagrees_with(margin, search, replace):
        return match._replace(replacement=None)
    return match._replace(guess="\n" not in search.strip())  # A second line proves the depth.


def _disagrees_with(margin: str, search: str, replace: str) -> bool:
    """The new text has the margin a second time, or its later lines lack it."""
    first, *later = [indent_of(line) for line in nonblank_lines(replace)] or [""]
    is_doubled = first == margin and not indent_of(search) and margin in later
    is_one_line = len(nonblank_lines(search)) == 1
    is_lost = is_one_line and later[:1] == [first] == [indent_of(search)] and bool(first)
    (old_first, *old_later), (new_first, *new_later) = search.split("\n"), replace.split("\n")
    moves_a_line = (is_one_line and old_first in new_later) or new_first in {*old_later} - {
        old_first,
        "",
    }
    return is_doubled or is_lost or moves_a_line


def _lost_its_line_break(query: Query, match: Match) -> bool:
    """Whole lines were quoted with their line break, and the new text would join the next."""
    following = query.text[match.end : match.end + 1]
    # A space, or a bare mark such as `//`, is the start of the next line.
    starts_it = re.search(r"(?:[ \n]|\n[ \t]*(?!\*/)[-=#/*]+)\Z", query.replace[-_LONGEST_INDENT:])
    return query.search.endswith("\n") and following != "\n" and not starts_it


def _changes_part_of_a_value(query: Query, match: Match) -> bool:
    """`t = 3` in `t = 30`, or `width: 1` in `max-width: 1`. A bare word may be part of a name."""
    _, text, search, replace = query
    if re.fullmatch(r"[\w.]+", search):
        return False
    follows_hyphen = re.fullmatch(
        "[A-Za-z]-[A-Za-z]", text[max(0, match.start - 2) : match.start + 1]
    )
    return bool(follows_hyphen) or (splits_word(text, match.end) and search[-1] != replace[-1:])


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


_MISQUOTES = (_changes_part_of_a_value, _strands_modifier, _glues_line_end)
