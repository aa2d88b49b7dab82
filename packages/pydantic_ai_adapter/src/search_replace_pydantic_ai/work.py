"""All that touches files. Each job takes and gives plain data, for a durable engine to record."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_ai import Agent, RunContext
from pydantic_ai.models import Model

from search_replace import CutOff, Plan
from search_replace.agent import Event, Flow, RunState, Step

from .endings import was_cut_off
from .messages import from_dicts
from .workspace import in_run


@dataclass(frozen=True)
class Job:
    """The arguments of `Flow.handle`."""

    state: str
    event: str
    marks: list[str]
    texts: list[str]
    step: str | None
    """Names this step in its run, for an engine that may repeat it after it has written."""
    verdicts: dict[str, bool | str] | None
    """What the host's permissions say of each path so far. None if it has none."""


class _Unasked(Exception):
    """The host's permissions must be asked about these paths, which only the run itself can do."""


@dataclass(frozen=True)
class Work:
    flow: Flow
    editor_model: Model | str | None = None
    on_step: Callable[[Step], None] = lambda step: None

    async def step(self, ctx: RunContext[Any], job: Job) -> dict[str, list[Any]]:
        """The fields of the step's "report", or else the "unasked" paths."""

        async def ask_editor(messages: list[dict[str, Any]]) -> str:
            result = await Agent(self.editor_model).run(
                message_history=from_dicts(messages), usage=ctx.usage, usage_limits=ctx.usage_limits
            )
            return CutOff(result.output) if was_cut_off(result.response) else result.output

        flow = self.flow.for_run(ctx.run_id or "", job.step)
        flow = flow.with_editor_model(ask_editor if self.editor_model else None)
        if job.verdicts is not None:
            flow = flow.with_guard(partial(_verdict, job.verdicts))
        given = RunState.from_json(job.state), Event.from_json(job.event)
        try:
            step = await in_run(ctx, partial(flow.handle, *given, marks=job.marks, texts=job.texts))
        except _Unasked as unasked:
            return {"unasked": list(unasked.args)}
        self.on_step(step)
        return {"report": list(step.report())}

    async def read(self, ctx: RunContext[Any], name: str, arguments: dict[str, Any]) -> list[str]:
        """The result of a tool that reads, and its mark."""
        [tool] = [tool for tool in self.flow.tools if tool.name == name]
        shown = await in_run(ctx, lambda: tool.function(arguments))
        return [str(shown), shown.mark]

    async def context(self, ctx: RunContext[Any], request: str, marks: list[str]) -> list[str]:
        """What the model must be shown of the files, and its mark."""
        shown = await in_run(ctx, lambda: self.flow.context(request, marks))
        return [str(shown), shown.mark]


def _verdict(verdicts: Mapping[str, bool | str], plan: Plan) -> bool | str:
    paths = [change.path for change in plan.changes]
    if unasked := [path for path in paths if path not in verdicts]:
        raise _Unasked(*unasked)
    return next((verdicts[path] for path in paths if verdicts[path] is not True), True)
