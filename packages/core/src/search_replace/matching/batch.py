"""Apply a run of exact hunks to one file together, in one pass over it.

One by one, each hunk would search the file and copy it. The result here is the same, because the
run is taken only if no hunk has a say in another: each quotes a line that stands once in the file,
and that no other hunk writes. At the least doubt nothing is applied, and they go one by one.
"""

from collections import Counter
from collections.abc import Sequence
from io import BytesIO
from itertools import chain

from ..strategies.match import lies_inside
from ..text.document import Document, Splice
from ..text.lines import lines_down, lines_up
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
    order = _in_file_order(body, hunks, written)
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


def _lines(text: str) -> BytesIO:
    """No other way through a large text's lines is as fast, and this one keeps no list of them."""
    return BytesIO(text.encode(errors="surrogatepass"))


def _in_file_order(body: str, hunks: Sequence[Hunk], written: str) -> list[int] | None:
    """The hunks' indexes, in the order of their telling lines. None if one has no such line."""
    quotes = [_lines(hunk.search).readlines() for hunk in hunks]
    # The longest line mostly tells, and leaving the others out spares counting the common ones.
    for tried in ([[max(lines, key=len)] for lines in quotes], quotes):
        is_tried = set(chain.from_iterable(tried)).__contains__
        counts, writers = (Counter(filter(is_tried, _lines(text))) for text in (body, written))
        rank = {line: at for at, line in enumerate(counts) if counts[line] == 1 and line != b"\n"}
        places = []
        for hunk, lines in zip(hunks, tried, strict=True):
            for line in lines:
                if line in rank and writers.get(line, 0) <= (line in _lines(hunk.replace)):
                    places.append(rank[line])
                    break
        if len(places) == len(hunks):
            return sorted(range(len(hunks)), key=places.__getitem__)
    return None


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
