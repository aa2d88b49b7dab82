"""Apply many hunks to a large file, each in a time that does not grow with the file.

The document is kept in pieces, with an index from each word to the pieces that hold it. Any match
of a hunk holds all its words, so it is near its rarest one. The hunk is judged on the piece there
as on a small file, with the next piece joined to it if the place is near the edge.

That is as sure as reading the whole file only for a plain success. A miss, a refusal or a loose
strategy needs the whole file, and a `Budget` limits those.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..text import pieces
from ..text.document import Document
from ..text.lines import has_word
from ..types import Hunk
from .hunks import Verdict, carry_out
from .locate import under_heading
from .refusal import Refusal
from .vocabulary import Vocabulary

_SPARE_LINES = 24
_SPARE_LINES_FOR_A_BLOCK = 96
_WIDEST_PLACE = 3
_LARGEST_WINDOW = 2**16
_FEWEST_HUNKS, _FEWEST_CHARACTERS_READ = 100, 3_000_000


def is_worth_indexing(hunks: int, size: int) -> bool:
    return hunks >= _FEWEST_HUNKS and hunks * size >= _FEWEST_CHARACTERS_READ


class _Place(NamedTuple):
    """A range of pieces to try. It is chosen by a rare word, or else by a line number."""

    low: int
    high: int
    is_by_word: bool


class Index:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._lengths = pieces.lengths_for(document.original.body)
        self._words = Vocabulary()

        self._pieces: list[Document] = []
        """Empty while the whole document is the newer."""
        self._latest = Document(document.text)
        """The one piece that has a cursor."""
        self._far_anchors: set[str] = set()
        """Those whose hunks needed the whole file. To cut it up for each of them is a waste."""

    def whole(self) -> Document:
        """The document with every change so far. The caller may change it."""
        if self._pieces:
            blocks = self._document.blocks
            self._document, self._pieces = pieces.joined(self._pieces), []
            self._document.blocks = blocks
        return self._document

    def apply(self, hunk: Hunk, judge: Callable[[Document], Verdict | None]) -> Verdict | None:
        """Carry out the verdict on the hunk's surroundings. None if the whole file must decide."""
        if not self._far_anchors.isdisjoint(hunk.anchors[:1]):
            return None
        if not self._pieces:
            self._keep(0, 0, pieces.cut(self._document, self._lengths))
        for place in self._places(hunk):
            window = pieces.joined(self._pieces[place.low : place.high])
            if len(window.text.body) > _LARGEST_WINDOW:
                continue  # Very long lines cost as much as a file, and must count as one.
            with suppress(Refusal):
                if (verdict := judge(window)) and self._is_final(verdict, hunk, window, place):
                    self._carry_out(verdict, window, place)
                    return verdict
        self._far_anchors.update(hunk.anchors[:1])
        return None

    def _is_final(self, verdict: Verdict, hunk: Hunk, window: Document, place: _Place) -> bool:
        """Whether nothing beyond the window could change the verdict."""
        (start, end), goes_on = verdict.span, place.high < len(self._pieces)
        if not verdict.plain or (goes_on and end == len(window.text.body)):
            return False
        if verdict.verbatim:
            return True
        if hunk.anchors and not any(self._is_near(anchor, place) for anchor in hunk.anchors):
            return False
        on_its_line = verdict.exact and hunk.line and hunk.line == verdict.line
        if on_its_line and place.is_by_word and not hunk.anchors:
            return True
        # A number tells the file's own lines apart, but not those that an edit has added.
        if not (
            place.is_by_word or (on_its_line and not window.is_changed(start, max(end, start + 1)))
        ):
            return False
        if hunk.heading and not (place.is_by_word and self._is_near(hunk.heading, place)):
            named = under_heading(window, hunk)
            if not any(block.start <= start < block.end for block in named):
                return False
        # Each of these texts would have a say if it stood elsewhere too.
        may_be_in = not on_its_line and (hunk.line or not verdict.exact) and has_word(hunk.replace)
        witnesses = [hunk.replace] if may_be_in else []
        if hunk.anchors and hunk.search and goes_on and not verdict.enclosed:
            witnesses.append(hunk.search)
        return all(self._is_near(text, place) for text in witnesses)

    def _carry_out(self, verdict: Verdict, window: Document, place: _Place) -> None:
        """On the piece that holds the change, or else on the window, which is then cut anew."""
        if verdict.splice is None:
            return None
        (start, end, new, edit), (low, high, _) = verdict.splice, place
        self._latest.cursor = 0
        for at in range(low, high):
            piece = self._pieces[at]
            size = len(piece.text.body)
            if start > 0 and end < size:
                piece.splice(start, end, new, edit, verdict.crlf)
                return self._note_change(at)
            start, end = start - size, end - size
        carry_out(window, verdict)
        lengths = [len(piece.original.body) for piece in self._pieces[low:high]]
        return self._keep(low, high, pieces.cut(window, lengths))

    def _places(self, hunk: Hunk) -> Iterator[_Place]:
        spare = _SPARE_LINES_FOR_A_BLOCK if hunk.anchors or hunk.heading else _SPARE_LINES
        reach = hunk.search.count("\n") + hunk.replace.count("\n") + spare
        texts = [(anchor, False) for anchor in hunk.anchors[-1:]]
        for text, is_substring in (*texts, (hunk.search, hunk.match != "lines")):
            word, holders = self._words.rarest(text, is_substring=is_substring) or ("", ())
            if not 0 < len(holders) <= _WIDEST_PLACE:
                continue
            if (last := max(holders)) - (first := min(holders)) < _WIDEST_PLACE:
                start = max(0, self._pieces[first].text.body.find(word))
                end = max(0, self._pieces[last].text.body.rfind(word))
                yield _Place(self._up(first, start, reach), self._down(last, end, reach), True)
        if hunk.line:
            at = bisect_right(self._pieces, hunk.line - 1, key=lambda piece: piece.lines_above) - 1
            start = self._pieces[at].old_line_now_at(hunk.line) or 0
            yield _Place(self._up(at, start, reach), self._down(at, start, reach), False)

    def _up(self, at: int, offset: int, lines: int) -> int:
        """The first piece of a range that has this many lines above an offset in piece `at`."""
        lines -= self._pieces[at].text.body.count("\n", 0, offset)
        while lines > 0 and at > 0:
            at -= 1
            lines -= self._pieces[at].text.body.count("\n")
        return at

    def _down(self, at: int, offset: int, lines: int) -> int:
        while lines > 0 and at < len(self._pieces):
            lines -= self._pieces[at].text.body.count("\n", offset)
            at, offset = at + 1, 0
        return at

    def _is_near(self, text: str, place: _Place) -> bool:
        """Whether `text` can stand only in this place. One with no word may be anywhere."""
        clue, pieces_there = self._words.rarest(text), range(place.low, place.high)
        return clue is not None and all(map(pieces_there.__contains__, clue.holders))

    def _keep(self, low: int, high: int, new: list[Document]) -> None:
        self._pieces[low:high] = new
        for at in range(low, low + len(new)):
            self._note_change(at)

    def _note_change(self, at: int) -> None:
        piece = self._pieces[at]
        self._latest = piece if piece.cursor else self._latest
        self._words.update(at, piece.text.body)
