"""The core's tools as Pydantic AI's, and the way from a reply's edit calls to the flow."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeAlias, cast

from pydantic_ai import ApprovalRequired, RunContext, Tool, ToolCallPart, ToolFailed, ToolReturn
from pydantic_ai.messages import INVALID_JSON_KEY

from search_replace import UsageError, agent
from search_replace.agent import Calls, Decision, Flow, Notice, Report

from .harness import unless_it_has_one
from .messages import last_response
from .metadata import KEY, marked, own_notes_on
from .run import EditRun

Read: TypeAlias = Callable[[RunContext[Any], str, dict[str, Any]], Awaitable[list[str]]]

# The flow keeps the real budget. The framework's only has to outlast it.
_SPARE_RETRIES = 1


def build_tools(flow: Flow, token: str, run: EditRun | None, read: Read) -> list[Tool[Any]]:
    """Before a run there is no `run`, and the tools only show what they will be."""
    tools = [_tool(own, token, run, read) for own in flow.tools]
    if flow.edit_tool:
        tools[-1].max_retries = flow.max_retries + _SPARE_RETRIES
    return tools


def _tool(own: agent.Tool, token: str, run: EditRun | None, read: Read) -> Tool[Any]:
    async def call(ctx: RunContext[Any], /, **arguments: Any) -> ToolReturn:
        if run is None:
            raise UsageError(f"{own.name} works only inside an agent's run.")
        if own.is_edit(arguments):
            return await _edit(run, ctx, arguments)
        text, mark = await read(ctx, own.name, arguments)
        return ToolReturn(text, metadata=marked(run.owner(ctx), mark) if mark else None)

    tool = Tool.from_schema(
        call, own.name, own.description, own.schema, takes_ctx=True, sequential=own.writes
    )
    tool.function_schema.validator = cast(Any, _AnyArguments())
    tool.metadata = {KEY: token} if own.writes else None
    tool.prepare = None if own.writes else unless_it_has_one
    return tool


class _AnyArguments:
    """Lets every call through. The core reads more than JSON allows, and explains the rest."""

    def validate_json(self, text: str, **_: object) -> dict[str, Any]:
        return _decoded(text)

    def validate_python(self, value: object, **_: object) -> dict[str, Any]:
        return value if isinstance(value, dict) else _decoded(json.dumps(value))


def _decoded(arguments: str | dict[str, Any] | None) -> dict[str, Any]:
    """The object, or else the text under `INVALID_JSON_KEY`."""
    return ToolCallPart("", arguments, "").args_as_dict()


async def _edit(run: EditRun, ctx: RunContext[Any], arguments: dict[str, Any]) -> ToolReturn:
    report = await _take(run, ctx, arguments)
    if report is None:
        return ToolReturn(Notice.WAITING)
    account: Mapping[str, object] = report.account or {}
    if report.is_proposal:
        raise ApprovalRequired(metadata={**account, KEY: report.state})
    if report.ends_run:
        await run.stop(ctx, report, last_response(ctx.messages))
    elif report.feedback and report.is_outstanding:
        raise run.retry(ctx, report.feedback)
    elif report.is_error:
        raise ToolFailed(report.message)  # A refusal, say, which must spend no retry.
    return ToolReturn(report.message, metadata={**account, **marked(run.owner(ctx), report.mark)})


async def _take(run: EditRun, ctx: RunContext[Any], arguments: dict[str, Any]) -> Report | None:
    """The calls of one reply apply together, so each but the last to arrive only waits."""
    response = last_response(ctx.messages)
    calls = run.edit_calls(ctx, response)
    own = [call for call in calls if call.tool_call_id == ctx.tool_call_id]
    sent = _unmended(run, own, arguments)
    if response is None or not own:  # Another tool has made this call.
        return await run.take(ctx, Calls([sent], cut_off=run.was_cut_off(ctx, response)))
    notes = own_notes_on(response, run.owner(ctx))
    if ctx.tool_call_approved:
        answer = ctx.tool_call_metadata if isinstance(ctx.tool_call_metadata, dict) else {}
        if KEY in answer:
            run.restore(answer[KEY])
        # An answer that comes twice must not make a new proposal, which a third would approve.
        was_proposed = run.state(ctx).proposed or notes.get("is_decided")
        if was_proposed and own[-1].args_as_dict() == arguments:
            verdict = {"only": answer["only"]} if "only" in answer else True
            return await run.take(ctx, Decision(verdict))
    # A call that had to wait for approval arrives late, and still has its place.
    place, others = calls.index(own[-1]), notes.pop("waiting", None) or notes.pop("asked", [])
    arrived = [*others[:place], sent, *others[place:]]
    event = Calls(arrived, response.text or "", run.was_cut_off(ctx, response), len(calls))
    if not event.is_complete:
        notes["waiting"] = arrived
        return None
    try:
        return await run.take(ctx, event)
    except ApprovalRequired:  # The host asks about them all, so a denial leaves none waiting.
        own_notes_on(response, run.owner(ctx))["asked"] = others
        raise


def _unmended(
    run: EditRun, own: list[ToolCallPart], arguments: dict[str, Any]
) -> Mapping[str, Any] | str:
    """The model's own text, if that was not JSON. `RepairToolArguments` closes half a call."""
    noted = [sent for call, sent in run.as_sent if any(call is each for each in own)]
    kept = [(call.provider_details or {}).get("original_args") for call in own]
    for each in map(_decoded, [arguments, *noted, *kept]):
        if each.keys() == {INVALID_JSON_KEY}:
            return str(each[INVALID_JSON_KEY])
    return arguments
