"""What one run remembers between a model's replies. Only the functions here change that.

IDLE --failed--> AWAITING_FIX --written, rejected, closed--> IDLE
IDLE --asked_for_edits--> AWAITING_EDITS
any of these --proposed--> AWAITING_APPROVAL --written, rejected--> IDLE
any of these --gave_up--> GAVE_UP --gave_up--> OVER
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, fields, replace
from enum import StrEnum, auto
from typing import Any, Literal, NamedTuple, TypeAlias

from ...errors import EditsUnresolvedError
from ...plan.plan import Plan, edit_from_dict, edit_to_dict, stored
from ...types import Edit, Failure, Outcome
from .summary import Summary, Written

_VERSION = 3
# Version 1 had no phase, and knew this one by its feedback.
_VERSION_1_AWAITING_EDITS = "Your reply has no edits in the required format"
_LISTS_OF_EDITS = ("slots", "untold", "told", "failures")
_MOST_FAILURES = 20
_OF_A_FAILURE = ("cause", "rule", "detail", "lines", "other_paths", "number")

Sent: TypeAlias = Edit | Failure
"""An edit that the model sent and that is not written: one that fits, or one that failed."""


class Phase(StrEnum):
    IDLE = auto()
    AWAITING_EDITS = auto()
    """The task needs edits, and none have come."""
    AWAITING_FIX = auto()
    AWAITING_APPROVAL = auto()
    GAVE_UP = auto()
    """Edits were left unwritten, and the run goes on only for the model's answer."""
    OVER = auto()
    """The model sent edits even then, so the host must end the run."""


class LeftOut(NamedTuple):
    """Edits that were sent, and are neither written nor held."""

    untold: Sequence[Sent] = ()
    """The model is reminded of these after its next write."""
    told: Sequence[Sent] = ()
    """It has heard of these. If it leaves them, the run ends with a note."""


@dataclass(frozen=True, slots=True)
class RunState:
    """The state of one run. Start with `RunState()`, and carry each step's state to the next.

    Its fields are the flow's own business. `to_json` lets it survive a pause.
    """

    slots: tuple[Sent, ...] = ()
    """The held edits in their order, with the failures in their places among them."""
    retries: int = 0
    problem: str | None = None
    """The last feedback, for as long as what it asks for is outstanding."""
    answered: bool = False
    """Whether some reply's edits were written, or put to the user."""
    proposed: str | None = None
    """The digest of the plan that the slots make, while the user is asked about it."""
    _: KW_ONLY
    phase: Phase = Phase.IDLE
    rejections: int = 0
    verifications: int = 0
    unverified: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Each file written since `verify` last passed, with the fingerprint that it had then."""
    basis: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The fingerprint that each slot's file had when the edit was held, or failed."""
    untold: tuple[Sent, ...] = ()
    told: tuple[Sent, ...] = ()
    """These two are the edits that are left out."""
    label: str = ""
    """What the history calls this run's writes, also after a pause."""
    root: str | None = None
    """The folder for which the proposal was made."""
    failures: tuple[Failure, ...] = ()
    """The latest that the run has had on its way."""
    summary: Summary = field(default_factory=Summary)

    def outcome(self, reply: str = "") -> Outcome:
        """What the run has written and how it stands, with the model's last `reply`."""
        summary = self.summary
        changed = {path: file[:2] for path, file in summary.files.items() if file[0] != file[1]}
        return Outcome(
            [],
            diff=summary.diff,
            notes=summary.notes,
            root=summary.root,
            reply=reply,
            failures=self.failures,
            unresolved=self.problem if has_given_up(self) or is_outstanding(self) else None,
            verified=summary.verified,
            status=_status(self),
            label=self.label,
            verify_output=summary.verify_output,
            reason=summary.reason,
            rejected_diff=summary.rejected_diff,
            _fingerprints=changed,
        )

    def without_edits(self) -> "RunState":
        """Only the record of what was written, for a run that goes on after it was stopped."""
        return RunState(
            label=self.label,
            unverified=self.unverified,
            failures=self.failures,
            summary=self.summary,
        )

    def to_json(self) -> str:
        """The state as versioned JSON, held edits included."""
        data = {each.name: getattr(self, each.name) for each in fields(self)}
        for name in _LISTS_OF_EDITS:
            data[name] = [_to_dict(sent) for sent in data[name]]
        return json.dumps({"version": _VERSION, **data, "summary": asdict(self.summary)})

    @classmethod
    def from_json(cls, text: str) -> "RunState":
        """A state that this or an earlier release wrote. Raises `UsageError` if it is damaged."""
        with stored(text, "held edits", _VERSION) as data:
            version = data.pop("version")
            data["phase"] = _version_1_phase(data) if version == 1 else Phase(data["phase"])
            data.pop("mark", None)  # Version 2 had a copy of the one that its message carries.
            for name in _LISTS_OF_EDITS:
                numbered = enumerate(data.get(name, ()), 1)
                data[name] = tuple(_from_dict(sent, number) for number, sent in numbered)
            return cls(**{**data, "summary": _summary(data.get("summary", {}))})


def _summary(data: Mapping[str, Any]) -> Summary:
    files = {path: Written(*file) for path, file in data.get("files", {}).items()}
    known: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in data.items()}
    return replace(Summary(**known), files=files)


