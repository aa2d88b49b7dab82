"""Everything in one line for `create_agent`: the rules, the examples, and the applying of edits.

Nothing is written in the model's node or a tool's. A reply is settled afterwards, in one node:
before the next model call, or at the end of the run. By then the guards of both nodes have had
their say, and parallel calls can land as one. The edit tool itself only records its arguments.
"""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal, NotRequired, TypedDict, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
from langchain.agents.middleware.types import ModelRequest, OmitFromInput, PrivateStateAttr
from langchain.chat_models import init_chat_model
from langchain_core.messages import HumanMessage, SystemMessage
from langgraph.runtime import Runtime

from search_replace.agent import ChatOptions, Flow, Notice, RunState, in_thread

from .backend import Files, as_root
from .messages import Model, model_name, to_messages
from .runnable import asker
from .tools import as_tool
from .turn import FEEDBACK, MODEL_NAME, RECORDED, is_recorded, unsettled

Update = dict[str, Any] | None


class Memory(TypedDict, total=False):
    """What the checkpoint keeps for one middleware."""

    state: str
    """The run's state, as the core's versioned JSON."""
    reply: str | None
    """The id of the reply that is not settled yet."""


def _gathered(old: list[Any] | None, new: list[Any] | None) -> list[Any]:
    """Subagents that run in parallel each add theirs. None starts a run afresh."""
    return [] if new is None else [*(old or []), *new]


class EditState(AgentState[Any]):
    edits: NotRequired[Annotated[list[dict[str, Any]], OmitFromInput, _gathered]]
    """An account of each reply of this run that had edits."""
    search_replace: NotRequired[Annotated[dict[str, Memory], PrivateStateAttr]]


class SearchReplaceMiddleware(AgentMiddleware[EditState, Any, Any]):
    """Lets the agent edit the files under `root`, which may also be a deepagents backend."""

    state_schema = EditState

    def __init__(
        self,
        root: Files,
        *,
        mode: Literal["text", "tool"] = "tool",
        editor_model: Model | str | None = None,
        name: str = "SearchReplaceMiddleware",
        **options: Unpack[ChatOptions],
    ) -> None:
        self._flow, self._name = Flow(as_root(root), mode=mode, **options), name
        self._flow.check(has_editor=editor_model is not None, can_pause=True)
        self._editor: Model | None = (
            init_chat_model(editor_model) if isinstance(editor_model, str) else editor_model
        )
        tools = [
            as_tool(spec, partial(_read, function)) for spec, function in self._flow.read_tools
        ]
        if self._flow.edit_tool:
            tools.append(as_tool(self._flow.edit_tool, _record))
        self.tools = tools

    @property
    def name(self) -> str:
        return self._name

    def _remember(self, state: EditState, memory: Memory) -> dict[str, Any]:
        return {"search_replace": {**state.get("search_replace", {}), self._name: memory}}

    def _memory(self, state: EditState) -> Memory:
        return state.get("search_replace", {}).get(self._name, {})

    def before_agent(self, state: EditState, runtime: Runtime[Any]) -> Update:
        dropped = {"content": Notice.NEVER_APPLIED, "artifact": None, "status": "error"}
        left = [m.model_copy(update=dropped) for m in state["messages"] if is_recorded(m)]
        return {**self._remember(state, {}), "edits": None, "messages": left}

    def _briefed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        flow = self._flow.for_model(model_name(self._editor or request.model))
        asked = [
            m.text
            for m in request.messages
            if isinstance(m, HumanMessage) and FEEDBACK not in m.additional_kwargs
        ]
        prefix = to_messages(flow.examples + flow.code("".join(asked[-1:])))
        system = request.system_message or SystemMessage("")
        content = flow.after(system.content)
        return request.override(
            system_message=system.model_copy(update={"content": content}),
            messages=[*prefix, *request.messages],
        )

    def _stamped(self, request: ModelRequest[Any], response: Any) -> Any:
        """Later hooks do not see the model, and need its name to know its format."""
        for message in response.result:
            message.response_metadata[MODEL_NAME] = model_name(self._editor or request.model)
        return response

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]
    ) -> Any:
        return self._stamped(request, handler(self._briefed(request)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        return self._stamped(request, await handler(await in_thread(self._briefed, request)))

    def after_model(self, state: EditState, runtime: Runtime[Any]) -> Update:
        """A guard that jumps past this hook keeps the reply from being applied."""
        reply = next(m for m in reversed(state["messages"]) if m.type == "ai")
        return self._remember(state, {**self._memory(state), "reply": reply.id})

    def _settle(
        self, state: EditState, runtime: Runtime[Any], *, at_end: bool, is_async: bool
    ) -> Update:
        memory = self._memory(state)
        held = RunState.from_json(memory["state"]) if "state" in memory else RunState()
        editor = asker(self._editor, None, is_async=is_async) if self._editor else None
        turn = unsettled(self._flow.with_editor(editor), state["messages"], memory.get("reply"))
        if turn is None:
            if at_end and (error := self._flow.unresolved(held)):
                raise error
            return None
        report = turn.settle(held, at_end=at_end)
        update = {**self._remember(state, {"state": report.state}), "messages": turn.answer(report)}
        if report.account:
            runtime.stream_writer({"search_replace": report.account})
            update["edits"] = [report.account]
        return {**update, "jump_to": "model"} if at_end and report.feedback else update

    def before_model(self, state: EditState, runtime: Runtime[Any]) -> Update:
        return self._settle(state, runtime, at_end=False, is_async=False)

    async def abefore_model(self, state: EditState, runtime: Runtime[Any]) -> Update:
        return await in_thread(self._settle, state, runtime, at_end=False, is_async=True)

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: EditState, runtime: Runtime[Any]) -> Update:
        return self._settle(state, runtime, at_end=True, is_async=False)

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: EditState, runtime: Runtime[Any]) -> Update:
        return await in_thread(self._settle, state, runtime, at_end=True, is_async=True)


def _record(arguments: dict[str, Any]) -> tuple[str, Any]:
    return Notice.WAITING, {RECORDED: arguments}


def _read(
    function: Callable[[Mapping[str, Any]], str], arguments: dict[str, Any]
) -> tuple[str, None]:
    return function(arguments), None
