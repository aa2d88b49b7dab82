"""One run's side of the core's flow: its state, and where that is kept."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NoReturn, TypedDict

from pydantic_ai import Agent, ModelMessage, ModelResponse, ModelRetry, RunContext, UserPromptPart
from pydantic_ai.models import Model

from search_replace import CutOff, EditsUnresolvedError, Plan
from search_replace.agent import Flow, Report, RunState, Step

from .messages import from_dicts, is_cut_off, last_response
from .workspace import in_run

KEY = "search_replace"


class Input(TypedDict, total=False):
    """One thing for the flow to take. Plain data, as a durable engine requires."""

    reply: str
    beside_tool_calls: str
    plan: str
    call: dict[str, Any]
    queue: dict[str, Any]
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
    if "call" in given:
        return flow.on_calls(state, [given["call"]], cut_off=cut_off)
    if "queue" in given:
        return flow.queue(state, given["queue"])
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

    def __init__(self, ctx: RunContext[Any], perform: Perform) -> None:
        resumed = (
            ctx.prompt is None and (response := last_response(ctx.messages)) and response.tool_calls
        )
        self.state = _stored_state(ctx.messages) if resumed else RunState().to_json()
        self._perform = perform

    @property
    def unresolved(self) -> EditsUnresolvedError | None:
        return Flow.unresolved(RunState.from_json(self.state))

    async def take(
        self, ctx: RunContext[Any], given: Input, response: ModelResponse | None = None
    ) -> Report:
        report = await self._perform(ctx, self.state, given)
        changed, self.state = report.state != self.state, report.state
        response = response or last_response(ctx.messages)
        if response and (changed or report.account):
            kept = {**(report.account or {}), "state": self.state}
            response.metadata = {**(response.metadata or {}), KEY: kept}
        return report

    def retry(self, feedback: str) -> NoReturn:
        # If the agent's own budget ends first, this cause is how the caller finds the failures.
        raise ModelRetry(feedback) from self.unresolved


def _stored_state(messages: Sequence[ModelMessage]) -> str:
    """The latest state of this turn, which began with the run that had the user's prompt."""
    for index in reversed(range(len(messages))):
        message = messages[index]
        if stored := (message.metadata or {}).get(KEY):
            return str(stored["state"])
        same_run = index > 0 and message.run_id and message.run_id == messages[index - 1].run_id
        if not same_run and any(isinstance(part, UserPromptPart) for part in message.parts):
            break
    return RunState().to_json()


def unresolved_edits(error: BaseException) -> EditsUnresolvedError | None:
    """The kit's account of what failed, from an error that ended a run, if edits were why."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, EditsUnresolvedError):
        cause = cause.__cause__
    return cause
