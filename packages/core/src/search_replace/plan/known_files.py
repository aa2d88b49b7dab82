"""What the other files can say about an edit that names the wrong one."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from ..errors import PathEscapeError, TargetError
from ..files.guard import GuardedStore
from ..strategies import whitespace
from ..text.codec import decode
from ..text.lines import has_word, terminated, with_lf

_MOST_SUGGESTED = 3
_MOST_SEARCHED = 50
_MOST_NAMES = 10_000


class KnownFiles:
    def __init__(self, files: GuardedStore, chat_files: Sequence[str]) -> None:
        self._files, self._given = files, chat_files

    @cached_property
    def _chat_files(self) -> list[str]:
        paths = []
        for name in self._given:
            with suppress(PathEscapeError, TargetError):
                paths.append(self._files.resolve(name))
        return list(dict.fromkeys(paths))

    @cached_property
    def _all_files(self) -> list[str]:
        return sorted({*self._chat_files, *islice(self._files.names(), _MOST_NAMES)})

    def ending_with(self, path: str) -> str | None:
        found = [known for known in self._chat_files if known.endswith("/" + path)]
        return found[0] if len(found) == 1 else None

    def near(self, path: str) -> tuple[str, ...]:
        """Files of the same base name first, then those with a similar path."""
        from rapidfuzz import fuzz, process

        others = [name for name in self._all_files if name != path]
        base = "/" + path.rpartition("/")[2].lower()
        namesakes = [name for name in others if f"/{name}".lower().endswith(base)]
        similar = process.extract(path, others, scorer=fuzz.ratio, limit=3, score_cutoff=70)
        return tuple(dict.fromkeys(namesakes + [found[0] for found in similar]))[:_MOST_SUGGESTED]

    def holding(self, search: str, edited: Sequence[str], *, besides: str) -> tuple[str, ...]:
        """The known files, and those of this reply, in which `search` stands."""
        found = []
        paths = [path for path in dict.fromkeys([*self._chat_files, *edited]) if path != besides]
        for path in paths[:_MOST_SEARCHED] if has_word(search) else ():
            with suppress(TargetError):
                text = terminated(with_lf(decode(self._files.read(path) or b"")[0]))
                found += [path] if any(whitespace.spans(text, search)) else []
        return tuple(found[:_MOST_SUGGESTED])
