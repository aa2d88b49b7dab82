"""Everything in one line for `create_agent`: the rules, the examples, and the applying of edits.

Nothing is written in the model's node or a tool's. A reply is settled afterwards, in one node:
before the next model call, or at the end of the run. By then the guards of both nodes have had
their say, and parallel calls can apply as one. The edit tool itself only records its arguments.
"""

import operator
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any, Literal, NotRequired, TypedDict, Unpack
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
from langchain.agents.middleware.types import (
    ModelRequest,
    ModelResponse,
    OmitFromInput,
    PrivateStateAttr,
)
from langchain.chat_models import init_chat_model
from langchain_core.tools import ToolException
from langgraph.runtime import Runtime, get_runtime

from search_replace import EditsUnresolvedError
from search_replace.agent import ChatOptions, Flow, Host, Notice, RunState, Tool, in_thread

from .backend import Files, as_root
from .listener import AsyncListener, Listener
from .marks import MARKS, entry
from .messages import Model, model_name
from .model_call import Asked, ModelCall
from .runnable import asker
from .tools import as_tool
from .turn import RECORDED, Turn, is_recorded

Update = dict[str, Any] | None
Request = ModelRequest[Any]
Response = ModelResponse[Any]


class Memory(TypedDict, total=False):
    """What the checkpoint keeps for one middleware."""

    state: str
    """The run's state, as the core's versioned JSON."""
    reply: str | None
    """The id of the reply that has passed the guards, and is not settled yet."""
    label: str
    """What this turn's writes are called in the history."""
    is_open: bool
    """The turn has had a reply settled, and has not come to its end."""


def _next_turn(earlier: Memory) -> Memory:
    """If a limit or an error stopped the earlier turn, this one answers for its writes too."""
    if not earlier.get("is_open"):
        return {"label": uuid4().hex}
    kept = RunState.from_json(earlier["state"]).without_edits()
    return {"label": earlier["label"], "state": kept.to_json(), "is_open": True}


def _gathered(old: list[Any] | None, new: list[Any] | None) -> list[Any]:
    """Subagents that run in parallel each add theirs. None starts a run afresh."""
    return [] if new is None else [*(old or []), *new]


def _merged(old: dict[str, str] | None, new: dict[str, str] | None) -> dict[str, str]:
    return {} if new is None else {**(old or {}), **new}


class EditState(AgentState[Any]):
    """The agent's state, with what the middleware adds to it."""

    edits: NotRequired[Annotated[list[dict[str, Any]], OmitFromInput, _gathered]]
    """An account of each reply of this run that had edits."""
    search_replace_runs: NotRequired[Annotated[dict[str, str], OmitFromInput, _merged]]
    """By its label, the latest state of this run and of each subagent's, as the core's JSON."""
    search_replace: NotRequired[Annotated[dict[str, Memory], PrivateStateAttr]]
    search_replace_marks: NotRequired[
        Annotated[dict[str, list[str]], PrivateStateAttr, operator.or_]
    ]
    """Those of the latest request. Middleware may trim a request, and leave the state whole."""
    search_replace_asked: NotRequired[Annotated[dict[str, Asked], PrivateStateAttr, operator.or_]]


