"""What the model has seen of each file.

The conversation is the only memory. Each message that shows or changes files is stored with a
*mark*, a short string that says which bytes the model then knew. So when trimming removes a
message, the kit forgets what the model has lost. What the host's own tools have shown has no mark,
so there the text itself is the proof.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, Self

from ..text.codec import fingerprint
from ..text.lines import nonblank_lines, split
from ..types import Failure, FileChange, printable
from .contents import Contents

_VERSION = 1
_MOST_SIGHTS = 50

Recall = Callable[[str, str], str | None]
"""From a path and a fingerprint to the text that the file then had, if that is still known."""


class Shown(str):
    """Text for the model. Store its `mark`, if it has one, with the message that carries it."""

    mark: str
    is_error: bool
    """It says why a tool could not do what was asked."""

    def __new__(cls, text: str, mark: str = "", *, is_error: bool = False) -> Self:
        shown = super().__new__(cls, text)
        shown.mark, shown.is_error = mark, is_error
        return shown


def complaint(text: str) -> Shown:
    return Shown(printable(text), is_error=True)


class Sight(NamedTuple):
    how: Literal["lines", "change", "move", "map", "held", "failed", "dropped", "passage"]
    path: str = ""
    fingerprint: str = ""
    since: str = ""
    """For a change, the fingerprint before it. For a move, the old path."""
    lines: tuple[int, int, int] = (1, 0, 0)
    """The first and the last line that were shown, and how many the file has. All, by default."""


class Sighting(NamedTuple):
    fingerprint: str
    whole: bool


def mark_of(sights: Iterable[Sight]) -> str:
    listed = list(sights)
    return json.dumps({"version": _VERSION, "sights": listed}) if listed else ""


def sights_of(changes: Iterable[FileChange], contents: Contents) -> list[Sight]:
    """A model knows what it wrote, if it knew the file before."""
    listed = list(changes)
    before = {change.path: fingerprint(change.before) for change in listed}
    sights = [Sight("move", c.path, since=c.moved_from) for c in listed if c.moved_from]
    for change in listed:
        after = contents.remember(change.after)
        contents.remember(change.before)
        if change.moved_from or not (change.before is None or change.after is None):
            since = before.get(change.moved_from or change.path, "")
            sights.append(Sight("change", change.path, after, since))
        else:
            sights.append(Sight("lines", change.path, after))
    return sights


def passages(failures: Iterable[Failure]) -> list[Sight]:
    """The changed lines that the feedback shows. The model then knows them."""
    return [
        Sight("passage", path, fingerprint(printable(excerpt.text).encode()))
        for failure in failures
        for path in failure.other_paths or [failure.path]  # The one file of a glob.
        for excerpt in failure.excerpts
        if failure.rule == "lines_changed_since_seen"
    ]


def _neighbours(lines: Sequence[str]) -> set[str]:
    """Each line, and each two that stand together, so that a line which has gone shows too."""
    return {*lines, *map("\n".join, pairwise(lines))}


class Seen:
    """The sum of a conversation's marks, oldest first, and of the `texts` that have none."""

    def __init__(
        self,
        marks: Iterable[str] = (),
        texts: Iterable[str] | None = None,
        recall: Recall = lambda path, fingerprint: None,
    ) -> None:
        self._texts, self.has_texts, self._recall = texts or (), texts is not None, recall
        self._sights = defaultdict[str, list[Sight]](list)
        self._changed: set[str] = set()
        """The files that someone else has changed between two sights of them."""
        self._known: dict[str, set[str]] = {}
        self.files: dict[str, Sighting] = {}
        self.has_map = False
        self.waiting: list[Sight] = []
        """The held and the failed edits that the model last heard of, if no write has followed."""
        self._ranges: dict[tuple[str, str], set[tuple[int, int]]] = {}
        for mark in filter(None, marks):
            # A mark that cannot be read only means that its files are shown again.
            with suppress(ValueError, LookupError, TypeError):
                data = json.loads(mark)
                for sight in data["sights"] if data["version"] == _VERSION else ():
                    self._add(Sight(*sight)._replace(lines=tuple(sight[-1])))

    def _add(self, sight: Sight) -> None:
        known = self.files.get(sight.since if sight.how == "move" else sight.path)
        if sight.how in ("lines", "change", "passage"):
            self._sights[sight.path].append(sight)
        if known and sight.how in ("lines", "change"):
            is_as_known = known.fingerprint == (sight.since or sight.fingerprint)
            self._changed.update(() if is_as_known else [sight.path])
        if sight.how in ("dropped", "change", "move"):
            self.waiting = []
        if sight.how in ("held", "failed"):
            self.waiting.append(sight)
        elif sight.how == "map":
            self.has_map = True
        elif sight.how == "lines":
            still_whole = known == Sighting(sight.fingerprint, whole=True)
            self.files[sight.path] = Sighting(sight.fingerprint, still_whole or self._covers(sight))
        elif sight.how == "move":
            self.files.pop(sight.path, None)
            self.files.update({sight.path: known} if known else {})
        elif known and sight.how == "change" and known.fingerprint == sight.since:
            self.files[sight.path] = known._replace(fingerprint=sight.fingerprint)

    def is_out_of_date(self, path: str, data: bytes) -> bool:
        """Whether the file has changed since the kit showed it."""
        return path in self.files and self.files[path].fingerprint != fingerprint(data)

    def may_have_changed(self, path: str, data: bytes) -> bool:
        """Whether the model may have seen some of the file's lines as they no longer are."""
        if self.files.get(path) == (fingerprint(data), True):
            return False
        return path in self._changed or self.is_out_of_date(path, data)

    def knows_lines(self, path: str, lines: str) -> bool:
        """Whether these whole lines are as they were at first, or as they were shown or written."""
        if Sight("passage", path, fingerprint(printable(lines).encode())) in self._sights[path]:
            return True
        if path not in self._known:
            self._known[path] = set().union(*self._lines_of(path))
        return _neighbours(split(lines)) <= self._known[path] or self.has_lines(lines)

    def _lines_of(self, path: str) -> Iterator[set[str]]:
        sights = [sight for sight in dict.fromkeys(self._sights[path]) if sight.how != "passage"]
        for sight in sights[:1] + sights[1:][-_MOST_SIGHTS:]:
            lines, (first, last, _) = (
                split(self._recall(path, sight.fingerprint) or ""),
                sight.lines,
            )
            if sight.how == "lines":
                yield _neighbours(lines if sight is sights[0] else lines[first - 1 : last or None])
            elif (before := self._recall(path, sight.since)) is not None:
                yield _neighbours(lines) - _neighbours(split(before))

    def has_all_of(self, path: str, data: bytes, text: str) -> bool:
        return self.files.get(path) == (fingerprint(data), True) or self.has_lines(text)

    def has_lines(self, text: str) -> bool:
        """Whether these lines stand in the texts, in order. A tool may have numbered them."""
        at = 0
        for line in nonblank_lines(text):
            wanted = line.strip() + "\n"
            if (at := self._joined.find(wanted, at)) < 0:
                return False
            at += len(wanted)
        return True

    @cached_property
    def _joined(self) -> str:
        return re.sub(r"(?<!\s)[^\S\n]+\n", "\n", "\n".join([*self._texts, ""]))

    def is_only_a_correction(self, paths: Sequence[str], now: Callable[[str], str]) -> bool:
        """Whether edits of these files count on others that the model believes to be held.

        `now` gives a file's fingerprint. If the held edits' files have changed, they were written.
        """
        unwritten = [s for s in self.waiting if s.how == "held" and now(s.path) == s.fingerprint]
        held, failed = (
            [s.path for s in unwritten],
            [s.path for s in self.waiting if s.how != "held"],
        )
        is_whole_set = len(paths) > len(failed) and set(held) <= set(paths)
        return bool(held) and not is_whole_set and not set(failed).isdisjoint(paths)

    def _covers(self, sight: Sight) -> bool:
        """Whether this page, with the earlier ones of the same bytes, makes the whole file."""
        first, last, total = sight.lines
        ranges = self._ranges.setdefault((sight.path, sight.fingerprint), set())
        ranges.add((first, last))
        reached = 0
        for start, end in sorted(ranges):
            reached = max(reached, end) if start <= reached + 1 else reached
        return reached >= total
