"""Judge one reply of a run: plan it together with what is held, on the files as they are now."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...editor.engine import Engine
from ...errors import PathEscapeError, TargetError
from ...formats import feedback
from ...matching.budget import TooManySearches
from ...plan.footprints import Footprints
from ...plan.plan import Plan
from ...plan.planner import CHANGED_SINCE_SEEN
from ...text.codec import fingerprint
from ...types import DeleteFile, Failure, Hunk, Parsed, WriteFile
from .merge import TooManyPairs, merge
from .relations import Relations, Unclear
from .state import HeldOrFailed, RunState, failures_of


class FailedAttempt(NamedTuple):
    slots: list[HeldOrFailed]
    feedback: str
    basis: Mapping[str, str] = {}


def attempt(
    engine: Engine, state: RunState, parsed: Parsed, *, holds: bool
) -> Plan | FailedAttempt:
    held = [_still_safe(engine, slot, state.basis) for slot in state.slots if holds]
    try:
        relations = Relations(Footprints(engine.planner().targets, held))
        slots, withdrawn = merge(held, parsed.edits, relations)
    except Unclear:
        return FailedAttempt([], feedback.UNCLEAR_RETRY)
    except (TooManyPairs, TooManySearches):
        return FailedAttempt([], feedback.LONG_RETRY)
    notes = [feedback.withdrawn(edit) for edit in withdrawn]
    edits = {at: slot for at, slot in enumerate(slots) if not isinstance(slot, Failure)}
    outcome = engine.planner().run(list(edits.values()), [*parsed.notes, *notes])
    if isinstance(outcome, Plan) and len(edits) == len(slots):
        return outcome
    for at, slot in enumerate(slots):
        if isinstance(slot, Failure):
            slots[at] = replace(slot, number=at + 1, unanswered=slot.cause != "unseen")
    places = list(edits)
    for failure in [] if isinstance(outcome, Plan) else outcome:
        earlier = failure.earlier and places[failure.earlier - 1] + 1
        at = places[failure.number - 1]
        slots[at] = replace(failure, number=at + 1, earlier=earlier)
    failures = failures_of(slots)
    closing = feedback.holding if holds else feedback.resend_all
    ending = " ".join([*notes[:5], closing(parsed.dialect, len(slots) - len(failures))])
    message = feedback.explain(failures, parsed.dialect, ending, engine.limits.feedback_chars)
    if not holds:
        return FailedAttempt(list(failures), message)
    whole_file = (slot.path for slot in slots if _quotes_nothing(slot))
    return FailedAttempt(
        slots, message, {path: fingerprint_of(engine, path) for path in whole_file}
    )


def _quotes_nothing(slot: HeldOrFailed) -> bool:
    return isinstance(slot, WriteFile | DeleteFile) or (isinstance(slot, Hunk) and not slot.search)


def _still_safe(engine: Engine, slot: HeldOrFailed, basis: Mapping[str, str]) -> HeldOrFailed:
    """A held edit that quotes nothing cannot notice by itself that its file has changed."""
    if isinstance(slot, Failure) or not (_quotes_nothing(slot) and slot.path in basis):
        return slot
    if isinstance(slot, Hunk) and basis[slot.path] and not slot.line:
        return slot  # It adds to the end of a file that was there, wherever that is now.
    changed = basis[slot.path] != fingerprint_of(engine, slot.path)
    return Failure(slot, "unseen", detail=CHANGED_SINCE_SEEN) if changed else slot


def fingerprint_of(engine: Engine, path: str) -> str:
    with suppress(TargetError, PathEscapeError):
        return fingerprint(engine.files.read(engine.files.resolve(path)))
    return ""
