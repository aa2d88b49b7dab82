"""Plan one reply together with what is held, on the files as they are now.

Holding saves tokens, and must never cost the change:

- If nothing is held, a reply that fits is planned. A failure that it does not redo is left out.
- If edits are held, the reply must answer every failure. Otherwise all are let go.
- A failure is closed once its file has been changed by other means, such as the agent's shell.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...editor.engine import Engine
from ...errors import PathEscapeError, TargetError
from ...formats import feedback, notices
from ...matching.refusal import Refusal
from ...parser.orders import is_withdrawal
from ...plan.plan import Plan
from ...text.codec import fingerprint
from ...types import Consent, DeleteFile, Edit, Failure, Hunk, Parsed, PartEdit, WriteFile
from .merge import Merged, merge, not_redone
from .places import Places
from .relations import Unclear
from .state import LeftOut, RunState, Sent, edit_of, failures_of, held_edits


class Failed(NamedTuple):
    feedback: str
    slots: Sequence[Sent] = ()
    basis: Mapping[str, str] = {}


def attempt(
    engine: Engine, state: RunState, parsed: Parsed, *, holds: bool
) -> tuple[Plan | Failed, LeftOut]:
    parsed = parsed._replace(edits=_with_consent(parsed.edits, state.slots))
    places = Places(engine.planner().targets, state.slots)
    try:
        merged = merge(state.slots, parsed.edits, places)
    except Unclear:
        if held_edits(state.slots):
            return let_go(state, notices.UNCLEAR_RETRY)
        merged = Merged([edit for edit in parsed.edits if not is_withdrawal(edit)])
    missing = [f for f in merged.unanswered if not is_closed(engine, state, f)]
    if merged.kept and missing:
        return let_go(state, notices.not_answered([failure.edit for failure in missing]))

    untold = [*not_redone(state.untold, parsed.edits, places), *merged.unanswered]
    told = not_redone(state.told, parsed.edits, places)
    notes = [notices.withdrawn(edit) for edit in merged.withdrawn]
    outcome = _stale(engine, state, merged) or engine.try_plan(
        merged.edits, [*parsed.notes, *notes]
    )
    if isinstance(outcome, Plan):
        return outcome, LeftOut(untold, told)

    by_number = {failure.number: failure for failure in outcome}
    slots = [by_number.get(number, edit) for number, edit in enumerate(merged.edits, 1)]
    closing = feedback.holding if holds else feedback.resend_all
    ending = " ".join([*notes[:5], closing(parsed.dialect, len(slots) - len(outcome))])
    message = feedback.explain(
        outcome, parsed.dialect, ending, engine.limits.feedback_chars, is_held=holds
    )
    basis = {path: fingerprint_of(engine, path) for path in {slot.path for slot in slots}}
    if holds:
        return Failed(message, slots, basis), LeftOut(untold, told)
    return Failed(message, outcome, basis), LeftOut([*untold, *held_edits(slots)], told)


def _with_consent(edits: Sequence[Edit], slots: Sequence[Sent]) -> list[Edit]:
    """Consent alone stands for the rewrite that was refused, so that it need not be sent again."""
    consented = {edit.path for edit in edits if isinstance(edit, Consent)}
    sent = [edit for edit in edits if not isinstance(edit, Consent)]
    resent = {edit.path for edit in sent if isinstance(edit, WriteFile | PartEdit)}
    refused = (f.edit for f in failures_of(slots) if f.path in consented - resent)
    rewrites = [
        replace(edit, rewrite=True)
        if isinstance(edit, WriteFile | PartEdit) and edit.path in consented
        else edit
        for edit in (*(edit for edit in refused if isinstance(edit, WriteFile | PartEdit)), *sent)
    ]
    return [*rewrites, *map(Consent, sorted(consented - {edit.path for edit in rewrites}))]


def let_go(state: RunState, message: str) -> tuple[Failed, LeftOut]:
    """The next reply stands alone. No failure is asked for again, so it costs one more request."""
    untold, told = (*state.untold, *held_edits(state.slots)), failures_of(state.slots)
    return Failed(message), LeftOut(untold, (*state.told, *told))


def is_closed(engine: Engine, state: RunState, failure: Failure) -> bool:
    then = state.basis.get(failure.path)
    return then is not None and then != fingerprint_of(engine, failure.path)


def not_done(engine: Engine, sent: Sequence[Sent]) -> list[Sent]:
    """Without the edits whose change the files have by now."""
    places = Places(engine.planner().targets, ())
    return [each for each in sent if not places.is_done(edit_of(each))]


def _stale(engine: Engine, state: RunState, merged: Merged) -> list[Failure]:
    """A held edit that quotes nothing cannot notice by itself that its file has changed."""
    return [
        Refusal("changed_since_seen").failure(edit, number)
        for number, edit in enumerate(merged.edits, 1)
        if edit in merged.kept
        and (then := state.basis.get(edit.path)) is not None
        and _needs_same_file(edit, existed=bool(then))
        and then != fingerprint_of(engine, edit.path)
    ]


def _needs_same_file(edit: Edit, *, existed: bool) -> bool:
    if not isinstance(edit, Hunk):
        return isinstance(edit, WriteFile | DeleteFile)
    appends = existed and not edit.line  # The file's end is still its end.
    return not (edit.search or appends)


def fingerprint_of(engine: Engine, path: str) -> str:
    with suppress(TargetError, PathEscapeError):
        return fingerprint(engine.files.read(engine.files.resolve(path)))
    return ""
