"""Judge one reply of a run: plan it together with what is held, on the files as they are now."""

from dataclasses import replace
from typing import NamedTuple

from .. import feedback
from ..engine import Engine
from ..errors import SearchReplaceError
from ..plan.value import Plan
from ..types import Failure, Parsed
from .merge import merge
from .state import RunState, Slot


class Setback(NamedTuple):
    slots: list[Slot]
    error: SearchReplaceError


def attempt(engine: Engine, state: RunState, parsed: Parsed) -> Plan | Setback:
    slots = merge(state.slots, parsed.edits, lambda hunk: engine.planner().footprint(hunk))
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
    everything = parsed._replace(edits=[s.edit if isinstance(s, Failure) else s for s in slots])
    closing = feedback.holding(parsed.dialect, len(slots) - len(failures))
    return Setback(slots, engine.error(everything, failures, closing))
