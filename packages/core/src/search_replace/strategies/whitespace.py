"""The same non-blank lines, whatever their indentation, spacing, blank lines and typography."""

import re
from collections.abc import Iterator
from itertools import islice

from ..text.lexing import is_prose
from ..text.lines import (
    align,
    has_word,
    indent_of,
    join,
    line_end,
    line_start,
    lines_down,
    lines_up,
    nonblank_lines,
    split,
    squeeze,
)
from . import exact
from .match import Match, Query, lies_inside, line_occurrences
from .reindent.merging import reindent
from .reindent.nesting import width

_SMALL, _NARROW_ENOUGH = 512, 4096
_MOST_TOKENS = 64
_HARD_BREAK = "  \n"
_REAL_LINE = re.compile(r"(?m)^[^\S\n]*\S")
_LONG_STRING = re.compile(
    r'(?m)^(?P<indent>[ \t]++)[^\n`"]*+(?<=[=(, ])(?P<mark>`|""")\\?'
    r"(?P<text>\n(?s:.{0,9000}?))(?P=mark)"
)
_HERE_DOCUMENT = re.compile(r"<< ?['\"]?([A-Z]\w+)")


def find(query: Query) -> Iterator[Match]:
    return (fitted(query, start, end) for start, end in spans(query.text, query.search))


def fitted(query: Query, start: int, end: int) -> Match:
    """The match at a span whose non-blank lines are those of SEARCH."""
    _, text, search, replace = query
    if _adds_at_a_false_break(query, start, end):
        return Match(start, end, None)
    low, high = with_blank_edges(text, start, end, replace if replace.strip() else search)
    start, end = with_blank_edges(text, start, end, search)
    if text[min(low, start) : max(high, end)] == replace:
        # It may as well mean one level more, and have lost the indent that the line has now.
        indents = search != replace and search.lstrip() == replace.lstrip() == search
        return Match(start, end, None) if indents else Match(start, end, replace, done=True)
    if "\t" in replace and "\t" not in search and squeeze(search) == squeeze(replace):
        return Match(start, end, None)  # It is about whitespace, and misquotes just that.
    if _misquotes_columns(text, text[start:end], search, replace):
        return Match(start, end, None)
    new, guess = reindent(text, start, end, search, replace)
    if new and is_prose(query.path) and _HARD_BREAK not in search:
        new = _with_hard_breaks(text[start:end], new)
    if new and _shifts_literal_text(search, replace, new):
        new = None
    done = lies_inside(text, start, end, replace) or lies_inside(text, start, end, new or "")
    return Match(start, end, new, done, guess)


def _misquotes_columns(text: str, found: str, search: str, replace: str) -> bool:
    """In a table, tabs are what parts the fields. New fields would be parted as SEARCH is."""
    if "\t" not in found or found.count("\t") == search.count("\t"):
        return False
    rows = nonblank_lines(text[: lines_down(text, 0, 2)] + found)
    is_table = len({row.count("\t") for row in rows}) == 1 and not indent_of(rows[0])
    return is_table and len(search.split()) < len(replace.split())


def _with_hard_breaks(found: str, new: str) -> str:
    """Two spaces end a line in Markdown. A model that does not quote them has not seen them."""
    if _HARD_BREAK not in found:
        return new
    old, lines = split(found), split(new)
    for run in align(old, lines):
        for i, j in zip(run.old, run.new, strict=True) if len(run.old) == len(run.new) else ():
            if old[i].strip() and old[i].endswith("  ") and lines[j][-1:].strip():
                lines[j] += "  "
    return join(lines)


