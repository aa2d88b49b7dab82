"""Decide what each event means: edits, a design for the editor model, a decision, or an answer."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ..errors import EditsUnresolvedError, ParseError, UsageError
from ..formats import feedback, notices
from ..formats.registry import sample
from ..parser.orders import orders
from ..types import Edit, Outcome, Parsed, WriteFile, as_block
from . import finish
from .conversation import Talk
from .events import Calls, Decision, Edits, End, Event, Reply, Unapplied
from .retry import state as states
from .retry.state import LeftOut, Phase, RunState
from .seen import Seen
from .settle import Settler
from .step import Step
from .tools.tool import Tools, decoded, text_of

_THROUGH_AN_EDIT = r"(?ms).*?(?:^>+ REPLACE\n(?:`{3,}$)?|^`{3,}\n\n|\Z)"
_MOST_SALVAGED = 100


class Replies(NamedTuple):
    settler: Settler
    tools: Tools
    delegate: Callable[[str], Talk[tuple[Outcome, Step]]] | None
    """Has the editor model carry out a design."""

    def handle(self, state: RunState, event: Event, seen: Seen) -> Talk[Step]:
        settler = self.settler
        match event:
            case Reply(text, final):
                try:
                    step = yield from self._reply(state, event, seen)
                except EditsUnresolvedError as error:
                    error.reply = text
                    raise
                return finish.checked(settler, step, can_ask=event.can_ask) if final else step
            case Calls():
                return settler.counting_no_progress((yield from self._calls(state, event, seen)))
            case Edits():
                return finish.checked(settler, self._edits(state, event, seen), can_ask=False)
            case Unapplied(text, why):
                if self._reads_text and self.has_edits(text):
                    return settler.fail(self._leaving_out(state, text), notices.UNAPPLIED[why])
                return Step(state)
            case Decision(verdict, final):
                step = settler.decide(state, verdict)
                return finish.checked(settler, step) if final else step
            case End(lost):
                return finish.ended(settler, state, seen, lost=lost)
        raise UsageError(f"Expected an event, not {type(event).__name__}.")

    @property
    def _reads_text(self) -> bool:
        return self.settler.config.chat_mode == "code" and not self.tools.edit_spec

    def _reply(self, state: RunState, reply: Reply, seen: Seen) -> Talk[Step]:
        text, tool = reply.text, self.tools.edit_spec
        if self.settler.config.chat_mode == "ask":
            return Step(state)
        if reply.cut_off and not tool and self.has_edits(text):
            return self.settler.fail(state, feedback.CUT_OFF)
        if reply.cut_off and reply.final and not states.has_given_up(state):
            # It may have been about to send edits. A shorter answer is enough.
            return self.settler.ask_again(states.retried(state), feedback.CUT_OFF)
        if self._reads_text and (step := self._submit_text(state, text, seen)) is not None:
            return step
        if not reply.final:
            return Step(state if self.delegate else self._leaving_out(state, text))
        if self.delegate and not tool and text:
            return (yield from self._delegated(state, text, seen))
        if tool and not self.delegate and self._has_unsent_edits(state, text):
            return self.settler.fail(state, notices.USE_THE_TOOL.format(tool=tool.name))
        if tool and (read := self._with_orders(state, text, Parsed([], (), "tool"))).edits:
            return self.settler.submit(state, read, seen)
        return self._stopped(state, seen)

    def _calls(self, state: RunState, calls: Calls, seen: Seen) -> Talk[Step]:
        # If a proposal is still here, it was denied without this flow being told.
        state = states.closed(state) if state.proposed else state
        if calls.cut_off:
            return self.settler.fail(state, feedback.CUT_OFF)
        if not calls.is_complete:
            state = self._leaving_out(state, *calls.arguments)
            return self.settler.fail(state, notices.CALL_STOPPED)
        if not self.delegate:
            state = self._leaving_out(state, calls.text)
        try:
            if not self.tools.takes_text:
                parsed = self._with_orders(state, calls.text, self._edits_of(calls.arguments))
                return self.settler.submit(state, parsed, seen)
            text = "\n\n".join(map(text_of, calls.arguments))
        except ParseError as error:
            return self._malformed(self._leaving_out(state, *calls.arguments), error)
        if self.delegate:
            return (yield from self._delegated(state, text, seen))
        step = self._submit_text(state, text, seen)
        return step or self.settler.fail(state, notices.NO_EDITS + self._reminder())

    def _edits(self, state: RunState, event: Edits, seen: Seen) -> Step:
        if not event.edits:
            return self._stopped(state, seen)
        try:
            parsed = self.settler.engine.parse(event.edits)
        except ParseError as error:
            return self._malformed(state, error)
        return self.settler.submit(state, parsed, seen)

    def _stopped(self, state: RunState, seen: Seen) -> Step:
        config = self.settler.config
        needs_edits = config.require_edits and config.chat_mode != "ask" and not state.answered
        if needs_edits and state.phase in (Phase.IDLE, Phase.AWAITING_EDITS):
            message = notices.NO_EDITS + self._reminder()
            return self.settler.ask_again(states.asked_for_edits(state, message), message)
        return finish.stopped(self.settler, state, seen)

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
            return bool(self.settler.engine.plan(self.settler.engine.parse(text)))
        except ParseError as error:
            return error.rule == "call_in_text"
        except ValueError:
            return False

    def previewed(self, arguments: object) -> list[Edit]:
        edits = self.tools.edits_of(arguments)
        overwrites = self.tools.dialect != "patch"
        return [replace(e, overwrite=overwrites) if isinstance(e, WriteFile) else e for e in edits]

    def _edits_of(self, calls: Iterable[Mapping[str, Any] | str]) -> Parsed:
        engine = self.settler.engine
        read = [engine.parse(self.tools.edits_of(call)) for call in calls]
        edits = [edit for each in read for edit in each.edits]
        notes = tuple(dict.fromkeys(note for each in read for note in each.notes))
        return engine.parse(Parsed(edits, notes, self.tools.dialect))

    def _submit_text(self, state: RunState, text: str, seen: Seen) -> Step | None:
        """None if the text has no edits."""
        try:
            parsed = self._with_orders(state, text, self.settler.engine.parse(text))
        except ParseError as error:
            return self._malformed(self._leaving_out(state, text), error)
        return self.settler.submit(state, parsed, seen) if parsed.edits else None

    @staticmethod
    def _with_orders(state: RunState, text: str, parsed: Parsed) -> Parsed:
        """`parsed` with the reply's WITHDRAW and REWRITE lines, but for those in a file's text."""
        if state.phase is not Phase.AWAITING_FIX:
            return parsed
        quoted = "\n".join(f"{b.original}\n{b.updated}" for b in map(as_block, parsed.edits))
        content = orders(quoted)
        meant = [each for each in orders(text) if each not in content]
        return parsed._replace(edits=[*meant, *parsed.edits])

    def _leaving_out(self, state: RunState, *unapplied: Mapping[str, Any] | str) -> RunState:
        """Remember the edits in these texts or calls, to see whether the model sends them again."""
        edits = [edit for each in unapplied if each for edit in self._readable_edits(each)]
        known = [*map(states.edit_of, (*state.slots, *state.untold, *state.told))]
        new = [edit for edit in dict.fromkeys(edits[:_MOST_SALVAGED]) if edit not in known]
        return states.with_left_out(state, LeftOut((*state.untold, *new), state.told))

    def _readable_edits(self, given: Mapping[str, Any] | str) -> list[Edit]:
        """All its edits, or if it is malformed, those that are well formed by themselves."""
        call = decoded(given)
        if isinstance(call, Mapping) and isinstance(call.get("text"), str):
            call = call["text"]
        parts: list[Any]
        if isinstance(call, str):
            parts = re.findall(_THROUGH_AN_EDIT, call)
        else:
            items = call.get("edits")
            parts = [{"edits": [item]} for item in items] if isinstance(items, list) else []
        return self._read(call) or [e for part in parts[:_MOST_SALVAGED] for e in self._read(part)]

    def _read(self, part: Mapping[str, Any] | str) -> list[Edit]:
        with suppress(ParseError):
            reply = part if isinstance(part, str) else self.tools.edits_of(part)
            return self.settler.engine.parse(reply).edits
        return []

    def _malformed(self, state: RunState, error: ParseError) -> Step:
        held = len(states.held_edits(state.slots))
        return self.settler.fail(state, notices.malformed(str(error), held) + self._reminder())

    def _reminder(self) -> str:
        if self.delegate or (self.tools.edit_spec and not self.tools.takes_text):
            return ""
        engine = self.settler.engine
        shown = engine.planner().targets.shown
        return notices.reminder(sample(engine.format, next(iter(shown), "path/to/file")), shown)

    def _delegated(self, state: RunState, description: str, seen: Seen) -> Talk[Step]:
        assert self.delegate
        if states.has_given_up(state):
            return self.settler.give_up(state, state.problem)
        try:
            _, step = yield from self.delegate(description)
        except EditsUnresolvedError as error:
            state = states.holding(state, error.failures, {})
            return self.settler.fail(state, notices.editor_failed(str(error)))
        if step.proposal is not None:
            return self.settler.propose(state, step.proposal)
        if self.tools.edit_spec:
            state = states.holding(state, (), {})
            return self.settler.fail(state, notices.editor_failed("It sent no edits."))
        return self._stopped(state, seen)
