"""What the tools keep of one run, between the SDK's calls of them and of the hooks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from search_replace.agent import (
    Calls,
    Decision,
    End,
    Event,
    Flow,
    Reply,
    Report,
    RunState,
    decoded,
    in_thread,
)

from .conversation import Conversation, Item, calls_in, text_of
from .saved import Saved, Saves, key_of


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
    saves: Saves
    publish: Callable[[RunState], None]
    state: RunState = field(default_factory=RunState)
    key: str = ""
    """That of the run's last edit call, under which its state is saved."""
    has_asked: bool = False
    has_ended: bool = False
    """An agent has handed off. The next one may have these tools too."""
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
        self._become(step.state)
        self.has_stray_edits &= step.result is None
        return step.report()

    def _become(self, state: RunState) -> None:
        self.state = state
        self.publish(state)

    def resume(self, key: str, saved: Saved) -> None:
        self.key = key
        self._become(RunState.from_json(saved.state))

    def save(self) -> None:
        """A proposal counts once the other calls have arrived, or it could overrule a guardrail."""
        report, others = self.batch.report, list(self.batch.calls)[:-1]
        waits = report and report.is_proposal and self.batch.arrived == set(others)
        proposal = report.account if report and waits else None
        self.saves.put(self.key, Saved(self.state.to_json(), proposal))

    async def before_request(self, system: str | None, items: list[Item]) -> None:
        self._raise_error()
        if not (self.has_asked or self.key):
            self.publish(self.state)
            self._take_up(items)
        self.has_asked = True
        await self.after_tools()
        if self.state.proposed:  # The SDK calls no tool for a call that was rejected.
            call_id = self.key.rpartition(":")[0]
            results = (i for i in items[::-1] if "output" in i and i.get("call_id") == call_id)
            await self.handle(Decision(text_of(next(results, {}).get("output"))))
            self.save()
            self._raise_error()
        self.conversation.read_request(system, items)

    def _take_up(self, items: list[Item]) -> None:
        """Go on from the conversation's last edit call, if the run that made it has not ended."""
        if calls := calls_in(items):
            keys = [key_of(c["call_id"], c["arguments"]) for c in calls if self._is_edit(c)][-1:]
        else:
            keys = [self.saves.key_for(i.get("call_id", "")) for i in items if "output" in i]
        for key in keys:
            if saved := self.saves.get(key):
                self.resume(key, saved)
                if "output" not in items[-1]:
                    self._begin_new_task()

    def _begin_new_task(self) -> None:
        """What was written still belongs to the run, but nothing is owed any more."""
        self.state, self.has_ended = self.state.without_edits(), False

    async def judge(self, batch: Batch) -> Report:
        if batch.report is None:
            arguments = [*map(decoded, batch.calls.values())]
            batch.report = await self.handle(replace(batch.event, arguments=arguments))
        return batch.report

    async def receive(self, calls: Iterable[Mapping[str, str]], text: str, cut_off: bool) -> None:
        """Take a reply that calls tools, before any of them runs."""
        edits = {call["call_id"]: call["arguments"] for call in calls if self._is_edit(call)}
        self.batch = Batch(edits, Calls(text=text, cut_off=cut_off, expected=len(edits)))
        if edits and self.has_ended:
            self._begin_new_task()
        if edits:
            self.saves.take(self.key)
            self.key = key_of(*list(edits.items())[-1])
        elif self.flow.has_edits(text):
            await self.handle(Reply(text, final=False))
            self.has_stray_edits = True

    async def after_tools(self) -> None:
        """If a guardrail stopped one edit call, the others were waiting for it in vain."""
        batch, self.batch = self.batch, Batch()
        if batch.arrived and batch.report is None:
            arrived = [text for id, text in batch.calls.items() if id in batch.arrived]
            await self.handle(replace(batch.event, arguments=arrived))
            self.save()
        self._raise_error()

    async def end(self, text: str) -> None:
        """A hook cannot send the model back, so whatever is still open is unresolved."""
        await self.after_tools()
        # A file left broken gets feedback here. Nobody can send that, and it is no failure.
        reports = [await self.handle(Reply(text))]
        self._raise_error()
        reports.append(await self.handle(End()))
        if self.has_stray_edits and any(r.account and r.account["notes"] for r in reports):
            await self.handle(End(lost=True))
        self.saves.take(self.key)
        self._raise_error()
        self.has_stray_edits = False
        self.has_ended = True

    def _is_edit(self, call: Mapping[str, Any]) -> bool:
        arguments = decoded(call["arguments"])
        return any(t.name == call["name"] and t.is_edit(arguments) for t in self.flow.tools)

    def _raise_error(self) -> None:
        if self.error:
            self.saves.take(self.key)
            raise self.error


def answer(message: str) -> Report:
    """A call's result that is no step of the flow."""
    return Report("", None, message, None)
