"""Apply a run of exact hunks to one file together, in one pass over it.

One by one, each hunk would search the file and copy it. The result here is the same, because the
run is taken only if no hunk has a say in another: each quotes a line that stands once in the file,
and that no other hunk writes. At the least doubt nothing is applied, and they go one by one.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from ..strategies.match import lies_inside
from ..text.document import Document, Splice
from ..text.lines import chunks, lines_down, lines_up
from ..types import Edit, Hunk
from .hunks import vet
from .refusal import Refusal

FEWEST_HUNKS = 12


def is_plain(edit: Edit) -> bool:
    """Whether `edit` only swaps whole lines for other whole lines."""
    return (
        isinstance(edit, Hunk)
        and edit.match == "lines"
        and edit.search[-1:] == "\n" == (edit.replace[-1:] or "\n")
        and edit.search != edit.replace
        and not (edit.anchors or edit.divider or (edit.heading and not edit.line))
        and edit.final_newline is None
    )


def apply(document: Document, hunks: Sequence[Hunk], first_number: int) -> bool:
    """Apply all these plain hunks to an unchanged document, or none of them."""
    quoted = "".join([hunk.search for hunk in hunks])
    written = "".join([hunk.replace for hunk in hunks])
    body, codec, *_, crlf = document.text
    if crlf or codec.is_unknown or any(x in quoted or x in written for x in "\r\0\ufeff"):
        return False
    quotes = [hunk.search[:-1].split("\n") for hunk in hunks]
    longest = [[max(lines, key=len)] for lines in quotes]
    order = _in_file_order(body, hunks, longest, written)
    order = order or _in_file_order(body, hunks, quotes, written)
    splices, end = [], 0
    for index in order or ():
        hunk = hunks[index]
        start = body.find(hunk.search, end)
        if start < 0 or (start and body[start - 1] != "\n"):
            return False
        if hunk.line and hunk.line != document.old_line_number(start):
            return False
        end = start + len(hunk.search)
        splices.append(Splice(start, end, hunk.replace, first_number + index))
    if order is None or _may_be_in_already(body, splices) or _is_doubted(document, hunks):
        return False
    document.splice_all(splices)
    return True


def _in_file_order(
    body: str, hunks: Sequence[Hunk], quotes: list[list[str]], written: str
) -> list[int] | None:
    """The hunks' indexes, in the order of their telling lines. None if one has no such line."""
    is_quoted, found = set(chain.from_iterable(quotes)).__contains__, list[str]()
    for chunk in chunks(body):
        found += filter(is_quoted, chunk.split("\n"))
    counts, writers = Counter(found), Counter(written.split("\n"))
    rank = {line: place for place, line in enumerate(counts) if line and counts[line] == 1}
    places = []
    for hunk, lines in zip(hunks, quotes, strict=True):
        for line in lines:
            if line in rank and writers[line] <= (f"\n{line}\n" in f"\n{hunk.replace}"):
                places.append(rank[line])
                break
        else:
            return None
    return sorted(range(len(hunks)), key=places.__getitem__)


def _may_be_in_already(body: str, splices: list[Splice]) -> bool:
    """An addition is skipped if its lines are around it, or if a neighbour puts them there."""
    for index, (start, end, new, _) in enumerate(splices):
        if body[start:end].strip("\n") in new:
            reach = new.count("\n")
            above = splices[index - 1].end if index else 0
            below = splices[index + 1].start if index + 1 < len(splices) else len(body)
            apart = above <= lines_up(body, start, reach) and lines_down(body, end, reach) <= below
            if not apart or lies_inside(body, start, end, new):
                return True
    return False


def _is_doubted(document: Document, hunks: Sequence[Hunk]) -> bool:
    try:
        return any(vet(document, hunk.path, hunk.search, hunk.replace) for hunk in hunks)
    except Refusal:
        return True
