"""What the tools learn of a run. The SDK shows a tool only its own call, and hooks all the rest."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from agents import Agent, AgentHooks, ModelResponse, RunContextWrapper

from search_replace import UsageError
from search_replace.agent import End, Flow, Report, RunState, Step, in_thread, is_cut_off

Context = RunContextWrapper[Any]
_MOST_MARKS = 20_000


@dataclass
class Reply:
    calls: dict[str, str] = field(default_factory=dict)
    """The arguments of each edit call, by its id."""
    cut_off: bool = False
    arrived: set[str] = field(default_factory=set)
    report: Report | None = None


@dataclass
class Run:
    flow: Flow
    state: RunState = field(default_factory=RunState)
    marks: dict[str, str] = field(default_factory=dict)
    """The mark of each tool result that the model has received, by the id of its call."""
    reply: Reply = field(default_factory=Reply)
    error: Exception | None = None
    """Raised by the next hook, since the SDK wraps or swallows what a tool raises."""

    async def judge(self, reply: Reply) -> Report:
        if reply.report is None:
            on_calls = partial(
                self.flow.on_calls, cut_off=reply.cut_off, marks=[*self.marks.values()]
            )
            reply.report = await self.step(on_calls, self.state, [*reply.calls.values()])
        return reply.report

    async def step(self, work: Callable[..., Step], *arguments: object) -> Report:
        try:
            step = await in_thread(work, *arguments)
        except Exception as error:
            self.error = error
            return Report(self.state.to_json(), None, str(error), None)
        self.state = step.state
        return step.report()


class Runs:
    """The runs that use one set of tools. A run that resumes after a pause is a new one."""

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.open: WeakKeyDictionary[Context, Run] = WeakKeyDictionary()
        self.marks: dict[tuple[str, int], str] = {}

    def join(self, context: Context, agent: Any) -> bool:
        """Serves as a tool's `is_enabled`: the one place where tools meet an agent in time."""
        hooks = agent.hooks
        while isinstance(hooks, Hooks) and hooks.runs is not self:
            hooks = hooks.own
        if not isinstance(hooks, Hooks):
            agent.hooks = Hooks(self, agent.hooks or AgentHooks())
        if context not in self.open:
            self.open[context] = Run(self.flow.for_run(f"run-{uuid4().hex[:8]}"))
        return True

    def of(self, context: Context, call_id: str) -> Run:
        """A tool gets a copy of its run's context. Agents that run as tools share one usage."""
        runs = [run for known, run in list(self.open.items()) if known.usage is context.usage]
        if not runs:
            raise UsageError("Give the agent all of edit_tools(), and leave is_enabled as it is.")
        return next((run for run in runs if call_id in run.reply.calls), runs[-1])

    def remember(self, call_id: str, output: str, mark: str) -> None:
        """Keep a result's mark for any run whose conversation holds that result."""
        self.marks[call_id, hash(output)] = mark
        if len(self.marks) > _MOST_MARKS:
            self.marks.pop(next(iter(self.marks)), None)


class Hooks(AgentHooks[Any]):
    """Stands in front of the agent's `own` hooks, and passes everything on to them."""

    def __init__(self, runs: Runs, own: Any) -> None:
        self.runs, self.own = runs, own
        self.on_start, self.on_tool_start = own.on_start, own.on_tool_start  # type: ignore[method-assign]
        self.on_tool_end = own.on_tool_end  # type: ignore[method-assign]

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("own"), name)

    async def on_llm_start(
        self, context: Context, agent: Agent[Any], system_prompt: str | None, input_items: list[Any]
    ) -> None:
        if run := self.runs.open.get(context):
            if run.error:
                del self.runs.open[context]
                raise run.error
            for item in input_items:
                key = item.get("call_id"), hash(str(item.get("output")))
                if mark := self.runs.marks.get(key):
                    run.marks[item["call_id"]] = mark
        await self.own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(
        self, context: Context, agent: Agent[Any], response: ModelResponse
    ) -> None:
        if run := self.runs.open.get(context):
            run.reply = Reply(_edit_calls(run.flow, response), _is_cut_off(agent, response))
        await self.own.on_llm_end(context, agent, response)

    async def on_handoff(self, context: Context, agent: Agent[Any], source: Agent[Any]) -> None:
        await self._end(context, "")
        await self.own.on_handoff(context, agent=agent, source=source)

    async def on_end(self, context: Any, agent: Agent[Any], output: Any) -> None:
        await self._end(context, output if isinstance(output, str) else "")
        await self.own.on_end(context, agent, output)

    async def _end(self, context: Context, answer: str) -> None:
        for known, run in list(self.runs.open.items()):
            if known.turn_input is context.turn_input:
                del self.runs.open[known]
                if run.error:
                    raise run.error
                step = await in_thread(run.flow.on_reply, run.state, answer)
                # A hook cannot send the model back, so feedback now is an unresolved failure.
                if step.feedback:
                    run.flow.handle(step.state, End())


def parsed(arguments: str) -> Any:
    """A custom tool's input is no JSON, and neither is a call that was cut off."""
    with suppress(ValueError, RecursionError):
        return json.loads(arguments)
    return arguments


def _edit_calls(flow: Flow, response: ModelResponse) -> dict[str, str]:
    tools, calls = {tool.name: tool for tool in flow.tools}, {}
    for item in map(vars, response.output):
        key = {"function_call": "arguments", "custom_tool_call": "input"}.get(item["type"])
        if key and item["name"] in tools and tools[item["name"]].is_edit(parsed(item[key])):
            calls[item["call_id"]] = item[key]
    return calls


def _is_cut_off(agent: Agent[Any], response: ModelResponse) -> bool:
    """The SDK drops the finish reason of a chat completion, so these signs are all that is left."""
    limit = agent.model_settings.max_tokens
    statuses = [getattr(item, "status", None) for item in response.output]
    return is_cut_off(None, None, *statuses) or bool(
        limit and response.usage.output_tokens >= limit
    )
