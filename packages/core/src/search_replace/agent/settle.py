"""From a reply's edits to a write, a proposal or feedback, within the run's budgets."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from ..editor.engine import Engine
from ..errors import StaleFileError, UsageError
from ..formats import notices
from ..log import debug
from ..plan.plan import Plan, left_of
from ..text.codec import fingerprint
from ..threads import resolved
from ..types import ApplyResult, Failure, Parsed, WriteFile
from ..words import Fact
from . import tracing
from .contents import Contents
from .options import Config, Verdict
from .progress import Progress
from .retry import state as states
from .retry.attempt import Failed, attempt, fingerprint_of, not_done
from .retry.state import LeftOut, RunState, Sent
from .seen import Seen, Sight, mark_of, passages, sights_of
from .step import Step

# A person may ask for another way as often as they like, but a rule that refuses all must end.
_MOST_REJECTIONS = 20


class Settler(NamedTuple):
    config: Config
    engine: Engine
    contents: Contents
    commits: bool
    holds: bool
    guard: Callable[[Plan], Verdict | Awaitable[Verdict]] | None = None

    @property
    def progress(self) -> Progress:
        return Progress(self.engine, self.contents)

    def submit(self, state: RunState, parsed: Parsed, seen: Seen) -> Step:
        if states.has_given_up(state):
            return self.give_up(state, state.problem)
        if earlier := self.engine.written_before():
            return self._written(state, earlier)
        paths, now = [edit.path for edit in parsed.edits], partial(fingerprint_of, self.engine)
        if not (state.retries or state.answered) and seen.is_only_a_correction(paths, now):
            step = self.fail(state, notices.NO_LONGER_HELD)
            return replace(step, mark=self._mark_of_held(()))
        engine, parsed = self._knowing(parsed, seen)
        result = None
        if self.config.approve or self.guard or engine.formatters or not self.commits:
            outcome, left_out = attempt(engine, state, parsed, holds=self.holds)
        else:
            # Under one lock, so that another run's write cannot make this plan stale.
            with engine.locked() as recovered:
                outcome, left_out = attempt(engine, state, parsed, holds=self.holds)
                if isinstance(outcome, Plan):
                    result = engine.write(outcome, recovered=recovered)
        if isinstance(outcome, Failed):
            return self.failed(state, outcome, left_out)
        state = states.with_left_out(state, left_out)
        return self._written(state, result) if result else self.propose(state, outcome)

    def failed(self, state: RunState, outcome: Failed, left_out: LeftOut) -> Step:
        held_before = states.held_edits(state.slots)
        state = states.holding(states.with_left_out(state, left_out), outcome.slots, outcome.basis)
        step = self.fail(state, outcome.feedback)
        if step.feedback and (held_before or states.held_edits(outcome.slots)):
            return replace(step, mark=self._mark_of_held(outcome.slots))
        return replace(step, mark=mark_of(passages(step.failures)))

    def _mark_of_held(self, slots: Sequence[Sent]) -> str:
        """Held edits end with their run, but the model goes on believing in them."""
        now = cache(partial(fingerprint_of, self.engine))
        sights = [
            Sight("failed" if isinstance(slot, Failure) else "held", slot.path, now(slot.path))
            for slot in slots
        ]
        return mark_of([Sight("dropped"), *sights, *passages(states.failures_of(slots))])

    def _knowing(self, parsed: Parsed, seen: Seen) -> tuple[Engine, Parsed]:
        """A whole text may overwrite a file, if the model has seen all of that file."""
        of_tool = parsed.dialect in ("tool", "text editor")
        # A host that gives no texts may have shown a file in a way that is not known here.
        only_seen = of_tool or seen.has_texts
        options = self.engine.settings._replace(seen=seen, rewrite_only_seen=only_seen)
        edits = [
            replace(edit, overwrite=True) if of_tool and isinstance(edit, WriteFile) else edit
            for edit in parsed.edits
        ]
        return self.engine._replace(settings=options), parsed._replace(edits=edits)

    def propose(self, state: RunState, plan: Plan) -> Step:
        if plan and self.guard and (verdict := resolved(self.guard(plan))) is not True:
            return self._rejected(state, plan, verdict)
        approve = self.config.approve if plan else None
        if not self.commits or approve == "pause":
            return Step(states.proposed(state, plan, self.engine.files.store.root), proposal=plan)
        verdict = resolved(approve(plan)) if callable(approve) else True
        return self._obey(state, plan, verdict)

    def decide(self, state: RunState, verdict: Verdict) -> Step:
        approves = verdict is True or isinstance(verdict, Plan) or _choice(verdict) is not None
        if approves and state.root not in (None, self.engine.files.store.root):
            raise UsageError(f"These edits were proposed for {state.root}. Nothing was written.")
        if approves and (earlier := self.engine.written_before()):
            return self._written(state, earlier)
        plan = self.engine.try_plan(states.held_edits(state.slots))
        if not isinstance(plan, Plan) or plan.digest != state.proposed:
            return self._stale(state) if approves else self._rejected(state, Plan(), verdict)
        if approves and self.guard and (permission := resolved(self.guard(plan))) is not True:
            return self._rejected(state, plan, permission)
        chosen = _choice(verdict)
        return self._obey(state, plan, verdict if chosen is None else plan.only(chosen))

    def _obey(self, state: RunState, plan: Plan, verdict: Verdict) -> Step:
        approved = plan if verdict is True else verdict
        if not isinstance(approved, Plan) or (plan and not approved):
            return self._rejected(state, plan, verdict)
        if approved is not plan and plan.digest not in (approved.digest, approved.part_of):
            raise UsageError(
                "The approved plan is no part of the proposed one. Nothing was written."
            )
        try:
            result = self.engine.commit(approved)
        except StaleFileError:
            return self._stale(state)
        step = self._written(state, result)
        if not (rest := left_of(plan, approved)):
            return step
        told = notices.partly_approved(result.diff, rest)
        state = states.summarized(step.state, rejected_diff=rest, reason="")
        return replace(step, state=state, feedback="\n\n".join(filter(None, [told, step.feedback])))

    def _stale(self, state: RunState) -> Step:
        return self.fail(states.holding(state, (), {}), notices.STALE)

    def _written(self, state: RunState, result: ApplyResult) -> Step:
        if self.config.on_result:
            resolved(self.config.on_result(result), cancellable=False)
        # A text reply gets no result, so where there is a note, the next request shows the diff.
        facts = [note for note in result.notes if isinstance(note, Fact)]
        noted = {fact.path for fact in facts if self.config.mode == "text"}
        sights = [s for s in sights_of(result.changes, self.contents) if s.path not in noted]
        if result.changes:
            tracing.record(
                "write", result.paths, state.failures if state.retries else (), state.retries
            )
            state = states.summarized(state, verified=None)
        state = self.progress.after(state, result)
        state = states.written(state, {c.path: fingerprint(c.before) for c in result.changes})
        missing = not_done(self.engine, state.untold)
        reminder = notices.left_out([*map(states.edit_of, missing)]) if missing else None
        state = states.with_left_out(state, LeftOut((), (*state.told, *missing)))
        return Step(state, reminder, result=result, mark=mark_of(sights))

    def counting_no_progress(self, step: Step) -> Step:
        """Calls that change nothing spend the budget too, or a model could send them for ever."""
        if step.result is None or step.result.changes:
            return step
        state = states.retried(step.state)
        if state.retries > self.config.max_retries + 1:
            return self.fail(state, notices.NO_PROGRESS)
        return replace(step, state=state)

    def _rejected(self, state: RunState, plan: Plan, verdict: object) -> Step:
        """It is no failure: the model may try another way, or simply stop."""
        reason = verdict if isinstance(verdict, str) else ""
        message = notices.rejected(reason)
        debug("The plan is rejected")
        self._tell(message, ())
        state = states.rejected(state)
        state = states.summarized(state, is_rejected=True, reason=reason, rejected_diff=plan.diff)
        if state.rejections > _MOST_REJECTIONS:
            return self.give_up(state, message)
        return Step(state, message, rejected=plan)

    def fail(self, state: RunState, message: str) -> Step:
        """Send back a reply that failed. What is held stays."""
        if states.has_given_up(state):
            return self.give_up(state, state.problem)
        return self.ask_again(states.failed(state, message), message)

    def ask_again(self, state: RunState, message: str) -> Step:
        """`state` has spent a retry on this message. Send it, or give up if that was too many."""
        debug("Attempt %d fails, with %d edits held or failed", state.retries, len(state.slots))
        failures = states.failures_of(state.slots)
        self._tell(message, failures)
        tracing.record("refusal", [failure.path for failure in failures], failures, state.retries)
        state = states.with_failures(state, failures)
        if state.retries <= self.config.max_retries:
            return Step(state, message, failures)
        return self.abandon(state, message, f"The retries ran out at attempt {state.retries}")

    def _tell(self, message: str, failures: Sequence[Failure]) -> None:
        if self.config.on_failure:
            resolved(self.config.on_failure(message, failures))

    def abandon(self, state: RunState, problem: str | None, why: str) -> Step:
        step = self.give_up(state, problem)
        if self.config.on_unresolved == "raise":
            raise states.unresolved(step.state, why)
        return step

    def give_up(self, state: RunState, problem: str | None) -> Step:
        debug("The run gives up on its edits")
        state = states.gave_up(state, problem)
        return Step(state, failures=states.unresolved(state).failures, gave_up=True)


def _choice(verdict: Verdict) -> Sequence[str | int] | None:
    return verdict.get("only") if isinstance(verdict, Mapping) else None
