"""Parse, plan and write against one store. `Editor` and the retry loop are built on these steps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ..errors import (
    ApplyError,
    LimitError,
    ParseError,
    PathDeniedError,
    PathEscapeError,
    SearchReplaceError,
    StaleFileError,
    TargetError,
    UsageError,
)
from ..files.guard import GuardedStore
from ..files.store import Receipt, stale
from ..formats import feedback
from ..formats.registry import Format, read_reply
from ..log import debug
from ..parser.names import forward_slashes
from ..parser.tools import NotedEdits
from ..plan.plan import Plan
from ..plan.planner import Planner, PlanOptions
from ..text.diff import diff
from ..threads import stop_if_cancelled
from ..types import (
    ApplyResult,
    CutOff,
    Edit,
    EditBlock,
    Failure,
    FileChange,
    Hunk,
    Limits,
    Parsed,
    as_block,
)
from ..words import say

if TYPE_CHECKING:
    from ..files.history.history import History
    from .formatter import Formatters

Reply: TypeAlias = str | Sequence[Edit | EditBlock]


class Engine(NamedTuple):
    files: GuardedStore
    format: Format
    settings: PlanOptions
    limits: Limits
    chat_files: Sequence[str] = ()
    history: "History | None" = None
    label: str = ""
    """What the history calls this engine's writes."""
    step: str = ""
    """Names one write among those with the label, so that it is not made twice."""
    formatters: "Formatters | None" = None

    def parse(self, reply: Reply | Parsed) -> Parsed:
        read: Parsed | Sequence[Edit | EditBlock]
        if isinstance(reply, CutOff):
            raise ParseError(feedback.CUT_OFF, incomplete=True)
        if isinstance(reply, str):
            _refuse_over("bytes", _size(reply), self.limits.reply_bytes)
            read = read_reply(self.format, reply.removeprefix("\ufeff"), self.planner().targets)
        elif isinstance(reply, list | tuple):
            read = reply
        else:
            raise UsageError(f"A reply is text or a list of edits, not {type(reply).__name__}.")
        parsed = read if isinstance(read, Parsed) else _lowered(read)
        debug("Read %d edits (%s)", len(parsed.edits), parsed.dialect)
        _refuse_over("edits", len(parsed.edits), self.limits.edits)
        if not isinstance(reply, str):
            blocks = map(as_block, parsed.edits)
            size = sum(_size(block.original) + _size(block.updated) for block in blocks)
            _refuse_over("bytes", size, self.limits.reply_bytes)
        self._refuse_much_work(parsed.edits)
        return parsed

    def _refuse_much_work(self, edits: Sequence[Edit]) -> None:
        """Each edit may search all of its file, as the edits before it have left it."""
        counts, growth = Counter(edit.path for edit in edits), Counter[str]()
        if len(edits) * self.limits.file_bytes <= self.limits.work:
            return
        for edit in edits:
            growth[edit.path] += len(as_block(edit).updated)
        many = (path for path, count in counts.items() if count > 1)
        work = sum(counts[path] * (self._size_of(path) + growth[path]) for path in many)
        if work > self.limits.work:
            raise LimitError(say("too_much_work", work, self.limits.work))

    def _size_of(self, path: str) -> int:
        with suppress(TargetError, PathEscapeError):
            named = [known for known in self.chat_files if known.endswith(f"/{path}")]
            return max(len(self.files.read(self.files.resolve(p)) or b"") for p in (path, *named))
        return 0

    def planner(self) -> Planner:
        return Planner(self.files, self.settings, self.limits, self.chat_files)

    def try_plan(self, edits: Sequence[Edit], notes: Sequence[str] = ()) -> Plan | list[Failure]:
        outcome = self.planner().run(edits, notes)
        if self.formatters and isinstance(outcome, Plan):
            return self.formatters.formatted(outcome, self.settings)
        return outcome

    def plan(self, parsed: Parsed) -> Plan:
        outcome = self.try_plan(parsed.edits, parsed.notes)
        if isinstance(outcome, Plan):
            return outcome
        closing = feedback.resend_all(parsed.dialect, len(parsed.edits) - len(outcome))
        raise self.error(parsed, outcome, closing)

    def plan_of(self, changes: Sequence[FileChange]) -> Plan:
        return Plan(tuple(changes), diff(changes, self.settings.encoding, {}))

    def error(
        self,
        parsed: Parsed,
        failures: Sequence[Failure],
        closing: str,
        result: ApplyResult | None = None,
    ) -> SearchReplaceError:
        message = feedback.explain(failures, parsed.dialect, closing, self.limits.feedback_chars)
        causes = {failure.cause for failure in failures}
        if causes & {"outside_root", "denied"}:
            error = (PathEscapeError if "outside_root" in causes else PathDeniedError)(message)
            error.failures = tuple(failures)
            return error
        blocks = [as_block(edit) for edit in parsed.edits]
        numbers = {failure.number for failure in failures}
        passed = [block for number, block in enumerate(blocks, 1) if number not in numbers]
        failed = [as_block(failure.edit) for failure in failures]
        return ApplyError(message, failed, passed, blocks, failures=failures, result=result)

    @contextmanager
    def locked(self) -> Iterator[tuple[str, ...]]:
        """Hold the store's lock, having first recovered. Yields what recovery did."""
        with self.files.store.locked():
            yield self.files.store.recover()

    def commit(self, plan: Plan, undoing: Receipt | None = None) -> ApplyResult:
        with self.locked() as recovered:
            self.confirm(plan.changes)
            return self.write(plan, undoing, recovered=recovered)

    def write(
        self,
        plan: Plan,
        undoing: Receipt | None = None,
        *,
        recovered: tuple[str, ...],
        takes_back: Sequence[str] = (),
    ) -> ApplyResult:
        """Write a plan that was made, or confirmed, under the lock that is now held."""
        stop_if_cancelled()
        if self.history and (plan or takes_back):
            receipt = self.history.write(plan.changes, undoing, self.label, takes_back, self.step)
        else:
            receipt = self.files.store.write(plan.changes, undoing) if plan else Receipt()
        debug("Wrote %s", [change.path for change in plan.changes])
        notes = recovered + plan.notes + receipt.notes
        return replace(unwritten(plan), notes=notes, root=self.files.store.root, _receipt=receipt)

    def written_before(self) -> ApplyResult | None:
        """What this very step wrote, if a durable engine is running it for a second time."""
        if not (self.history and self.step):
            return None
        with self.locked():
            changes = self.history.changes_of(self.label, self.step)
        result = replace(unwritten(self.plan_of(changes)), root=self.files.store.root)
        return result if changes else None

    def confirm(self, changes: Sequence[FileChange]) -> None:
        """Refuse changes that the path rules forbid, or that were made for other bytes."""
        if len({change.path for change in changes}) < len(changes):
            raise UsageError("The plan changes one file twice.")
        for change in changes:
            self.files.rules.check_change(change.path)
            try:
                moved = self.files.resolve(change.path) != change.path
                if moved or self.files.read(change.path, to_write=True) != change.before:
                    raise stale(change.path)
            except TargetError as error:
                raise StaleFileError(f"{change.path} cannot be written now: {error}") from error


