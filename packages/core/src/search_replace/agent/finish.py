"""The model would end its turn. Settle what is outstanding, and check what it has written."""

from dataclasses import replace

from ..formats import feedback
from ..log import debug
from ..types import Parsed
from . import verify
from .retry import state as states
from .retry.attempt import is_closed, let_go, not_done
from .retry.state import LeftOut, RunState
from .seen import Seen
from .settle import Settler
from .step import Step, Verification

_ENDED = "The run ended with edits unresolved"


def stopped(settler: Settler, state: RunState, seen: Seen, *, can_ask: bool = True) -> Step:
    """A failure that is still open leaves the edits unresolved. One that is closed does not."""
    if not states.is_outstanding(state):
        return Step(state)
    engine, failures = settler.engine, states.failures_of(state.slots)
    are_closed = failures and all(is_closed(engine, state, failure) for failure in failures)
    if are_closed and not states.held_edits(state.slots) and not not_done(engine, state.untold):
        left_out = LeftOut((), (*state.told, *failures))
        return Step(states.with_left_out(states.closed(state), left_out))
    if not (are_closed and can_ask and states.held_edits(state.slots)):
        return settler.abandon(state, state.problem, _ENDED)
    if not_done(engine, failures):
        return settler.failed(state, *let_go(state, feedback.CHANGED_MEANWHILE))
    return settler.submit(state, Parsed([]), seen)


def ended(settler: Settler, state: RunState, seen: Seen, *, lost: bool) -> Step:
    """The model cannot be asked again."""
    if lost and not states.has_given_up(state):
        return settler.abandon(state, state.problem or feedback.NEVER_ARRIVED, _ENDED)
    return _noted(settler, stopped(settler, state, seen, can_ask=False))


def checked(settler: Settler, step: Step) -> Step:
    """If the turn ends with `step`, run `verify`, and note the edits that were left out."""
    if step.feedback or step.proposal is not None:
        return step
    if settler.config.verify and step.state.unverified:
        step = _verified(settler, step)
    return step if step.feedback else _noted(settler, step)


def _verified(settler: Settler, step: Step) -> Step:
    state, config = step.state, settler.config
    written = verify.written_since_last_pass(settler.engine, state.unverified, settler.contents)
    passed, output = verify.check(config, written)
    objection = "" if passed else output
    debug("verify %s", "objects" if objection else "passes")
    step = replace(step, verification=Verification(not objection, written))
    if objection and state.verifications < config.verify_rounds and not states.has_given_up(state):
        return replace(step, state=states.objected(state), feedback=feedback.objected(objection))
    return replace(step, state=states.verified(state))


def _noted(settler: Settler, step: Step) -> Step:
    if states.has_given_up(step.state):
        return step
    missing = not_done(settler.engine, (*step.state.told, *step.state.untold))
    notes = tuple(feedback.never_written(states.edit_of(sent)) for sent in missing)
    return replace(step, state=states.with_left_out(step.state, LeftOut()), notes=notes)
