"""The core's tools as Pydantic AI's, and the way from a reply's edit calls to the flow."""

import json
from collections.abc import Mapping
from typing import Any, cast

from pydantic_ai import ApprovalRequired, RunContext, Tool, ToolCallPart, ToolFailed, ToolReturn
from pydantic_ai.messages import INVALID_JSON_KEY

from search_replace import UsageError, agent
from search_replace.agent import Flow, Notice, RunState

from .messages import last_response, was_cut_off
from .metadata import KEY, marked, own_notes_on
from .run import EditRun
from .work import Input

# The flow keeps the real budget. The framework's only has to outlast it.
_SPARE_RETRIES = 1


def build_tools(flow: Flow, token: str, run: EditRun | None) -> list[Tool[Any]]:
    """Before a run there is no `run`, and the tools only show what they will be."""
    tools = [_tool(own, token, run) for own in flow.tools]
    if flow.edit_tool:
        tools[-1].max_retries = flow.max_retries + _SPARE_RETRIES
    return tools


def _tool(own: agent.Tool, token: str, run: EditRun | None) -> Tool[Any]:
    async def call(ctx: RunContext[Any], /, **arguments: Any) -> ToolReturn:
        if run is None:
            raise UsageError(f"{own.name} works only inside an agent's run.")
        if own.is_edit(arguments):
            return await _edit(run, ctx, arguments)
        text, mark = await run.read(ctx, own.name, arguments)
        return ToolReturn(text, metadata=marked(run.owner(ctx), mark) if mark else None)

    tool = Tool.from_schema(
        call, own.name, own.description, own.schema, takes_ctx=True, sequential=own.writes
    )
    tool.function_schema.validator = cast(Any, _AnyArguments())
    tool.metadata = {KEY: token} if own.writes else None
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
    given = _input(run, ctx, arguments)
    if given is None:
        return ToolReturn(Notice.WAITING)
    report = await run.take(ctx, given)
    account: Mapping[str, object] = report.account or {}
    if report.is_proposal:
        raise ApprovalRequired(metadata={**account, KEY: report.state})
    if report.ends_run:
        await run.stop(ctx, report, last_response(ctx.messages))
    elif report.feedback and run.unresolved(ctx):
        raise run.retry(ctx, report.feedback)
    elif report.is_error:
        raise ToolFailed(report.message)  # A refusal, say, which must spend no retry.
    return ToolReturn(report.message, metadata={**account, **marked(run.owner(ctx), report.mark)})


def _input(run: EditRun, ctx: RunContext[Any], arguments: dict[str, Any]) -> Input | None:
    """The calls of one reply apply together, so each but the last only waits, and gives None."""
    response = last_response(ctx.messages)
    calls = run.edit_calls(ctx, response)
    own = [call for call in calls if call.tool_call_id == ctx.tool_call_id]
    if response is None or not own:
        return {
            "calls": [_unmended(run, own, arguments)],
            "cut_off": was_cut_off(response, run.streamed),
        }
    if ctx.tool_call_approved and own[-1].args_as_dict() == arguments:
        if isinstance(ctx.tool_call_metadata, dict) and KEY in ctx.tool_call_metadata:
            run.restore(ctx.tool_call_metadata[KEY])
        if RunState.from_json(run.state(ctx)).proposed:
            return {"approved": True}
    notes = own_notes_on(response, run.owner(ctx))
    waiting = notes.setdefault("waiting", [])
    waiting.append(_unmended(run, own, arguments))
    shares_id = len(own) > 1 and len(waiting) < len(calls)
    if own[-1] is not calls[-1] or shares_id:
        return None
    return {"calls": notes.pop("waiting"), "cut_off": was_cut_off(response, run.streamed)}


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
