"""Where a hunk would go if it came alone. Retries compare edits by their places."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ...errors import PathEscapeError, TargetError
from ...matching.closest import closest
from ...matching.place import carry_out, place
from ...matching.refusal import Refusal
from ...plan.targets import Targets
from ...text.document import Document, Text
from ...text.lines import lines_down, offset_of_line, squeeze, terminated
from ...types import Consent, DeleteFile, Edit, Hunk, MoveFile, PartEdit, WriteFile

Span = tuple[int, int]


class Place(NamedTuple):
    """Offsets in the unedited file. For a hunk that does not fit, those of its likely places."""

    quoted: list[Span]
    changed: list[Span]
    fits: bool = False


class Places:
    def __init__(self, targets: Targets, edits: Iterable[object]) -> None:
        """`edits` may move files, and a hunk for a new name then finds its lines under the old."""
        self._targets = targets
        self._moved = {edit.to: edit.path for edit in edits if isinstance(edit, MoveFile)}
        self.of = cache(self._of)
        self.path = cache(self._path)
        self.exists = cache(self._exists)

    def _path(self, edit: Edit) -> str:
        """The one spelling of the edit's file."""
        try:
            return self._targets.of(edit)[1]
        except (Refusal, TargetError, PathEscapeError):
            return edit.path

    def _exists(self, edit: Edit) -> bool:
        return self._targets.has(self._source(edit))

    def is_done(self, edit: Edit) -> bool:
        """Whether the files plainly have this change, whoever made it."""
        if isinstance(edit, PartEdit | Consent):
            return False
        if isinstance(edit, DeleteFile | MoveFile):
            has_arrived = isinstance(edit, DeleteFile) or self._targets.has(edit.to)
            return has_arrived and not self._targets.has(edit.path)
        text = squeeze(self._targets.text(self.path(edit)) or "").strip()
        if isinstance(edit, WriteFile):
            return self.exists(edit) and text == squeeze(edit.text).strip()
        old, new = squeeze(edit.search).strip(), squeeze(edit.replace).strip()
        return bool(new) and new in text and (old in new or old not in text)

    def _source(self, edit: Edit) -> str:
        path = self.path(edit)
        return path if self._targets.has(path) else self._moved.get(edit.path, path)

    def _of(self, edit: Hunk | PartEdit) -> Place:
        body = self._targets.text(self._source(edit)) or ""
        document = Document(Text(body))
        if isinstance(edit, Hunk) and edit.search.strip() and edit.search == edit.replace:
            edit = Hunk(edit.path, edit.search, "", match=edit.match, anchors=edit.anchors)
        try:
            placed = place(document, edit, 0)
        except Refusal as refusal:
            is_at_new_lines = refusal.fact.id == "new_lines_present"
            lines = () if is_at_new_lines else refusal.findings.get("lines", ())
            starts = [offset_of_line(body, line) or 0 for line in lines]
            count = terminated(edit.search).count("\n")
            spans = [(at, lines_down(body, at, count, skip_blank=False)) for at in starts]
            if spans or not edit.search:
                return Place(spans, spans) if spans or edit.symbol else _at_end(body)
            placed = None
        except TargetError:
            placed = None
        if placed:
            carry_out(document, placed)
            changed = [(region.old_start, region.old_end) for region in document.regions]
            return Place(list(placed.spans) or changed, changed, fits=True)
        spans = list(filter(None, [closest(body, terminated(edit.search))]))
        return Place(spans, spans)


def _at_end(body: str) -> Place:
    return Place([(len(body), len(body))], [(len(body), len(body))])


def overlap(left: list[Span], right: list[Span]) -> bool:
    return any(a == b or (a[0] < b[1] and b[0] < a[1]) for a in left for b in right)
