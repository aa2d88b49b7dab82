"""From a reply's edits to a write, a proposal or feedback, within the run's budgets."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from ..editor.engine import Engine
from ..errors import EditsUnresolvedError, StaleFileError
from ..formats import feedback
from ..log import debug
from ..plan.plan import Plan
from ..text.codec import fingerprint
from ..threads import resolved
from ..types import ApplyResult, Failure, Parsed, WriteFile
from . import verify
from .options import Config, Verdict
from .retry import state as states
from .retry.attempt import FailedAttempt, attempt, fingerprint_of
from .retry.state import Event, HeldOrFailed, RunState
from .seen import Seen, Sight, mark_of, sights_of
from .step import Step, Verification

# A person may ask for another way as often as they like, but a rule that refuses all must end.
_MOST_REJECTIONS = 20


class Settler(NamedTuple):
    config: Config
    engine: Engine
    commits: bool
    holds: bool

    def submit(self, state: RunState, parsed: Parsed, marks: Iterable[str]) -> Step:
        if states.has_given_up(state):
            return self.give_up(state)
        if earlier := self.engine.written_before():
            return self._written(state, earlier)
        seen, is_new_run = Seen(marks), not (state.retries or state.answered)
        paths, now = [edit.path for edit in parsed.edits], partial(fingerprint_of, self.engine)
        if is_new_run and seen.is_only_a_correction(paths, now):
            return self._marked(self.fail(state, feedback.NO_LONGER_HELD, ()), [])
        engine, parsed = self._knowing(parsed, seen)
        result = None
        if self.config.approve or not self.commits:
            outcome = attempt(engine, state, parsed, holds=self.holds)
        else:
            # Under one lock, so that another run's write cannot make this plan stale.
            with engine.locked() as recovered:
                outcome = attempt(engine, state, parsed, holds=self.holds)
                if isinstance(outcome, Plan):
                    result = engine.write(outcome, recovered=recovered)
        if isinstance(outcome, FailedAttempt):
            step = self.fail(replace(state, basis=outcome.basis), outcome.feedback, outcome.slots)
            holds_some = step.feedback and states.held_edits(outcome.slots)
            return self._marked(step, outcome.slots) if holds_some else step
        return self._written(state, result) if result else self.propose(state, outcome)

    def _marked(self, step: Step, slots: Sequence[HeldOrFailed]) -> Step:
        """Held edits end with their run, but the model goes on believing in them."""
        now = cache(partial(fingerprint_of, self.engine))
        sights = [
            Sight("failed" if isinstance(slot, Failure) else "held", slot.path, now(slot.path))
            for slot in slots
        ]
        marked = step._replace(state=replace(step.state, mark=mark_of([Sight("dropped"), *sights])))
        marked.gave_up = step.gave_up
        return marked

    def _knowing(self, parsed: Parsed, seen: Seen) -> tuple[Engine, Parsed]:
        """A tool's whole text may overwrite a file, if the model has seen all of that file."""
        of_tool = parsed.dialect in ("tool", "text editor")
        options = self.engine.settings._replace(seen=seen.files, overwrite_only_seen=of_tool)
        edits = [
            replace(edit, overwrite=True) if of_tool and isinstance(edit, WriteFile) else edit
            for edit in parsed.edits
        ]
        return self.engine._replace(settings=options), parsed._replace(edits=edits)

    def propose(self, state: RunState, plan: Plan) -> Step:
        approve = self.config.approve if plan else None
        if not self.commits or approve == "pause":
            waiting = states.after(state, Event.PROPOSED, plan.edits, proposed=plan.digest)
            return Step(waiting, proposal=plan)
        verdict = resolved(approve(plan)) if callable(approve) else True
        return self._commit(state, plan) if verdict is True else self._rejected(state, verdict)

    def decide(self, state: RunState, verdict: Verdict) -> Step:
        if verdict is not True:
            return self._rejected(state, verdict)
        if earlier := self.engine.written_before():
            return self._written(state, earlier)
        plan = self.engine.planner().run(states.held_edits(state.slots))
        if not isinstance(plan, Plan) or plan.digest != state.proposed:
            return self.fail(state, feedback.STALE, ())
        return self._commit(state, plan)

    def _commit(self, state: RunState, plan: Plan) -> Step:
        try:
            result = self.engine.commit(plan)
        except StaleFileError:
            return self.fail(state, feedback.STALE, ())
        return self._written(state, result)

    def _written(self, state: RunState, result: ApplyResult) -> Step:
        if self.config.on_result:
            resolved(self.config.on_result(result), cancellable=False)
        # A text reply gets no result, so where there is a note, the next request shows the diff.
        noted = {note.partition(": ")[0] for note in result.notes if self.config.mode == "text"}
        sights = [sight for sight in sights_of(result.changes) if sight.path not in noted]
        state = replace(states.after(state, Event.SETTLED), mark=mark_of(sights))
        if result.changes:
            before = {c.path: fingerprint(c.before) for c in result.changes if self.config.verify}
            state = replace(
                state, retries=0, rejections=0, unverified={**before, **state.unverified}
            )
        return Step(state, result=result)

    def counting_no_progress(self, step: Step) -> Step:
        """Calls that change nothing spend the budget too, or a model could send them for ever."""
        if step.result is None or step.result.changes:
            return step
        state = replace(step.state, retries=step.state.retries + 1)
        if state.retries > self.config.max_retries + 1:
            return self.fail(state, feedback.NO_PROGRESS, ())
        return step._replace(state=state)

    def _rejected(self, state: RunState, reason: object) -> Step:
        """It is no failure: the model may try another way, or simply stop."""
        message = feedback.rejected(reason if isinstance(reason, str) else "")
        debug("The plan is rejected")
        self._tell(message, ())
        state = replace(states.after(state, Event.SETTLED), rejections=state.rejections + 1)
        if state.rejections > _MOST_REJECTIONS:
            return self.give_up(replace(state, problem=message))
        return Step(state, message)

    def fail(
        self,
        state: RunState,
        message: str,
        slots: Sequence[HeldOrFailed] | None = None,
        event: Event = Event.FAILED,
    ) -> Step:
        """Spend one retry, or give up. Without `slots`, what is held stays."""
        if states.has_given_up(state):
            return self.give_up(state)
        slots = state.slots if slots is None else slots
        debug("Attempt %d fails, with %d edits held or failed", state.retries + 1, len(slots))
        self._tell(message, slots)
        problem = state.problem if event is Event.PROSE_CUT_OFF else message
        state = replace(states.after(state, event, slots, problem), retries=state.retries + 1)
        if state.retries <= self.config.max_retries:
            return Step(state, message, states.failures_of(slots))
        why = f"The retries ran out at attempt {state.retries}"
        state = replace(state, problem=message)
        return self.abandon(state, states.unresolved(state, why))

    def _tell(self, message: str, slots: Sequence[HeldOrFailed]) -> None:
        if self.config.on_failure:
            resolved(self.config.on_failure(message, states.failures_of(slots)))

    def abandon(self, state: RunState, error: EditsUnresolvedError) -> Step:
        if self.config.on_unresolved == "raise":
            raise error
        return self.give_up(state)

    def give_up(self, state: RunState) -> Step:
        debug("The run gives up on its edits")
        failures = states.failures_of(state.slots)
        step = Step(states.after(state, Event.GAVE_UP, failures, state.problem), None, failures)
        step.gave_up = True
        return step

    def verified(self, step: Step) -> Step:
        """The model would end its turn here, so run `verify` on what it has written."""
        state = step.state
        if (
            step.feedback
            or step.proposal is not None
            or not (self.config.verify and state.unverified)
        ):
            return step
        written = verify.written_since_last_pass(self.engine, state.unverified)
        objection = verify.objection(self.config, written)
        debug("verify %s", "objects" if objection else "passes")
        has_rounds = state.verifications < self.config.verify_rounds
        if objection and has_rounds and not states.has_given_up(state):
            state = replace(state, verifications=state.verifications + 1)
            checked = step._replace(state=state, feedback=feedback.objected(objection))
        else:
            checked = step._replace(state=replace(state, unverified={}))
        checked.verification, checked.gave_up = Verification(not objection, written), step.gave_up
        return checked
