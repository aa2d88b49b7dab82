"""Settle an agent's latest reply: make it an event for the flow, and the answer into messages."""

from collections.abc import Sequence
from typing import TypeGuard

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.runnables.config import ensure_config, get_callback_manager_for_config
from langchain_core.tools import ToolException
from langgraph.graph.message import push_message

from search_replace.agent import (
    Calls,
    Decision,
    End,
    Event,
    Flow,
    Notice,
    Reply,
    Report,
    RunState,
    Unapplied,
)

from .approval import ask_user, kept
from .endings import was_cut_off
from .marks import FEEDBACK, MARKS, marked
from .model_call import MODEL_NAME, Asked
from .tools import as_sent

RECORDED = "search_replace_call"


def is_recorded(message: AnyMessage) -> TypeGuard[ToolMessage]:
    """Whether this is the result of an edit call that is not settled yet."""
    artifact = message.artifact if isinstance(message, ToolMessage) else None
    return isinstance(artifact, dict) and RECORDED in artifact


class Turn:
    """The `reply` that is not settled yet, if there is one, and the messages after it.

    `passed` is its id if it has passed the guards. `at_end` says that the run would end here.
    """

    def __init__(
        self,
        flow: Flow,
        history: Sequence[AnyMessage],
        passed: str | None,
        asked: Asked,
        *,
        at_end: bool,
    ) -> None:
        self._recorded = [m for m in history if flow.edit_tool and is_recorded(m)]
        before = history[: history.index(self._recorded[0])] if self._recorded else history
        replies = (m for m in reversed(before) if isinstance(m, AIMessage))
        wanted = passed or asked.get("reply")
        self.reply = reply = next((m for m in replies if self._recorded or m.id == wanted), None)
        self._flow = flow.for_model(reply.response_metadata.get(MODEL_NAME)) if reply else flow
        self._after = history[history.index(reply) + 1 :] if reply else []
        self._is_overruled = not passed or any(m.type != "tool" for m in self._after)
        lengths, self._at_end = asked.get("texts", {}), at_end
        self._texts = [str(m.text) for m in history if lengths.get(m.id or "") == len(m.text)]
        self._texts += filter(None, [asked.get("system")])

    def settle(self, state: RunState, marks: list[str]) -> list[Report]:
        """The reply's report. If the run would end on edit calls, that of `verify` follows."""

        def take() -> Report:
            return self._flow.handle(state, self._event(), marks=marks, texts=self._texts).report()

        report = kept(take) if self.reply and self._flow.pauses else take()
        if report.is_proposal:
            final = self._at_end and not self._recorded
            report = self._following(report, Decision(ask_user(report), final))
        if self._at_end and self._recorded and not report.feedback:
            return [report, self._following(report, Reply())]
        return [report]

    def _following(self, report: Report, event: Event) -> Report:
        return self._flow.handle(RunState.from_json(report.state), event).report()

    def _event(self) -> Event:
        if not (reply := self.reply):
            return End()
        flow, text, cut_off = self._flow, str(reply.text), was_cut_off(reply)
        editors = {tool.name: tool for tool in flow.tools if tool.writes}
        calls = [c for c in reply.tool_calls if c["name"] in editors]
        expected = sum(editors[call["name"]].is_edit(call["args"]) for call in calls)
        if self._recorded:
            arguments = [as_sent(message.artifact[RECORDED]) for message in self._recorded]
            return Calls(arguments, text, cut_off, expected)
        takes_its_course = not expected if self._at_end else bool(reply.tool_calls)
        if takes_its_course and not self._is_overruled:
            return Reply(text, self._at_end, cut_off)
        # Another middleware has ended the run, or sent the model back.
        if self._at_end:
            return End(lost=bool(expected) or (flow.reads_text and flow.has_edits(text)))
        return Unapplied(text, "output_rejected")

    def answer(self, reports: Sequence[Report], owner: str) -> list[AnyMessage]:
        """The messages to add or to replace. The model has not been sent any of the results yet."""
        changed: dict[str | None, AnyMessage] = {}
        if self._recorded:
            changed = {m.id: m.model_copy(update={"artifact": None}) for m in self._recorded}
            changed[self._recorded[-1].id] = _announced(self._result(reports[0]))
        if self.reply and (mark := reports[0].mark):
            # The other tools ran before the write, so what it taught the model comes after them.
            results = [message for message in self._after if message.type == "tool"]
            last: AnyMessage = results[-1] if results else self.reply
            changed[last.id] = marked(changed.get(last.id, last), owner, mark)
        told = [
            HumanMessage(report.message, additional_kwargs={MARKS: [], FEEDBACK: True})
            for report in (reports[1:] if self._recorded else reports)
            if report.feedback or (report.is_error and not self._at_end)
        ]
        return [*changed.values(), *told]

    def _result(self, report: Report) -> ToolMessage:
        """The last of the recorded calls gets the real result."""
        assert self.reply
        late = not report.is_error and len(self.reply.tool_calls) > len(self._recorded)
        fields = {
            "content": report.message + f"\n{Notice.OTHERS_RAN_FIRST}" * late,
            "artifact": report.account,
            "status": "error" if report.is_error else "success",
        }
        return self._recorded[-1].model_copy(update=fields)


def _announced(result: ToolMessage) -> ToolMessage:
    """Streams and traces have had only the tool's receipt, which is a success. Correct that."""
    push_message(result, state_key=None)
    if result.status == "error":
        callbacks = get_callback_manager_for_config(ensure_config())
        call = result.tool_call_id
        run = callbacks.on_tool_start(
            {"name": result.name}, "", name=result.name, tool_call_id=call
        )
        run.on_tool_error(ToolException(result.text), tool_call_id=call)
    return result
