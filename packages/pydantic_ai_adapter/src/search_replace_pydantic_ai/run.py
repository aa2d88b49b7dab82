"""One run's side of the core's flow: its state, its calls, and how it ends."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from pydantic_ai import ModelMessage, ModelResponse, ModelRetry, RunContext, ToolCallPart

from search_replace import Account, EditsUnresolvedError
from search_replace.agent import Flow, Report, RunState

from . import metadata
from .messages import last_response, resumable, unanswered_calls
from .metadata import KEY
from .work import Input


class EditRun:
    """The state also goes into the history, since resuming after a pause starts a new run."""

    def __init__(
        self,
        ctx: RunContext[Any],
        flow: Flow,
        step: Callable[[RunContext[Any], str, Input], Awaitable[Report]],
        read: Callable[[RunContext[Any], str, dict[str, Any]], Awaitable[list[str]]],
        *,
        token: str,
        id: str | None,
    ) -> None:
        """`token` is in the metadata of this editor's tool, whatever that is renamed to."""
        self._flow, self._step, self.read, self._token, self._id = flow, step, read, token, id
        self._run_id, self._names = ctx.run_id, set[str]()
        self._resumed = list(ctx.messages) if unanswered_calls(ctx.messages) else []
        self._state: str | None = None
        self._given_up: Account | None = None
        self.is_over = False
        self.streamed: bool | None = None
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

    def state(self, ctx: RunContext[Any]) -> str:
        stored = self._state or metadata.stored_state(self._resumed, self.owner(ctx))
        return stored or RunState().to_json()

    def restore(self, state: str) -> None:
        self._state = state

    def edit_calls(self, ctx: RunContext[Any], reply: ModelResponse | None) -> list[ToolCallPart]:
        names = self.edit_names(ctx)
        calls = [call for call in reply.tool_calls if call.tool_name in names] if reply else []
        return [call for call in calls if self._flow.tools[-1].is_edit(call.args_as_dict())]

    def status_of(self, ctx: RunContext[Any], response: ModelResponse) -> str | None:
        return metadata.read(response, self.owner(ctx)).get("status")

    async def take(
        self, ctx: RunContext[Any], given: Input, response: ModelResponse | None = None
    ) -> Report:
        response, before = response or last_response(ctx.messages), self.state(ctx)
        owner, earlier = self.owner(ctx), _before(response, ctx.messages)
        given = {**given, "marks": metadata.marks_in(earlier, owner)}
        if response and ctx.in_durable_context:
            given["step"] = f"{owner} {ctx.run_step} {response.timestamp} {ctx.tool_call_id}"
        # A callback may raise after the write, and what was written must not stay held.
        self._state, account = RunState().to_json(), None
        try:
            report = await self._step(ctx, before, given)
            self._state, account = report.state, report.account
        except EditsUnresolvedError as error:
            with_conversation(error, ctx.messages, response)
            raise
        finally:
            if response and (account or self._state != before):
                own = metadata.own_notes_on(response, owner)
                own.update(state=self._state, status=account and account["status"])
                metadata.notes_on(response).update(account or {})
        self._given_up = account if account and "unresolved" in account else self._given_up
        # A tool's result carries its own mark, but a retry prompt has no place for one.
        has_result = not report.is_error and ("calls" in given or "approved" in given)
        if response and report.mark and not has_result:
            metadata.own_notes_on(response, owner)["mark"] = report.mark
        return report

    def unresolved(self, ctx: RunContext[Any]) -> EditsUnresolvedError | None:
        error = Flow.unresolved(RunState.from_json(self.state(ctx)))
        return error and with_conversation(error, ctx.messages, last_response(ctx.messages))

    def retry(self, ctx: RunContext[Any], feedback: str) -> ModelRetry:
        """If the agent's own budget ends first, its cause is how the caller finds the failures."""
        retry = ModelRetry(feedback)
        retry.__cause__ = self.unresolved(ctx)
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
        replies = [m for m in ctx.messages if isinstance(m, ModelResponse)]
        edits = [m for m in replies if m.run_id == self._run_id and self.edit_calls(ctx, m)]
        # A hook that stops a reply's last call leaves the earlier ones waiting for it.
        lost = bool(edits and metadata.read(edits[-1], self.owner(ctx)).get("waiting"))
        if lost or self.unresolved(ctx):
            await self.take(ctx, {"lost": lost})
        elif self._given_up:  # So that the last response always says it.
            metadata.notes_on(replies[-1]).update(self._given_up)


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

    When the agent's own retries run out, Pydantic AI raises `UnexpectedModelBehavior`. This finds
    the `EditsUnresolvedError` behind it, with its `failures`, `reply` and `messages`.
    """
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, EditsUnresolvedError):
        cause = cause.__cause__
    return cause
