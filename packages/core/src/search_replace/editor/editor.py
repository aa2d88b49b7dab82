"""The front door: plan a reply, commit it, undo it."""

import codecs
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from ..errors import UsageError
from ..files.disk.store import DiskFiles
from ..files.guard import GuardedStore
from ..files.paths import PathRules
from ..files.store import Store
from ..formats import feedback
from ..formats.registry import Format, get_format
from ..plan.plan import Plan
from ..plan.planner import PlanOptions
from ..threads import in_thread
from ..types import ApplyResult, Check, Failure, FileChange, HistoryEntry, Limits, Parsed
from .engine import Engine, Reply, fitting, unwritten
from .rewinding import take_back

if TYPE_CHECKING:
    from ..files.history.history import History
    from .formatter import Formatter
    from .preview import Preview

__all__ = ["Editor"]


class Editor:
    """Applies replies to the files under a folder, or in a store. Safe to share between threads.

    `allow`, `deny` and `protect` take gitignore patterns. A protected file may be read, and not
    changed. `chat_files` are the files that the model was shown.

    `encoding` is that of the files which are not UTF-8 and have no byte order mark.
    `history` records each write for `rewind`: in the user's state folder, or in the one given.
    Without it, only the writes of an agent that uses this editor are recorded.

    `format` names the format of the replies. `checks` judge each file's new text, `formatter`
    formats the edited lines, and `limits` bound the sizes.

    `on_ambiguous="first"` takes the first of several matches. On a disk, `fsync`
    flushes each write, and `lock_timeout` is how many seconds to wait for another writer.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | Store,
        *,
        format: str | Format = "editblock",
        allow: Iterable[str] | None = None,
        deny: Iterable[str] = (),
        protect: Iterable[str] = (),
        checks: Iterable[Check] = (),
        formatter: "Formatter | None" = None,
        limits: Limits = Limits(),  # noqa: B008 (it is immutable)
        chat_files: Iterable[str | os.PathLike[str]] = (),
        encoding: str | None = None,
        on_ambiguous: Literal["refuse", "first"] = "refuse",
        fsync: bool = True,
        lock_timeout: float = 30.0,
        history: bool | str | os.PathLike[str] | None = None,
    ) -> None:
        if on_ambiguous not in ("refuse", "first"):
            raise UsageError(f"on_ambiguous is 'refuse' or 'first', not {on_ambiguous!r}.")
        if isinstance(root, str | os.PathLike):
            root = DiskFiles(root, fsync=fsync, lock_timeout=lock_timeout)
        elif not isinstance(root, Store):
            raise UsageError(f"The root is a path or a store, not {type(root).__name__}.")
        self._engine = Engine(
            GuardedStore(root, PathRules(allow, deny, protect), limits.file_bytes),
            get_format(format),
            PlanOptions(
                check_list(checks), _codec_name(encoding), take_first=on_ambiguous == "first"
            ),
            limits,
            path_list(chat_files),
            history_of(root, history, fsync=fsync),
        )
        self._engine = with_formatter(self._engine, formatter)
        self._declines_history = history is False

    def plan(self, reply: Reply) -> Plan:
        """Work out what `reply` would write. Raises as `apply` does, and touches nothing."""
        return self._engine.plan(self._engine.parse(reply))

    def commit(self, plan: Plan) -> ApplyResult:
        """Write all of `plan` or none. StaleFileError if a file has changed since."""
        return self._engine.commit(plan)

    def apply(self, reply: Reply, *, partial: bool = False) -> ApplyResult:
        """Plan and commit under one lock.

        With `partial`, the edits that fit are written even if others fail, and the `ApplyError`
        has their `result`.
        """
        return apply(self._engine, self._engine.parse(reply), partial=partial)

    def undo(self, result: ApplyResult) -> ApplyResult:
        """Restore the exact bytes. StaleFileError if a file has changed since the commit."""
        if result.changes and result._receipt is None:
            raise UsageError("This result is from a dry run, so there is nothing to undo.")
        if result.changes and result.root != self._engine.files.store.root:
            raise UsageError(f"This result was written to {result.root or 'another store'}.")
        moves = {change.moved_from: change.path for change in result.changes}
        changes = [FileChange(c.path, c.after, c.before, moves.get(c.path)) for c in result.changes]
        engine = self._engine._replace(label="undo")
        return engine.commit(engine.plan_of(changes), result._receipt)

    def history(self) -> list[HistoryEntry]:
        """The recorded writes to this root, newest first, whichever process made them."""
        with self._engine.locked():
            return self._history.entries()

    def rewind(self, entry_id: str) -> ApplyResult:
        """Take back a recorded write and all later ones, or with a label, that run's writes alone.

        If anything else has changed one of the files since, this raises `StaleFileError` and
        changes nothing.
        """
        return take_back(self._engine, self._history, lambda kept: kept.rewind(entry_id), "rewind")

    def rewind_last(self, label: str | None = None) -> ApplyResult:
        """Take back the newest recorded write, or the newest with this label."""
        return take_back(
            self._engine, self._history, lambda kept: kept.rewind_last(label), "rewind"
        )

    def redo(self) -> ApplyResult:
        """Restore what the latest rewind took back. StaleFileError if a file has changed since."""
        return take_back(self._engine, self._history, lambda kept: kept.redo(), "redo")

    def forget(self) -> None:
        """Delete this root's history, with its copies of the files."""
        with self._engine.locked():
            self._history.forget()

    @property
    def _history(self) -> "History":
        """Its own, or else the one in which agents record their writes by default."""
        if history := default_history(self):
            return history
        raise UsageError("This editor keeps no history. Give it history=True, or a folder.")

    def preview(self) -> "Preview":
        """A live diff for one reply: `feed` it chunks of text, or of `apply_edits` arguments."""
        from .preview import Preview

        return Preview(self._engine)

    def recover(self) -> tuple[str, ...]:
        """Roll back a write that was killed midway, and say what was done. Each apply does too."""
        with self._engine.locked() as recovered:
            return recovered

    async def aplan(self, reply: Reply) -> Plan:
        """`plan`, off the event loop."""
        return await in_thread(self.plan, reply)

    async def acommit(self, plan: Plan) -> ApplyResult:
        """`commit`, off the event loop. If it is cancelled, the files are all old or all new."""
        return await in_thread(self.commit, plan)

    async def aapply(self, reply: Reply, *, partial: bool = False) -> ApplyResult:
        """`apply`, off the event loop. If it is cancelled, the files are all old or all new."""
        return await in_thread(self.apply, reply, partial=partial)


