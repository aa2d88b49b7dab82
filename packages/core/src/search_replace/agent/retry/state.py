"""What one run remembers between a model's replies."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

from ...errors import EditsUnresolvedError
from ...plan.plan import edit_from_dict, edit_to_dict, stored
from ...types import Edit, Failure

_VERSION = 1

HeldOrFailed: TypeAlias = Edit | Failure
"""An edit that is held, or the place of one that failed."""


@dataclass(frozen=True, slots=True)
class RunState:
    """Opaque to adapters, which only carry it from one step to the next, as it is or as JSON."""

    slots: tuple[HeldOrFailed, ...] = ()
    retries: int = 0
    problem: str | None = None
    """The last feedback, for as long as what it asks for is outstanding."""
    answered: bool = False
    """Whether some reply's edits were written, or put to the user."""
    proposed: str | None = None
    """The digest of the plan that the slots make, while the user is asked about it."""

    def to_json(self) -> str:
        import json

        data = {field.name: getattr(self, field.name) for field in fields(self)}
        data["slots"] = [_slot_to_dict(slot) for slot in self.slots]
        return json.dumps({"version": _VERSION, **data})

    @classmethod
    def from_json(cls, text: str) -> "RunState":
        with stored(text, "held edits", _VERSION) as data:
            slots = tuple(_slot_from_dict(slot, n) for n, slot in enumerate(data["slots"], 1))
            del data["version"]
            data["slots"] = slots
            return cls(**data)


def failures_of(state: RunState) -> tuple[Failure, ...]:
    return tuple(slot for slot in state.slots if isinstance(slot, Failure))


def held_edits(state: RunState) -> list[Edit]:
    return [slot for slot in state.slots if not isinstance(slot, Failure)]


def after_failure(
    state: RunState, slots: Sequence[HeldOrFailed], problem: str, budget: int
) -> RunState:
    """Spend one retry, or give up."""
    state = RunState(tuple(slots), state.retries + 1, problem, state.answered)
    if state.retries > budget:
        raise unresolved(state, f"The retries ran out at attempt {state.retries}")
    return state


def after_success(state: RunState, *, wrote: bool) -> RunState:
    # Were an empty reply to restore the budget, a model could fail and withdraw for ever.
    return RunState(retries=0 if wrote else state.retries, answered=True)


def unresolved(state: RunState, why: str) -> EditsUnresolvedError:
    message = f"{why}. The edits outstanding were not written. The last problem:\n\n{state.problem}"
    return EditsUnresolvedError(message, failures=failures_of(state))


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
