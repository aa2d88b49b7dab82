"""Judge one reply of a run: plan it together with what is held, on the files as they are now."""

from dataclasses import replace
from typing import NamedTuple

from ...editor.engine import Engine
from ...formats import feedback
from ...plan.plan import Plan
from ...types import Failure, Parsed
from .merge import merge
from .state import HeldOrFailed, RunState


class FailedAttempt(NamedTuple):
    slots: list[HeldOrFailed]
    feedback: str


def attempt(
    engine: Engine, state: RunState, parsed: Parsed, *, holds: bool
) -> Plan | FailedAttempt:
    slots = merge(state.slots, parsed.edits, engine.planner)
    edits = {at: slot for at, slot in enumerate(slots) if not isinstance(slot, Failure)}
    outcome = engine.planner().run(list(edits.values()), parsed.notes)
    if isinstance(outcome, Plan) and len(edits) == len(slots):
        return outcome
    for at, slot in enumerate(slots):
        if isinstance(slot, Failure):
            slots[at] = replace(slot, number=at + 1, unanswered=True)
    places = list(edits)
    for failure in [] if isinstance(outcome, Plan) else outcome:
        earlier = failure.earlier and places[failure.earlier - 1] + 1
        at = places[failure.number - 1]
        slots[at] = replace(failure, number=at + 1, earlier=earlier)
    failures = [slot for slot in slots if isinstance(slot, Failure)]
    closing = feedback.holding if holds else feedback.resend_all
    ending = closing(parsed.dialect, len(slots) - len(failures))
    return FailedAttempt(
        slots, feedback.explain(failures, parsed.dialect, ending, engine.limits.feedback_chars)
    )
