"""One run's side of the core's flow: its state, and where that is kept."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NoReturn, TypedDict

from pydantic_ai import (
    Agent,
    ModelMessage,
    ModelResponse,
    ModelRetry,
    RunContext,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models import Model

from search_replace import CutOff, EditsUnresolvedError, Plan
from search_replace.agent import Flow, Report, RunState, Step, ToolSpec

from .messages import from_dicts, is_cut_off, is_valid, last_response, unanswered_calls
from .workspace import in_run

KEY = "search_replace"


class Input(TypedDict, total=False):
    """One thing for the flow to take. Plain data, as a durable engine requires."""

    reply: str
    beside_tool_calls: str
    plan: str
    calls: list[dict[str, Any]]
    approved: bool
    cut_off: bool


Perform = Callable[[RunContext[Any], str, Input], Awaitable[Report]]


def take(flow: Flow, state: RunState, given: Input) -> Step:
    cut_off = given.get("cut_off", False)
    if "reply" in given:
        return flow.on_reply(state, CutOff(given["reply"]) if cut_off else given["reply"])
    if "beside_tool_calls" in given:
        return flow.beside_tool_calls(state, given["beside_tool_calls"])
    if "plan" in given:
        edits = Plan.from_json(given["plan"]).edits
        return flow.on_reply(state, CutOff()) if cut_off else flow.on_edits(state, edits)
    if "calls" in given:
        return flow.on_calls(state, given["calls"], cut_off=cut_off)
    return flow.decide(state, True) if "approved" in given else flow.finish(state)


async def perform(
    flow: Flow, editor: Model | str | None, ctx: RunContext[Any], state: str, given: Input
) -> Report:
    async def ask_editor(messages: list[dict[str, Any]]) -> str:
        result = await Agent(editor).run(
            message_history=from_dicts(messages), usage=ctx.usage, usage_limits=ctx.usage_limits
        )
        return CutOff(result.output) if is_cut_off(result.response) else result.output

    flow = flow.with_editor(ask_editor if editor else None)
    step = await in_run(ctx, lambda: take(flow, RunState.from_json(state), given))
    return step.report()


class EditRun:
    """The state also goes into the history, since resuming after a pause starts a new run."""

    def __init__(self, ctx: RunContext[Any], tool: ToolSpec | None, perform: Perform) -> None:
        resumed = unanswered_calls(ctx.messages)
        self.state = _stored_state(ctx.messages) if resumed else RunState().to_json()
        self._run_id, self._tool, self._perform = ctx.run_id, tool, perform

    def edit_calls(self, response: ModelResponse | None) -> list[ToolCallPart]:
        """A toolset's names may have been given a prefix."""
        calls = response.tool_calls if response else []
        return [call for call in calls if self._tool and call.tool_name.endswith(self._tool.name)]

    def unresolved(self, messages: Sequence[ModelMessage]) -> EditsUnresolvedError | None:
        """A call with invalid JSON never reaches the tool, so only the history shows it."""
        replies = [m for m in messages if isinstance(m, ModelResponse) and m.run_id == self._run_id]
        latest: list[ToolCallPart] = next(filter(None, map(self.edit_calls, reversed(replies))), [])
        return Flow.unresolved(RunState.from_json(self.state), lost=not all(map(is_valid, latest)))

    async def take(
        self, ctx: RunContext[Any], given: Input, response: ModelResponse | None = None
    ) -> Report:
        response, before = response or last_response(ctx.messages), self.state
        # A callback may raise after the write, and what was written must not stay held.
        self.state, account = RunState().to_json(), None
        try:
            report = await self._perform(ctx, before, given)
            self.state, account = report.state, report.account
        finally:
            if response and (account or self.state != before):
                notes_on(response).update(account or {}, state=self.state)
        return report

    def retry(self, ctx: RunContext[Any], feedback: str) -> NoReturn:
        # If the agent's own budget ends first, this cause is how the caller finds the failures.
        raise ModelRetry(feedback) from self.unresolved(ctx.messages)


def notes_on(response: ModelResponse) -> dict[str, Any]:
    """The kit's part of a response's metadata, which is stored but never sent."""
    response.metadata = response.metadata or {}
    notes: dict[str, Any] = response.metadata.setdefault(KEY, {})
    return notes


def status_of(response: ModelResponse) -> str | None:
    status: str | None = (response.metadata or {}).get(KEY, {}).get("status")
    return status


def _stored_state(messages: Sequence[ModelMessage]) -> str:
    """The latest state of this turn, which began with the run that had the user's prompt."""
    for index in reversed(range(len(messages))):
        message = messages[index]
        if stored := (message.metadata or {}).get(KEY, {}).get("state"):
            return str(stored)
        same_run = index > 0 and message.run_id and message.run_id == messages[index - 1].run_id
        resumes = any(hasattr(part, "tool_call_id") for part in message.parts)
        if not (same_run or resumes) and any(isinstance(p, UserPromptPart) for p in message.parts):
            break
    return RunState().to_json()


def unresolved_edits(error: BaseException) -> EditsUnresolvedError | None:
    """The kit's account of what failed, from an error that ended a run, if edits were why."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, EditsUnresolvedError):
        cause = cause.__cause__
    return cause
