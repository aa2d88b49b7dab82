"""The one walker: lists the files under a root that git would not ignore. No link is followed."""

import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from io import FileIO
from pathlib import Path

from ..errors import SearchReplaceError
from .ignore import FOREIGN_FOLDERS, Ignores
from .paths import PathRules, check_name, is_reserved

# Environments and build output, which a tree without a .gitignore would otherwise show.
_FOREIGN_MARKERS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})
# These matter if a file is swapped for a link or a pipe after it was listed.
_OPEN_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


TICK_NS = 2_100_000_000
"""A file can change twice within one tick of its file system's clock, and FAT's tick is 2 s."""

_Entries = dict[str, os.DirEntry[str]]
_Listing = tuple[tuple[int, int, int], _Entries]


def read(path: str | Path) -> bytes:
    with FileIO(path, opener=lambda name, flags: os.open(name, flags | _OPEN_FLAGS)) as file:
        return file.readall() or b""


class Tree:
    def __init__(self, root: str | Path, rules: PathRules) -> None:
        self.root = Path(root)
        self._rules = rules
        # Matching patterns costs more than the walk itself, so one walk's verdicts serve the next.
        self._verdicts: dict[tuple[Ignores, str], bool] = {}
        self._listings: dict[str, _Listing] = {}

    def _entries(self, location: str, listed: dict[str, _Listing], settled: int) -> _Entries:
        """A folder whose times have not changed holds the same names."""
        try:
            status = os.stat(location)
        except OSError:
            return {}
        stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        known_stamp, entries = listed.get(location, (None, {}))
        entries = entries if stamp == known_stamp else _entries(location)
        if max(stamp[:2]) < settled:
            self._listings[location] = stamp, entries
        return entries

    def paths(self, wanted: Callable[[str], object] = bool) -> Iterator[str]:
        """Each regular file whose name is `wanted`, by its path from the root, as it is found."""
        known, self._verdicts = self._verdicts, {}
        listed, self._listings, settled = self._listings, {}, time.time_ns() - TICK_NS
        pending = [(str(self.root), "", self._inherited_ignores())]
        while pending:
            location, folder, ignores = pending.pop()
            entries = self._entries(location, listed, settled)
            if folder and entries.keys() & _FOREIGN_MARKERS:
                continue
            if ".gitignore" in entries:
                ignores = ignores.adding(_text(Path(location, ".gitignore")), folder)
            for name, entry in entries.items():
                try:
                    if entry.is_dir(follow_symlinks=False):
                        path = f"{folder}{name}/"
                        if self._admits(ignores, path, known) and not _is_junction(entry):
                            pending.append((entry.path, path, ignores))
                    elif (
                        wanted(name)
                        and entry.is_file(follow_symlinks=False)
                        and self._admits(ignores, folder + name, known)
                    ):
                        yield folder + name
                except OSError:
                    continue  # removed since it was listed

    def statuses(self, wanted: Callable[[str], object]) -> dict[str, os.stat_result]:
        """The same files with their sizes and times, in sorted order."""
        found, prefix = {}, os.path.join(self.root, "")
        for path in sorted(self.paths(wanted)):
            try:
                # Not the entry's own stat: on Windows, its size and time can lag behind a write.
                found[path] = os.lstat(prefix + path)
            except OSError:
                continue
        return found

    def relative(self, path: str | os.PathLike[str]) -> str | None:
        """`path` as `paths` would name it, or None if it cannot lie under the root."""
        try:
            return Path(os.path.realpath(self.root / path)).relative_to(self.root).as_posix()
        except (OSError, ValueError):
            return None

    def _admits(self, ignores: Ignores, path: str, known: dict[tuple[Ignores, str], bool]) -> bool:
        verdict = known.get((ignores, path))
        if verdict is None:
            verdict = not ignores.match(path) and self._permits(path)
        self._verdicts[ignores, path] = verdict
        return verdict

    def _permits(self, path: str) -> bool:
        if path.endswith("/"):
            return _is_own_folder(path.split("/")[-2])
        try:
            check_name(path)
        except SearchReplaceError:
            return False
        return self._rules.permits(path)

    def _inherited_ignores(self) -> Ignores:
        """The patterns of the git repository that holds the root, if one does."""
        folders = [self.root, *self.root.parents]
        top = next((folder for folder in folders if os.path.lexists(folder / ".git")), None)
        if top is None:
            return Ignores()
        above = reversed(folders[1 : folders.index(top) + 1])
        shared = _shared_git_folder(top)
        ignores = Ignores(ignore_case=_ignores_case(_text(shared / "config")))
        files = [(top, shared / "info/exclude"), *((up, up / ".gitignore") for up in above)]
        for folder, file in files:
            way_down = "".join(f"{part}/" for part in self.root.relative_to(folder).parts)
            ignores = ignores.adding(_text(file), way_down=way_down)
        # Whoever asks for a map of an ignored folder wants its files.
        return Ignores() if top != self.root and ignores.match("") else ignores


def _shared_git_folder(top: Path) -> Path:
    """In a linked worktree or a submodule, `.git` is a file that points there."""
    pointer = _text(top / ".git").partition("gitdir:")[2].strip()
    own = top / (pointer or ".git")
    return own / _text(own / "commondir").strip()


def _ignores_case(config: str) -> bool:
    values = re.findall(r"(?im)^[ \t]*ignorecase\b[ \t=]*(\w*)", config)
    return bool(values) and values[-1].lower() in ("", "true", "yes", "on", "1")


def _entries(location: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(location) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}


@lru_cache(maxsize=4096)
def _is_own_folder(name: str) -> bool:
    return name not in FOREIGN_FOLDERS and not is_reserved(name)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _text(path: Path) -> str:
    with suppress(OSError, ValueError):
        if stat.S_ISREG(path.lstat().st_mode):
            return read(path).decode("utf-8-sig", "replace")
    return ""
