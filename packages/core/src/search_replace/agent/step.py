"""What became of one reply."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NamedTuple

from ..editor.engine import preview
from ..formats import feedback
from ..plan.plan import Plan
from ..types import ApplyResult, Failure, Outcome
from .retry.state import RunState


class Report(NamedTuple):
    """A step as plain data, for a framework that records it and may replay it."""

    state: str
    feedback: str | None
    message: str
    """The edit tool's result."""
    account: dict[str, Any] | None
    """For the caller: status, paths, diff, notes and failures. None if nothing happened."""

    @property
    def is_proposal(self) -> bool:
        return self.account is not None and self.account["status"] == "proposed"


class Step(NamedTuple):
    state: RunState
    feedback: str | None = None
    """Send this to the model, and bring its next reply."""
    failures: tuple[Failure, ...] = ()
    result: ApplyResult | None = None
    proposal: Plan | None = None
    """Not written. If the flow pauses, show it to the user and bring the answer to `decide`."""

    @property
    def plan(self) -> Plan:
        return Plan() if self.proposal is None else self.proposal

    def outcome(self, reply: str, failures: Sequence[Failure] = ()) -> Outcome:
        result = self.result or ApplyResult([])
        written = {each.name: getattr(result, each.name) for each in fields(ApplyResult)}
        return Outcome(**written, reply=str(reply), failures=tuple(failures))

    def report(self) -> Report:
        message = feedback.applied(self.result) if self.result else self.feedback or ""
        return Report(self.state.to_json(), self.feedback, message, self._account())

    def _account(self) -> dict[str, Any] | None:
        if self.result:
            status, shown = "applied", self.result
        elif self.proposal is not None:
            status, shown = "proposed", preview(self.proposal)
        elif self.feedback:
            status, shown = "failed", ApplyResult([])
        else:
            return None
        failures = [failure.to_dict() for failure in self.failures]
        return {"status": status, **shown.to_dict(), "failures": failures}
