"""One file's text while it is edited.

Strategies see a `body` in which every line ends in LF. What the file really has (its endings line
by line, a missing final newline, its encoding) is kept beside the body and restored on encoding.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from .codec import Codec, decode
from .lines import align, common_edges, offset_of_line, split, terminated


class Text(NamedTuple):
    body: str = ""
    codec: Codec = Codec()
    newline: str = "\n"
    final_newline: bool = True
    crlf: bytes | None = None
    """In a file with mixed endings, a flag for each line."""

    @classmethod
    def from_bytes(cls, data: bytes, encoding: str | None) -> "Text":
        return cls.from_str(*decode(data, encoding))

    @classmethod
    def from_str(cls, raw: str, codec: Codec) -> "Text":
        body, newline, crlf = raw, "\n", None
        if "\r" in raw:
            newline = "\r\n" if "\n" in raw else "\r"
            body = raw.replace(newline, "\n")
            if len(body) == len(raw) and newline == "\r\n":
                newline = "\n"
            elif newline == "\r\n" and len(raw) - len(body) < body.count("\n"):
                crlf = crlf_flags(raw)
                crlf += b"" if raw.endswith("\n") else crlf[-1:]
        return cls(terminated(body), codec, newline, not body or body.endswith("\n"), crlf)

    @property
    def is_as_stored(self) -> bool:
        """Whether the body has the file's very lines."""
        return self.newline == "\n" and self.final_newline and not (self.crlf or self.codec.bom)

    def flags(self) -> bytes:
        return self.crlf or bytes([self.newline == "\r\n"]) * self.body.count("\n")

    def to_str(self) -> str:
        return self.restored(0, len(self.body), 0, self.newline)

    def restored(self, start: int, end: int, line_index: int, newline: str) -> str:
        """Whole lines of the body with their own endings. `line_index` is that of the first."""
        text = self.body[start:end]
        if end == len(self.body) and not self.final_newline:
            text = text.removesuffix("\n")
        if self.crlf is None:
            return text.replace("\n", newline)
        flags = iter(memoryview(self.crlf)[line_index:])
        return re.sub("\n", lambda _: "\r\n" if next(flags) else "\n", text)


def crlf_flags(raw: str) -> bytes:
    return bytes(len(found[0]) - 1 for found in re.finditer(r"\r?\n", raw))


@dataclass(slots=True)
class Region:
    """Whole lines that differ: where they are now, where they were, and who changed them last."""

    start: int
    end: int
    old_start: int
    old_end: int
    edit: int


class Splice(NamedTuple):
    """Whole lines, what takes their place, and the number of the edit that says so."""

    start: int
    end: int
    new: str
    edit: int


