"""One run's side of the core's flow: its state, its calls, and how it ends."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai import ModelMessage, ModelResponse, ModelRetry, RunContext, ToolCallPart
from pydantic_ai.models import ModelRequestContext

from search_replace import Account, EditsUnresolvedError
from search_replace.agent import Calls, Decision, End, Event, Flow, Report, RunState

from . import harness, metadata
from .endings import max_tokens_in, was_cut_off
from .messages import denial, last_request, last_response, resumable
from .metadata import KEY, aside
from .work import Job


class EditRun:
    """The state also goes into the history, since whatever continues this run is a new one."""

    def __init__(
        self,
        ctx: RunContext[Any],
        flow: Flow,
        step: Callable[[RunContext[Any], Job], Awaitable[dict[str, list[Any]]]],
        *,
        token: str,
        id: str | None,
    ) -> None:
        """`token` is in the metadata of this editor's tool, whatever that is renamed to."""
        self._flow, self._step, self._token, self._id = flow, step, token, id
        self._history, self._names = list(ctx.messages), set[str]()
        self._state: str | None = None
        self._holder: ModelResponse | None = None
        """The response of this run that has the state."""
        self._given_up: Account | None = None
        self._has_begun = self.is_over = False
        self.request: ModelRequestContext | None = None
        """The latest one. Only a capability sees it."""
        self.as_sent: list[tuple[ToolCallPart, Any]] = []
        """The latest calls with their arguments, from before another capability mended them."""

    def edit_names(self, ctx: RunContext[Any]) -> set[str]:
        """What the model calls the edit tool. The framework knows it only once a step has begun."""
        tools = ctx.tools.items()
        self._names |= {name for name, t in tools if (t.metadata or {}).get(KEY) == self._token}
        return self._names

    def owner(self, ctx: RunContext[Any]) -> str:
        """A name that no other editor of the agent has, and that is the same after a restart."""
        return self._id or min(self.edit_names(ctx), default=KEY)

    def state(self, ctx: RunContext[Any]) -> RunState:
        stored = self._state or metadata.unfinished_state(self._history, self.owner(ctx))
        return RunState.from_json(stored) if stored else RunState()

    def restore(self, state: str) -> None:
        self._state = state

    def edit_calls(self, ctx: RunContext[Any], reply: ModelResponse | None) -> list[ToolCallPart]:
        names = self.edit_names(ctx)
        calls = [call for call in reply.tool_calls if call.tool_name in names] if reply else []
        return [call for call in calls if self._flow.tools[-1].is_edit(call.args_as_dict())]

    def status_of(self, ctx: RunContext[Any], response: ModelResponse) -> str | None:
        return metadata.read(response, self.owner(ctx)).get("status")

    def was_cut_off(self, ctx: RunContext[Any], response: ModelResponse | None) -> bool:
        if request := self.request:
            return was_cut_off(response, request.streaming, max_tokens_in(request.model_settings))
        layers = getattr(ctx.model, "settings", None), ctx.agent and ctx.agent.model_settings
        return was_cut_off(response, None, max_tokens_in(*layers))

    async def take(
        self,
        ctx: RunContext[Any],
        event: Event,
        response: ModelResponse | None = None,
        *,
        writes: bool = True,
    ) -> Report:
        """Hand the flow an event, and keep what became of it with the response."""
        response, owner = response or last_response(ctx.messages), self.owner(ctx)
        earlier = _before(response, ctx.messages)
        step = f"{owner} {ctx.run_step} {response and response.timestamp} {ctx.tool_call_id}"
        job = Job(
            self.state(ctx).to_json(),
            event.to_json(),
            metadata.marks_in(earlier, owner),
            metadata.texts_in(earlier),
            step if ctx.in_durable_context else None,
            {} if writes and harness.guards(ctx) else None,
        )
        while paths := (done := await self._attempt(ctx, event, job, response)).get("unasked"):
            verdicts = await harness.verdicts(ctx, paths, can_pause=isinstance(event, Calls))
            job = replace(job, verdicts={**(job.verdicts or {}), **verdicts})
        report = Report(*done["report"])
        account = report.account
        self._given_up = account if account and "unresolved" in account else self._given_up
        self._keep(ctx, response, report.state)
        if response and isinstance(event, Decision):
            metadata.own_notes_on(response, owner)["is_decided"] = True
        if response and account:
            metadata.own_notes_on(response, owner)["status"] = account["status"]
            metadata.notes_on(response).update(account)
        # A tool's result carries its own mark, but a retry prompt has no place for one.
        has_result = isinstance(event, Calls | Decision) and not report.is_error
        if response and report.mark and not has_result:
            metadata.own_notes_on(response, owner)["mark"] = report.mark
        if account and account["status"] == "applied":
            await harness.report_writes(ctx, account["paths"])
        return report

    async def _attempt(
        self, ctx: RunContext[Any], event: Event, job: Job, response: ModelResponse | None
    ) -> dict[str, list[Any]]:
        try:
            return await self._step(ctx, job)
        except BaseException as error:
            # A callback may raise after the write, and what was written must not stay held.
            if not isinstance(event, Decision):  # A proposal can be written only once anyway.
                self._keep(ctx, response, self.state(ctx).without_edits().to_json())
            if isinstance(error, EditsUnresolvedError):
                with_conversation(error, ctx.messages, response)
            raise

    def _keep(self, ctx: RunContext[Any], response: ModelResponse | None, state: str) -> None:
        """A state holds the run's diff, so the one that it follows in this run is dropped."""
        self._state = state
        if response:
            if self._holder:
                del metadata.own_notes_on(self._holder, self.owner(ctx))["state"]
            own = metadata.own_notes_on(response, self.owner(ctx))
            own.update(state=state, is_open=not self._given_up)
            self._holder = response if response.run_id == ctx.run_id else None

    async def before_request(self, ctx: RunContext[Any]) -> None:
        """Every call is answered now, so one that did not reach the tool was stopped or denied."""
        if not self._has_begun:  # The harness has forgotten what was written before a pause.
            self._has_begun = True
            await harness.report_writes(ctx, self.state(ctx).unverified)
        response = last_response(ctx.messages)
        if self.state(ctx).proposed:
            await self.take(ctx, Decision(denial(ctx.messages, self.edit_calls(ctx, response))))
        if response and (arrived := self._end_waiting(ctx, response)):
            calls = Calls(arrived, response.text or "", expected=len(arrived) + 1)
            ctx.enqueue(aside((await self.take(ctx, calls, response)).message))

    def _end_waiting(self, ctx: RunContext[Any], response: ModelResponse) -> list[Any]:
        """The reply's edit calls that still wait for another."""
        if "waiting" not in metadata.read(response, self.owner(ctx)):
            return []
        return list(metadata.own_notes_on(response, self.owner(ctx)).pop("waiting"))

    def ask_again(self, ctx: RunContext[Any], report: Report, *, can_ask: bool) -> None:
        """Send feedback on a final reply. It spends none of the agent's own retries."""
        if not can_ask:
            raise self.retry(ctx, report.message)
        ctx.enqueue(aside(report.message))

    def retry(self, ctx: RunContext[Any], feedback: str) -> ModelRetry:
        """If this ends the run, its cause is how the caller finds the failures."""
        retry, error = ModelRetry(feedback), Flow.unresolved(self.state(ctx))
        reply = last_response(ctx.messages)
        retry.__cause__ = error and with_conversation(error, ctx.messages, reply)
        return retry

    async def stop(
        self, ctx: RunContext[Any], report: Report, response: ModelResponse | None
    ) -> None:
        """End the run with the model's last words. Structured output cannot be made up."""
        self.is_over = True
        problem = report.account["unresolved"] if report.account else report.message
        for name, tool in ctx.output_tools.items():
            if tool.parameters_json_schema.get("properties") == {"response": {"type": "string"}}:
                words = response and response.text
                return await ctx.submit_output(name, {"response": words or problem})
        raise with_conversation(EditsUnresolvedError(problem), ctx.messages, response)

    async def close(self, ctx: RunContext[Any]) -> None:
        """The model cannot be asked again. Raise or report what is unresolved."""
        response = last_response(ctx.messages)
        lost = bool(response and self._end_waiting(ctx, response))
        if lost or self.state(ctx) != RunState():
            await self.take(ctx, End(lost))
        self.finish(ctx, response)

    def pause(self, ctx: RunContext[Any]) -> None:
        """The last response has the run's state, whichever tool has paused it."""
        self._keep(ctx, last_response(ctx.messages), self.state(ctx).to_json())
        self.keep_for_stream(ctx, is_open=not self._given_up)

    def finish(self, ctx: RunContext[Any], response: ModelResponse | None) -> None:
        """The last response has the run's last state, which no later run carries on."""
        if response is None:
            return
        state, notes = self.state(ctx), metadata.notes_on(response)
        self._keep(ctx, response, state.to_json())
        metadata.own_notes_on(response, self.owner(ctx))["is_open"] = False
        self.keep_for_stream(ctx, is_open=False)
        notes.update(self._given_up or {}, label=state.label or notes.get("label", ""))
        if not state.proposed:  # Of all the agent's editors.
            runs = [RunState.from_json(s).outcome() for s in metadata.states_on(response).values()]
            notes["paths"] = [path for run in runs for path in run.paths]
            notes["diff"] = "".join(run.diff for run in runs)

    def keep_for_stream(self, ctx: RunContext[Any], *, is_open: bool) -> None:
        """`run_stream()` stores its own copy of its last response, so the request has the state."""
        may_be_stream = self.request is None or self.request.streaming
        request = last_request(ctx.messages)
        if may_be_stream and request and request.run_id == ctx.run_id:
            own = metadata.own_notes_on(request, self.owner(ctx))
            own.update(state=self.state(ctx).to_json(), is_open=is_open)


def _before(response: ModelResponse | None, messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """What the model had when it wrote `response`. A stream's is not among the messages yet."""
    end = next((index for index, each in enumerate(messages) if each is response), None)
    return list(messages[:end])


def with_conversation(
    error: EditsUnresolvedError, messages: Sequence[ModelMessage], reply: ModelResponse | None
) -> EditsUnresolvedError:
    is_missing = reply and not any(message is reply for message in messages)
    error.reply = reply.text if reply else error.reply
    error.messages = resumable([*messages, reply] if reply and is_missing else messages)
    return error


def unresolved_edits(error: BaseException) -> EditsUnresolvedError | None:
    """The kit's error inside one that ended a run, or None if edits were not the reason.

    Under `run_stream()`, which cannot ask again, Pydantic AI raises `UnexpectedModelBehavior`. This
    finds the `EditsUnresolvedError` behind it, with its `failures`, `reply` and `messages`.
    """
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, EditsUnresolvedError):
        cause = cause.__cause__
    return cause