def _adds_at_a_false_break(query: Query, start: int, end: int) -> bool:
    """SEARCH has a blank line at its edge, and a new paragraph goes there. The file has none.

    The new lines would then come between a decorator and its function, or split a block.
    """
    _, text, search, replace = query
    old = split(search)
    if old[0].strip() and old[-1].strip():
        return False
    found, new = nonblank_lines(text[start:end]), [line.strip() for line in split(replace)]
    above, below = (
        text[line_start(text, max(0, start - 1)) : start],
        text[end : line_end(text, end)],
    )
    is_held_above = above.lstrip().startswith(("@", "#", "//", "/*", "*", "["))
    is_held_below = has_word(below) and width(below) >= width(found[-1])
    return any(
        is_held and not quoted[0].strip() and _has_paragraph_before(edge.strip(), lines)
        for is_held, quoted, edge, lines in (
            (is_held_above, old, found[0], new),
            (is_held_below, old[::-1], found[-1], new[::-1]),
        )
    )


def _has_paragraph_before(line: str, lines: list[str]) -> bool:
    at = lines.index(line) if line in lines else 0
    return at > 1 and not lines[at - 1] and any(lines[:at])


def _shifts_literal_text(search: str, sent: str, fitted: str) -> bool:
    """Lines of a string that stand left of the code which opens it were meant for those columns."""
    if (word := _HERE_DOCUMENT.search(sent)) and f"\n{word[1]}\n" in sent:
        return f"\n{word[1]}\n" not in fitted
    for found in _LONG_STRING.finditer(sent) if "`" in sent or '"""' in sent else ():
        depth, inside = len(found["indent"]), nonblank_lines(found["text"])
        is_new = found["mark"] not in search and found["text"] not in fitted
        if is_new and any(len(indent_of(line)) < depth for line in inside):
            return True
    return False


def find_exact_first(query: Query) -> Iterator[Match]:
    """Two strategies as one, for those that rewrite a SEARCH and look again."""
    found = False
    for match in exact.find(query):
        found = True
        yield match
    if not found:
        yield from find(query)


def spans(text: str, search: str) -> Iterator[tuple[int, int]]:
    """Each stretch of `text` whose non-blank lines are those of `search`."""
    wanted = squeeze(search)
    if not wanted:
        return
    count = wanted.count("\n")
    low, high = narrow(text, wanted, count) if len(text) > _SMALL else (0, len(text))
    squeezed = squeeze(text[low:high])
    real_lines = _REAL_LINE.finditer(text, low, high)
    passed = 0
    for offset in line_occurrences(squeezed, wanted):
        start = next(islice(real_lines, squeezed.count("\n", passed, offset), None)).start()
        passed = line_end(squeezed, offset)
        yield start, lines_down(text, start, count)


def narrow(text: str, wanted: str, reach: int) -> tuple[int, int]:
    """Bounds on any stretch of `reach` non-blank lines that holds all the words of `wanted`.

    Squeezing a whole file costs more than all the rest of a match, and `str.find` is cheap.
    """
    # Printable ASCII, less the characters that look-alikes are folded to.
    plain = r"[!#-&(-,/-~]+" if text.isascii() else r"[#-&*+/-9<->@-~]+"
    tokens = dict.fromkeys(re.findall(plain, wanted[: 4 * _NARROW_ENOUGH]))
    first, last = 0, len(text)
    for token in sorted(tokens, key=len, reverse=True)[:_MOST_TOKENS]:
        found = text.find(token)
        if found < 0:
            return 0, 0
        first, last = max(first, found), min(last, text.rfind(token))
        if last - first < _NARROW_ENOUGH:
            break
    low = lines_up(text, line_start(text, first), reach)
    return low, max(low, lines_down(text, line_start(text, last), reach))


def with_blank_edges(text: str, start: int, end: int, search: str) -> tuple[int, int]:
    """Widen a span over as many blank lines as `search` has at its edges, where there are any."""
    filled = [bool(line.strip()) for line in split(search)]
    if filled[0] and filled[-1]:
        return start, end
    for _ in range(filled.index(True)):
        above = lines_up(text, start, 1, skip_blank=False)
        start = above if text[above:start].isspace() else start
    for _ in range(filled[::-1].index(True)):
        below = line_end(text, end)
        end = below if text[end:below].isspace() else end
    return start, end