def engine_of(editor: Editor) -> Engine:
    return editor._engine


def default_history(editor: Editor) -> "History | None":
    """An agent's writes to a folder are recorded, unless its editor says otherwise."""
    store = editor._engine.files.store
    if editor._engine.history or editor._declines_history or not isinstance(store, DiskFiles):
        return editor._engine.history
    return history_of(store, home=True, fsync=store.fsync, optional=True)


def with_formatter(engine: Engine, formatter: "Formatter | None") -> Engine:
    if formatter is None:
        return engine
    from .formatter import formatters_of

    return engine._replace(formatters=formatters_of(formatter, engine.files.store.root))


def check_list(checks: Iterable[Check]) -> tuple[Check, ...]:
    listed = (checks,) if callable(checks) else tuple(checks)
    if not all(map(callable, listed)):
        raise UsageError("Each check is a function of (path, old, new), such as check_syntax.")
    return listed


def history_of(
    store: Store,
    home: bool | str | os.PathLike[str] | None,
    *,
    fsync: bool = True,
    optional: bool = False,
) -> "History | None":
    if home is None or home is False:
        return None
    from ..files.history.history import History

    if not home or not isinstance(home, bool | str | os.PathLike):
        raise UsageError(f"history is True, False or a folder, not {home!r}.")
    return History(store, None if isinstance(home, bool) else home, fsync=fsync, optional=optional)


def path_list(paths: Iterable[str | os.PathLike[str]]) -> tuple[str, ...]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(path).replace(os.sep, "/") for path in listed)


def apply(engine: Engine, parsed: Parsed, *, partial: bool, dry_run: bool = False) -> ApplyResult:
    if dry_run:
        plan, failures = _fitting(engine, parsed, partial)
        result = unwritten(plan)
    else:
        with engine.locked() as recovered:
            plan, failures = _fitting(engine, parsed, partial)
            result = engine.write(plan, recovered=recovered)
    if failures:
        closing = feedback.partly_written(parsed.dialect, len(plan.edits), dry_run=dry_run)
        raise engine.error(parsed, failures, closing, result)
    return result


def _fitting(engine: Engine, parsed: Parsed, partial: bool) -> tuple[Plan, list[Failure]]:
    return fitting(engine, parsed) if partial else (engine.plan(parsed), [])


def _codec_name(encoding: str | None) -> str | None:
    try:
        "".encode(encoding or "utf-8")
        return encoding and codecs.lookup(encoding).name
    except LookupError as error:
        raise UsageError(f"Unknown encoding {encoding!r}.") from error
