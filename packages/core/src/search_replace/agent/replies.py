"""Decide what a reply is: edits, a design for the editor model, a withdrawal, or an answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..errors import EditsUnresolvedError, ParseError
from ..formats import feedback
from ..formats.registry import sample
from ..parser.withdrawals import withdrawals
from ..types import CutOff, Edit, Outcome, Parsed, WriteFile, as_block
from .conversation import Talk
from .retry import state as states
from .retry.state import Event, Phase, RunState
from .settle import Settler
from .step import Step
from .tools.tool import Tools, text_of


class Replies(NamedTuple):
    settler: Settler
    tools: Tools
    delegate: Callable[[str], Talk[tuple[Outcome, Step]]] | None
    """Has the editor model carry out a design."""

    def on_reply(self, state: RunState, text: str, final: bool, marks: list[str]) -> Talk[Step]:
        try:
            step = yield from self._on_reply(replace(state, mark=""), text, final, marks)
        except EditsUnresolvedError as error:
            error.reply = str(text)
            raise
        return self.settler.verified(step) if final else step

    def _on_reply(self, state: RunState, text: str, final: bool, marks: list[str]) -> Talk[Step]:
        fail, tool = self.settler.fail, self.tools.edit_spec
        if self.settler.config.chat_mode == "ask":
            return Step(state)
        if tool:
            if final and isinstance(text, CutOff):  # It may have been about to call the tool.
                return fail(state, feedback.CUT_OFF, event=Event.PROSE_CUT_OFF)
            if final and not self.delegate and self._has_unsent_edits(state, text):
                return fail(state, feedback.USE_THE_TOOL.format(tool=tool.name))
            if final and (read := self._withdrawn(state, text, Parsed([], (), "tool"))).edits:
                return self.settler.submit(state, read, marks)
        elif isinstance(text, CutOff) and (final or self.has_edits(text)):
            event = Event.FAILED if self.has_edits(text) else Event.PROSE_CUT_OFF
            return fail(state, feedback.CUT_OFF, event=event)
        elif self.delegate:
            return (yield from self._delegated(state, text)) if final else Step(state)
        elif (step := self._submit_text(state, text, marks)) is not None:
            return step
        return self._stopped(state) if final else Step(state)

    def on_calls(
        self,
        state: RunState,
        calls: Sequence[Mapping[str, Any] | str],
        cut_off: bool,
        marks: list[str],
    ) -> Talk[Step]:
        # If a proposal is still here, it was denied without this flow being told.
        state = states.after(state, Event.SETTLED) if state.proposed else state
        if cut_off:
            return self.settler.fail(state, feedback.CUT_OFF)
        try:
            if not self.tools.takes_text:
                step = self.settler.submit(state, self._edits_of(calls), marks)
                return self.settler.counting_no_progress(step)
            text = "\n\n".join(map(text_of, calls))
        except ParseError as error:
            return self._malformed(state, error)
        if self.delegate:
            return (yield from self._delegated(state, text))
        if (submitted := self._submit_text(state, text, marks)) is None:
            return self.settler.fail(state, feedback.NO_EDITS + self._reminder())
        return self.settler.counting_no_progress(submitted)

    def on_edits(self, state: RunState, edits: Sequence[Edit]) -> Step:
        if not edits:
            return self.finish(state)
        try:
            parsed = self.settler.engine.parse(edits)
        except ParseError as error:
            return self._malformed(state, error)
        return self.settler.verified(self.settler.submit(state, parsed, ()))

    def beside_tool_calls(self, state: RunState, text: str) -> Step:
        plain = self.settler.config.chat_mode == "code" and not self.tools.edit_spec
        if plain and self.has_edits(text):
            return self.settler.fail(state, feedback.BESIDE_TOOL_CALLS)
        return Step(replace(state, mark=""))

    def finish(self, state: RunState) -> Step:
        return self.settler.verified(self._stopped(replace(state, mark="")))

    def _stopped(self, state: RunState) -> Step:
        config = self.settler.config
        needs_edits = config.require_edits and config.chat_mode != "ask" and not state.answered
        if needs_edits and state.phase in (Phase.IDLE, Phase.AWAITING_EDITS):
            message = feedback.NO_EDITS + self._reminder()
            return self.settler.fail(state, message, event=Event.NO_EDITS)
        if states.is_outstanding(state):
            why = "The run ended with edits unresolved"
            return self.settler.abandon(state, states.unresolved(state, why))
        return Step(state)

    def has_edits(self, text: str) -> bool:
        try:
            return bool(self.settler.engine.parse(str(text)).edits)
        except ParseError:
            return True

    def _has_unsent_edits(self, state: RunState, text: str) -> bool:
        """After a write, edits in the text are a summary, unless they would change more."""
        if not state.answered:
            return self.has_edits(text)
        try:
            return bool(self.settler.engine.plan(self.settler.engine.parse(str(text))))
        except ParseError as error:
            return "tool call" in str(error)
        except ValueError:
            return False

    def previewed(self, arguments: object) -> list[Edit]:
        edits = self.tools.edits_of(arguments)
        overwrites = self.tools.dialect != "patch"
        return [replace(e, overwrite=overwrites) if isinstance(e, WriteFile) else e for e in edits]

    def _edits_of(self, calls: Sequence[Mapping[str, Any] | str]) -> Parsed:
        engine = self.settler.engine
        read = [engine.parse(self.tools.edits_of(call)) for call in calls]
        edits = [edit for each in read for edit in each.edits]
        notes = tuple(dict.fromkeys(note for each in read for note in each.notes))
        return engine.parse(Parsed(edits, notes, self.tools.dialect))

    def _submit_text(self, state: RunState, text: str, marks: list[str]) -> Step | None:
        """None if the text has no edits."""
        try:
            parsed = self._withdrawn(state, text, self.settler.engine.parse(str(text)))
        except ParseError as error:
            return self._malformed(state, error)
        return self.settler.submit(state, parsed, marks) if parsed.edits else None

    @staticmethod
    def _withdrawn(state: RunState, text: str, parsed: Parsed) -> Parsed:
        """`parsed` with the reply's WITHDRAW lines, other than those in a file's new text."""
        if state.phase is not Phase.AWAITING_FIX or "WITHDRAW" not in text.upper():
            return parsed
        quoted = "\n".join(f"{b.original}\n{b.updated}" for b in map(as_block, parsed.edits))
        content = withdrawals(quoted)
        meant = [each for each in withdrawals(text) if each not in content]
        return parsed._replace(edits=[*meant, *parsed.edits])

    def _malformed(self, state: RunState, error: ParseError) -> Step:
        held = len(states.held_edits(state.slots))
        return self.settler.fail(state, feedback.malformed(str(error), held) + self._reminder())

    def _reminder(self) -> str:
        if self.delegate or (self.tools.edit_spec and not self.tools.takes_text):
            return ""
        engine = self.settler.engine
        shown = engine.planner().targets.shown
        return feedback.reminder(sample(engine.format, next(iter(shown), "path/to/file")), shown)

    def _delegated(self, state: RunState, description: str) -> Talk[Step]:
        assert self.delegate
        if states.has_given_up(state):
            return self.settler.give_up(state)
        try:
            _, step = yield from self.delegate(description)
        except EditsUnresolvedError as error:
            return self.settler.fail(state, feedback.editor_failed(str(error)), error.failures)
        if step.proposal is not None:
            return self.settler.counting_no_progress(self.settler.propose(state, step.proposal))
        if self.tools.edit_spec:
            return self.settler.fail(state, feedback.editor_failed("It sent no edits."), ())
        return self._stopped(state)