def fitting(engine: Engine, parsed: Parsed) -> tuple[Plan, list[Failure]]:
    """The plan for the edits that fit, and the failures of the others."""
    numbered, failures = list(enumerate(parsed.edits, 1)), []
    while not isinstance(outcome := engine.try_plan([e for _, e in numbered], parsed.notes), Plan):
        failures += [replace(f, number=numbered[f.number - 1][0]) for f in outcome]
        failed = {failure.number for failure in failures}
        numbered = [(number, edit) for number, edit in numbered if number not in failed]
        if not numbered or any(f.cause in ("outside_root", "denied") for f in outcome):
            raise engine.error(parsed, failures, feedback.resend_all(parsed.dialect, len(numbered)))
    return outcome, sorted(failures, key=lambda failure: failure.number)


def unwritten(plan: Plan) -> ApplyResult:
    blocks = [as_block(edit) for edit in plan.edits]
    return ApplyResult(blocks, changes=plan.changes, diff=plan.diff, notes=plan.notes)


def _refuse_over(unit: str, amount: int, limit: int) -> None:
    if amount > limit:
        raise LimitError(say("over_limit", amount, unit, limit))


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _lowered(edits: Sequence[Edit | EditBlock]) -> Parsed:
    lowered: list[Edit] = []
    for edit in edits:
        if isinstance(edit, EditBlock):
            search = edit.original if edit.original.strip() or not edit.updated.strip() else ""
            edit = Hunk(forward_slashes(str(edit.path)), search, edit.updated)
        elif not isinstance(edit, Edit):
            raise UsageError(f"Expected an edit, not {type(edit).__name__}.")
        lowered.append(edit)
    dialect = "editblock" if all(isinstance(edit, EditBlock) for edit in edits) else "edit"
    return Parsed(lowered, edits.notes if isinstance(edits, NotedEdits) else (), dialect)
