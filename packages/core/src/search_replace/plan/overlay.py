"""The files as the edits so far have left them, held in memory over a store."""

from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial

from ..errors import TargetError
from ..files.guard import GuardedStore
from ..files.paths import folders_of, is_secret
from ..text.codec import Codec, declared, has_git_id
from ..text.diff import diff
from ..text.document import Document, Text
from ..text.notebook import is_notebook
from ..types import FileChange, Hunk, PartEdit, WriteFile
from .cells import Cells


@dataclass
class Content:
    """What a file holds. It is decoded only when edited, so a binary file can still be moved."""

    source: str | None
    """The path that it was read from. None for a new file."""
    data: bytes
    encoding: str | None
    cells: Cells | None = None

    def document_for(self, edit: Hunk | PartEdit | WriteFile, path: str) -> Document:
        """The text that the edit is about: the file's own, or a notebook's cells."""
        if is_notebook(path):
            self.cells = Cells.of(self.document, self.cells)
            if self.cells and self.cells.are_meant_by(edit):
                return self.cells.document
        return self.document

    def keep(self, document: Document, edit: int, span: tuple[int, int] | None = None) -> None:
        """Take in a change to what `document_for` gave, which replaced `span` if that is known."""
        if self.cells and document is self.cells.document:
            self.cells.write_back(edit, span)
        text = self.document.text
        name = declared(text.body)
        is_new = name != declared(self.document.original.body)
        if name and is_new and not (text.codec.bom or text.codec.is_unknown):
            self.document.text = text._replace(codec=Codec(name))
        if name and not text.body.isascii():
            self.document.text.codec.encode(text.body)

    @cached_property
    def document(self) -> Document:
        if self.source is None:
            return Document(Text(codec=Codec(self.encoding or "utf-8")))
        return Document(Text.from_bytes(self.data, self.encoding))

    @cached_property
    def has_git_id(self) -> Callable[[str], bool]:
        return cache(partial(has_git_id, self.data))

    @property
    def is_edited(self) -> bool:
        return "document" in vars(self) and bool(self.document.regions)

    def to_bytes(self) -> bytes:
        if not self.is_edited:
            return self.data
        return self.document.text.codec.encode(self.document.text.to_str())


class Overlay:
    def __init__(self, files: GuardedStore, encoding: str | None) -> None:
        self._files, self._encoding = files, encoding
        self._before: dict[str, bytes | None] = {}
        self._now: dict[str, Content | None] = {}
        self._new_folders: set[str] = set()

    def get(self, path: str) -> Content | None:
        if path not in self._now:
            data = self._before[path] = self._files.read(path, to_write=True)
            self._now[path] = None if data is None else Content(path, data, self._encoding)
        return self._now[path]

    def deleted_text(self, path: str) -> str:
        """What a file held that an earlier edit deleted or moved, if it was text."""
        return "" if self.get(path) else self.original_text(path)

    def original_text(self, path: str) -> str:
        self.get(path)
        return self.decoded(self._before[path])

    def decoded(self, data: bytes | None) -> str:
        """Empty for what is no text."""
        with suppress(TargetError):
            return Text.from_bytes(data or b"", self._encoding).body
        return ""

    def has_read(self, path: str) -> bool:
        return path in self._now

    def holds_secrets(self, path: str) -> bool:
        """Whether the file has a secret's name, or had one before it was moved."""
        content = self.get(path)
        return is_secret(path) or is_secret((content and content.source) or path)

    def new_content(self) -> Content:
        return Content(None, b"", self._encoding)

    def put(self, path: str, content: Content | None) -> None:
        if content is not None and self.get(path) is None:
            folders = folders_of(path)
            if path in self._new_folders or any(self._now.get(folder) for folder in folders):
                raise TargetError("this reply uses its path for both a file and a directory")
            self._new_folders.update(folders)
        self._now[path] = content

    def paths(self) -> list[str]:
        return [path for path, content in self._now.items() if content]

    def changes(self, *, besides: Container[str]) -> list[FileChange]:
        changes = []
        for path, content in self._now.items():
            if path in besides or (content and content.source and content.source in besides):
                continue
            after = content.to_bytes() if content else None
            if after != self._before[path]:
                source = content.source if content and content.source != path else None
                changes.append(FileChange(path, self._before[path], after, source))
        return changes

    def diff(self, changes: list[FileChange]) -> str:
        edited: dict[tuple[str | None, str | None], Document] = {
            (content.source, path): content.document
            for path, content in self._now.items()
            if content and content.is_edited
        }
        return diff(changes, self._encoding, edited)
