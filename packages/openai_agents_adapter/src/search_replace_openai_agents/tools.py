"""The core's tools as the SDK's, with all the edit calls of a reply applied as one."""

import json
from collections.abc import MutableMapping
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any, Unpack
from weakref import WeakKeyDictionary

import agents
from agents import CustomTool, FunctionTool, Model, OpenAIResponsesModel, ToolApprovalItem
from agents.tool_context import ToolContext

from search_replace import Account, UsageError
from search_replace.agent import (
    Calls,
    ChatOptions,
    Decision,
    Flow,
    Host,
    Report,
    Root,
    RunState,
    Tool,
    decoded,
    in_thread,
)

from .hooks import Context, Runs
from .run import Batch, Run, answer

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
    Under `approve="pause"`, `proposals` keeps each diff that waits: pass a mapping that is stored,
    if another process may resume the run. Raises `UsageError` for an option that cannot work here.

    On first use, the tools put hooks of their own in front of `agent.hooks`, to see whole replies.
    """
    if of_flow := {"mode", "commit", "hold"}.intersection(options):
        raise UsageError(f"There is no option {min(of_flow)!r} here. Edits come in tool calls.")
    # The SDK's saved state has no place for held edits, and to lose them would apply half a change.
    flow = Flow(root, mode="tool", hold=False, **options)
    flow.refuse_unsupported(_HOST)
    flow = flow.for_model(model if isinstance(model, str) else getattr(model, "model", None))
    return EditTools(
        flow, native and _uses_responses(model), {} if proposals is None else proposals
    )


class EditTools(list[agents.Tool]):
    """The list that `edit_tools` returns. It serves any number of agents and runs."""

    def __init__(self, _flow: Flow, _native: bool, _proposals: MutableMapping[str, str]) -> None:
        self._runs, self._proposals = Runs(_flow), _proposals
        self._accounts: WeakKeyDictionary[Context, Account | None] = WeakKeyDictionary()
        super().__init__(self._declared(tool, _native) for tool in _flow.tools)
        if self and isinstance(self[-1], CustomTool):
            # A custom tool has no `is_enabled`, so one that is never offered joins the run for it.
            hidden = self._declared(replace(_flow.tools[-1], name="search_replace_hooks"), False)
            hidden.is_enabled = lambda *run: not self._runs.join(*run)  # type: ignore[union-attr]
            self.append(hidden)

    def proposal(self, interruption: ToolApprovalItem) -> Account | None:
        """What approving this interruption writes: its `diff`, `paths` and `notes`.

        It is None for another tool's call, and for a call that can write nothing.
        """
        stored = self._proposals.get(_key(interruption.call_id or "", interruption.arguments or ""))
        return Report(*json.loads(stored)).account if stored else None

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
        self._keep_proposal(run.batch)
        return report.is_proposal

    def _keep_proposal(self, batch: Batch) -> None:
        """Only once the other calls have arrived, so that approval cannot overrule a guardrail."""
        *others, last = batch.calls
        if batch.report and batch.report.is_proposal and batch.arrived == set(others):
            self._proposals[_key(last, batch.calls[last])] = json.dumps(batch.report)

    async def _invoke(
        self, tool: Tool, is_custom: bool, context: ToolContext[Any], text: str
    ) -> str:
        call_id, arguments = context.tool_call_id, decoded(text)
        if tool.is_edit(arguments):
            run = self._runs.of(context, call_id)
            if call_id in run.batch.calls:
                report = await self._gathered(run, context)
            else:
                is_malformed = isinstance(arguments, str) and not is_custom
                report = await self._resumed(run, call_id, text, is_malformed)
            self._accounts[context], output, mark = report.account, report.message, report.mark
        else:
            shown = await in_thread(tool.function, {} if isinstance(arguments, str) else arguments)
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
            self._keep_proposal(batch)
            return answer(_TOGETHER)
        report = await run.judge(batch)
        if not report.is_proposal:
            return report
        self._proposals.pop(_key(call_id, batch.calls[call_id]), None)
        return await run.handle(Decision(True if is_approved else _NOT_WAITING))

    async def _resumed(self, run: Run, call_id: str, text: str, is_malformed: bool) -> Report:
        """An approval uses its proposal up. The SDK also pauses for a call that is no JSON."""
        if stored := self._proposals.pop(_key(call_id, text), None):
            run.state = RunState.from_json(Report(*json.loads(stored)).state)
            return await run.handle(Decision(True))
        return await run.handle(Calls([text])) if is_malformed else answer(_NOT_WAITING)


def _key(call_id: str, arguments: str) -> str:
    """Some servers use the same ids in every conversation."""
    return f"{call_id}:{sha256(ascii(arguments).encode()).hexdigest()[:16]}"


def _uses_responses(model: str | Model | None) -> bool:
    if isinstance(model, str):
        return "/" not in model.removeprefix("openai/")
    return model is None or isinstance(model, OpenAIResponsesModel)
