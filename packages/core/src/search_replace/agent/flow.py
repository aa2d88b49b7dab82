"""The way from a model's reply to a write, or to feedback.

A `Flow` keeps nothing of any run. Each method takes the run's state and gives the next in its
`Step`, so that a framework can keep it wherever it keeps its own. The methods block: from async
code, call them through `in_thread`.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self, TypeAlias, Unpack

from ..errors import EditsUnresolvedError, ParseError, StaleFileError, UsageError
from ..formats import feedback
from ..parser import edits_from_tool
from ..plan.plan import Plan
from ..threads import resolved
from ..types import ApplyResult, CutOff, Edit, Failure, Outcome, Parsed
from .options import ChatOptions, Root, Verdict
from .prompt import Message, Setup
from .retry import state as rules
from .retry.attempt import FailedAttempt, attempt
from .retry.state import HeldOrFailed, RunState
from .step import Step
from .tools import specs

Ask: TypeAlias = Callable[[list[Message]], str | Awaitable[str]]


class Flow(Setup):
    """Without `commit` it only plans. Without `hold` it asks for every edit again."""

    def __init__(
        self,
        root: Root,
        *,
        mode: Literal["text", "tool"] = "text",
        commit: bool = True,
        hold: bool = True,
        **options: Unpack[ChatOptions],
    ) -> None:
        super().__init__(root, mode=mode, **options)
        self._commits, self._holds = commit, hold
        self._editor: Ask | None = None

    def with_editor(self, ask: Ask | None) -> Self:
        """A copy in which `ask` is the editor model that carries out an architect's design."""
        flow = copy(self)
        flow._editor = ask
        return flow

    def on_reply(self, state: RunState, text: str, *, final: bool = True) -> Step:
        """Take the text of a reply, as a `CutOff` if it was. It is `final` if it calls no tool."""
        if self._config.chat_mode == "ask":
            return Step(state)
        if self.edit_tool:
            unsent = final and not state.answered and self._editor is None and self.has_edits(text)
            if unsent:
                return self._fail(state, state.slots, feedback.USE_THE_TOOL)
        elif isinstance(text, CutOff) and (final or self.has_edits(text)):
            step = self._fail(state, state.slots, feedback.CUT_OFF)
            # If it had only prose, a shorter answer is enough to end the run.
            outstanding = feedback.CUT_OFF if self.has_edits(text) else state.problem
            return step._replace(state=replace(step.state, problem=outstanding))
        elif self._editor is not None:
            return self._delegate(state, text) if final else Step(state)
        elif (read := self._edits_in(text)) is not None:
            return self._submit(state, read)
        return self.finish(state) if final else Step(state)

    def has_edits(self, text: str) -> bool:
        """Malformed ones count."""
        return self._edits_in(text) is not None

    def _edits_in(self, text: str) -> Parsed | ParseError | None:
        read = _parsed(lambda: self._engine.parse(str(text)))
        return read if isinstance(read, ParseError) or read.edits else None

    def on_edits(self, state: RunState, edits: Sequence[Edit]) -> Step:
        if not edits:
            return self.finish(state)
        return self._submit(state, _parsed(lambda: self._engine.parse(edits)))

    def on_calls(
        self, state: RunState, calls: Sequence[Mapping[str, Any]], *, cut_off: bool = False
    ) -> Step:
        """Take a reply's edit calls, as one."""
        # If a proposal is still here, it was denied without this flow being told.
        state = RunState(retries=state.retries, answered=True) if state.proposed else state
        if cut_off:
            return self._fail(state, state.slots, feedback.CUT_OFF)
        if self.edit_tool is specs.APPLY_EDITS:
            return self._submit(state, _parsed(lambda: self._engine.parse(_tool_edits(calls))))
        texts = [call.get("text") for call in calls]
        if not all(isinstance(text, str) and text.strip() for text in texts):
            return self._fail(state, state.slots, "`text` is required, and must be a string.")
        text = "\n\n".join(map(str, texts))
        if self._editor is not None:
            return self._delegate(state, text)
        if (read := self._edits_in(text)) is None:
            return self._fail(state, state.slots, feedback.NO_EDITS)
        return self._submit(state, read)

    def beside_tool_calls(self, state: RunState, text: str) -> Step:
        """For a framework that cannot apply the text of a reply which also calls a tool."""
        plain = self._config.chat_mode == "code" and not self.edit_tool
        if plain and self.has_edits(text):
            return self._fail(state, state.slots, feedback.BESIDE_TOOL_CALLS)
        return Step(state)

    def finish(self, state: RunState) -> Step:
        """The model has stopped. Raises `EditsUnresolvedError` if it left a failure behind."""
        needs_edits = self._config.require_edits and self._config.chat_mode != "ask"
        if needs_edits and not state.answered and state.problem in (None, feedback.NO_EDITS):
            return self._fail(state, state.slots, feedback.NO_EDITS)
        if error := self.unresolved(state):
            raise error
        return Step(state)

    @staticmethod
    def unresolved(state: RunState, *, lost: bool = False) -> EditsUnresolvedError | None:
        """`lost` says that the framework kept some edits from ever reaching the flow."""
        if lost and state.problem is None:
            state = replace(state, problem="Some edits never reached the editor.")
        why = "The run ended with edits unresolved"
        return None if state.problem is None else rules.unresolved(state, why)

    def decide(self, state: RunState, verdict: Verdict) -> Step:
        """Take the user's answer to a proposal. What is written is that very plan, or nothing."""
        if verdict is not True:
            return self._rejected(state, verdict)
        plan = self._engine.planner().run(rules.held_edits(state))
        if not isinstance(plan, Plan) or plan.digest != state.proposed:
            return self._fail(state, (), feedback.STALE)
        return self._commit(state, plan)

    def converse(self, ask: Ask, messages: Sequence[Message]) -> Outcome:
        """Ask until a reply is settled. Messages are dictionaries with `role` and `content`."""
        reply, step, failures = self._converse(ask, messages)
        return step.outcome(reply, failures)

    def _converse(self, ask: Ask, messages: Sequence[Message]) -> tuple[str, Step, list[Failure]]:
        step, turns, failures = Step(RunState()), list[Message](), list[Failure]()
        while True:
            reply = resolved(ask([*self._taught(messages), *turns]))
            if not isinstance(reply, str):
                raise UsageError(f"ask must return the reply's text, not {type(reply).__name__}.")
            step = self.on_reply(step.state, reply)
            failures += step.failures
            if step.feedback is None:
                return reply, step, failures
            turns.append({"role": "assistant", "content": str(reply)})
            turns.append({"role": "user", "content": step.feedback})

    def _delegate(self, state: RunState, description: str) -> Step:
        assert self._editor is not None
        editor = self._for_editor(description)
        editor._editor, editor._commits = None, False
        try:
            _, step, _ = editor._converse(self._editor, [{"role": "user", "content": description}])
        except EditsUnresolvedError as error:
            return self._fail(state, error.failures, feedback.editor_failed(str(error)))
        if step.proposal is not None:
            return self._settle(state, step.proposal)
        if self.edit_tool:
            return self._fail(state, (), feedback.editor_failed("It sent no edits."))
        return self.finish(state)

    def _submit(self, state: RunState, parsed: Parsed | ParseError) -> Step:
        if isinstance(parsed, ParseError):
            problem = feedback.malformed(str(parsed), len(rules.held_edits(state)))
            return self._fail(state, state.slots, problem)
        result = None
        if self._config.approve or not self._commits:
            outcome = attempt(self._engine, state, parsed, holds=self._holds)
        else:
            # Under one lock, so that another run's write cannot make this plan stale.
            with self._engine.locked() as recovered:
                outcome = attempt(self._engine, state, parsed, holds=self._holds)
                if isinstance(outcome, Plan):
                    result = self._engine.write(outcome, recovered=recovered)
        if isinstance(outcome, FailedAttempt):
            return self._fail(state, outcome.slots, outcome.feedback)
        return self._landed(state, result) if result else self._settle(state, outcome)

    def _settle(self, state: RunState, plan: Plan) -> Step:
        approve = self._config.approve if plan else None
        if not self._commits or approve == "pause":
            waiting = RunState(plan.edits, state.retries, answered=True, proposed=plan.digest)
            return Step(waiting, proposal=plan)
        verdict = resolved(approve(plan)) if callable(approve) else True
        return self._commit(state, plan) if verdict is True else self._rejected(state, verdict)

    def _commit(self, state: RunState, plan: Plan) -> Step:
        try:
            result = self._engine.commit(plan)
        except StaleFileError:
            return self._fail(state, (), feedback.STALE)
        return self._landed(state, result)

    def _landed(self, state: RunState, result: ApplyResult) -> Step:
        if self._config.on_result:
            resolved(self._config.on_result(result), cancellable=False)
        return Step(rules.after_success(state, wrote=bool(result.changes)), result=result)

    def _rejected(self, state: RunState, reason: object) -> Step:
        """It costs a retry, but is no failure: the model may simply stop."""
        step = self._fail(state, (), feedback.rejected(reason if isinstance(reason, str) else ""))
        return step._replace(state=replace(step.state, problem=None, answered=True))

    def _fail(self, state: RunState, slots: Sequence[HeldOrFailed], problem: str) -> Step:
        failures = tuple(slot for slot in slots if isinstance(slot, Failure))
        if self._config.on_failure:
            resolved(self._config.on_failure(problem, failures))
        return Step(
            rules.after_failure(state, slots, problem, self._config.max_retries), problem, failures
        )


def _parsed(parse: Callable[[], Parsed]) -> Parsed | ParseError:
    try:
        return parse()
    except ParseError as error:
        return error


def _tool_edits(calls: Sequence[Mapping[str, Any]]) -> Parsed:
    return Parsed([edit for call in calls for edit in edits_from_tool(call)], (), "tool")
