"""What became of one reply."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Literal, NamedTuple

from ..editor.engine import unwritten
from ..formats import notices, writes
from ..plan.plan import Plan
from ..text.diff import diff
from ..types import Account, ApplyResult, Failure, FileChange, Outcome
from .retry.state import Phase, RunState, is_outstanding


class Report(NamedTuple):
    """A step as plain data, for a framework that records it and may replay it."""

    state: str
    """The next `RunState`, as JSON."""
    feedback: str | None
    """Send this to the model, and bring its next reply."""
    message: str
    """The edit tool's result."""
    account: Account | None
    """For the caller. None if nothing happened."""
    mark: str = ""
    """What the model learnt of the files. If it is not empty, store it with the messages."""
    ends_run: bool = False
    """The model goes on sending edits after the flow gave up. Ask it no more."""
    is_outstanding: bool = False
    """If the run ended now, it would leave edits unresolved."""

    @property
    def is_proposal(self) -> bool:
        """Whether the edits wait for a `Decision`."""
        return self.account is not None and self.account["status"] == "proposed"

    @property
    def is_error(self) -> bool:
        """Whether the call failed, so that `message` is an error result."""
        if self.account is None:
            return self.feedback is not None
        return self.account["status"] in ("failed", "rejected")


class Verification(NamedTuple):
    """What `verify` said of the files written since it last passed."""

    passed: bool
    of: ApplyResult
    changed: ApplyResult | None = None
    """What it did to the run's files itself, as a formatter or a commit hook does."""


@dataclass(frozen=True)
class Step:
    """What became of one event: the next `state`, and the `feedback`, `result` or `proposal`."""

    state: RunState
    feedback: str | None = None
    """Send this to the model, and bring its next reply."""
    failures: tuple[Failure, ...] = ()
    result: ApplyResult | None = None
    """What was written."""
    proposal: Plan | None = None
    """Not written. If the flow pauses, show it to the user and bring back a `Decision`."""
    _: KW_ONLY
    mark: str = ""
    """What the model learnt of the files. If it is not empty, store it with the messages."""
    notes: tuple[str, ...] = ()
    """Remarks at the end of the run, such as on an edit that was left out."""
    verification: Verification | None = None
    gave_up: bool = False
    rejected: Plan | None = None
    """What a person, or the host's own permissions, refused."""

    @property
    def plan(self) -> Plan:
        """The proposal, or an empty plan."""
        return Plan() if self.proposal is None else self.proposal

    def outcome(
        self, reply: str, failures: Sequence[Failure] = (), results: Sequence[ApplyResult] = ()
    ) -> Outcome:
        """The step as the end of a run, with its last `reply` and the `failures` on the way.

        Under `verify` a run can write several times. Give all its `results`, to have them as one.
        """
        result = _as_one(results) if results else self.result or ApplyResult([])
        written = {each.name: getattr(result, each.name) for each in fields(ApplyResult)}
        outcome = replace(self.state.outcome(str(reply)), **written)
        return replace(outcome, notes=(*result.notes, *self.notes), failures=tuple(failures))

    def report(self) -> Report:
        """The step as plain data."""
        parts = [writes.applied(self.result) if self.result else None, self.feedback]
        parts += [self.state.problem, notices.GAVE_UP] if self.gave_up else []
        message = "\n\n".join(filter(None, parts))
        return Report(
            self.state.to_json(),
            self.feedback,
            message,
            self._account(),
            self.mark,
            ends_run=self.state.phase is Phase.OVER,
            is_outstanding=is_outstanding(self.state),
        )

    def _account(self) -> Account | None:
        status: Literal["applied", "proposed", "rejected", "checked", "failed"]
        if self.result:
            status, shown = "applied", self.result
        elif self.proposal is not None:
            status, shown = "proposed", unwritten(self.proposal)
        elif self.rejected is not None:
            status, shown = "rejected", unwritten(self.rejected)
        elif self.verification and not self.gave_up:
            status, shown = "checked", self.verification.of
        elif self.feedback or self.gave_up:
            status, shown = "failed", ApplyResult([])
        elif self.notes:
            status, shown = "checked", ApplyResult([])
        else:
            return None
        failures = [failure.to_dict() for failure in self.failures]
        paths, notes = list(shown.paths), [*shown.notes, *self.notes]
        account = Account(
            status=status, paths=paths, diff=shown.diff, notes=notes, failures=failures
        )
        if status == "proposed":
            account["hunks"] = [{"paths": list(h.paths), "diff": h.diff} for h in self.plan.hunks]
        if status == "rejected":
            account["reason"] = self.state.summary.reason
        if self.verification:
            account["verified"] = self.verification.passed
        if self.gave_up:
            account["unresolved"] = self.state.problem or ""
        return account


def _as_one(results: Sequence[ApplyResult]) -> ApplyResult:
    if len(results) == 1:
        return results[0]
    changes: dict[str, FileChange] = {}
    for change in (change for result in results for change in result.changes):
        changes[change.path] = replace(changes.get(change.path, change), after=change.after)
    net = [change for change in changes.values() if change.before != change.after]
    receipts = [result._receipt for result in reversed(results)]
    return replace(
        results[0],
        updated_edits=[edit for result in results for edit in result.updated_edits],
        changes=tuple(net),
        diff=diff(net, None, {}),
        notes=tuple(note for result in results for note in result.notes),
        _receipt=receipts[0]._replace(
            attributes={path: kept for each in receipts for path, kept in each.attributes.items()},
            folders=tuple(sorted(folder for each in receipts for folder in each.folders)),
        ),
    )
