"""The files that a path, a folder or a glob stands for."""

import os
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from search_replace import UsageError
from search_replace.agent import Toolbox

_MOST_FILES = 50


def text_files(root: Path, pattern: str) -> list[str]:
    """The model's own tools decide, so a folder gives no ignored file, binary or secret."""
    name, tools = _from_root(root, pattern), Toolbox(root, explore=True)
    if os.path.isfile(root / name):
        report = tools.call("view_file", {"path": name})
        if report.is_error:
            raise UsageError(report.message)
        return [name]
    where = {"path": name} if os.path.isdir(root / name) else {"glob": name}
    listed = tools.call("list_files", where).message.splitlines()
    # Of a very large folder, the tool lists only the subfolders, each with its count of files.
    if len(listed) > _MOST_FILES or any(line.endswith(" files)") for line in listed):
        raise UsageError(f"{pattern} has over {_MOST_FILES} files. The model can search them.")
    found = [path for path in listed if not tools.call("view_file", {"path": path}).is_error]
    if not found:
        raise UsageError(f"No file matches {pattern!r}.")
    return found


def is_within(root: Path, path: str, pattern: str) -> bool:
    name = _from_root(root, pattern)
    return PurePosixPath(path).is_relative_to(name) or fnmatchcase(path, name)


def _from_root(root: Path, pattern: str) -> str:
    return Path(os.path.relpath(root / pattern, root)).as_posix()
