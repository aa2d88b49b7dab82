"""The tools and their rules, for an agent that has no capability."""

import builtins
import sys
from copy import copy
from typing import Any, Self, Unpack

from pydantic_ai import FunctionToolset, InstructionPart, RunContext

from search_replace.agent import Flow, Host, Options, Root

from .messages import last_response, unanswered_calls
from .run import EditRun
from .tools import build_tools
from .work import Work
from .workspace import WorkspaceFiles


class SearchReplaceToolset(FunctionToolset[Any]):
    """The edit tool and its rules, for the files under `root`, or those of the run's workspace.

    Pass it in an agent's `toolsets`. For several roots, give each its own with `.prefixed(name)`.
    It has no examples and no events, and cannot `verify`. `SearchReplace(mode="tool")` has them.
    """

    def __init__(
        self, root: Root | None = None, *, id: str | None = None, **options: Unpack[Options]
    ) -> None:
        self._flow = Flow(WorkspaceFiles() if root is None else root, mode="tool", **options)
        self._flow.refuse_unsupported(Host(can_pause=True, can_send_back=False, sees_stream=False))
        self._token = f"toolset {builtins.id(self)}"
        self._run: EditRun | None = None
        self._ctx: RunContext[Any] | None = None
        super().__init__(build_tools(self._flow, self._token, None, Work(self._flow).read), id=id)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """Pydantic AI calls this for a copy that holds one run's edits."""
        toolset = copy(self)
        flow = toolset._flow = self._flow.for_context(ctx).for_model(ctx.model.model_name)
        work, token = Work(flow), self._token
        run = toolset._run = EditRun(ctx, flow, work.step, token=token, id=None)
        own = {tool.name for tool in self._flow.tools}
        toolset.tools = {tool.name: tool for tool in build_tools(flow, token, run, work.read)}
        toolset.tools |= {name: tool for name, tool in self.tools.items() if name not in own}
        return toolset

    async def for_run_step(self, ctx: RunContext[Any]) -> Self:
        """Pydantic AI calls this before each request."""
        self._ctx = ctx
        if self._run and not unanswered_calls(ctx.messages):
            await self._run.before_request(ctx)
        return self

    async def get_instructions(self, ctx: RunContext[Any]) -> list[InstructionPart]:
        """The rules of the tool, for the system prompt."""
        return [InstructionPart(self._flow.instructions)]

    async def __aexit__(self, *args: Any) -> bool | None:
        """A toolset has no other way to keep a failed edit from ending in "All done!"."""
        run, ctx = self._run, self._ctx
        # `args` are None even while the run fails for another reason, which must not be hidden.
        if run and ctx and sys.exception() is None:
            if _is_paused(run, ctx):
                run.pause(ctx)
            else:
                await run.close(ctx)
        return None


def _is_paused(run: EditRun, ctx: RunContext[Any]) -> bool:
    response = last_response(ctx.messages)
    has_failed = response and run.status_of(ctx, response) == "failed"
    ran = run.edit_calls(ctx, response) if has_failed else []
    return any(call not in ran for call in unanswered_calls(ctx.messages))