def _status(state: RunState) -> Literal["applied", "unchanged", "proposed", "rejected", "failed"]:
    if state.phase is Phase.AWAITING_APPROVAL:
        return "proposed"
    if has_given_up(state) or is_outstanding(state):
        return "failed"
    if state.summary.is_rejected:
        return "rejected"
    return "applied" if state.summary.diff else "unchanged"


def summarized(state: RunState, **facts: Any) -> RunState:
    return replace(state, summary=replace(state.summary, **facts))


def with_failures(state: RunState, failures: Sequence[Failure]) -> RunState:
    new = [failure for failure in failures if failure not in state.failures]
    return replace(state, failures=(*state.failures, *new)[-_MOST_FAILURES:])


def entered(state: RunState, label: str, root: str | None) -> RunState:
    """Nothing of a run in another root carries over. A proposal stays, to be refused by name."""
    if state.summary.root not in (None, root) and not state.proposed:
        state = RunState()
    elif state.root not in (None, root):
        state = replace(state, label="", unverified={}, summary=Summary())
    return summarized(replace(state, label=state.label or label), root=root)


def with_left_out(state: RunState, left_out: LeftOut) -> RunState:
    return replace(state, untold=tuple(left_out.untold), told=tuple(left_out.told))


def failed(state: RunState, problem: str) -> RunState:
    """What is held stays held."""
    state = replace(state, phase=Phase.AWAITING_FIX, problem=problem, proposed=None)
    return retried(state)


def holding(state: RunState, slots: Sequence[Sent], basis: Mapping[str, str]) -> RunState:
    return replace(state, slots=tuple(slots), basis=basis)


def retried(state: RunState) -> RunState:
    """One retry is spent on a reply that leaves nothing to mend, such as prose that was cut off."""
    return replace(state, retries=state.retries + 1)


def asked_for_edits(state: RunState, problem: str) -> RunState:
    return retried(replace(state, phase=Phase.AWAITING_EDITS, problem=problem))


def proposed(state: RunState, plan: Plan, root: str | None) -> RunState:
    waiting = replace(closed(state), phase=Phase.AWAITING_APPROVAL, slots=plan.edits)
    return replace(waiting, proposed=plan.digest, root=root)


def closed(state: RunState) -> RunState:
    """Nothing is held or outstanding any more."""
    emptied = replace(state, slots=(), basis={}, problem=None, proposed=None, root=None)
    return replace(emptied, phase=Phase.IDLE, answered=True)


def written(state: RunState, before: Mapping[str, str]) -> RunState:
    """`before` has the old fingerprint of each file that changed. Progress renews the budgets."""
    if not before:
        return closed(state)
    unverified = {**before, **state.unverified}
    return replace(closed(state), retries=0, rejections=0, unverified=unverified)


def rejected(state: RunState) -> RunState:
    return replace(closed(state), rejections=state.rejections + 1)


def objected(state: RunState) -> RunState:
    return replace(state, verifications=state.verifications + 1)


def verified(state: RunState) -> RunState:
    return replace(state, unverified={})


def gave_up(state: RunState, problem: str | None) -> RunState:
    phase = Phase.OVER if has_given_up(state) else Phase.GAVE_UP
    return replace(state, phase=phase, slots=failures_of(state.slots), problem=problem)


def has_given_up(state: RunState) -> bool:
    return state.phase in (Phase.GAVE_UP, Phase.OVER)


def is_outstanding(state: RunState) -> bool:
    return state.phase in (Phase.AWAITING_EDITS, Phase.AWAITING_FIX)


def failures_of(slots: Sequence[Sent]) -> tuple[Failure, ...]:
    return tuple(slot for slot in slots if isinstance(slot, Failure))


def held_edits(slots: Sequence[Sent]) -> list[Edit]:
    return [slot for slot in slots if not isinstance(slot, Failure)]


def edit_of(sent: Sent) -> Edit:
    return sent.edit if isinstance(sent, Failure) else sent


def unresolved(
    state: RunState, why: str = "The run ended with edits unresolved"
) -> EditsUnresolvedError:
    message = f"{why}. The edits outstanding were not written. The last problem:\n\n{state.problem}"
    failures = failures_of(state.slots) or failures_of((*state.untold, *state.told))
    error = EditsUnresolvedError(message, failures=failures)
    error.outcome = state.outcome()
    return error


def _version_1_phase(data: Mapping[str, Any]) -> Phase:
    if data["proposed"]:
        return Phase.AWAITING_APPROVAL
    if data["problem"] is None:
        return Phase.IDLE
    asked = data["problem"].startswith(_VERSION_1_AWAITING_EDITS)
    return Phase.AWAITING_EDITS if asked else Phase.AWAITING_FIX


def _to_dict(sent: Sent) -> dict[str, Any]:
    if not isinstance(sent, Failure):
        return {"edit": edit_to_dict(sent)}
    failure = {name: getattr(sent, name) for name in _OF_A_FAILURE}
    return {"edit": edit_to_dict(sent.edit), "failure": failure}


def _from_dict(data: dict[str, Any], number: int) -> Sent:
    edit, failure = edit_from_dict(data["edit"]), data.get("failure")
    if failure is None:
        return edit
    known: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in failure.items()}
    return Failure(edit, **{"number": number, **known})
