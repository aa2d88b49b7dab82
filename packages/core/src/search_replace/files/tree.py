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
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..errors import SearchReplaceError
from ..threads import stop_if_cancelled
from .ignore import FOREIGN_FOLDERS, Ignores, LeftOut
from .paths import PathRules, check_name, folders_of, is_reserved

# Environments and build output, which a tree without a .gitignore would otherwise show.
_FOREIGN_MARKERS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG"})
# These matter if a file is swapped for a link or a pipe after it was listed.
_OPEN_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)

TICK_NS = 2_100_000_000
"""A file can change twice within one tick of its file system's clock, and FAT's tick is 2 s."""

# Windows does not move a folder's times on FAT or exFAT, and it lists a folder quickly anyway.
_TRUSTS_FOLDER_TIMES = sys.platform != "win32"


class Listing(NamedTuple):
    """What a walk takes from one folder, by paths from the root."""

    stamp: str
    has_ignore_file: bool
    folders: list[str]
    files: list[str]


def read(path: str | Path) -> bytes:
    with FileIO(path, opener=lambda name, flags: os.open(name, flags | _OPEN_FLAGS)) as file:
        return file.readall() or b""


class Tree:
    def __init__(
        self, root: str | Path, rules: PathRules, wanted: Callable[[str], object] = bool
    ) -> None:
        self.root = Path(root)
        self.listings: dict[str, Listing] = {}
        """Listing and matching cost most of a walk, so one walk's listings serve the next."""
        self._rules = rules
        self._wanted = wanted
        self._top, self._reads_ignore_files = "", True
        self._left_out: LeftOut = {}
        self._prefix = os.path.join(root, "")

    def paths(self) -> Iterator[str]:
        """Each regular file whose name is `wanted`, by its path from the root, as it is found."""
        return self._paths("", self._inherited_ignores())

    def paths_in(self, top: str, left_out: LeftOut | None) -> Iterator[str]:
        """Those in one folder. Whoever names a folder that git ignores wants its files."""
        self._left_out, self._top = {} if left_out is None else left_out, f"{top}/" if top else ""
        if not top:
            return self.paths()
        ignores, is_ignored = self._inherited_ignores(), False
        for above, folder in pairwise(["", *(f"{each}/" for each in folders_of(self._top))]):
            ignores = self._ignores(above, ignores, has_ignore_file=True)
            is_ignored = is_ignored or ignores.match(folder)
        if not is_ignored and (found := list(self._paths(self._top, ignores))):
            return iter(found)
        self._left_out.clear()
        self._reads_ignore_files = False
        return self._paths(self._top, Ignores())

    def _paths(self, top: str, ignores: Ignores) -> Iterator[str]:
        known, self.listings = self.listings, {}
        settled_before = time.time_ns() - TICK_NS
        pending = [(top, ignores)]
        while pending:
            stop_if_cancelled()
            folder, above = pending.pop()
            try:
                status = os.stat(self._prefix + folder)
                listing, ignores = self._listing(folder, status, above, known.get(folder))
            except OSError:
                continue  # removed since it was listed, or not ours to read
            if _TRUSTS_FOLDER_TIMES and changed_at(status) < settled_before:
                self.listings[folder] = listing
            for below in listing.folders:
                pending.append((below, ignores))
            yield from listing.files

    def statuses(self) -> dict[str, os.stat_result]:
        """The same files with their sizes and times, in sorted order."""
        found = {}
        for path in sorted(self.paths()):
            try:
                # Not the entry's own stat: on Windows, its size and time can lag behind a write.
                found[path] = os.lstat(self._prefix + path)
            except OSError:
                continue
        return found

    def relative(self, path: str | os.PathLike[str]) -> str | None:
        """`path` as `paths` would name it, or None if it cannot lie under the root."""
        try:
            return Path(os.path.realpath(self.root / path)).relative_to(self.root).as_posix()
        except (OSError, ValueError):
            return None

    def _listing(
        self, folder: str, status: os.stat_result, above: Ignores, known: Listing | None
    ) -> tuple[Listing, Ignores]:
        if known:
            ignores = self._ignores(folder, above, known.has_ignore_file)
            if known.stamp == _stamp(status, ignores):
                return known, ignores
        with os.scandir(self._prefix + folder) as found:
            entries = {entry.name: entry for entry in found}
        if folder != self._top and (entries.keys() & _FOREIGN_MARKERS or _is_worktree(entries)):
            entries, self._left_out[folder] = {}, "ignored"
        has_ignore_file = ".gitignore" in entries
        ignores = self._ignores(folder, above, has_ignore_file)
        folders, files = [], []
        for name, entry in entries.items():
            try:
                if entry.is_symlink() or _is_junction(entry):
                    self._left_out[folder + name] = (
                        "ignored" if ignores.match(folder + name) else "link"
                    )
                elif entry.is_dir(follow_symlinks=False):
                    if self._admits(ignores, f"{folder}{name}/"):
                        folders.append(f"{folder}{name}/")
                elif (
                    self._wanted(name)
                    and entry.is_file(follow_symlinks=False)
                    and self._admits(ignores, folder + name)
                ):
                    files.append(folder + name)
            except OSError:
                continue  # removed since it was listed
        return Listing(_stamp(status, ignores), has_ignore_file, folders, files), ignores

    def _ignores(self, folder: str, above: Ignores, has_ignore_file: bool) -> Ignores:
        if not (has_ignore_file and self._reads_ignore_files):
            return above
        return above.adding(_text(self.root / folder / ".gitignore"), folder)

    def _admits(self, ignores: Ignores, path: str) -> bool:
        is_foreign = path.endswith("/") and path.split("/")[-2] in FOREIGN_FOLDERS
        if is_foreign or ignores.match(path):
            self._left_out[path] = "ignored"
            return False
        if path.endswith("/"):
            return not _is_reserved(path.split("/")[-2])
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


def changed_at(status: os.stat_result) -> int:
    return max(status.st_mtime_ns, status.st_ctime_ns)


def _stamp(folder: os.stat_result, ignores: Ignores) -> str:
    """While this stays the same, the folder holds the same names and git ignores the same ones."""
    times = f"{folder.st_mtime_ns} {folder.st_ctime_ns} {folder.st_ino}"
    return f"{times} {ignores.checksum} {ignores.ignore_case:d}"


_is_reserved = lru_cache(maxsize=4096)(is_reserved)


def _is_worktree(entries: dict[str, os.DirEntry[str]]) -> bool:
    """Another checkout of the same repository, whose files would all be found twice."""
    return ".git" in entries and "/worktrees/" in _text(Path(entries[".git"].path))


def _is_junction(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _text(path: Path) -> str:
    with suppress(OSError, ValueError):
        if stat.S_ISREG(path.lstat().st_mode):
            return read(path).decode("utf-8-sig", "replace")
    return ""
