"""The front door: plan a reply, commit it, undo it."""

import codecs
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from ..errors import UsageError
from ..files.disk.store import DiskFiles
from ..files.guard import GuardedStore
from ..files.paths import PathRules
from ..files.store import Store
from ..formats import feedback
from ..formats.registry import Format, get_format
from ..plan.plan import Plan
from ..plan.planner import PlanOptions
from ..text.diff import diff
from ..threads import in_thread
from ..types import ApplyResult, Check, Failure, FileChange, Limits, Parsed
from .engine import Engine, Reply, preview

__all__ = ["Editor"]


class Editor:
    """Applies replies to the files under a folder, or in a store. Safe to share between threads.

    `allow` and `deny` take gitignore patterns. `chat_files` are the files that the model was
    shown. `encoding` is that of the files which are not UTF-8 and have no byte order mark.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | Store,
        *,
        format: str | Format = "editblock",
        allow: Iterable[str] | None = None,
        deny: Iterable[str] = (),
        checks: Iterable[Check] = (),
        limits: Limits = Limits(),  # noqa: B008 (it is immutable)
        chat_files: Iterable[str | os.PathLike[str]] = (),
        encoding: str | None = None,
        on_ambiguous: Literal["refuse", "first"] = "refuse",
        fsync: bool = True,
        lock_timeout: float = 30.0,
    ) -> None:
        if on_ambiguous not in ("refuse", "first"):
            raise UsageError(f"on_ambiguous is 'refuse' or 'first', not {on_ambiguous!r}.")
        checks = (checks,) if callable(checks) else tuple(checks)
        if not all(map(callable, checks)):
            raise UsageError("Each check is a function of (path, old, new), such as check_syntax.")
        if isinstance(root, str | os.PathLike):
            root = DiskFiles(root, fsync=fsync, lock_timeout=lock_timeout)
        elif not isinstance(root, Store):
            raise UsageError(f"The root is a path or a store, not {type(root).__name__}.")
        self._engine = Engine(
            GuardedStore(root, PathRules(allow, deny), limits.file_bytes),
            get_format(format),
            PlanOptions(checks, _codec_name(encoding), take_first=on_ambiguous == "first"),
            limits,
            path_list(chat_files),
        )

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
        plan = Plan(tuple(changes), diff(changes, self._engine.settings.encoding, {}))
        return self._engine.commit(plan, result._receipt)

    def recover(self) -> tuple[str, ...]:
        """Roll back a write that was killed midway, and say what was done. Each apply does too."""
        with self._engine.locked() as recovered:
            return recovered

    async def aplan(self, reply: Reply) -> Plan:
        return await in_thread(self.plan, reply)

    async def acommit(self, plan: Plan) -> ApplyResult:
        return await in_thread(self.commit, plan)

    async def aapply(self, reply: Reply, *, partial: bool = False) -> ApplyResult:
        return await in_thread(self.apply, reply, partial=partial)


def engine_of(editor: Editor) -> Engine:
    return editor._engine


def path_list(paths: Iterable[str | os.PathLike[str]]) -> tuple[str, ...]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(path).replace(os.sep, "/") for path in listed)


def apply(engine: Engine, parsed: Parsed, *, partial: bool, dry_run: bool = False) -> ApplyResult:
    if dry_run:
        plan, failures = _fitting(engine, parsed, partial)
        result = preview(plan)
    else:
        with engine.locked() as recovered:
            plan, failures = _fitting(engine, parsed, partial)
            result = engine.write(plan, recovered=recovered)
    if failures:
        closing = feedback.partly_written(parsed.dialect, len(plan.edits), dry_run=dry_run)
        raise engine.error(parsed, failures, closing, result)
    return result


def _fitting(engine: Engine, parsed: Parsed, partial: bool) -> tuple[Plan, list[Failure]]:
    """The plan, which with `partial` is for the edits that fit, and the others' failures."""
    if not partial:
        return engine.plan(parsed), []
    numbered, failures = list(enumerate(parsed.edits, 1)), []
    while not isinstance(
        outcome := engine.planner().run([e for _, e in numbered], parsed.notes), Plan
    ):
        failures += [replace(f, number=numbered[f.number - 1][0]) for f in outcome]
        failed = {failure.number for failure in failures}
        numbered = [(number, edit) for number, edit in numbered if number not in failed]
        if not numbered or any(f.cause in ("outside_root", "denied") for f in outcome):
            raise engine.error(parsed, failures, feedback.resend_all(parsed.dialect, len(numbered)))
    return outcome, sorted(failures, key=lambda failure: failure.number)


def _codec_name(encoding: str | None) -> str | None:
    try:
        "".encode(encoding or "utf-8")
        return encoding and codecs.lookup(encoding).name
    except LookupError as error:
        raise UsageError(f"Unknown encoding {encoding!r}.") from error
