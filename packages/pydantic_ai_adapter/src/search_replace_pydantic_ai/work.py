"""All that touches files. Each job takes and gives plain data, for a durable engine to record."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from pydantic_ai import Agent, RunContext
from pydantic_ai.models import Model

from search_replace import CutOff, Plan
from search_replace.agent import (
    Decision,
    Edits,
    End,
    Flow,
    Reply,
    Report,
    RunState,
    Step,
    Unapplied,
)

from .messages import from_dicts, was_cut_off
from .workspace import in_run


class Input(TypedDict, total=False):
    """One thing for the flow to take. With none of the first six, the model has stopped."""

    reply: str
    beside_tool_calls: str
    plan: str
    calls: list[Mapping[str, Any] | str]
    approved: bool
    lost: bool
    """The run has ended. True if some calls never reached the flow."""
    cut_off: bool
    marks: list[str]
    step: str
    """Names this step in its run, for an engine that may repeat it after it has written."""


@dataclass(frozen=True)
class Work:
    flow: Flow
    editor_model: Model | str | None = None

    async def step(self, ctx: RunContext[Any], state: str, given: Input) -> Report:
        async def ask_editor(messages: list[dict[str, Any]]) -> str:
            result = await Agent(self.editor_model).run(
                message_history=from_dicts(messages), usage=ctx.usage, usage_limits=ctx.usage_limits
            )
            return CutOff(result.output) if was_cut_off(result.response) else result.output

        flow = self.flow.for_run(ctx.run_id or "", given.get("step"))
        flow = flow.with_editor_model(ask_editor if self.editor_model else None)
        step = await in_run(ctx, lambda: _take(flow, RunState.from_json(state), given))
        return step.report()

    async def read(self, ctx: RunContext[Any], name: str, arguments: dict[str, Any]) -> list[str]:
        """The result of a tool that reads, and its mark."""
        [tool] = [tool for tool in self.flow.tools if tool.name == name]
        shown = await in_run(ctx, lambda: tool.function(arguments))
        return [str(shown), shown.mark]

    async def context(self, ctx: RunContext[Any], request: str, marks: list[str]) -> list[str]:
        """What the model must be shown of the files, and its mark."""
        shown = await in_run(ctx, lambda: self.flow.context(request, marks))
        return [str(shown), shown.mark]


def _take(flow: Flow, state: RunState, given: Input) -> Step:
    cut_off, marks = given.get("cut_off", False), given.get("marks", [])
    if "reply" in given:
        reply = CutOff(given["reply"]) if cut_off else given["reply"]
        return flow.on_reply(state, reply, marks=marks)
    if "beside_tool_calls" in given:
        return flow.handle(state, Unapplied(given["beside_tool_calls"], "beside_tool_calls"))
    if "plan" in given:
        edits = Plan.from_json(given["plan"]).edits
        return flow.on_reply(state, CutOff()) if cut_off else flow.handle(state, Edits(edits))
    if "calls" in given:
        return flow.on_calls(state, given["calls"], cut_off=cut_off, marks=marks)
    if "lost" in given:
        return flow.handle(state, End(given["lost"]))
    return flow.handle(state, Decision(True) if "approved" in given else Reply())
