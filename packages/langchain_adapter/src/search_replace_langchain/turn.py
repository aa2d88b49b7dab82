"""Settle an agent's latest reply: hand it to the flow, and put the answer into messages."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, TypeGuard

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.func import task
from langgraph.types import interrupt

from search_replace.agent import (
    Decision,
    End,
    Flow,
    Notice,
    Reply,
    Report,
    RunState,
    Step,
    resolved,
)

from .marks import FEEDBACK, MARKS, marked
from .messages import reply_text, was_cut_off
from .tools import as_sent

RECORDED = "search_replace_call"
MODEL_NAME = "search_replace_model"


def is_recorded(message: AnyMessage) -> TypeGuard[ToolMessage]:
    """Whether this is the result of an edit call that is not settled yet."""
    artifact = message.artifact if isinstance(message, ToolMessage) else None
    return isinstance(artifact, dict) and RECORDED in artifact


def unsettled(flow: Flow, history: Sequence[AnyMessage], noted: str | None) -> "Turn | None":
    """The reply whose edit calls were recorded, or else the one whose id was `noted`."""
    recorded = next((i for i, m in enumerate(history) if flow.edit_tool and is_recorded(m)), None)
    for index in reversed(range(len(history) if recorded is None else recorded)):
        reply = history[index]
        if isinstance(reply, AIMessage) and (recorded is not None or reply.id == noted):
            return Turn(flow, reply, history[index + 1 :])
    return None


class Turn:
    """A reply, and the messages after it."""

    def __init__(self, flow: Flow, reply: AIMessage, after: Sequence[AnyMessage]) -> None:
        self._flow, self._reply = flow.for_model(reply.response_metadata.get(MODEL_NAME)), reply
        self._after = after
        self._overruled = any(not isinstance(message, ToolMessage) for message in after)
        self._recorded = [message for message in after if flow.edit_tool and is_recorded(message)]

    def settle(self, state: RunState, marks: list[str], *, at_end: bool) -> list[Report]:
        """The reply's report. If the run would end on edit calls, that of `verify` follows."""
        report = self._decided(state, marks, at_end)
        if at_end and self._recorded and not report.feedback:
            return [report, self._flow.handle(RunState.from_json(report.state), Reply()).report()]
        return [report]

    def _decided(self, state: RunState, marks: list[str], at_end: bool) -> Report:
        if not self._flow.pauses:
            return self._take(state, marks, at_end).report()

        # The node starts again after `interrupt`. A task's result is kept, and so is the plan.
        @task
        def plan_edits() -> list[Any]:
            return list(self._take(state, marks, at_end).report())

        future: Any = plan_edits()
        report = Report(*(future.result() if isinstance(future, Future) else resolved(future)))
        if not report.is_proposal:
            return report
        verdict, final = interrupt(report.account), at_end and not self._recorded
        return self._flow.handle(
            RunState.from_json(report.state), Decision(verdict, final)
        ).report()

    def _take(self, state: RunState, marks: list[str], at_end: bool) -> Step:
        flow, text = self._flow, reply_text(self._reply)
        if self._recorded:
            calls = [as_sent(message.artifact[RECORDED]) for message in self._recorded]
            cut_off = was_cut_off(self._reply.response_metadata)
            return flow.on_calls(state, calls, cut_off=cut_off, marks=marks)
        if not self._overruled and (at_end or self._reply.tool_calls):
            return flow.on_reply(state, text, final=at_end, marks=marks)
        # Another middleware has answered the reply, or sent the model back.
        if at_end:
            return flow.handle(state, End(lost=flow.reads_text and flow.has_edits(text)))
        return flow.on_reply(state, "", final=False)

    def answer(self, reports: Sequence[Report], owner: str, *, at_end: bool) -> list[AnyMessage]:
        """The messages to add or to replace. The model has not been sent any of the results yet."""
        changed = self._results(reports[0]) if self._recorded else {}
        if mark := reports[0].mark:
            # The other tools ran before the write, so what it taught the model comes after them.
            results = [message for message in self._after if message.type == "tool"]
            last: AnyMessage = results[-1] if results else self._reply
            changed[last.id] = marked(changed.get(last.id, last), owner, mark)
        told = [
            HumanMessage(report.message, additional_kwargs={MARKS: [], FEEDBACK: True})
            for report in (reports[1:] if self._recorded else reports)
            if report.feedback or (report.is_error and not at_end)
        ]
        return [*changed.values(), *told]

    def _results(self, report: Report) -> dict[str | None, AnyMessage]:
        """The recorded calls' messages by id. The last of them gets the real result."""
        late = not report.is_error and len(self._reply.tool_calls) > len(self._recorded)
        fields = {
            "content": report.message + f"\n{Notice.OTHERS_RAN_FIRST}" * late,
            "artifact": report.account,
            "status": "error" if report.is_error else "success",
        }
        last = self._recorded[-1]
        return {
            m.id: m.model_copy(update=fields if m is last else {"artifact": None})
            for m in self._recorded
        }
