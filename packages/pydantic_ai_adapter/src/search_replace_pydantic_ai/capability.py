"""Everything in one line: the rules, the examples, and the applying of edits."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, Unpack, cast

from pydantic_ai import (
    AgentRunResult,
    CapabilityEvent,
    DeferredToolRequests,
    FunctionToolset,
    ModelResponse,
    RunContext,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, durable_operation
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.output import OutputContext

from search_replace import FailureData, Plan, UsageError
from search_replace.agent import ChatOptions, Exchange, Flow, Notice, Report, Root

from .messages import is_cut_off, last_request_text, prefixed, to_messages
from .output import COMMITTING
from .run import KEY, EditRun, Input, perform, status_of
from .toolset import build_tools
from .workspace import WorkspaceFiles, in_run


@dataclass(kw_only=True)
class EditEvent(CapabilityEvent, namespace="search_replace"):
    """What became of one reply's edits."""

    status: Literal["applied", "failed", "proposed", "checked"]
    paths: list[str]
    diff: str
    notes: list[str]
    failures: list[FailureData]
    verified: bool | None = None
    unresolved: str | None = None


class SearchReplace(AbstractCapability[Any]):
    """Lets the agent edit the files under `root`, or with no root those of the run's workspace.

    In text mode, retries also count against the agent's own `retries={"output": ...}`.
    """

    def __init__(
        self,
        root: Root | None = None,
        *,
        mode: Literal["text", "tool"] = "text",
        editor_model: Model | str | None = None,
        id: str = KEY,
        **options: Unpack[ChatOptions],
    ) -> None:
        self.id = id
        flow = Flow(WorkspaceFiles() if root is None else root, mode=mode, **options)
        flow.check(has_editor=editor_model is not None, can_pause=mode == "tool")
        self._flow, self._editor_model = flow, editor_model
        self._run: EditRun | None = None
        self._response: ModelResponse | None = None
        """The latest response, until its output has been taken."""

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        # So that every other capability can object to an output before it is written.
        return CapabilityOrdering(position="outermost")

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        capability, writer = copy(self), self._editor_model or ctx.model
        capability._flow = self._flow.for_model(
            writer if isinstance(writer, str) else writer.model_name
        )
        capability._run = EditRun(ctx, capability._flow.edit_tool, capability._perform_and_tell)
        return capability

    def get_instructions(self) -> str:
        return self._flow.instructions

    def get_toolset(self) -> FunctionToolset[Any] | None:
        tools = build_tools(self._flow, self._run)
        return FunctionToolset(tools, id=self.id) if tools else None

    @durable_operation(name="step")
    async def _perform(
        self, ctx: RunContext[Any], state: str, given: Mapping[str, Any]
    ) -> list[Any]:
        return list(await perform(self._flow, self._editor_model, ctx, state, cast(Input, given)))

    async def _perform_and_tell(self, ctx: RunContext[Any], state: str, given: Input) -> Report:
        report = Report(*await self._perform(ctx, state, given))
        if report.account:
            await ctx.emit(EditEvent(**report.account))
        return report

    @durable_operation(name="show")
    async def _show(self, ctx: RunContext[Any], request: str) -> list[list[str]]:
        return [[e.request, e.reply] for e in await in_run(ctx, lambda: self._flow.code(request))]

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """This hook runs after the history processors, and what it adds is never stored."""
        parameters = request_context.model_request_parameters
        structured = (
            parameters.output_mode in ("auto", "native", "prompted")
            or not parameters.allow_text_output
        )
        if structured and self._flow.reads_text:
            raise UsageError('An agent with structured output needs mode="tool".')
        messages, exchanges = request_context.messages, self._flow.examples
        if self._flow.shows_code:
            shown = await self._show(ctx, last_request_text(messages))
            exchanges += [Exchange(request, reply) for request, reply in shown]
        return replace(request_context, messages=prefixed(to_messages(exchanges), messages))

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        self._response = response
        if self._run and response.tool_calls and response.text and self._flow.reads_text:
            report = await self._run.take(ctx, {"beside_tool_calls": response.text}, response)
            if report.feedback:
                ctx.enqueue(report.feedback)
        return response

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: Any
    ) -> Any:
        if output_context.function_name == COMMITTING:
            raise UsageError("Beside SearchReplace, use edit_output(..., commit=False).")
        output = await handler(output)
        run, response = self._run, self._response
        if ctx.partial_output or not (run and response):
            return output
        self._response = None
        given: Input = {}
        if run.edit_calls(response) and status_of(response) != "applied":
            if output_context.tool_call:
                run.retry(ctx, Notice.FINISH_LATER)
            return output  # A stream's text comes before its calls have run. See `after_run`.
        if isinstance(output, Plan):
            given = {"plan": output.to_json(), "cut_off": is_cut_off(response)}
        elif output_context.tool_call is None:
            # The model's own words, whatever a validator has made of them.
            given = {"reply": response.text or "", "cut_off": is_cut_off(response)}
        if problem := (await run.take(ctx, given, response)).feedback:
            run.retry(ctx, problem)
        return output

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        paused = isinstance(result.output, DeferredToolRequests)
        if self._run and not paused and (error := self._run.unresolved(result.all_messages())):
            raise error
        return result
