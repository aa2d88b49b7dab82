"""Which file an edit means, and what the project's files can say about a name that is wrong."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

from ..checks.structure import is_version_of
from ..errors import LimitError, PathEscapeError, TargetError
from ..files.guard import GuardedStore
from ..files.ignore import Glob
from ..files.paths import is_secret
from ..matching.refusal import Refusal
from ..strategies import whitespace
from ..symbols.languages import language_of
from ..text.lines import has_word, squeeze, with_lf
from ..text.notebook import readable
from ..types import DeleteFile, Edit, Hunk, MoveFile, WriteFile
from ..words import Fact, say
from .overlay import Overlay

_MOST_SUGGESTED = 3
_MOST_SEARCHED = 50
_MOST_NAMES = 10_000
# What cannot be seen, a mention's `@`, a link's line number, or italics.
_MARKS_AROUND = r"^[@\u200b\u2060\ufeff]+|(?:[\u200b\u2060\ufeff]{1,9}|#L[\dL-]+)$|^_(.+)_$"
_SAMPLE_FOLDER = r"(?:full/|relative/|your/)?path/to/(?:your/)?"


class Targets:
    """It is also the `Project` that a parser may ask."""

    def __init__(
        self, files: GuardedStore, overlay: Overlay, shown: Sequence[str], most_work: int
    ) -> None:
        self._most_work, self._searched = most_work, 0
        self._files, self._overlay, self._given = files, overlay, shown
        self._resolved: dict[tuple[str, bool], str] = {}

    def resolve(self, path: str, *, follow: bool = True) -> str:
        # A cache of the bound method would be a cycle, and keep the files' text alive.
        if (path, follow) not in self._resolved:
            self._resolved[path, follow] = self._resolve(path, follow=follow)
        return self._resolved[path, follow]

    def of(self, edit: Edit) -> tuple[Edit, str, Fact | None]:
        """The edit with the name that is really used, its resolved path, and a note on that."""
        path = self.resolve(edit.path, follow=not isinstance(edit, DeleteFile | MoveFile))
        if self._overlay.get(path) is None:
            if isinstance(edit, Hunk) and edit.search:
                if full := self._shown_ending_with(path):
                    return replace(edit, path=full), full, say("found_by_name", full)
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
        meant = (
            self._original_of(path, edit)
            if isinstance(edit, WriteFile) and (edit.overwrite or self.shown)
            else None
        )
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
        meant = meant or self._look_alike(path)
        if meant:
            rule = "path_slip_or_new" if is_copy or not rest else "path_slip"
            raise Refusal(rule, path, other_paths=(meant,))

    def _look_alike(self, path: str) -> str | None:
        """The path under an existing file or folder that differs only as `\u2019` does from `'`."""
        parts = path.split("/")
        at = next((at for at in range(len(parts)) if not self.has("/".join(parts[: at + 1]))), 0)
        if re.fullmatch(r"[\w.]*", parts[at], re.ASCII):
            return None
        names = self._files.store._names_in("/".join(parts[:at]))
        alike = (x for x in names if x != parts[at] and squeeze(x) == squeeze(parts[at]))
        return next(("/".join([*parts[:at], name, *parts[at + 1 :]]) for name in alike), None)

    def _original_of(self, path: str, edit: WriteFile) -> str | None:
        """The file that `edit` is a version of, under a longer path or in other letter case.

        A listing does not say that its file is new, so any file may be meant by it.
        """
        known = self._by_base_name.get(posixpath.basename(path).lower(), [])
        namesakes = [name for name in known if f"/{name}".lower().endswith(f"/{path}".lower())]
        namesakes = [name for name in namesakes if edit.overwrite or name in self.shown]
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
    def _by_base_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._all_files:
            paths[posixpath.basename(path).lower()].append(path)
        return paths

    def has(self, path: str) -> bool:
        try:
            return self._files.exists(self._files.resolve(path))
        except (PathEscapeError, TargetError):
            return False

    def has_namesake(self, name: str) -> bool:
        return any(path.endswith(name) for path in self._by_base_name.get(name.lower(), ()))

    def text(self, path: str) -> str | None:
        with suppress(PathEscapeError, TargetError):
            if content := self._overlay.get(self.resolve(path)):
                body = content.document.text.body
                return readable(path, body) or body
        return None

    def original_text(self, path: str) -> str:
        with suppress(PathEscapeError, TargetError):
            return readable(path, self._overlay.original_text(self.resolve(path)))
        return ""

    def holds(self, path: str, text: str) -> bool:
        """Whether a listed file has this text. One that has none is not kept in memory."""
        if self._overlay.has_read(path):
            return with_lf(text) in (self.text(path) or "")
        return with_lf(text) in readable(path, self._overlay.decoded(self._files.read(path)))

    def places(self, path: str, search: str) -> int:
        text = self.text(path) or ""
        self._searched += len(text)
        if self._searched > self._most_work:
            raise LimitError(say("too_much_work", self._searched, self._most_work))
        return len(list(islice(whitespace.spans(text, search), 2)))

    def _shown_ending_with(self, path: str) -> str | None:
        found = [known for known in self.shown if known.endswith(f"/{path}")]
        return found[0] if len(found) == 1 else None

    def selected_by(self, hunk: Hunk) -> list[str] | None:
        """The files that a glob selects, with this reply's new ones. None if it is no glob."""
        glob = hunk.path
        if hunk.match != "all" or not re.search(r"[*?\[{]", glob):
            return None
        if self.has(glob) or glob in self._overlay.paths():
            return None
        selects = Glob(glob.removeprefix(f"{self._files.store.root}/")).selects
        return sorted(filter(selects, {*self._files.names(), *self._overlay.paths()}))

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
