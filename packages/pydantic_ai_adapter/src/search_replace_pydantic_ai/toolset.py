"""The edit tool, and the tools that read."""

import sys
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from typing import Any, Self, Unpack

from pydantic_ai import (
    ApprovalRequired,
    FunctionToolset,
    InstructionPart,
    ModelMessage,
    RunContext,
    Tool,
    ToolReturn,
)

from search_replace import UsageError
from search_replace.agent import Flow, Notice, Options, Root, RunState, ToolSpec

from .messages import is_cut_off, is_valid, last_response, unanswered_calls
from .run import KEY, EditRun, Input, notes_on, perform, status_of
from .workspace import WorkspaceFiles, in_run

# The flow keeps the real budget. This one only has to outlast it, and to bound invalid JSON.
_SPARE_RETRIES = 1


def build_tools(flow: Flow, run: EditRun | None) -> list[Tool[Any]]:
    """Before a run there is no `run`, and the tools only show what they will be."""
    tools = [_tool(spec, partial(_read, function)) for spec, function in flow.read_tools]
    if flow.edit_tool:
        tools.append(_tool(flow.edit_tool, partial(_edit, run), sequential=True))
        tools[-1].max_retries = flow.max_retries + _SPARE_RETRIES
    return tools


def _tool(spec: ToolSpec, function: Callable[..., Any], *, sequential: bool = False) -> Tool[Any]:
    async def call(ctx: RunContext[Any], /, **arguments: Any) -> Any:
        return await function(ctx, arguments)

    return Tool.from_schema(call, *spec, takes_ctx=True, sequential=sequential)


async def _read(
    function: Callable[[Mapping[str, Any]], str], ctx: RunContext[Any], arguments: dict[str, Any]
) -> str:
    return await in_run(ctx, lambda: function(arguments))


async def _edit(run: EditRun | None, ctx: RunContext[Any], arguments: dict[str, Any]) -> ToolReturn:
    if run is None:
        raise UsageError("The edit tool works only inside an agent's run.")
    given = _input(run, ctx, arguments)
    if given is None:
        return ToolReturn(Notice.WAITING)
    report = await run.take(ctx, given)
    if report.feedback:
        run.retry(ctx, report.feedback)
    if report.account and report.is_proposal:
        raise ApprovalRequired(metadata={**report.account, KEY: run.state})
    return ToolReturn(report.message, metadata=report.account)


def _input(run: EditRun, ctx: RunContext[Any], arguments: dict[str, Any]) -> Input | None:
    """The calls of one reply land together, so each but the last only waits, and gives None."""
    response = last_response(ctx.messages)
    calls = run.edit_calls(response)
    own = [call for call in calls if call.tool_call_id == ctx.tool_call_id]
    if response is None or not own:
        return {"calls": [arguments]}
    if not all(map(is_valid, calls)):
        run.retry(ctx, Notice.BROKEN_CALL)
    if ctx.tool_call_approved and own[-1].args_as_dict() == arguments:
        if isinstance(ctx.tool_call_metadata, dict) and KEY in ctx.tool_call_metadata:
            run.state = ctx.tool_call_metadata[KEY]
        if RunState.from_json(run.state).proposed:
            return {"approved": True}
    waiting = notes_on(response).setdefault("waiting", [])
    waiting.append(arguments)
    shares_id = len(own) > 1 and len(waiting) < len(calls)
    if own[-1] is not calls[-1] or shares_id:
        return None
    return {"calls": notes_on(response).pop("waiting"), "cut_off": is_cut_off(response)}


class SearchReplaceToolset(FunctionToolset[Any]):
    """The `apply_edits` tool and its rules, without examples. With no root, on the workspace."""

    def __init__(
        self, root: Root | None = None, *, id: str | None = None, **options: Unpack[Options]
    ) -> None:
        self._flow = Flow(WorkspaceFiles() if root is None else root, mode="tool", **options)
        self._run: EditRun | None = None
        self._ctx: RunContext[Any] | None = None
        super().__init__(build_tools(self._flow, None), id=id)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        toolset = copy(self)
        flow = toolset._flow = self._flow.for_model(ctx.model.model_name)
        toolset._run = EditRun(ctx, flow.edit_tool, partial(perform, flow, None))
        toolset.tools = {**self.tools, **{t.name: t for t in build_tools(flow, toolset._run)}}
        return toolset

    async def for_run_step(self, ctx: RunContext[Any]) -> Self:
        self._ctx = ctx
        return self

    async def get_instructions(self, ctx: RunContext[Any]) -> list[InstructionPart]:
        return [InstructionPart(self._flow.instructions)]

    async def __aexit__(self, *args: Any) -> bool | None:
        """A toolset has no other way to keep a failed edit from ending in "All done!"."""
        # `args` are None even while the run fails for another reason, which must not be hidden.
        if self._run and self._ctx and sys.exception() is None:
            error = self._run.unresolved(self._ctx.messages)
            if error and not _is_paused(self._run, self._ctx.messages):
                raise error
        return None


def _is_paused(run: EditRun, messages: list[ModelMessage]) -> bool:
    response = last_response(messages)
    ran = run.edit_calls(response) if response and status_of(response) == "failed" else []
    return any(call not in ran for call in unanswered_calls(messages))
