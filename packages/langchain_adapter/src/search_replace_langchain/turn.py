"""Settle an agent's latest reply: hand it to the flow, and put the answer into messages."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, TypeGuard

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.func import task
from langgraph.types import interrupt

from search_replace.agent import Flow, Notice, Report, RunState, Step, resolved

from .messages import is_cut_off, reply_text, stopped_short

RECORDED = "search_replace_call"
FEEDBACK = "search_replace_feedback"
MODEL_NAME = "search_replace_model"


def is_recorded(message: AnyMessage) -> TypeGuard[ToolMessage]:
    """Whether this is the result of an edit call that is not settled yet."""
    artifact = message.artifact if isinstance(message, ToolMessage) else None
    return isinstance(artifact, dict) and RECORDED in artifact


def unsettled(flow: Flow, history: Sequence[AnyMessage], marked: str | None) -> "Turn | None":
    """The reply whose edit calls were recorded, or else the one that the model node marked."""
    recorded = next((i for i, m in enumerate(history) if flow.edit_tool and is_recorded(m)), None)
    for index in reversed(range(len(history) if recorded is None else recorded)):
        reply = history[index]
        if isinstance(reply, AIMessage) and (recorded is not None or reply.id == marked):
            return Turn(flow, reply, history[index + 1 :])
    return None


class Turn:
    """A reply, and the messages after it."""

    def __init__(self, flow: Flow, reply: AIMessage, after: Sequence[AnyMessage]) -> None:
        self._flow, self._reply = flow.for_model(reply.response_metadata.get(MODEL_NAME)), reply
        self._results = {m.tool_call_id: m for m in after if isinstance(m, ToolMessage)}
        self._overruled = any(not isinstance(message, ToolMessage) for message in after)
        tool = flow.edit_tool.name if flow.edit_tool else None
        self._recorded = [message for message in after if tool and is_recorded(message)]
        self._invalid = [call for call in reply.invalid_tool_calls if tool and call["name"] == tool]

    def settle(self, state: RunState, *, at_end: bool) -> Report:
        if not self._flow.pauses:
            return self._take(state, at_end).report()

        # The node starts again after `interrupt`. A task's result is kept, and so is the plan.
        @task
        def plan_edits() -> list[Any]:
            return list(self._take(state, at_end).report())

        future: Any = plan_edits()
        report = Report(*(future.result() if isinstance(future, Future) else resolved(future)))
        if not report.is_proposal:
            return report
        return self._flow.decide(
            RunState.from_json(report.state), interrupt(report.account)
        ).report()

    def _take(self, state: RunState, at_end: bool) -> Step:
        flow, metadata, text = self._flow, self._reply.response_metadata, reply_text(self._reply)
        if self._invalid or self._recorded:
            # Streaming mends half a call into valid JSON, so only the metadata shows the cut.
            cut_off = bool(self._invalid) or is_cut_off(metadata) or stopped_short(metadata)
            calls = [message.artifact[RECORDED] for message in self._recorded]
            return flow.on_calls(state, calls, cut_off=cut_off)
        if not self._overruled and (at_end or self._reply.tool_calls):
            return flow.on_reply(state, text, final=at_end)
        # Another middleware has answered the reply, or sent the model back.
        if at_end and (
            error := flow.unresolved(state, lost=flow.reads_text and flow.has_edits(text))
        ):
            raise error
        return Step(state)

    def answer(self, report: Report) -> list[AnyMessage]:
        """New messages, and the last recorded call's message rewritten with the real result."""
        late = not report.feedback and len(self._reply.tool_calls) > len(self._recorded)
        fields = {
            "content": report.message + f"\n{Notice.OTHERS_RAN_FIRST}" * late,
            "artifact": report.account,
            "status": "error" if report.feedback else "success",
        }
        messages: list[AnyMessage] = [
            m.model_copy(update={"artifact": None}) for m in self._recorded[:-1]
        ]
        messages += [message.model_copy(update=fields) for message in self._recorded[-1:]]
        for call in self._invalid:
            result = self._results.get(call["id"] or "") or ToolMessage("", tool_call_id=call["id"])
            messages.append(result.model_copy(update=fields))
        if report.feedback and not messages:
            messages.append(HumanMessage(report.feedback, additional_kwargs={FEEDBACK: True}))
        return messages
