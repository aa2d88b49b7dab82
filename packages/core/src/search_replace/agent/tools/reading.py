"""Show the model a file, a part of one, or the repository map."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ...editor.engine import Engine
from ...errors import PathEscapeError, TargetError, UsageError
from ...files.paths import check_name
from ...prompts import list_files, templates
from ...symbols import SymbolError, candidates
from ...text import notebook
from ...text.codec import fingerprint
from ...text.document import Text
from ...text.lines import line_start, lines_down, offset_of_line, split
from ...types import printable
from ...words import say
from ..seen import Contents, Shown, Sight, complaint, mark_of

if TYPE_CHECKING:
    from ...repomap import RepoMap

_PAGE_LINES = 400
_PAGE_CHARS = 30_000
_MOST_NAMED = 200
_MOST_SYMBOLS = 40


class File(NamedTuple):
    path: str
    data: bytes
    text: str
    """As the model sees it."""


class Reader:
    """Reads under the same path rules as the edits, so that a denied file is never shown."""

    def __init__(self, engine: Engine, map_tokens: int = 1024) -> None:
        self.files, self._engine, self._map_tokens = engine.files, engine, map_tokens
        self.contents = Contents()

    def read(self, path: str) -> File:
        actual = self._engine.planner().targets.resolve(path)
        data = self.files.read(actual)
        if data is None:
            raise TargetError("it does not exist")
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

    def is_folder(self, path: str) -> bool:
        with suppress(TargetError, PathEscapeError):
            if not (folder := self.folder(path)):
                return True
            with suppress(TargetError):
                if self.files.rules.permits(folder) and self.files.read(folder) is not None:
                    return False
            return any(name.startswith(f"{folder}/") for name in self.files.names())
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

    def page(self, arguments: Mapping[str, Any], *, numbered: bool = False) -> Shown:
        path, symbol = arguments.get("path"), arguments.get("symbol")
        first, last = (_line(arguments.get(name)) for name in ("start_line", "end_line"))
        if not isinstance(path, str) or first is None or last is None:
            return complaint(
                "`path` must be a string, and `start_line` and `end_line` line numbers."
            )
        try:
            file = self.read(path)
            if symbol:
                first, last = _lines_of_symbol(file, str(symbol))
        except (TargetError, PathEscapeError) as error:
            return complaint(f"Cannot show {path[:300]}: {error}")
        self.contents.remember(file.data)
        return _page(file, first or 1, last, numbered=numbered)

    @cached_property
    def repo_map(self) -> "RepoMap":
        from ...repomap.builder import map_under

        if self.files.store.root is None:
            raise UsageError("The repository map needs a root that is a folder on this machine.")
        return map_under(self.files.store.root, self.files.rules)

    def map(self, arguments: Mapping[str, Any]) -> str:
        request, named = arguments.get("request") or "", arguments.get("focus") or []
        if not isinstance(request, str) or not isinstance(named, list):
            return "`request` must be a string, and `focus` a list of paths."
        focus = []
        for path in (*self._engine.chat_files, *named):
            with suppress(TargetError, PathEscapeError):
                focus.append(self.files.resolve(str(path)))
        return self.repo_map.build(request=request, focus=focus, max_tokens=self._map_tokens).text


def _line(value: object) -> int | None:
    """0 if there is none, and None if it is no line number."""
    text = "0" if value in (None, "", -1) else str(value).removesuffix(".0")
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None


def _page(file: File, first: int, wanted_last: int, *, numbered: bool) -> Shown:
    path, data, body = file
    total, start = body.count("\n"), offset_of_line(body, first)
    known = fingerprint(data)
    if start is None or start == len(body):
        mark = "" if body else mark_of([Sight("lines", path, known)])
        return Shown(f"{path} has {total} lines.", mark)
    if 0 < wanted_last < first:
        return complaint("`end_line` must not be less than `start_line`.")
    count = min(_PAGE_LINES, wanted_last - first + 1 if wanted_last else total)
    end = lines_down(body, start, count, skip_blank=False)
    if end - start > _PAGE_CHARS:
        one_line = lines_down(body, start, 1, skip_blank=False)
        end = max(line_start(body, start + _PAGE_CHARS), one_line)
    last, is_cut = first + body.count("\n", start, end) - 1, end - start > _PAGE_CHARS
    text = body[start:end][:_PAGE_CHARS]
    if numbered:
        page = printable("".join(f"{n:6}\t{line}\n" for n, line in enumerate(split(text), first)))
    else:
        page = list_files({path: text})
    page += templates.NOTEBOOK * notebook.is_notebook(path) + f"Lines {first}-{last} of {total}."
    page += f" The line is cut at {_PAGE_CHARS} characters." * is_cut
    how = f"view_range=[{last + 1}, -1]" if numbered else f"start_line={last + 1}"
    page += f" For more, use {how}." * (last < total)
    sight = Sight("lines", path, known, lines=(first, last - is_cut, total))
    return Shown(page, mark_of([sight]))


def _lines_of_symbol(file: File, symbol: str) -> tuple[int, int]:
    def line_of(offset: int) -> int:
        return file.text.count("\n", 0, offset) + 1

    try:
        found = candidates(file.path, file.text, symbol, line_of)
    except SymbolError as error:
        raise TargetError(say(error.rule, *error.values)) from None
    return line_of(found[0].start), line_of(found[-1].end - 1)
