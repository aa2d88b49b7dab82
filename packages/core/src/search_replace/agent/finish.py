"""The model would end its turn. Settle what is outstanding, and check what it has written."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from ..checks.syntax import check_syntax
from ..editor.engine import unwritten
from ..errors import TargetError
from ..files.paths import is_secret
from ..files.store import Receipt
from ..formats import notices
from ..log import debug
from ..text.codec import decode, fingerprint
from ..types import ApplyResult, FileChange, Parsed, printable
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
        return settler.failed(state, *let_go(state, notices.CHANGED_MEANWHILE))
    return settler.submit(state, Parsed([]), seen)


def ended(settler: Settler, state: RunState, seen: Seen, *, lost: bool) -> Step:
    """The model cannot be asked again."""
    if lost and not states.has_given_up(state):
        return settler.abandon(state, state.problem or notices.NEVER_ARRIVED, _ENDED)
    return _noted(settler, stopped(settler, state, seen, can_ask=False))


def checked(settler: Settler, step: Step, *, can_ask: bool = True) -> Step:
    """If the turn ends with `step`, check the syntax, run `verify`, and note what was left out."""
    if step.feedback or step.proposal is not None:
        return step
    if can_ask and not states.has_given_up(step.state):
        step = _asking_to_mend(settler, step)
    if settler.config.verify and step.state.unverified and not step.feedback:
        step = _verified(settler, step)
    return step if step.feedback else _noted(settler, step)


def _asking_to_mend(settler: Settler, step: Step) -> Step:
    """A grammar can be wrong and an error can be meant, so the same is not asked twice."""
    errors, asked = list(_errors_added(settler, step.state)), step.state.summary.asked_to_mend
    name = fingerprint("".join(errors).encode())
    if not errors or name in asked or len(asked) >= settler.config.max_retries:
        return step
    state = states.summarized(step.state, asked_to_mend=(*asked, name))
    return replace(step, state=state, feedback=notices.left_broken(errors))


def _errors_added(settler: Settler, state: RunState) -> Iterator[str]:
    files, encoding = state.summary.files, settler.engine.settings.encoding
    for path, now in settler.progress.files_now(state).items():
        source = files.get(files[path].moved_from or path, files[path])
        old = settler.progress.bytes_of(source.before)
        if old is None or now is None or now == old:
            continue
        with suppress(TargetError):
            if error := check_syntax(path, decode(old, encoding)[0], decode(now, encoding)[0]):
                yield printable(f"{path}: {'It does not parse.' if is_secret(path) else error}")


def _verified(settler: Settler, step: Step) -> Step:
    state, config, progress = step.state, settler.config, settler.progress
    written = verify.written_since_last_pass(settler.engine, state.unverified, progress)
    before = progress.files_now(state)
    passed, output = verify.check(config, written)
    debug("verify %s", "passes" if passed else "objects")
    if changed := _changed_by_verify(settler, state, before):
        state = progress.after(state, changed)
    state = states.summarized(state, verified=passed, verify_output=output)
    step = replace(step, verification=Verification(passed, written, changed))
    if passed or state.verifications >= config.verify_rounds or states.has_given_up(state):
        return replace(step, state=states.verified(state))
    return replace(step, state=states.objected(state), feedback=notices.objected(output))


def _changed_by_verify(
    settler: Settler, state: RunState, before: Mapping[str, bytes | None]
) -> ApplyResult | None:
    """Those changes count as the run's own, so that its diff is true and it can be rewound."""
    engine, files = settler.engine, state.summary.files
    own = {path: data for path, data in before.items() if fingerprint(data) == files[path].after}
    with engine.locked():
        now = settler.progress.files_now(state)
        changes = [
            FileChange(p, data, now[p]) for p, data in own.items() if now.get(p, data) != data
        ]
        if changes and engine.history:
            changes = engine.history.adopt(changes, engine.label)
    if not changes:
        return None
    result = unwritten(engine.plan_of(changes))
    return replace(result, root=engine.files.store.root, _receipt=Receipt())


def _noted(settler: Settler, step: Step) -> Step:
    if states.has_given_up(step.state):
        return step
    missing = not_done(settler.engine, (*step.state.told, *step.state.untold))
    notes = tuple(notices.never_written(states.edit_of(sent)) for sent in missing)
    state = states.summarized(step.state, notes=(*step.state.summary.notes, *notes))
    return replace(step, state=states.with_left_out(state, LeftOut()), notes=notes)
