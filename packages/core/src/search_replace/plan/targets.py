"""Which file an edit means, and what the project's files can say about a name that is wrong."""

import posixpath
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

from ..checks.languages import language_of
from ..checks.structure import is_version_of
from ..errors import PathEscapeError, TargetError
from ..files.guard import GuardedStore
from ..files.paths import is_secret
from ..matching.refusal import Refusal
from ..strategies import whitespace
from ..text.endings import Endings
from ..text.lines import has_word, normalized_lines
from ..text.notebook import readable
from ..types import Edit, Hunk, MoveFile, WriteFile
from .overlay import Overlay

_MOST_SUGGESTED = 3
_MOST_SEARCHED = 50
_MOST_NAMES = 10_000
_FEW_SHOWN = 16
# What cannot be seen, a mention's `@`, a link's line number, or italics.
_MARKS_AROUND = r"^[@\u200b\u2060\ufeff]+|(?:[\u200b\u2060\ufeff]{1,9}|#L[\dL-]+)$|^_(.+)_$"
_SAMPLE_FOLDER = r"(?:full/|relative/|your/)?path/to/(?:your/)?"


class Targets:
    """It is also the `Project` that a parser may ask."""

    def __init__(self, files: GuardedStore, overlay: Overlay, shown: Sequence[str]) -> None:
        self._files, self._overlay, self._given = files, overlay, shown
        self._resolved: dict[tuple[str, bool], str] = {}

    def resolve(self, path: str, *, follow: bool = True) -> str:
        # A cache of the bound method would be a cycle, and keep the files' text alive.
        if (path, follow) not in self._resolved:
            self._resolved[path, follow] = self._resolve(path, follow=follow)
        return self._resolved[path, follow]

    def of(self, edit: Edit) -> tuple[Edit, str, str | None]:
        """The edit with the name that is really used, its resolved path, and a note on that."""
        path = self.resolve(edit.path, follow=isinstance(edit, Hunk | WriteFile))
        if self._overlay.get(path) is None:
            if isinstance(edit, Hunk) and edit.search:
                if full := self._shown_ending_with(path):
                    note = f"went to {full}, the one known file of that name"
                    return replace(edit, path=full), full, note
            elif isinstance(edit, Hunk | WriteFile):
                self._refuse_misplaced(path, edit)
        return edit, path, None

    def destination(self, move: MoveFile, source: str) -> str:
        target = self.resolve(move.to, follow=False)
        old, new = (posixpath.basename(name) for name in (source, move.to))
        only_case = old != new and target.casefold() == source.casefold()
        if only_case and self._files.store.is_same_file(source, target):
            raise TargetError(
                "this disk takes both names for one file. Move it to a third name, and from "
                "there in your next reply"
            )
        return target

    def _resolve(self, path: str, *, follow: bool = True) -> str:
        """No one can see whether an accent is composed, so a name takes the form that exists."""
        actual = self._files.resolve(path, follow=follow)
        if actual.isascii():
            return actual
        known = ""
        for name in actual.split("/"):
            forms = (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD")))
            known += next((form for form in forms if self.has(known + form)), name) + "/"
        return self._files.resolve(known[:-1], follow=follow)

    def _refuse_misplaced(self, path: str, edit: Hunk | WriteFile) -> None:
        """Catch a new file that would be a stray copy: its path has a folder too many or few."""
        if edit.path == f"./{path}" and "/" not in path:
            return
        top, _, rest = path.partition("/")
        root = (self._files.store.root or "").replace("\\", "/").strip("/")
        meant = self._original_of(path, edit) if isinstance(edit, WriteFile) else None
        is_copy = False
        if rest.startswith(f"{top}/") and not self.has(f"{top}/{top}") and self.has(rest):
            meant = rest
        elif rest and not self.has(top):
            prefix = re.match(_SAMPLE_FOLDER + f"|{re.escape(root)}/" * ("/" in root), path)
            is_extra = top in ("a", "b", posixpath.basename(root)) and self.has(rest)
            if isinstance(edit, WriteFile) and edit.overwrite and edit.path != f"./{path}":
                # A new folder's settings often copy the root's. Its source code does not.
                is_copy = bool(language_of(path)) and is_version_of(
                    self.text(rest) or "", edit.text
                )
            meant = path[prefix.end() :] if prefix else rest if is_extra or is_copy else meant
        if (bare := re.sub(_MARKS_AROUND, r"\1", path)) != path and self.has(bare):
            meant = bare
        if "/_" in path and not self.has(top) and self.has(unescaped := path.replace("/_", "_")):
            meant = unescaped  # Markdown's `\_` was read as a Windows path.
        if meant:
            detail = "It is not created, since its path looks like a slip."
            detail += f" If you do mean a new file, write `./{path}`." * (is_copy or not rest)
            raise Refusal("missing_file", other_paths=(meant,), detail=detail)

    def _original_of(self, path: str, edit: WriteFile) -> str | None:
        """The file that `edit` is a version of, under a longer path or in other letter case.

        A listing does not say that its file is new, so any file may be meant by it.
        """
        namesakes = (
            self._all_in_any_case if edit.overwrite else self._shown_in_any_case
        ).paths_for(path)
        if len(namesakes) != 1 or not (edit.overwrite or namesakes[0].endswith(f"/{path}")):
            return None
        old = self.text(namesakes[0]) or ""
        starts_alike = edit.overwrite and old.partition("\n")[0] == edit.text.partition("\n")[0]
        is_meant = is_version_of(old, edit.text) or (starts_alike and namesakes[0] in self.shown)
        return namesakes[0] if is_meant else None

    @cached_property
    def shown(self) -> list[str]:
        paths = []
        for name in self._given:
            with suppress(PathEscapeError, TargetError):
                paths.append(self._files.resolve(name))
        return list(dict.fromkeys(paths))

    @cached_property
    def _all_files(self) -> list[str]:
        return sorted({*self.shown, *islice(self._files.names(), _MOST_NAMES)})

    @cached_property
    def _base_names(self) -> set[str]:
        return set(map(posixpath.basename, self._all_files))

    @cached_property
    def _all_in_any_case(self) -> Endings:
        return Endings(self._all_files, str.lower)

    @cached_property
    def _shown_in_any_case(self) -> Endings:
        return Endings(self.shown, str.lower)

    @cached_property
    def _shown_endings(self) -> Endings:
        return Endings(self.shown)

    def has(self, path: str) -> bool:
        try:
            return self._files.exists(self._files.resolve(path))
        except (PathEscapeError, TargetError):
            return False

    def has_namesake(self, name: str) -> bool:
        return name in self._base_names

    def text(self, path: str) -> str | None:
        with suppress(PathEscapeError, TargetError):
            if content := self._overlay.get(self.resolve(path)):
                body = content.document.text.body
                return readable(path, body) or body
        return None

    def places(self, path: str, search: str) -> int:
        """In the file as it was read."""
        try:
            content = self._overlay.get(self.resolve(path))
            quotes = content.quotes if content else None
        except (PathEscapeError, TargetError):
            return 0
        return quotes.count(search) if quotes else 0

    def shown_for(self, search: str) -> Sequence[str]:
        if len(self.shown) <= _FEW_SHOWN:
            return self.shown
        holders = (self._shown_by_line.get(line, ()) for line in normalized_lines(search))
        return min(holders, key=len, default=())

    @cached_property
    def _shown_by_line(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.shown:
            for line in set(normalized_lines(self.text(path) or "")):
                paths.setdefault(line, []).append(path)
        return paths

    def _shown_ending_with(self, path: str) -> str | None:
        found = [known for known in self._shown_endings.paths_for(path, 3) if known != path]
        return found[0] if len(found) == 1 else None

    def near(self, path: str) -> tuple[str, ...]:
        """Files of the same base name first, then those with a similar path."""
        from rapidfuzz import fuzz, process

        others = [name for name in self._all_files if name != path]
        base = "/" + path.rpartition("/")[2].lower()
        namesakes = [name for name in others if f"/{name}".lower().endswith(base)]
        similar = process.extract(path, others, scorer=fuzz.ratio, limit=3, score_cutoff=70)
        return tuple(dict.fromkeys(namesakes + [found[0] for found in similar]))[:_MOST_SUGGESTED]

    def holding(self, search: str, *, besides: str) -> tuple[str, ...]:
        """The files that were shown, or are in this reply, in which `search` stands."""
        paths = dict.fromkeys([*self.shown, *self._overlay.paths()] if has_word(search) else ())
        searched = islice((p for p in paths if p != besides and not is_secret(p)), _MOST_SEARCHED)
        found = (p for p in searched if any(whitespace.spans(self.text(p) or "", search)))
        return tuple(islice(found, _MOST_SUGGESTED))
