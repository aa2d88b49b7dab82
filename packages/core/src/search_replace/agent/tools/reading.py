"""Show the model the project: whole files, pages of a file, and the repository map."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...editor.engine import Engine
from ...errors import PathEscapeError, TargetError, UsageError
from ...prompts import list_files
from ...text.document import Text
from ...text.lines import line_start, lines_down, offset_of_line
from ...types import printable

if TYPE_CHECKING:
    from ...repomap import RepoMap

_PAGE_LINES = 400
_PAGE_CHARS = 30_000
_MOST_NAMED = 200


class Reader:
    """Reads under the same path rules as the edits, so that a denied file is never shown."""

    def __init__(self, engine: Engine, map_tokens: int = 1024) -> None:
        self._engine, self._map_tokens = engine, map_tokens

    def read(self, path: str) -> tuple[str, str]:
        """The file's resolved path, and its text."""
        actual = self._engine.files.resolve(path)
        data = self._engine.files.read(actual)
        if data is None:
            raise TargetError("it does not exist")
        return actual, Text.from_bytes(data, self._engine.settings.encoding).body

    def listing(self, paths: Sequence[str]) -> str:
        texts, remarks = {}, []
        for path in paths:
            try:
                actual, text = self.read(path)
                texts[actual] = text
            except (TargetError, PathEscapeError) as error:
                remarks.append(f"{path} is not shown: {error}\n")
        return list_files(texts) + printable("".join(remarks))

    def named_in(self, text: str) -> list[str]:
        """The readable files whose paths stand in `text`."""
        pattern = r"`([^`\n]{1,200})`|(?<![\w./-])([\w/-]*[./][\w./-]*\w|[A-Z]\w*file)"
        names = dict.fromkeys(quoted or bare for quoted, bare in re.findall(pattern, text))
        found = []
        for name in list(names)[:_MOST_NAMED]:
            with suppress(TargetError, PathEscapeError):
                self.read(name)
                found.append(name)
        return found

    def page(self, arguments: Mapping[str, Any]) -> str:
        path, first = arguments.get("path"), arguments.get("start_line") or 1
        if not isinstance(path, str) or not isinstance(first, int):
            return "`path` must be a string, and `start_line` a number."
        try:
            _, body = self.read(path)
        except (TargetError, PathEscapeError) as error:
            return printable(f"Cannot show {path[:300]}: {error}")
        total, start = body.count("\n"), offset_of_line(body, first)
        if start is None or start == len(body):
            return f"{path} has {total} lines."
        end = lines_down(body, start, _PAGE_LINES, skip_blank=False)
        if end - start > _PAGE_CHARS:
            end = max(
                line_start(body, start + _PAGE_CHARS), lines_down(body, start, 1, skip_blank=False)
            )
        last = first + body.count("\n", start, end) - 1
        cut = f" The line is cut at {_PAGE_CHARS} characters." if end - start > _PAGE_CHARS else ""
        more = f" For more, use start_line={last + 1}." if last < total else ""
        page = list_files({path: body[start:end][:_PAGE_CHARS]})
        return f"{page}Lines {first}-{last} of {total}.{cut}{more}"

    @cached_property
    def repo_map(self) -> "RepoMap":
        from ...repomap.builder import map_under

        files = self._engine.files
        if files.store.root is None:
            raise UsageError("The repository map needs a root that is a folder on this machine.")
        return map_under(files.store.root, files.rules)

    def map(self, arguments: Mapping[str, Any]) -> str:
        request, named = arguments.get("request") or "", arguments.get("focus") or []
        if not isinstance(request, str) or not isinstance(named, list):
            return "`request` must be a string, and `focus` a list of paths."
        focus = []
        for path in (*self._engine.chat_files, *named):
            with suppress(TargetError, PathEscapeError):
                focus.append(self._engine.files.resolve(str(path)))
        return self.repo_map.build(request=request, focus=focus, max_tokens=self._map_tokens).text
