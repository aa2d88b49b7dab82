"""The core's tools as the SDK's, with all the edit calls of a reply applied as one."""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack
from weakref import WeakKeyDictionary

import agents
from agents import CustomTool, FunctionTool, Model, OpenAIResponsesModel, ToolApprovalItem
from agents.tool_context import ToolContext

from search_replace import Account, Plan, UsageError
from search_replace.agent import (
    Calls,
    ChatOptions,
    Decision,
    Event,
    Flow,
    Host,
    Report,
    Root,
    Tool,
    decoded,
    in_thread,
)

from .hooks import Context, Runs
from .run import Run, answer
from .saved import Saves, key_of

_HOST = Host(can_pause=True, can_send_back=False, writes_prompt=False, sees_stream=False)
_TOGETHER = (
    "This reply's edit calls apply together, and another call's result says whether they did. "
    "If any of them was stopped, none was written: send again those that should apply."
)
_NOT_WAITING = (
    "This approval wrote nothing, since the diff that it is for is not known here. If it was "
    "approved before, it is written already. Look at the files, and send only what is missing."
)


def edit_tools(
    root: Root,
    *,
    model: str | Model | None = None,
    native: bool = True,
    proposals: MutableMapping[str, str] | None = None,
    **options: Unpack[ChatOptions],
) -> "EditTools":
    """The tools with which an agent edits the files under `root`: `Agent(tools=edit_tools("."))`.

    `model` is the agent's model, by which `edit_tool="auto"` chooses. `apply_patch` is declared as
    OpenAI's custom tool, unless `native` is False or `model` does not use the Responses API.
    `proposals` keeps each run's state, with any diff that waits, until the run ends: pass a mapping
    that is stored, if another process may resume it. For a root for each run, pass a function of
    the `RunContextWrapper`. Raises `UsageError` for an option that cannot work here.

    On first use, the tools put hooks of their own in front of `agent.hooks`, to see whole replies.
    """
    if of_flow := {"mode", "commit", "hold"}.intersection(options):
        raise UsageError(f"There is no option {min(of_flow)!r} here. Edits come in tool calls.")
    # The SDK's saved state has no place for held edits, and to lose them would apply half a change.
    flow = Flow(root, mode="tool", hold=False, **options)
    flow.refuse_unsupported(_HOST)
    name = model if isinstance(model, str) else getattr(model, "model", None)
    return EditTools(Runs(flow, name, Saves(proposals)), native and _uses_responses(model))


