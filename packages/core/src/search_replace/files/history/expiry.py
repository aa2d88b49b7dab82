"""Keep the histories of all roots within their limits, also those of roots that are gone."""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from .folder import MOST_SECONDS, Folder

_MOST_BYTES = 2**30
_MOST_ROOTS = 2000
_SECONDS_BETWEEN_SWEEPS = 60
_LARGE_WRITE_BYTES = 2**20


def make_folder(path: Path) -> None:
    """The time of the folder above it says when that was last swept, so it is put back."""
    if not path.is_dir():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        swept = path.parent.stat().st_mtime
        path.mkdir(mode=0o700, exist_ok=True)
        with suppress(PermissionError):
            os.utime(path.parent, (swept, swept))


def sweep_if_due(own: Path, written_bytes: int) -> None:
    """The roots that were written longest ago go first, and `own` never."""
    home = own.parent
    is_due = abs(time.time() - home.stat().st_mtime) > _SECONDS_BETWEEN_SWEEPS
    if not is_due and written_bytes < _LARGE_WRITE_BYTES:
        return
    os.utime(home)
    histories = [path for path in home.iterdir() if re.fullmatch(r"[0-9a-f]{24}(-\w+)?", path.name)]
    size = 0
    for count, path in enumerate(sorted(histories, key=_last_written, reverse=True)):
        with suppress(OSError, ValueError):
            copies = [copy.stat() for copy in (path / "contents").iterdir()]
            size += sum(copy.st_size for copy in copies)
            expired = time.time() - MOST_SECONDS
            if path == own:
                continue
            if _last_written(path) < expired or count >= _MOST_ROOTS:
                shutil.rmtree(path)
            elif copies and (size > _MOST_BYTES or min(c.st_mtime for c in copies) < expired):
                Folder(path).prune(keep=size <= _MOST_BYTES)


def _last_written(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0
