"""Read a file or the repository map as the model is to see it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ...editor.engine import Engine
from ...errors import PathEscapeError, TargetError, UsageError
from ...files.paths import check_name
from ...text import notebook
from ...text.document import Text
from ...types import printable
from ..contents import Contents, Memory

if TYPE_CHECKING:
    from ...repomap import RepoMap

_MOST_NAMED = 200


class File(NamedTuple):
    path: str
    data: bytes
    text: str
    """As the model sees it."""


class Reader:
    """Reads under the same path rules as the edits, so that a denied file is never shown."""

    def __init__(
        self, engine: Engine, map_tokens: int = 1024, memory: Memory | None = None
    ) -> None:
        self.files, self._engine, self._map_tokens = engine.files, engine, map_tokens
        store = engine.files.store
        self.contents = Contents(memory or Memory(), store.root or id(store))

    def read(self, path: str, *, suggests: bool = False) -> File:
        targets = self._engine.planner().targets
        actual = targets.resolve(path)
        if (data := self.files.read(actual)) is None:
            near = " or ".join(targets.near(actual)) if suggests else ""
            raise TargetError(
                f"it does not exist. Did you mean {near}?" if near else "it does not exist"
            )
        return File(actual, data, self.text_of(actual, data))

    def text_of(self, path: str, data: bytes) -> str:
        body = Text.from_bytes(data, self._engine.settings.encoding).body
        return notebook.readable(path, body)

    def recall(self, path: str, fingerprint: str) -> str | None:
        with suppress(TargetError):
            data = self.contents.get(fingerprint)
            return None if data is None else self.text_of(path, data)
        return None

    def spelling(self, path: str) -> str:
        with suppress(TargetError, PathEscapeError):
            return self.files.resolve(path)
        return path

    def folder(self, path: str) -> str:
        """The resolved path of a folder or a file, and "" for the root."""
        bare = path.strip().rstrip("/") or "."
        check_name(bare)
        # The rules are about files, and are put to each file that is listed.
        actual = self.files.store.resolve(bare)
        return "" if actual == "." else actual

    def is_file(self, path: str) -> bool:
        try:
            return self.files.store.read(path, 0) is not None
        except TargetError as error:
            return error.rule == "too_large"

    def is_folder(self, path: str) -> bool:
        with suppress(TargetError, PathEscapeError):
            folder = self.folder(path)
            return not folder or (not self.is_file(folder) and any(self.files.names(folder)))
        return False

    def named_in(self, text: str) -> list[str]:
        """The readable files whose paths stand in `text`."""
        pattern = (
            r"`([^`\n]{1,200})`|(?<![\w./-])([\w/-]*+[./][\w./-]*\w|[\w-]*+/[\w/-]+|[A-Z]\w*file)"
        )
        names = dict.fromkeys(quoted or bare for quoted, bare in re.findall(pattern, text))
        found = []
        for name in list(names)[:_MOST_NAMED]:
            with suppress(TargetError, PathEscapeError):
                self.read(name)
                found.append(name)
        return found

    @cached_property
    def repo_map(self) -> "RepoMap":
        from ...repomap.builder import map_under

        if self.files.store.root is None:
            raise UsageError("The repository map needs a root that is a folder on this machine.")
        return map_under(self.files.store.root, self.files.rules)

    def map(self, request: str, named: Sequence[str] = ()) -> str:
        """The model has the text of the chat's files, but it may only have heard of `named`."""
        shown, included = (list(map(self.spelling, p)) for p in (self._engine.chat_files, named))
        found = self.repo_map.build(request, shown, include=included, max_tokens=self._map_tokens)
        absent = ", ".join([path[:200] for path in included if path not in found.files][:10])
        return found.text + (f"No definitions are shown of: {printable(absent)}." if absent else "")
