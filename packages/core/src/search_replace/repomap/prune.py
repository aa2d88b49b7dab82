"""Removes the caches of projects that are no longer mapped.

The caches may share their folder with the user's own files, so a file goes only if its folder's
name, its own name and its first bytes are all a cache's.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

_MOST_SECONDS = 30 * 24 * 3600
_MOST_BYTES = 500_000_000
_MOST_CACHES = 100
_FOLDER = re.compile(r"[0-9a-f]{24}")
_FILE = re.compile(r"\d\d\.jsonl|tmp\w+\.tmp")
_START = re.compile(rb"\d+\n\{")


def prune_beside(kept: Path) -> None:
    """Keep this cache, and the most recently used of the others that the limits allow."""
    oldest = time.time() - _MOST_SECONDS
    caches = _caches(kept.parent)
    total = 0
    for number, (used, folder, files) in enumerate(caches, 1):
        total += sum(files.values())
        if folder != kept and (used < oldest or total > _MOST_BYTES or number > _MOST_CACHES):
            with suppress(OSError):  # another process may be using it, or pruning it
                for file in filter(_is_ours, files):
                    file.unlink()
                folder.rmdir()


def _caches(home: Path) -> list[tuple[float, Path, dict[Path, int]]]:
    """Each one's time of last use, folder, and files with their sizes. The newest come first."""
    caches = []
    for folder in home.iterdir():
        with suppress(OSError):
            if _FOLDER.fullmatch(folder.name) and not folder.is_symlink():
                with os.scandir(folder) as entries:
                    files = {
                        Path(entry): entry.stat().st_size
                        for entry in entries
                        if _FILE.fullmatch(entry.name) and entry.is_file(follow_symlinks=False)
                    }
                if files:
                    caches.append((folder.stat().st_mtime, folder, files))
    return sorted(caches, reverse=True)


def _is_ours(file: Path) -> bool:
    with file.open("rb") as stream:
        return _START.match(stream.read(16)) is not None
