"""Apply many hunks to a large file, each in a time that does not grow with the file.

The document is kept in pieces, with an index from each word to the pieces that hold it. Any match
of a hunk holds all its words, so it is near its rarest one. Only the pieces there are joined, and
the hunk is applied to them as to a small file.

That is as sure as reading the whole file only for a plain success. A miss, a refusal or a loose
strategy needs the whole file, and the number of those is limited.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise

from ..errors import TargetError
from ..text import pieces
from ..text.document import Document
from ..text.lines import common_edges, lines_down
from ..types import Hunk
from .anchors import scopes
from .hunks import Applied
from .refusal import Refusal

_PIECE_LINES = 48
_SPARE_LINES = 24
_MOST_WHOLE_READS = 64
_MOST_CHARACTERS_READ = 30_000_000
_WORDS = re.compile(r"\w+", re.ASCII).findall
_FEWEST_HUNKS, _SMALLEST_FILE = 100, 30_000


def is_worth_indexing(hunks: int, size: int) -> bool:
    return hunks >= _FEWEST_HUNKS and size >= _SMALLEST_FILE


class Index:
    def __init__(self, document: Document) -> None:
        self._document, self._whole_reads = document, 0
        body, ends = document.original.body, [0]
        while ends[-1] < len(body):
            ends.append(lines_down(body, ends[-1], _PIECE_LINES, skip_blank=False))
        self._lengths = [end - start for start, end in pairwise(ends)] or [0]
        self._holders: defaultdict[str, set[int]] = defaultdict(set)
        self._indexed = [""] * len(self._lengths)
        self._pieces: list[Document] | None = None
        """None while the whole document is the newer."""
        self._latest: Document | None = None

    def whole(self) -> Document:
        """The document with every change so far. The caller may change it."""
        if self._pieces is not None:
            self._document, self._pieces = pieces.joined(self._pieces), None
        return self._document

    def count_whole_read(self) -> None:
        self._whole_reads += 1
        most = max(_MOST_WHOLE_READS, _MOST_CHARACTERS_READ // sum(self._lengths, 1))
        if self._whole_reads > most:
            raise TargetError(
                f"more than {most} of its edits are not exact quotes with a distinctive word, "
                "which is the limit for a file of its size. Send fewer at once"
            )

    def apply(self, hunk: Hunk, work: Callable[[Document], Applied | None]) -> Applied | None:
        """`work` on the lines around the hunk's place. None if the whole file must decide."""
        if self._pieces is None:
            self._pieces = []
            self._keep(0, 0, pieces.cut(self._document, self._lengths))
        for place, is_only_place in self._places(hunk):
            margin = (
                1
                + (hunk.search.count("\n") + hunk.replace.count("\n") + _SPARE_LINES)
                // _PIECE_LINES
            )
            low, high = max(0, min(place) - margin), min(len(self._pieces), max(place) + margin + 1)
            window, is_end = pieces.joined(self._pieces[low:high]), high == len(self._pieces)
            size = len(window.text.body)
            try:
                if hunk.anchors and not is_end and scopes(window, hunk.anchors)[-1].end == size:
                    is_only_place = is_only_place and self._is_near(hunk.search, low, high)
                applied = work(window)
            except Refusal:
                continue
            if applied is None or not applied.plain or (applied.span[1] == size and not is_end):
                continue
            on_its_line = applied.exact and hunk.line == applied.line
            # Otherwise the new text, standing elsewhere, could show that the edit is in already.
            unopposed = (applied.exact and hunk.line is None) or self._is_near(
                hunk.replace, low, high
            )
            if on_its_line or (is_only_place and unopposed and not hunk.heading):
                self._take_in(window, low, high)
                return applied
        return None

    def _take_in(self, window: Document, low: int, high: int) -> None:
        """Repeat the window's splice on the piece that holds it, or else cut the window anew."""
        assert self._pieces
        before, after, splice = self._pieces[high - 1].text, window.text, window.last_splice
        if splice and after.is_as_stored and before.is_as_stored:
            start, end, new, edit = splice
            for at, piece in enumerate(self._pieces[low:high], low):
                size = len(piece.text.body)
                if start > 0 and end < size and piece.text.is_as_stored:
                    piece.splice(start, end, new, edit)
                    return self._keep(at, at + 1, [piece])
                start, end = start - size, end - size
        lengths = [len(piece.original.body) for piece in self._pieces[low:high]]
        return self._keep(low, high, pieces.cut(window, lengths))

    def _places(self, hunk: Hunk) -> Iterable[tuple[set[int], bool]]:
        """The pieces to try, and whether every match must be there."""
        assert self._pieces
        if hunk.line:
            at = bisect_right(self._pieces, hunk.line - 1, key=lambda piece: piece.lines_above)
            yield {at - 1}, False
        # The first and last word of a substring may be parts of longer ones.
        search = (
            re.sub(r"^\w+|\w+$", "", hunk.search[:2000]) if hunk.match != "lines" else hunk.search
        )
        for text in (*hunk.anchors[-1:], search):
            holders = self._rarest(text)
            if holders and len(holders) < 4 and max(holders) - min(holders) < 3:
                yield holders, True

    def _rarest(self, text: str) -> set[int] | None:
        # An accent may be written in two ways, so only plain lines are evidence.
        lines = text if text.isascii() else "\n".join(filter(str.isascii, text.split("\n")))
        return min(map(self._holders.__getitem__, _WORDS(lines)), key=len, default=None)

    def _is_near(self, text: str, low: int, high: int) -> bool:
        holders = self._rarest(text)
        return holders is None or (
            len(holders) <= high - low and all(low <= at < high for at in holders)
        )

    def _keep(self, low: int, high: int, new: list[Document]) -> None:
        assert self._pieces is not None
        if self._latest and self._latest not in new:
            self._latest.cursor = 0
        self._pieces[low:high] = new
        for at, piece in enumerate(new, low):
            self._latest = piece if piece.cursor else self._latest
            if piece.text.body != self._indexed[at]:
                head, tail = common_edges(self._indexed[at], body := piece.text.body)
                self._indexed[at] = body
                for word in set(_WORDS(body, head, len(body) - tail)):
                    self._holders[word].add(at)
