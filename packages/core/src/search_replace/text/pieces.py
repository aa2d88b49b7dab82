"""Cut a document into smaller ones, and join those again, with all that it knows of its changes."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from .document import Document, Region, Text
from .lexing import long_passages
from .lines import line_end

_USUAL_LENGTH, _MOST_ADDED = 2**12, 2**15


def lengths_for(body: str) -> list[int]:
    """Where to cut: between lines, and outside long strings, which would then look like code."""
    passages, ends = long_passages(body), [0]
    while ends[-1] < len(body):
        end = line_end(body, ends[-1] + _USUAL_LENGTH)
        count = bisect_right(passages, (end, 0))
        if count and end < passages[count - 1][1] < end + _MOST_ADDED:
            end = line_end(body, passages[count - 1][1])
        ends.append(end)
    return [end - start for start, end in pairwise(ends)] or [0]


def joined(pieces: Sequence[Document]) -> Document:
    """One document for them all. A lone piece is that already."""
    if len(pieces) == 1:
        return pieces[0]
    whole = Document(_joined([piece.original for piece in pieces]), pieces[0].lines_above)
    whole.text = _joined([piece.text for piece in pieces])
    now = old = 0
    for piece in pieces:
        if piece.regions:
            whole.regions += _moved(piece.regions, now, old)
        whole.cursor = now + piece.cursor if piece.cursor else whole.cursor
        now, old = now + len(piece.text.body), old + len(piece.original.body)
    return whole


def cut(whole: Document, lengths: Sequence[int]) -> list[Document]:
    """Pieces whose originals have these lengths, or more where a change spans a cut."""
    if len(lengths) == 1:
        return [whole]
    pieces, regions = [], whole.regions
    wanted = now = old = first = lines_now = lines_old = 0
    for index, length in enumerate(lengths):
        is_last, wanted, last = index == len(lengths) - 1, wanted + length, first
        old_end = max(old, wanted)
        while last < len(regions) and (is_last or regions[last].old_start < old_end):
            old_end, last = max(old_end, regions[last].old_end), last + 1
        end = old_end + (regions[last - 1].end - regions[last - 1].old_end if last else 0)
        piece = Document(
            _part(whole.original, old, old_end, lines_old), whole.lines_above + lines_old
        )
        piece.text = _part(whole.text, now, end, lines_now)
        piece.regions = _moved(regions[first:last], -now, -old)
        piece.cursor = whole.cursor - now if now < whole.cursor <= end else 0
        pieces.append(piece)
        lines_old += piece.original.body.count("\n")
        lines_now += piece.text.body.count("\n") if whole.text.crlf else 0
        now, old, first = end, old_end, last
    return pieces


def _moved(regions: list[Region], by: int, old_by: int) -> list[Region]:
    return [
        Region(r.start + by, r.end + by, r.old_start + old_by, r.old_end + old_by, r.edit)
        for r in regions
    ]


def _joined(texts: Sequence[Text]) -> Text:
    mixed = any(text.crlf is not None for text in texts)
    crlf = b"".join(text.flags() for text in texts) if mixed else None
    first, body = texts[0], "".join([text.body for text in texts])
    return Text(body, first.codec, first.newline, texts[-1].final_newline, crlf)


def _part(text: Text, start: int, end: int, lines_above: int) -> Text:
    body = text.body[start:end]
    crlf = text.crlf and text.crlf[lines_above : lines_above + body.count("\n")]
    return Text(body, text.codec, text.newline, text.final_newline, crlf)
