"""The .gitignore files in force in one folder. The deepest with a matching pattern decides.

Like git, this judges one entry at a time, on the way down the tree. pathspec also applies a
folder's pattern to all that it holds, and so gets negations such as `!*/` wrong.
"""

import glob
import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple


class _File(NamedTuple):
    patterns: str
    folder: str
    """From the root down to the file, for one inside the root."""
    way_down: str
    """From the file down to the root, for one above it."""


class Ignores(NamedTuple):
    files: tuple[_File, ...] = ()

    def adding(self, patterns: str, folder: str = "", *, way_down: str = "") -> "Ignores":
        return Ignores((_File(patterns, folder, way_down), *self.files)) if patterns else self

    def match(self, path: str) -> bool:
        """Whether `path` is ignored. A folder's path ends in a slash; the root's is empty."""
        is_folder = path.endswith("/") or not path
        for patterns, folder, way_down in self.files:
            names = (way_down + path.removeprefix(folder)).rstrip("/").split("/")
            for pattern in _last_first(patterns):
                if (is_folder or not pattern.folders_only) and _fits(pattern.globs, names):
                    return pattern.ignores
        return False


class _Pattern(NamedTuple):
    globs: list[str]
    folders_only: bool
    ignores: bool


@lru_cache(maxsize=256)
def _last_first(patterns: str) -> list[_Pattern]:
    parsed = []
    for line in reversed(patterns.splitlines()):
        text = re.sub(r"(?<!\\) +$", "", line).removeprefix("!")
        if not text or line.startswith("#"):
            continue
        globs = re.sub(r"\\(.)", lambda match: glob.escape(match[1]), text.replace("[^", "[!"))
        names = globs.strip("/").split("/")
        if "/" not in text.rstrip("/"):
            names.insert(0, "**")
        if names[-1] == "**":
            names.append("*")
        parsed.append(_Pattern(names, text.endswith("/"), not line.startswith("!")))
    return parsed


def _fits(globs: list[str], names: list[str]) -> bool:
    if not fnmatchcase(names[-1], globs[-1]):
        return False
    reached = {0}  # how many of the names the globs so far can account for
    for each in globs:
        if each == "**":
            reached = set(range(min(reached, default=len(names)), len(names)))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], each)}
    return len(names) in reached
