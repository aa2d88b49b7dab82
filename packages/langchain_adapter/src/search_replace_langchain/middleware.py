"""Everything in one line for `create_agent`: the rules, the examples, and the applying of edits.

Nothing is written in the model's node or a tool's. A reply is settled afterwards, in one node:
before the next model call, or at the end of the run. By then the guards of both nodes have had
their say, and parallel calls can apply as one. The edit tool itself only records its arguments.
"""

import operator
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Annotated, Any, Literal, NotRequired, TypedDict, Unpack, cast
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
from langchain.agents.middleware.types import (
    ModelRequest,
    ModelResponse,
    OmitFromInput,
    PrivateStateAttr,
)
from langchain.chat_models import init_chat_model
from langchain_core.messages import AnyMessage
from langchain_core.tools import ToolException
from langgraph.runtime import Runtime

from search_replace import EditsUnresolvedError
from search_replace.agent import (
    ChatOptions,
    End,
    Flow,
    Host,
    Notice,
    Report,
    RunState,
    Tool,
    in_thread,
)

from .backend import Files, as_root
from .listener import AsyncListener, Listener
from .marks import MARKS, entry
from .messages import Model, model_name
from .model_call import ModelCall
from .runnable import asker
from .tools import as_tool
from .turn import RECORDED, is_recorded, unsettled

Update = dict[str, Any] | None
Request = ModelRequest[Any]
Response = ModelResponse[Any]


class Memory(TypedDict, total=False):
    """What the checkpoint keeps for one middleware."""

    state: str
    """The run's state, as the core's versioned JSON."""
    reply: str | None
    """The id of the reply that is not settled yet."""
    label: str
    """What this turn's writes are called in the history."""


def _gathered(old: list[Any] | None, new: list[Any] | None) -> list[Any]:
    """Subagents that run in parallel each add theirs. None starts a run afresh."""
    return [] if new is None else [*(old or []), *new]


class EditState(AgentState[Any]):
    """The agent's state, with what the middleware adds to it."""

    edits: NotRequired[Annotated[list[dict[str, Any]], OmitFromInput, _gathered]]
    """An account of each reply of this run that had edits."""
    search_replace: NotRequired[Annotated[dict[str, Memory], PrivateStateAttr]]
    search_replace_marks: NotRequired[
        Annotated[dict[str, list[str]], PrivateStateAttr, operator.or_]
    ]
    """Those of the latest request. Middleware may trim a request, and leave the state whole."""


class SearchReplaceMiddleware(AgentMiddleware[EditState, Any, Any]):
    """Lets the agent edit the files under `root`, which may also be a deepagents backend.

    List it first in `create_agent(middleware=...)`. With `mode="tool"` the model calls an edit
    tool, and with `mode="text"` it writes its edits into its reply. The edits of one reply apply
    all together or not at all, and a failure goes back to the model. `state["edits"]` has an
    account of each. `editor_model` is the second model of `chat_mode="architect"`. Two instances
    on one agent need different `name`s.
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
        # Several flows may read each list, which may have come as a generator.
        listed = {k: list(v) if isinstance(v, Iterator) else v for k, v in options.items()}
        flow_with = partial(Flow, as_root(root), mode=mode, **cast(ChatOptions, listed))
        self._flow, self._name = flow_with(), name
        self._flow.refuse_unsupported(Host(editor_model is not None, can_pause=True))
        self._editor: Model | None = (
            init_chat_model(editor_model) if isinstance(editor_model, str) else editor_model
        )
        flows = [self._flow]
        if options.get("edit_tool") == "auto":
            # The agent must know each tool now, though a request offers only its model's own.
            flows += [flow_with(edit_tool="str_replace"), flow_with(edit_tool="apply_patch")]
        tools = {tool.name: tool for flow in flows for tool in flow.tools}
        self.tools = [as_tool(tool, partial(self._run, tool)) for tool in tools.values()]

    @property
    def name(self) -> str:
        """What the agent calls this middleware, and keeps its state under."""
        return self._name

    def _run(self, tool: Tool, arguments: dict[str, Any]) -> tuple[str, Any]:
        if tool.is_edit(arguments):
            return Notice.WAITING, {RECORDED: arguments}
        shown = tool.function(arguments)
        if shown.is_error:
            raise ToolException(str(shown))
        return str(shown), {MARKS: [entry(self._name, shown.mark, shown)]} if shown.mark else None

    def _remember(self, state: EditState, memory: Memory) -> dict[str, Any]:
        return {"search_replace": {**state.get("search_replace", {}), self._name: memory}}

    def _memory(self, state: EditState) -> Memory:
        return state.get("search_replace", {}).get(self._name, {})

    def before_agent(self, state: EditState, runtime: Runtime[Any]) -> Update:
        """Start a turn. Edits that an earlier turn left waiting are dropped."""
        dropped = {"content": Notice.NEVER_APPLIED, "artifact": None, "status": "error"}
        left = [m.model_copy(update=dropped) for m in state["messages"] if is_recorded(m)]
        return {**self._remember(state, {"label": uuid4().hex}), "edits": None, "messages": left}

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Any:
        """Add the rules, the examples, and what is new in the files to the request."""
        call = self._call(request)
        listener = Listener(call.flow)
        with listener.listening():
            response = handler(call.request)
        return call.stored(response, listener)

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Any:
        """`wrap_model_call` for an async run."""
        call = await in_thread(self._call, request)
        listener = AsyncListener(call.flow)
        with listener.listening():
            response = await handler(call.request)
        return await in_thread(call.stored, response, listener)

    def _call(self, request: Request) -> ModelCall:
        model = model_name(self._editor or request.model)
        return ModelCall(self._flow, request, model, self._name, self.tools)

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
        try:
            reports, messages = self._reports(state, at_end, is_async)
        except EditsUnresolvedError as error:
            error.messages = list(state["messages"])
            error.reply = next((str(m.text) for m in error.messages[::-1] if m.type == "ai"), None)
            raise
        if not reports:
            return None
        last, accounts = reports[-1], [report.account for report in reports if report.account]
        for account in accounts:
            runtime.stream_writer({"search_replace": account})
        memory: Memory = {**self._memory(state), "state": last.state, "reply": None}
        update = {**self._remember(state, memory), "messages": messages, "edits": accounts}
        if at_end:
            return {**update, "jump_to": "model"} if last.feedback else update
        return {**update, "jump_to": "end"} if last.ends_run else update

    def _reports(
        self, state: EditState, at_end: bool, is_async: bool
    ) -> tuple[list[Report], list[AnyMessage]]:
        memory = self._memory(state)
        held = RunState.from_json(memory["state"]) if "state" in memory else RunState()
        editor = asker(self._editor, self._flow, None, is_async=is_async) if self._editor else None
        flow = self._flow.for_run(memory.get("label", "")).with_editor_model(editor)
        turn = unsettled(flow, state["messages"], memory.get("reply"))
        if turn is None:
            return [flow.handle(held, End()).report()] if at_end else [], []
        marks = state.get("search_replace_marks", {}).get(self._name, [])
        reports = turn.settle(held, marks, at_end=at_end)
        return reports, turn.answer(reports, self._name, at_end=at_end)
