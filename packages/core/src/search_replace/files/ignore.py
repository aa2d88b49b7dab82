"""Gitignore patterns, as git reads them. The path rules and the walker both match here.

Git judges one entry at a time, on the way down the tree, and the last matching pattern decides.
Nothing below an ignored folder is looked at, so no `!` pattern can bring it back:

    secrets/
    !README.md      secrets/README.md is still ignored

pathspec applies a folder's pattern to each path below it instead, and so gets this wrong.
"""

import fnmatch
import glob
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

FOREIGN_FOLDERS = frozenset({"node_modules", "site-packages", "__pycache__"})
"""Installed packages, which are left out even where nothing ignores them."""
_LONGEST_GLOB = 1000
_MOST_ALTERNATIVES = 256
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": " \t",
    "cntrl": "\x01-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-.0-~",
    "lower": "a-z",
    "print": " -.0-~",
    "punct": ":-@!-,.[-`{-~",
    "space": " \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}

LeftOut: TypeAlias = dict[str, Literal["ignored", "link"]]
"""What a walk has passed over, and why. A folder's path ends in a slash."""


class Pattern(NamedTuple):
    position: int
    globs: list[str]
    folders_only: bool
    negated: bool


class Patterns:
    """The lines of one ignore file, or one list of `allow` or `deny` patterns."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._last_first = list(_parsed(lines))[::-1]
        # Most names match no pattern at all, and one expression can tell that.
        last_names = (fnmatch.translate(pattern.globs[-1]) for pattern in self._last_first)
        self._may_match = re.compile("|".join(last_names) or "(?!)").match

    def last_match(self, path: str) -> Pattern | None:
        """The pattern that decides about this one entry. A folder's path ends in a slash."""
        names = path.rstrip("/").split("/")
        if not self._may_match(names[-1]):
            return None
        for pattern in self._last_first:
            if (path.endswith("/") or not pattern.folders_only) and _fits(pattern.globs, names):
                return pattern
        return None

    def excludes(self, path: str) -> bool:
        """Whether git would ignore `path`, or a folder above it."""
        return any(not pattern.negated for pattern in self._matches_on_the_way(path))

    def selects(self, path: str) -> bool:
        """As `excludes`, except that a later `!` pattern can take a path out of a folder."""
        last = max(self._matches_on_the_way(path), default=None)
        return last is not None and not last.negated

    def _matches_on_the_way(self, path: str) -> Iterator[Pattern]:
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return filter(None, map(self.last_match, (*folders, path)))


class _IgnoreFile(NamedTuple):
    patterns: Patterns
    folder: str
    """From the root down to the file, for one inside the root."""
    way_down: str
    """From the file down to the root, for one above it."""


class Ignores(NamedTuple):
    """The ignore files in force in one folder. The deepest with a matching pattern decides."""

    files: tuple[_IgnoreFile, ...] = ()
    ignore_case: bool = False
    checksum: int = 0
    """Of the files and their places. It is the same in every process."""

    def adding(self, text: str, folder: str = "", *, way_down: str = "") -> "Ignores":
        if not text:
            return self
        file = _IgnoreFile(_of_file(text.lower() if self.ignore_case else text), folder, way_down)
        checksum = zlib.crc32(ascii((text, folder, way_down)).encode(), self.checksum)
        return Ignores((file, *self.files), self.ignore_case, checksum)

    def match(self, path: str) -> bool:
        """Whether this entry is ignored. A folder's path ends in a slash; the root's is empty."""
        for patterns, folder, way_down in self.files:
            seen = way_down + path.removeprefix(folder)
            if pattern := patterns.last_match(seen.lower() if self.ignore_case else seen):
                return not pattern.negated
        return False


def not_ignored(paths: Iterable[str], read: Callable[[str], bytes | None]) -> Iterator[str]:
    """The walker's judgement of a plain list, for a store that is no folder on this machine."""
    listed = dict.fromkeys(paths)
    in_force: dict[str, Ignores | None] = {}
    """For each folder. None if it is left out."""
    for path in listed:
        ignores: Ignores | None = Ignores()
        for folder in ("", *(path[: slash.end()] for slash in re.finditer("/", path))):
            if folder not in in_force:
                foreign = folder and folder.split("/")[-2] in FOREIGN_FOLDERS
                if ignores is None or foreign or (folder and ignores.match(folder)):
                    in_force[folder] = None
                else:
                    own = read(f"{folder}.gitignore") if f"{folder}.gitignore" in listed else None
                    in_force[folder] = ignores.adding((own or b"").decode(errors="replace"), folder)
            ignores = in_force[folder]
        if ignores is not None and not ignores.match(path):
            yield path


@lru_cache(maxsize=256)
def _of_file(text: str) -> Patterns:
    return Patterns(text.splitlines())


def _parsed(lines: Sequence[str]) -> Iterator[Pattern]:
    for position, line in enumerate(lines):
        text = line.rstrip(" ")
        text = (text + " " * (text.endswith("\\") and text != line)).removeprefix("!")
        if not text or line.startswith("#"):
            continue
        globs = re.sub(r"\\(.)", lambda found: glob.escape(found[1]), text.replace("[^", "[!"))
        globs = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], found[0]), globs)
        names = globs.strip("/").split("/")
        if "/" not in text.rstrip("/"):
            names.insert(0, "**")
        if names[-1] == "**":
            names.append("*")
        yield Pattern(position, names, text.endswith("/"), line.startswith("!"))


def _fits(globs: list[str], names: list[str]) -> bool:
    if not fnmatch.fnmatchcase(names[-1], globs[-1]):
        return False
    reached = {0}  # how many of the names the globs so far can account for
    for each in globs:
        if each == "**":
            reached = set(range(min(reached, default=len(names)), len(names)))
        else:
            reached = {
                n + 1 for n in reached if n < len(names) and fnmatch.fnmatchcase(names[n], each)
            }
    return len(names) in reached


class Glob:
    """A pattern that a model gives to select files: as in .gitignore, and with `{js,ts}`.

    Brackets may also be a folder's own, as in `app/[id]/*.tsx`.
    """

    def __init__(self, pattern: str) -> None:
        pattern = "/" + pattern[2:] if pattern.startswith("./") else pattern
        choices = _alternatives(pattern[:_LONGEST_GLOB])
        literal = [choice.replace("[", "\\[") for choice in choices if "[" in choice]
        self.selects = Patterns([*choices, *literal]).selects


def _alternatives(pattern: str) -> list[str]:
    head, _, rest = pattern.partition("{")
    choices, closed, tail = rest.partition("}")
    if not closed:
        return [pattern]
    tails = _alternatives(tail)
    joined = (head + choice + rest for choice in choices.split(",") for rest in tails)
    return list(islice(joined, _MOST_ALTERNATIVES))
