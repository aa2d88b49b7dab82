"""The model edits what it saw. These rules hold in a run, where that is known."""

from typing import Protocol

from ..matching.place import Placed
from ..matching.refusal import Refusal
from ..text.document import Document
from ..text.lines import line_end, line_start, terminated
from ..text.notebook import readable
from ..types import Excerpt, Hunk, PartEdit
from .overlay import Content

_LONGEST_SHOWN = 4000


class Seen(Protocol):
    """What the model knows of the files."""

    def is_out_of_date(self, path: str, data: bytes) -> bool: ...
    def may_have_changed(self, path: str, data: bytes) -> bool: ...
    def has_all_of(self, path: str, data: bytes, text: str) -> bool: ...
    def knows_lines(self, path: str, lines: str) -> bool: ...


def refuse_changed_file(seen: Seen | None, content: Content) -> None:
    """An edit that quotes nothing would take with it what someone else has written since."""
    path = content.source
    if seen and path and seen.is_out_of_date(path, content.data) and not has_all_of(seen, content):
        raise Refusal("changed_since_seen")


def has_all_of(seen: Seen, content: Content) -> bool:
    if not (content.source and content.data):
        return True
    text = readable(content.source, content.document.original.body)
    return seen.has_all_of(content.source, content.data, text)


def refuse_changed_lines(
    seen: Seen | None, content: Content, document: Document, edit: Hunk | PartEdit, placed: Placed
) -> None:
    """`TIMEOUT = 30` still fits, though the line has become `TIMEOUT = 30 * 1000`."""
    path, body = content.source, document.original.body
    if not (seen and path and placed.splice and seen.may_have_changed(path, content.data)):
        return
    for low, high in placed.spans:
        start, end = line_start(body, document.once_at(low)), document.once_at(high)
        lines = body[start : line_end(body, end - 1)] if end > start else ""
        is_quoted = lines.strip() in edit.search  # Whole lines are their own proof.
        if not (is_quoted or document.is_changed(low, high) or seen.knows_lines(path, lines)):
            shown = Excerpt(document.old_line_number(low), terminated(lines[:_LONGEST_SHOWN]))
            raise Refusal("lines_changed_since_seen", lines=(shown.line,), excerpts=(shown,))