class SearchReplaceMiddleware(AgentMiddleware[EditState, Any, Any]):
    """Lets the agent edit the files under `root`, which may also be a deepagents backend.

    List it first in `create_agent(middleware=...)`. With `mode="tool"` the model calls an edit
    tool, and with `mode="text"` it writes its edits into its reply. The edits of one reply apply
    all together or not at all, and a failure goes back to the model. `state["edits"]` has an
    account of each. `editor_model` is the second model of `chat_mode="architect"`. Two instances
    on one agent need different `name`s. For a root for each run, pass a function of the `Runtime`.
    """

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
        self._flow.refuse_unsupported(Host(editor_model is not None, can_pause=True))
        self._editor: Model | None = (
            init_chat_model(editor_model) if isinstance(editor_model, str) else editor_model
        )
        # The agent must know each tool now, though a request offers only its model's own.
        self.tools = [as_tool(tool, partial(self._run, tool)) for tool in self._flow.every_tool]

    @property
    def name(self) -> str:
        """What the agent calls this middleware, and keeps its state under."""
        return self._name

    def _run(self, tool: Tool, arguments: dict[str, Any]) -> tuple[str, Any]:
        if tool.is_edit(arguments):
            return Notice.WAITING, {RECORDED: arguments}
        tools = self._flow.for_context(get_runtime()).every_tool
        shown = next(each for each in tools if each.name == tool.name).function(arguments)
        if shown.is_error:
            raise ToolException(str(shown))
        return str(shown), {MARKS: [entry(self._name, shown.mark, shown)]} if shown.mark else None

    def _remember(self, state: EditState, memory: Memory) -> dict[str, Any]:
        return {"search_replace": {**state.get("search_replace", {}), self._name: memory}}

    def _memory(self, state: EditState) -> Memory:
        return state.get("search_replace", {}).get(self._name, {})

    @property
    def _nothing_asked(self) -> dict[str, Any]:
        return {"search_replace_asked": {self._name: {}}}

    def before_agent(self, state: EditState, runtime: Runtime[Any]) -> Update:
        """Start a turn. Edits that an earlier turn left waiting are dropped."""
        dropped = {"content": Notice.NEVER_APPLIED, "artifact": None, "status": "error"}
        left = [m.model_copy(update=dropped) for m in state["messages"] if is_recorded(m)]
        emptied = {"edits": None, "search_replace_runs": None, **self._nothing_asked}
        return {
            **self._remember(state, _next_turn(self._memory(state))),
            **emptied,
            "messages": left,
        }

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Any:
        """Add the rules, the examples, and what is new in the files to the request."""
        call = self._call(request, Listener)
        with call.listener.listening():
            response = handler(call.request)
        return call.stored(response)

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Any:
        """`wrap_model_call` for an async run."""
        call = await in_thread(self._call, request, AsyncListener)
        with call.listener.listening():
            response = await handler(call.request)
        return await in_thread(call.stored, response)

    def _call(self, request: Request, listener: type[Listener]) -> ModelCall:
        model, ours = model_name(self._editor or request.model), {t.name for t in self.tools}
        flow = self._flow.for_context(request.runtime)
        return ModelCall(flow, request, model, self._name, ours, listener)

    def after_model(self, state: EditState, runtime: Runtime[Any]) -> Update:
        """Note the reply. A guard that jumps past this hook keeps it from being applied."""
        reply = next(m for m in reversed(state["messages"]) if m.type == "ai")
        return self._remember(state, {**self._memory(state), "reply": reply.id})

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: EditState, runtime: Runtime[Any]) -> Update:
        """Apply the edits of a reply that called tools, now that those have run."""
        return self._settle(state, runtime, at_end=False, is_async=False)

    @hook_config(can_jump_to=["end"])
    async def abefore_model(self, state: EditState, runtime: Runtime[Any]) -> Update:
        """`before_model` for an async run."""
        return await in_thread(self._settle, state, runtime, at_end=False, is_async=True)

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: EditState, runtime: Runtime[Any]) -> Update:
        """Apply the last reply and run `verify`. A failure sends the model back."""
        return self._settle(state, runtime, at_end=True, is_async=False)

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: EditState, runtime: Runtime[Any]) -> Update:
        """`after_agent` for an async run."""
        return await in_thread(self._settle, state, runtime, at_end=True, is_async=True)

    def _settle(
        self, state: EditState, runtime: Runtime[Any], *, at_end: bool, is_async: bool
    ) -> Update:
        memory, messages = self._memory(state), state["messages"]
        asked = state.get("search_replace_asked", {}).get(self._name, {})
        label = memory.get("label", "")
        flow = self._flow.for_context(runtime).for_run(label)
        if self._editor:
            flow = flow.with_editor_model(asker(self._editor, flow, is_async=is_async))
        turn = Turn(flow, messages, memory.get("reply"), asked, at_end=at_end)
        if not (turn.reply or at_end):
            return None
        held = RunState.from_json(memory["state"]) if "state" in memory else RunState()
        try:
            reports = turn.settle(held, state.get("search_replace_marks", {}).get(self._name, []))
        except EditsUnresolvedError as error:
            error.messages = list(messages)
            error.reply = next((str(m.text) for m in messages[::-1] if m.type == "ai"), None)
            raise
        last, accounts = reports[-1], [report.account for report in reports if report.account]
        for account in accounts:
            runtime.stream_writer({"search_replace": account})
        is_open = not at_end or bool(last.feedback)
        update = {
            **self._remember(state, {"label": label, "state": last.state, "is_open": is_open}),
            **self._nothing_asked,
            "search_replace_runs": {label: last.state},
            "messages": turn.answer(reports, self._name),
            "edits": accounts,
        }
        if at_end:
            return {**update, "jump_to": "model"} if last.feedback else update
        return {**update, "jump_to": "end"} if last.ends_run else update
