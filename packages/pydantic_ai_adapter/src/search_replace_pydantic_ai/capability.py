"""Everything in one line: the rules, the examples, the tools, and the applying of edits."""

from collections.abc import AsyncIterable, Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

from pydantic_ai import (
    AgentRunResult,
    AgentStreamEvent,
    CapabilityEvent,
    DeferredToolRequests,
    FunctionToolset,
    ModelMessage,
    ModelRequest,
    ModelRequestNode,
    ModelResponse,
    ModelRetry,
    ModelSettings,
    RunContext,
    UserError,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, durable_operation
from pydantic_ai.exceptions import ToolRetryError
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.output import OutputContext

from search_replace import Plan, UsageError, check_syntax
from search_replace.agent import (
    ChatOptions,
    Decision,
    Edits,
    Event,
    Flow,
    Host,
    Notice,
    Reply,
    Report,
    Root,
    Unapplied,
)

from .messages import last_response, prefixed, to_messages
from .metadata import KEY, as_sent, aside, last_prompt, marked, marks_in
from .native import native_settings
from .output import COMMITTING
from .preview import previewed
from .run import EditRun
from .tools import build_tools
from .work import Job, Work
from .workspace import WorkspaceFiles

if TYPE_CHECKING:
    from search_replace import FailureData, HunkData
else:  # Pydantic cannot read back an event that has a `typing.TypedDict`, before Python 3.12.
    FailureData = HunkData = dict[str, Any]

_CANNOT_PAUSE = "The user can approve only a call of the edit tool. Send all these edits in one."


@dataclass(kw_only=True)
class EditEvent(CapabilityEvent, namespace="search_replace"):
    """What became of one reply's edits. It comes in the run's event stream."""

    status: Literal["applied", "failed", "proposed", "rejected", "checked"]
    """"checked" means that only `verify` ran."""
    paths: list[str]
    diff: str
    notes: list[str]
    failures: list[FailureData]
    hunks: list[HunkData] = field(default_factory=list)
    """The parts of a proposal."""
    reason: str = ""
    """Why the edits were rejected."""
    verified: bool | None = None
    """Whether `verify` passed, if it ran."""
    unresolved: str | None = None
    """Why edits were left unwritten, under `on_unresolved="report"`."""


@dataclass(init=False, repr=False, eq=False)  # A spec loads only a dataclass.
class SearchReplace(AbstractCapability[Any]):
    """Lets the agent edit the files under `root`, or with no root those of the run's workspace.

    Pass it in an agent's `capabilities`. The model writes edits in its replies, or with
    `mode="tool"` calls a tool. `editor_model` carries out the designs of `chat_mode="architect"`.
    `root` may be a function of the run's `RunContext`.
    Two of these on one agent need different values of `id`. Pydantic AI calls the methods.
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
        self.id = self._token = self._toolset_id = id
        flow = Flow(WorkspaceFiles() if root is None else root, mode=mode, **options)
        flow.refuse_unsupported(Host(editor_model is not None, can_pause=mode == "tool"))
        self._flow, self._editor_model = flow, editor_model
        self._previews = options.get("on_preview") is not None
        self._has_root = False
        """Whether the flow is that of one run's root."""
        self._writer: str | None = None
        """The name of the model that writes the edits."""
        self._run: EditRun | None = None
        self._response: ModelResponse | None = None
        """The latest response, until its output has been taken."""
        self._news: dict[int, list[ModelMessage]] = {}
        """What the latest step added to the conversation, by its number."""

    @classmethod
    def from_spec(
        cls,
        root: str | None = None,
        *,
        mode: Literal["text", "tool"] = "text",
        checks: Sequence[Literal["check_syntax"]] = (),
        **options: Any,
    ) -> Self:
        """For an agent's spec, which can hold no function, and so gives a check by its name."""
        if any(name != "check_syntax" for name in checks):
            raise UsageError(f'In a spec, checks can only be ["check_syntax"], not {checks!r}.')
        return cls(root, mode=mode, checks=[check_syntax] if checks else [], **options)

    def get_ordering(self) -> CapabilityOrdering:
        """Outermost, so that other capabilities can object to an output before it is written."""
        return CapabilityOrdering(position="outermost")

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """A copy that holds one run's edits."""
        own = copy(self)
        # A Temporal activity has neither the model nor the messages, and needs no run.
        with suppress(UserError):
            writer = self._editor_model or ctx.model
            own._writer = writer if isinstance(writer, str) else writer.model_name
            own._has_root = not ctx.in_durable_context  # There, only a step may touch files.
            flow = self._flow.for_context(ctx) if own._has_root else self._flow
            own._flow = flow = flow.for_model(own._writer)
            own._run = EditRun(ctx, flow, own._step, token=self._token, id=self.id)
            if ctx.in_durable_context:  # Temporal keeps the id for the toolset that has no run.
                own._toolset_id = f"{self.id}_run"
        return own

    def get_instructions(self) -> str:
        """The rules of the format or of the tool, for the system prompt."""
        return self._flow.instructions

    def get_model_settings(self) -> Callable[[RunContext[Any]], ModelSettings]:
        """Sets `framing_announcement`, unless you have, so that the system prompt never changes."""

        def settings(ctx: RunContext[Any]) -> ModelSettings:
            is_set = "framing_announcement" in (ctx.model_settings or {})
            return {} if is_set else {"framing_announcement": "always"}

        return settings

    def get_toolset(self) -> FunctionToolset[Any] | None:
        """The tools that the options ask for, if any."""
        tools = build_tools(self._flow, self._token, self._run, self._read)
        for tool in tools:
            tool.durable = False  # They need the run's state. Their work is a durable operation.
        return FunctionToolset(tools, id=self._toolset_id) if tools else None

    def _rooted(self, ctx: RunContext[Any]) -> Flow:
        return self._flow if self._has_root else self._flow.for_context(ctx)

    def _work(self, ctx: RunContext[Any], writer: str | None) -> Work:
        return Work(self._rooted(ctx).for_model(writer), self._editor_model)

    @durable_operation(name="step")
    async def _durable_step(
        self, ctx: RunContext[Any], writer: str | None, job: Job
    ) -> dict[str, list[Any]]:
        return await self._work(ctx, writer).step(ctx, job)

    @durable_operation(name="read")
    async def _durable_read(
        self, ctx: RunContext[Any], writer: str | None, name: str, arguments: dict[str, Any]
    ) -> list[str]:
        return await self._work(ctx, writer).read(ctx, name, arguments)

    @durable_operation(name="context")
    async def _context(self, ctx: RunContext[Any], request: str, marks: list[str]) -> list[str]:
        return await Work(self._rooted(ctx)).context(ctx, request, marks)

    async def _step(self, ctx: RunContext[Any], job: Job) -> dict[str, list[Any]]:
        done = await self._durable_step(ctx, self._writer, job)
        if "report" in done and (account := Report(*done["report"]).account):
            await ctx.emit(EditEvent(**account))
        return done

    async def _read(self, ctx: RunContext[Any], name: str, arguments: dict[str, Any]) -> list[str]:
        return await self._durable_read(ctx, self._writer, name, arguments)

    async def before_node_run(self, ctx: RunContext[Any], *, node: Any) -> Any:
        """Takes note if a person has denied, or a hook has stopped, one of the last edit calls."""
        if self._run and isinstance(node, ModelRequestNode):
            await self._run.before_request(replace(ctx, messages=[*ctx.messages, node.request]))
        return node

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Adds the examples, which are never stored, and news of the files, which is.

        This hook runs after the history processors, so it sees what they have removed.
        """
        parameters, flow = request_context.model_request_parameters, self._flow
        structured = (
            parameters.output_mode in ("auto", "native", "prompted")
            or not parameters.allow_text_output
        )
        if structured and flow.reads_text:
            raise UsageError('An agent with structured output needs mode="tool".')
        messages, settings = request_context.messages, request_context.model_settings
        if flow.shows_code and isinstance(messages[-1], ModelRequest):
            messages = [*messages, *await self._stored_news(ctx, messages)]
        if self._run and flow.edit_tool:
            settings = native_settings(request_context, flow.tools[-1], self._run.edit_names(ctx))
        # `TestModel` calls the agent's tools only if the conversation has no reply yet.
        examples = [] if request_context.model.system == "test" else flow.examples
        messages = prefixed(to_messages(examples), [as_sent(m, self._token) for m in messages])
        return replace(request_context, messages=messages, model_settings=settings)

    async def _stored_news(
        self, ctx: RunContext[Any], messages: list[ModelMessage]
    ) -> list[ModelMessage]:
        """A step can make several attempts. Each sends the news, and only the first stores it."""
        if ctx.run_step not in self._news:
            marks, request = marks_in(messages, self._token), ctx.messages[-1]
            text, mark = await self._context(ctx, last_prompt(messages), marks)
            news = ModelRequest(
                [aside(text, marked(self._token, mark))],
                timestamp=request.timestamp,
                instructions=getattr(request, "instructions", None),
                run_id=ctx.run_id,
                conversation_id=ctx.conversation_id,
            )
            self._news = {ctx.run_step: [news] if text else []}
            ctx.messages.extend(self._news[ctx.run_step])
        return [new for new in self._news[ctx.run_step] if new is not messages[-1]]

    @property
    def has_wrap_run_event_stream(self) -> bool:
        """Whether every run must stream. Only `on_preview` needs that, or a subclass's own hook."""
        hook = type(self).wrap_run_event_stream
        return self._previews or hook is not SearchReplace.wrap_run_event_stream

    def wrap_run_event_stream(
        self, ctx: RunContext[Any], *, stream: AsyncIterable[AgentStreamEvent]
    ) -> AsyncIterable[AgentStreamEvent]:
        """Calls `on_preview` while a reply streams. A durable workflow cannot read the files."""
        if self._previews and self._run and not ctx.in_durable_context:
            stream = previewed(ctx, self._flow, self._run.edit_names(ctx), stream)
        return super().wrap_run_event_stream(ctx, stream=stream)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """Keeps edits in the text beside a tool call from going unnoticed."""
        self._response, run, text = response, self._run, response.text
        if run:
            run.request = request_context
            run.as_sent = [(call, call.args) for call in response.tool_calls]
        if run and text and response.tool_calls and not run.edit_calls(ctx, response):
            beside = Unapplied(text, "beside_tool_calls")
            event = beside if self._flow.reads_text else Reply(text, final=False)
            report = await run.take(ctx, event, response)
            if report.is_error and report.ends_run:
                await run.stop(ctx, report, response)
            elif report.is_error:
                ctx.enqueue(aside(report.message))
        return response

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: Any
    ) -> Any:
        """Applies the edits of the final reply and runs `verify`, once the validators accept it."""
        if output_context.function_name == COMMITTING:
            raise UsageError("Beside SearchReplace, use edit_output(..., commit=False).")
        run, response = self._run, self._response
        if ctx.partial_output or not (run and response) or run.is_over:
            return await handler(output)
        # The model's own words, whatever a validator makes of them.
        text = "" if output_context.tool_call else response.text or ""
        try:
            output = await handler(output)
        except (ModelRetry, ToolRetryError):
            report = await run.take(ctx, Unapplied(text, "output_rejected"), response)
            if report.is_error:
                ctx.enqueue(aside(report.message))
            raise
        self._response = None
        if run.edit_calls(ctx, response) and run.status_of(ctx, response) != "applied":
            if output_context.tool_call and ctx.retry < ctx.max_retries:
                raise run.retry(ctx, Notice.FINISH_LATER)
            if output_context.tool_call:
                ctx.enqueue(aside(Notice.FINISH_LATER))
            return output  # A stream's text comes before its calls have run. See `after_run`.
        cut_off = run.was_cut_off(ctx, response)
        # `run_stream()` cannot ask again, and takes the output before it stores the response.
        can_ask = last_response(ctx.messages) is response
        event: Event = Reply(text, cut_off=cut_off, can_ask=can_ask)
        if isinstance(output, Plan):
            if not output.edits and self._flow.has_edits(text):
                return output  # They did not fit, and `edit_output` has told the model.
            event = Reply(cut_off=True) if cut_off else Edits(output.edits)
        report = await run.take(ctx, event, response)
        if report.is_proposal:  # A reply that withdraws a failed edit frees the held ones.
            report = await run.take(ctx, Decision(_CANNOT_PAUSE), response)
        if not can_ask:
            run.keep_for_stream(ctx, is_open=bool(report.feedback))
        if report.feedback:
            run.ask_again(ctx, report, can_ask=can_ask)
        return output

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        """Raises or reports edits that are still unresolved, unless the run has only paused."""
        ctx = replace(ctx, messages=result.all_messages())
        if self._run and isinstance(result.output, DeferredToolRequests):
            self._run.pause(ctx)
        elif self._run:
            await self._run.close(ctx)
        return result
