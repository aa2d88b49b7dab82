"""Keep a run's summary up to date: the files that it has written, and their net diff."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ..editor.engine import Engine
from ..errors import PathEscapeError, TargetError
from ..text.codec import fingerprint
from ..text.diff import diff
from ..types import ApplyResult, FileChange
from .contents import Contents
from .retry import state as states
from .retry.state import RunState
from .retry.summary import Written

_MOST_NOTES = 200


class Progress(NamedTuple):
    engine: Engine
    contents: Contents

    def after(self, state: RunState, result: ApplyResult) -> RunState:
        summary, files = state.summary, dict(state.summary.files)
        for change in result.changes:
            before = self.contents.remember(change.before)
            source = change.moved_from
            first_name = source and source in files and files[source].moved_from
            file = files.get(change.path, Written(before, "", first_name or source))
            files[change.path] = file._replace(after=self.contents.remember(change.after))
        is_repeated = not summary.files.keys().isdisjoint(result.paths)
        net = self._net_diff(files) if is_repeated else None
        return states.summarized(
            state,
            files=files,
            diff=summary.diff + result.diff if net is None else net,
            notes=tuple(dict.fromkeys((*summary.notes, *result.notes)))[-_MOST_NOTES:],
            is_rejected=False,
        )

    def _net_diff(self, files: Mapping[str, Written]) -> str | None:
        """None if some bytes are no longer known. The diffs then follow one another."""
        changes = []
        for path, (before, after, moved_from) in files.items():
            old, new = self.bytes_of(before), self.bytes_of(after)
            if (fingerprint(old), fingerprint(new)) != (before, after):
                return None
            changes += [FileChange(path, old, new, moved_from)] * (old != new)
        return diff(changes, self.engine.settings.encoding, {})

    def bytes_of(self, name: str) -> bytes | None:
        """After a restart, only the history knows what a file was."""
        data, history = self.contents.get(name), self.engine.history
        return history.copy_of(name) if name and data is None and history else data

    def files_now(self, state: RunState) -> dict[str, bytes | None]:
        now = {}
        for path in state.summary.files:
            with suppress(TargetError, PathEscapeError):
                now[path] = self.engine.files.read(path)
        return now