class Document:
    """A file's text as it was and as it is now, and the regions in which the two differ."""

    def __init__(self, text: Text) -> None:
        self.original = self.text = text
        self._counted = 0, 0
        """An offset in the original, and how many lines are above it."""
        self.regions: list[Region] = []
        self.cursor = 0
        """Where the last change ended."""

    def splice(self, start: int, end: int, new: str, edit: int, crlf: bytes | None = None) -> None:
        """Replace whole lines. `crlf` dictates the new lines' endings."""
        text = self.text
        old = text.body[start:end]
        head, tail = common_edges(old, new) if crlf is None else (0, 0)
        start, end = start + head, end - tail
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        flags = text.crlf
        if flags is not None or (crlf is not None and int(text.newline != "\r\n") in crlf):
            flags = self._spliced_flags(start, old, new, crlf)
        body = text.body[:start]
        body += new  # CPython grows the string in place, which saves a copy of the file.
        body += text.body[end:]
        self.text = Text(body, text.codec, text.newline, text.final_newline, flags)

        self._record(start, end, len(new), edit)

    def rewrite(self, text: Text, edit: int) -> None:
        """Replace everything, endings and encoding too."""
        self._record(0, len(self.text.body), len(text.body), edit)
        self.text = text

    def end_with_newline(self, wanted: bool, edit: int) -> None:
        if wanted != self.text.final_newline:
            self.text = self.text._replace(final_newline=wanted)
            self._record(len(self.text.body), len(self.text.body), 0, edit)

    def _spliced_flags(self, start: int, old: str, new: str, given: bytes | None) -> bytes:
        """A changed line keeps its ending, and an added one takes that of the line above."""
        body = self.text.body
        flags = self.text.flags()
        first = body.count("\n", 0, start)
        if given is None:
            models = (
                first + min(run.old.start + step, run.old.stop - 1)
                for run in align(split(old), split(new))
                for step in range(len(run.new))
            )
            given = bytes(flags[max(0, line)] if flags else 0 for line in models)
        return flags[:first] + given + flags[first + old.count("\n") :]

    def _record(self, start: int, end: int, length: int, edit: int) -> None:
        regions, growth = self.regions, length - (end - start)
        first, last, low, high = self._touched(start, end)
        old_low, old_high = low - self._shift_after(first), high - self._shift_after(last)
        for region in regions[last:]:
            region.start += growth
            region.end += growth
        regions[first:last] = [Region(low, high + growth, old_low, old_high, edit)]
        self.cursor = start + length

    def _touched(self, start: int, end: int) -> tuple[int, int, int, int]:
        """The range of the regions that touch a span, and the span widened over them."""
        regions = self.regions
        first = bisect_left(regions, start, key=lambda region: region.end)
        last = bisect_right(regions, end, key=lambda region: region.start)
        if first < last:
            return first, last, min(start, regions[first].start), max(end, regions[last - 1].end)
        return first, last, start, end

    def is_undone_by(self, start: int, end: int, new: str) -> bool:
        """Whether this splice would give changed lines their old text back."""
        first, last, low, high = self._touched(start, end)
        if first == last:
            return False
        old = self.original.body[low - self._shift_after(first) : high - self._shift_after(last)]
        return old == self.text.body[low:start] + new + self.text.body[end:high]

    def _shift_after(self, count: int) -> int:
        """How far the first `count` regions have moved the text that follows them."""
        return self.regions[count - 1].end - self.regions[count - 1].old_end if count else 0

    def is_changed(self, start: int, end: int) -> bool:
        """Whether all of this span lies in lines that an edit has written."""
        count = bisect_right(self.regions, start, key=lambda region: region.start)
        return bool(count) and end <= self.regions[count - 1].end

    def was_changed(self, old_start: int, old_end: int) -> bool:
        """Whether an edit has touched this span of the original."""
        count = bisect_left(self.regions, old_end, key=lambda region: region.old_start)
        return bool(count) and old_start < self.regions[count - 1].old_end

    def now_at(self, old_offset: int) -> int:
        """Where an offset of the original is now. One inside a change goes to its start."""
        count = bisect_right(self.regions, old_offset, key=lambda region: region.old_end)
        if count < len(self.regions) and self.regions[count].old_start < old_offset:
            return self.regions[count].start
        return old_offset + self._shift_after(count)

    def old_line_now_at(self, number: int) -> int | None:
        offset = offset_of_line(self.original.body, number)
        return None if offset is None else self.now_at(offset)

    def once_at(self, offset: int) -> int:
        """Where an offset was in the original. One inside a change goes to its start."""
        count = bisect_right(self.regions, offset, key=lambda region: region.end)
        if count < len(self.regions) and self.regions[count].start < offset:
            offset = self.regions[count].start
        return offset - self._shift_after(count)

    def old_line_number(self, offset: int) -> int:
        """The number that the line at `offset` has in the file as it was."""
        return self.old_lines_before(self.once_at(offset)) + 1

    def old_lines_before(self, old_offset: int) -> int:
        # The places that are asked for mostly lie close, so the count goes on from the last one.
        known, above = self._counted if self._counted[0] <= 2 * old_offset else (0, 0)
        count = self.original.body.count
        above += count("\n", known, old_offset) or -count("\n", old_offset, known)
        self._counted = old_offset, above
        return above
