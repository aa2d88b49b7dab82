"""What the tools learn of a run. The SDK shows a tool only its own call, and hooks all the rest."""

from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary, proxy

from agents import Agent, AgentHooks, ModelResponse, RunContextWrapper

from search_replace import UsageError
from search_replace.agent import Flow, RunState, is_cut_off

from .conversation import Conversation, Marks, calls_in, text_of
from .run import Run
from .saved import Saves

Context = RunContextWrapper[Any]
STATES = "_search_replace_states"
"""The attribute of a run's context, the one object that both its hooks and its result have."""


class Runs:
    """The runs that use one set of tools. A run that resumes after a pause is a new one."""

    def __init__(self, flow: Flow, model: str | None, saves: Saves) -> None:
        self.flow, self._model = flow.for_model(model), model
        self.saves, self.marks = saves, Marks()
        self.open: WeakKeyDictionary[Context, Run] = WeakKeyDictionary()

    def join(self, context: Context, agent: Any) -> bool:
        """Serves as a tool's `is_enabled`: the one place where tools meet an agent in time."""
        hooks = agent.hooks
        while isinstance(hooks, Hooks) and hooks.runs is not self:
            hooks = hooks.own
        if not isinstance(hooks, Hooks):
            agent.hooks = Hooks(self, agent.hooks or AgentHooks())
        # Only the usage shows a cut, and the SDK asks no server but OpenAI's for that of a stream.
        if agent.model_settings.max_tokens and agent.model_settings.include_usage is None:
            agent.model_settings = replace(agent.model_settings, include_usage=True)
        if context not in self.open:
            flow = self.flow.for_context(context).for_model(self._model)
            self.open[context] = Run(
                flow.for_run(f"run-{uuid4().hex[:8]}"),
                Conversation(self.marks),
                self.saves,
                partial(self._publish, proxy(context)),
            )
        return True

    def _publish(self, context: Context, state: RunState) -> None:
        """The dictionary is a new one, since `to_state` copies the context and would share it."""
        setattr(context, STATES, {**getattr(context, STATES, {}), id(self): state})

    def of(self, context: Context, call_id: str) -> Run:
        """A tool gets a copy of its run's context. Agents that run as tools share one usage."""
        runs = [run for known, run in list(self.open.items()) if known.usage is context.usage]
        if not runs:
            raise UsageError("Give the agent all of edit_tools(), and leave is_enabled as it is.")
        return next((run for run in runs if call_id in run.batch.calls), runs[-1])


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
            try:
                await run.before_request(system_prompt, input_items)
            except Exception:
                del self.runs.open[context]
                raise
        await self.own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(
        self, context: Context, agent: Agent[Any], response: ModelResponse
    ) -> None:
        output: list[Any] = response.output
        items = [item.model_dump(warnings=False) for item in output]
        if (run := self.runs.open.get(context)) and (calls := calls_in(items)):
            text = "\n".join(text_of(i["content"]) for i in items if i["type"] == "message")
            run.conversation.read_calls(items)
            await run.receive(calls, text, _is_cut_off(agent, response))
        await self.own.on_llm_end(context, agent, response)

    async def on_handoff(self, context: Context, agent: Agent[Any], source: Agent[Any]) -> None:
        if known := self._known(context):
            await self.runs.open[known].end("")
        await self.own.on_handoff(context, agent=agent, source=source)

    async def on_end(self, context: Any, agent: Agent[Any], output: Any) -> None:
        if known := self._known(context):
            await self.runs.open.pop(known).end(output if isinstance(output, str) else "")
        await self.own.on_end(context, agent, output)

    def _known(self, context: Context) -> Context | None:
        """The last hook gets a copy of the run's context."""
        return next((c for c in list(self.runs.open) if c.turn_input is context.turn_input), None)


def _is_cut_off(agent: Agent[Any], response: ModelResponse) -> bool:
    """The SDK drops the finish reason of a chat completion, so these signs are all that is left."""
    return is_cut_off(
        None,
        None,
        *(getattr(item, "status", None) for item in response.output),
        output_tokens=response.usage.output_tokens,
        max_tokens=agent.model_settings.max_tokens,
    )