class EditTools(list[agents.Tool]):
    """The list that `edit_tools` returns. It serves any number of agents and runs."""

    def __init__(self, _runs: Runs, _native: bool) -> None:
        self._runs, self._saves, tools = _runs, _runs.saves, _runs.flow.tools
        self._accounts: WeakKeyDictionary[Context, Account | None] = WeakKeyDictionary()
        super().__init__(self._declared(tool, _native) for tool in tools)
        if self and isinstance(self[-1], CustomTool):
            # A custom tool has no `is_enabled`, so one that is never offered joins the run for it.
            hidden = self._declared(replace(tools[-1], name="search_replace_hooks"), False)
            hidden.is_enabled = lambda *run: not self._runs.join(*run)  # type: ignore[union-attr]
            self.append(hidden)

    def proposal(self, interruption: ToolApprovalItem) -> Account | None:
        """What approving this interruption writes: its `diff`, `paths` and `notes`.

        It is None for another tool's call, and for a call that can write nothing.
        """
        saved = self._saves.get(_key(interruption))
        return saved.proposal if saved else None

    def approve(
        self,
        state: agents.RunState[Any],
        interruption: ToolApprovalItem,
        part: Plan | Mapping[str, Sequence[str | int]],
    ) -> None:
        """`state.approve`, for a part: a smaller `Plan`, or `{"only": [paths or hunk indexes]}`."""
        match part:
            case Plan() | {"only": [*_]}:
                decision = Decision(part).to_json()
            case _:
                raise UsageError(f'A part is a Plan or {{"only": [...]}}, not {part!r}.')
        if interruption.name not in (tool.name for tool in self):
            raise UsageError(f"{interruption.name} is another tool, whose calls have no parts.")
        if saved := self._saves.get(key := _key(interruption)):
            self._saves.put(key, saved._replace(decision=decision))
        state.approve(interruption)

    def _declared(self, tool: Tool, native: bool) -> FunctionTool | CustomTool:
        flow = self._runs.flow
        # The agent's instructions are the user's own, so ours go with the tool.
        description = f"{tool.description}\n\n{flow.instructions * tool.writes}".strip()
        own = tool.native("openai") if native else None
        common: dict[str, Any] = {
            "on_invoke_tool": partial(self._invoke, tool, own is not None),
            "needs_approval": tool.writes and flow.pauses and partial(self._pauses, tool),
            "custom_data_extractor": lambda call: self._accounts.get(call.tool_context),
        }
        if own:
            return CustomTool(tool.name, description, format=own["format"], **common)
        common |= {"strict_json_schema": False, "is_enabled": self._runs.join}
        return FunctionTool(tool.name, description, tool.schema, **common)

    async def _pauses(self, tool: Tool, context: Context, arguments: Any, call_id: str) -> bool:
        """Only a reply's last edit call waits, for the diff of them all, and only if they fit."""
        run = self._runs.of(context, call_id)
        if call_id not in run.batch.calls:  # The run was resumed without a decision.
            return tool.is_edit(arguments)
        if call_id != list(run.batch.calls)[-1]:
            return False
        report = await run.judge(run.batch)
        run.save()
        return report.is_proposal

    async def _invoke(
        self, tool: Tool, is_custom: bool, context: ToolContext[Any], text: str
    ) -> str:
        call_id, arguments = context.tool_call_id, decoded(text)
        run = self._runs.of(context, call_id)
        if tool.is_edit(arguments):
            if call_id in run.batch.calls:
                report = await self._gathered(run, context)
                run.save()
            else:
                is_malformed = isinstance(arguments, str) and not is_custom
                report = await self._resumed(run, call_id, text, is_malformed)
            self._accounts[context], output, mark = report.account, report.message, report.mark
        else:
            own = next(each for each in run.flow.tools if each.name == tool.name)
            shown = await in_thread(own.function, {} if isinstance(arguments, str) else arguments)
            output, mark = str(shown), shown.mark
        if mark:
            self._runs.marks.add(call_id, text, output, mark)
        return output

    async def _gathered(self, run: Run, context: ToolContext[Any]) -> Report:
        """The last call to arrive writes, so if a guardrail stops one, none is written."""
        batch, call_id = run.batch, context.tool_call_id
        # Only `always_approve` answers for a call that does not exist.
        always = context.is_tool_approved(context.tool_name, f"not {call_id}")
        is_approved = batch.report is not None or always
        batch.arrived.add(call_id)
        if batch.arrived != batch.calls.keys():
            return answer(_TOGETHER)
        report = await run.judge(batch)
        if not report.is_proposal:
            return report
        return await run.handle(Decision(True if is_approved else _NOT_WAITING))

    async def _resumed(self, run: Run, call_id: str, text: str, is_malformed: bool) -> Report:
        """An approval uses its proposal up. The SDK also pauses for a call that is no JSON."""
        key = key_of(call_id, text)
        if saved := self._saves.take(key):
            run.resume(key, saved)
        if saved and saved.proposal:
            decision = Event.from_json(saved.decision) if saved.decision else Decision(True)
            report = await run.handle(decision)
        else:
            report = await run.handle(Calls([text])) if is_malformed else answer(_NOT_WAITING)
        if saved and isinstance(run.error, UsageError):  # As for another root: it still waits.
            self._saves.put(key, saved)
            run.key = ""
        elif saved:
            run.save()
        return report


def _key(interruption: ToolApprovalItem) -> str:
    return key_of(interruption.call_id or "", interruption.arguments or "")


def _uses_responses(model: str | Model | None) -> bool:
    if isinstance(model, str):
        return "/" not in model.removeprefix("openai/")
    return model is None or isinstance(model, OpenAIResponsesModel)
