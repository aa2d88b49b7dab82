"""Settle an agent's latest reply: hand it to the flow, and put the answer into messages."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.func import task
from langgraph.types import interrupt

from search_replace.agent import Flow, Report, RunState, Step, resolved

from .messages import is_cut_off, reply_text

RECORDED = "search_replace_call"
FEEDBACK = "search_replace_feedback"
MODEL_NAME = "search_replace_model"
WAITING = Step(RunState()).report().message


class Turn:
    """A reply, and the tool results after it."""

    def __init__(self, flow: Flow, reply: AIMessage, after: Sequence[AnyMessage]) -> None:
        self._flow, self._reply = flow.for_model(reply.response_metadata.get(MODEL_NAME)), reply
        self._results = {m.tool_call_id: m for m in after if isinstance(m, ToolMessage)}
        tool = flow.edit_tool.name if flow.edit_tool else None
        results = (self._results.get(c["id"] or "") for c in reply.tool_calls if c["name"] == tool)
        self._recorded = [
            m for m in results if m and isinstance(m.artifact, dict) and RECORDED in m.artifact
        ]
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
        if self._invalid or self._recorded:
            cut_off = bool(self._invalid) or is_cut_off(self._reply.response_metadata)
            return self._flow.on_calls(
                state, [m.artifact[RECORDED] for m in self._recorded], cut_off=cut_off
            )
        if at_end or self._reply.tool_calls:
            return self._flow.on_reply(state, reply_text(self._reply), final=at_end)
        return Step(state)  # Another middleware sent the model back, and so refused the reply.

    def answer(self, report: Report) -> list[AnyMessage]:
        """New messages, and the last recorded call's message rewritten with the real result."""
        fields = {
            "content": report.message,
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
