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
    ChatOptions,
    Decision,
    Flow,
    Host,
    Report,
    Root,
    RunState,
    Tool,
    in_thread,
)

from .hooks import Context, Reply, Runs, parsed

_UNSUPPORTED = {
    **dict.fromkeys(
        ("require_edits", "verify", "verify_rounds", "verify_timeout"),
        "a tool cannot send the model back once it has answered",
    ),
    "files": "a tool writes no prompt. Use explore=True",
    "examples": "a tool writes no prompt. Pass them to few_shot_messages",
    "on_preview": "a tool does not see a reply while it streams",
    **dict.fromkeys(("editor_model", "editor_retries"), "there is no second model"),
    "mode": "edits always come in tool calls",
}
_TOGETHER = "This reply's edit calls apply together or not at all. See the other calls' results."
_NOT_SHOWN = "The diff that the user approved is not known here."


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
    for name, why in _UNSUPPORTED.items():
        if options.get(name):
            raise UsageError(f"{name} is not possible with the OpenAI Agents SDK: {why}.")
    if options.get("repo_map") == "prompt":
        raise UsageError('A tool writes no prompt. Use repo_map="tool".')
    # The SDK's saved state has no place for held edits, and to lose them would apply half a change.
    flow = Flow(root, mode="tool", hold=False, **options)
    flow.refuse_unsupported(Host(can_pause=True))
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
        report = self._waiting(_key(interruption.call_id or "", interruption.arguments or ""))
        return report.account if report else None

    def _declared(self, tool: Tool, native: bool) -> FunctionTool | CustomTool:
        flow = self._runs.flow
        # The agent's instructions are the user's own, so ours go with the tool.
        description = f"{tool.description}\n\n{flow.instructions * tool.writes}".strip()
        common: dict[str, Any] = {
            "on_invoke_tool": partial(self._invoke, tool),
            "needs_approval": tool.writes and flow.pauses and partial(self._pauses, tool),
            "custom_data_extractor": lambda call: self._accounts.get(call.tool_context),
        }
        if native and (own := tool.native("openai")):
            return CustomTool(tool.name, description, format=own["format"], **common)
        common |= {"strict_json_schema": False, "is_enabled": self._runs.join}
        return FunctionTool(tool.name, description, tool.schema, **common)

    async def _pauses(self, tool: Tool, context: Context, arguments: Any, call_id: str) -> bool:
        """Only a reply's last edit call waits, for the diff of them all, and only if they fit."""
        run = self._runs.of(context, call_id)
        if call_id not in run.reply.calls:  # The run was resumed without a decision.
            return tool.is_edit(arguments)
        if call_id != list(run.reply.calls)[-1]:
            return False
        report = await run.judge(run.reply)
        self._keep_proposal(run.reply)
        return report.is_proposal

    def _keep_proposal(self, reply: Reply) -> None:
        """Only once the other calls have arrived, so that approval cannot overrule a guardrail."""
        *others, last = reply.calls
        if reply.report and reply.report.is_proposal and reply.arrived == set(others):
            self._proposals[_key(last, reply.calls[last])] = json.dumps(reply.report)

    async def _invoke(self, tool: Tool, context: ToolContext[Any], text: str) -> str:
        call_id, arguments = context.tool_call_id, parsed(text)
        if tool.is_edit(arguments):
            report = await self._edit(context, text)
            self._accounts[context], output, mark = report.account, report.message, report.mark
        else:
            shown = await in_thread(tool.function, arguments if isinstance(arguments, dict) else {})
            output, mark = str(shown), shown.mark
        if mark:
            self._runs.remember(call_id, output, mark)
        return output

    async def _edit(self, context: ToolContext[Any], text: str) -> Report:
        call_id = context.tool_call_id
        run = self._runs.of(context, call_id)
        reply, key = run.reply, _key(call_id, text)
        if resumed := call_id not in reply.calls:
            reply = Reply({call_id: text}, report=self._waiting(key))
        # Only `always_approve` answers for a call that does not exist.
        always = not resumed and context.is_tool_approved(context.tool_name, f"not {call_id}")
        verdict = reply.report is not None or always or _NOT_SHOWN
        reply.arrived.add(call_id)
        # The last call to arrive writes, so one that a guardrail stops takes the others with it.
        if reply.arrived != reply.calls.keys():
            self._keep_proposal(reply)
            return Report(RunState().to_json(), None, _TOGETHER, None)
        report = await run.judge(reply)
        if not report.is_proposal:
            return report
        self._proposals.pop(key, None)
        return await run.step(run.flow.handle, RunState.from_json(report.state), Decision(verdict))

    def _waiting(self, key: str) -> Report | None:
        stored = self._proposals.get(key)
        return Report(*json.loads(stored)) if stored else None


def _key(call_id: str, arguments: str) -> str:
    """Some servers use the same ids in every conversation."""
    return f"{call_id}:{sha256(ascii(arguments).encode()).hexdigest()[:16]}"


def _uses_responses(model: str | Model | None) -> bool:
    if isinstance(model, str):
        return "/" not in model.removeprefix("openai/")
    return model is None or isinstance(model, OpenAIResponsesModel)
