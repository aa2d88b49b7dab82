"""What the tools keep of one run, between the SDK's calls of them and of the hooks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from search_replace.agent import (
    Calls,
    End,
    Event,
    Flow,
    Reply,
    Report,
    RunState,
    decoded,
    in_thread,
)

from .conversation import Conversation


@dataclass
class Batch:
    """The edit calls of one reply."""

    calls: dict[str, str] = field(default_factory=dict)
    """The arguments of each, by its id."""
    event: Calls = field(default_factory=Calls)
    arrived: set[str] = field(default_factory=set)
    """The calls that got past the guardrails."""
    report: Report | None = None


@dataclass
class Run:
    flow: Flow
    conversation: Conversation
    state: RunState = field(default_factory=RunState)
    batch: Batch = field(default_factory=Batch)
    has_stray_edits: bool = False
    """The text beside some other tool's call had edits. Only a write reminds the model of them."""
    error: Exception | None = None
    """Raised by the next hook, since the SDK wraps or swallows what a tool raises."""

    async def handle(self, event: Event) -> Report:
        marks, texts = [*self.conversation.marks], [*self.conversation.texts]
        try:
            step = await in_thread(
                lambda: self.flow.handle(self.state, event, marks=marks, texts=texts)
            )
        except Exception as error:
            self.error = error
            return answer(str(error))
        self.state = step.state
        self.has_stray_edits &= step.result is None
        return step.report()

    async def judge(self, batch: Batch) -> Report:
        if batch.report is None:
            arguments = [*map(decoded, batch.calls.values())]
            batch.report = await self.handle(replace(batch.event, arguments=arguments))
        return batch.report

    async def receive(self, calls: Iterable[Mapping[str, str]], text: str, cut_off: bool) -> None:
        """Take a reply that calls tools, before any of them runs."""
        edits = {call["call_id"]: call["arguments"] for call in calls if self._is_edit(call)}
        self.batch = Batch(edits, Calls(text=text, cut_off=cut_off, expected=len(edits)))
        if not edits and self.flow.has_edits(text):
            await self.handle(Reply(text, final=False))
            self.has_stray_edits = True

    async def after_tools(self) -> None:
        """If a guardrail stopped one edit call, the others were waiting for it in vain."""
        batch, self.batch = self.batch, Batch()
        if batch.arrived and batch.report is None:
            arrived = [text for id, text in batch.calls.items() if id in batch.arrived]
            await self.handle(replace(batch.event, arguments=arrived))
        self._raise_error()

    async def end(self, text: str) -> None:
        """A hook cannot send the model back, so whatever is still open is unresolved."""
        await self.after_tools()
        report = await self.handle(Reply(text))
        self._raise_error()
        is_missing = report.account is not None and bool(report.account["notes"])
        await self.handle(End(lost=self.has_stray_edits and is_missing))
        self._raise_error()

    def _is_edit(self, call: Mapping[str, Any]) -> bool:
        arguments = decoded(call["arguments"])
        return any(t.name == call["name"] and t.is_edit(arguments) for t in self.flow.tools)

    def _raise_error(self) -> None:
        if self.error:
            raise self.error


def answer(message: str) -> Report:
    """A call's result that is no step of the flow."""
    return Report("", None, message, None)
