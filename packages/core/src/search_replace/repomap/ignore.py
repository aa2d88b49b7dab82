"""The .gitignore files in force in one folder. The deepest with a matching pattern decides."""

import re
from collections.abc import Callable
from contextlib import suppress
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
        """Whether `path` is ignored. A folder's path ends in a slash."""
        for patterns, folder, way_down in self.files:
            verdict = _judge(patterns)(way_down + path.removeprefix(folder))
            if verdict is not None:
                return verdict
        return False


@lru_cache(maxsize=256)
def _judge(patterns: str) -> Callable[[str], bool | None]:
    from pathspec import GitIgnoreSpec

    valid = []
    for line in patterns.splitlines():
        # `a/**` holds what is in `a`, not `a` itself. pathspec reads only `a/**/*` that way.
        pattern = line + "/*" if line.endswith("/**") else line
        with suppress(ValueError, re.error):  # git, too, passes over a malformed pattern
            valid += GitIgnoreSpec.from_lines([pattern]).patterns
    spec = GitIgnoreSpec(valid)
    return lambda path: spec.check_file(path).include
