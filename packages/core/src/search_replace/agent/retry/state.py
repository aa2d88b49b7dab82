"""What one run remembers between a model's replies, and how each event changes that."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from enum import Enum, StrEnum, auto
from typing import Any, TypeAlias

from ...errors import EditsUnresolvedError
from ...plan.plan import edit_from_dict, edit_to_dict, stored
from ...types import Edit, Failure

_VERSION = 2
# Version 1 had no phase, and knew this one by its feedback.
_VERSION_1_AWAITING_EDITS = "Your reply has no edits in the required format"

HeldOrFailed: TypeAlias = Edit | Failure
"""An edit that is held, or the place of one that failed."""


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


class Event(Enum):
    SETTLED = auto()
    """The edits were written, withdrawn, or turned down by the user."""
    FAILED = auto()
    NO_EDITS = auto()
    PROSE_CUT_OFF = auto()
    PROPOSED = auto()
    GAVE_UP = auto()


_OPEN = (Phase.IDLE, Phase.AWAITING_EDITS, Phase.AWAITING_FIX, Phase.AWAITING_APPROVAL)
_TRANSITIONS: Mapping[Event, Mapping[Phase, Phase]] = {
    Event.SETTLED: dict.fromkeys(_OPEN, Phase.IDLE),
    Event.FAILED: dict.fromkeys(_OPEN, Phase.AWAITING_FIX),
    Event.NO_EDITS: {Phase.IDLE: Phase.AWAITING_EDITS},
    Event.PROSE_CUT_OFF: {},  # A shorter answer is enough.
    Event.PROPOSED: dict.fromkeys(_OPEN, Phase.AWAITING_APPROVAL),
    Event.GAVE_UP: {**dict.fromkeys(_OPEN, Phase.GAVE_UP), Phase.GAVE_UP: Phase.OVER},
}
"""An event leaves any other phase as it is."""


@dataclass(frozen=True, slots=True)
class RunState:
    """The state of one run. Start with `RunState()`, and carry each step's state to the next.

    Its fields are the flow's own business. `to_json` lets it survive a pause.
    """

    slots: tuple[HeldOrFailed, ...] = ()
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
    """The fingerprint of each file that a held edit would overwrite or delete."""
    mark: str = ""
    """What the model learnt of the files in the latest step."""

    def __post_init__(self) -> None:
        if self.phase is Phase.IDLE and (self.proposed or self.problem is not None):
            phase = Phase.AWAITING_APPROVAL if self.proposed else Phase.AWAITING_FIX
            object.__setattr__(self, "phase", phase)

    def to_json(self) -> str:
        """The state as versioned JSON, held edits included."""
        import json

        data = {each.name: getattr(self, each.name) for each in fields(self)}
        data["slots"] = [_slot_to_dict(slot) for slot in self.slots]
        return json.dumps({"version": _VERSION, **data})

    @classmethod
    def from_json(cls, text: str) -> "RunState":
        """A state that this or an earlier release wrote. Raises `UsageError` if it is damaged."""
        with stored(text, "held edits", _VERSION) as data:
            if data.pop("version") == 1:
                asked = (data["problem"] or "").startswith(_VERSION_1_AWAITING_EDITS)
                data["phase"] = Phase.AWAITING_EDITS if asked else Phase.IDLE
            data["phase"] = Phase(data["phase"])
            data["slots"] = tuple(_slot_from_dict(s, n) for n, s in enumerate(data["slots"], 1))
            return cls(**data)


def after(
    state: RunState,
    event: Event,
    slots: Sequence[HeldOrFailed] = (),
    problem: str | None = None,
    proposed: str | None = None,
) -> RunState:
    return replace(
        state,
        phase=_TRANSITIONS[event].get(state.phase, state.phase),
        slots=tuple(slots),
        problem=problem,
        proposed=proposed,
        answered=state.answered or event in (Event.SETTLED, Event.PROPOSED),
        basis=state.basis if slots else {},
        mark="",
    )


def has_given_up(state: RunState) -> bool:
    return state.phase not in _OPEN


def is_outstanding(state: RunState) -> bool:
    return state.phase in (Phase.AWAITING_EDITS, Phase.AWAITING_FIX)


def failures_of(slots: Sequence[HeldOrFailed]) -> tuple[Failure, ...]:
    return tuple(slot for slot in slots if isinstance(slot, Failure))


def held_edits(slots: Sequence[HeldOrFailed]) -> list[Edit]:
    return [slot for slot in slots if not isinstance(slot, Failure)]


def unresolved(state: RunState, why: str) -> EditsUnresolvedError:
    message = f"{why}. The edits outstanding were not written. The last problem:\n\n{state.problem}"
    return EditsUnresolvedError(message, failures=failures_of(state.slots))


def _slot_to_dict(slot: HeldOrFailed) -> dict[str, Any]:
    if not isinstance(slot, Failure):
        return {"edit": edit_to_dict(slot)}
    failure = {name: getattr(slot, name) for name in ("cause", "detail", "lines", "other_paths")}
    return {"edit": edit_to_dict(slot.edit), "failure": failure}


def _slot_from_dict(data: dict[str, Any], number: int) -> HeldOrFailed:
    edit, failure = edit_from_dict(data["edit"]), data.get("failure")
    if failure is None:
        return edit
    return Failure(
        edit,
        failure["cause"],
        number=number,
        detail=failure["detail"],
        lines=tuple(failure["lines"]),
        other_paths=tuple(failure["other_paths"]),
    )
