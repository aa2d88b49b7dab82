"""Show the kit's writes to the guards of pydantic-ai-harness, without importing it.

Those guards know a write only as a call of the harness's own file tool, with one `path`. So each
file of a plan is put to their hooks as such a call. No other capability sees these calls.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic_ai import (
    ApprovalRequired,
    DeferredToolRequests,
    RunContext,
    SkipToolExecution,
    ToolApproved,
    ToolCallPart,
    ToolDefinition,
    ToolDenied,
)
from pydantic_ai.capabilities import AbstractCapability, WrapperCapability

_EDIT_FILE = ToolDefinition(name="edit_file", tool_kind="file_system.edit_file")
_NOT_APPROVED = "Writing {path} needs the user's approval, which was not given."


def guards(ctx: RunContext[Any]) -> list[AbstractCapability[Any]]:
    return _capabilities(ctx, "PlanModeGuard", "Permissions")


async def verdicts(
    ctx: RunContext[Any], paths: Sequence[str], *, can_pause: bool
) -> dict[str, bool | str]:
    """True or a reason for each path. A pause asks for one approval of them all."""
    asks: dict[str, dict[str, Any]] = {}
    for path in paths:
        try:
            await _check(ctx, path)
        except SkipToolExecution as skip:
            return dict.fromkeys(paths, str(getattr(skip.result, "message", skip.result)))
        except ApprovalRequired as ask:
            asks[path] = ask.metadata or {}
    if asks and can_pause:
        raise ApprovalRequired(metadata=_as_one(asks))
    for path, metadata in asks.items():
        if (verdict := await _ask_the_handler(ctx, path, metadata)) is not True:
            return dict.fromkeys(paths, verdict)
    return dict.fromkeys(paths, True)


async def report_writes(ctx: RunContext[Any], paths: Iterable[str]) -> None:
    for watcher in _capabilities(ctx, "RequireVerification"):
        for path in paths:
            await watcher.after_tool_execute(ctx, **_hook_arguments(ctx, path), result="")


def unless_it_has_one(ctx: RunContext[Any], tool: ToolDefinition) -> ToolDefinition | None:
    """Leave out a tool whose name the harness's `FileSystem` has taken, for the same job."""
    systems = _capabilities(ctx, "FileSystem", wrapped=False)
    return None if any(tool.name in getattr(each, "tools", ()) for each in systems) else tool


async def _check(ctx: RunContext[Any], path: str) -> None:
    for guard in guards(ctx):
        await guard.before_tool_execute(ctx, **_hook_arguments(ctx, path))


async def _ask_the_handler(ctx: RunContext[Any], path: str, metadata: dict[str, Any]) -> bool | str:
    """Only a tool call can pause the run, but a `HandleDeferredToolCalls` can answer in place."""
    call = _hook_arguments(ctx, path)["call"]
    requests = DeferredToolRequests(approvals=[call], metadata={call.tool_call_id: metadata})
    results = ctx.tool_manager and await ctx.tool_manager.resolve_deferred_tool_calls(requests)
    answer = results and results.approvals.get(call.tool_call_id)
    if results and (answer is True or isinstance(answer, ToolApproved)):
        given = results.metadata.get(call.tool_call_id)
        # The guard remembers the approval if it is asked to, and may still want a person's.
        with suppress(ApprovalRequired, SkipToolExecution):
            await _check(replace(ctx, tool_call_approved=True, tool_call_metadata=given), path)
            return True
    return answer.message if isinstance(answer, ToolDenied) else _NOT_APPROVED.format(path=path)


def _as_one(asks: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The strictest of the requests, for all their paths."""
    asked = [each.get("permissions", {}) for each in asks.values()]
    strictest = max(asked, key=lambda each: bool(each.get("person_only")))
    return {"permissions": {**strictest, "subject": ", ".join(asks)}}


def _hook_arguments(ctx: RunContext[Any], path: str) -> dict[str, Any]:
    call = ToolCallPart(_EDIT_FILE.name, {"path": path}, f"edit {ctx.run_step} {path}")
    return {"call": call, "tool_def": _EDIT_FILE, "args": call.args}


def _capabilities(
    ctx: RunContext[Any], *names: str, wrapped: bool = True
) -> list[AbstractCapability[Any]]:
    """The run's capabilities of these classes of the harness."""
    found: dict[int, AbstractCapability[Any]] = {}

    def visit(capability: AbstractCapability[Any]) -> None:
        while wrapped and isinstance(capability, WrapperCapability):
            capability = capability.wrapped
        for kind in type(capability).__mro__:
            if kind.__name__ in names and kind.__module__.startswith("pydantic_ai_harness."):
                found[id(capability)] = capability

    if ctx.root_capability:
        ctx.root_capability.apply(visit)
    return list(found.values())
