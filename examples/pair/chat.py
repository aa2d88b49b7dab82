"""The conversation: each turn is one run of an agent that has the kit."""

from collections.abc import AsyncIterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from uuid import uuid4

from pydantic_ai import (
    Agent,
    AgentStreamEvent,
    FunctionToolCallEvent,
    ModelMessage,
    PartDeltaEvent,
    PartEndEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)

from search_replace import ApplyResult, Editor, Plan, check_syntax
from search_replace_pydantic_ai import EditEvent, SearchReplace

from .keyboard import Keyboard
from .screen import Screen

Mode = Literal["code", "ask", "architect"]
# The history is shared with other programs. A run's id is the label of its writes.
_OWN_LABEL = "pair-"
_READING_TOOLS = ("view_file", "search_files", "list_files")


class Declined(Exception):
    """Ends the run at once: a plain "no" is not worth another request."""


@dataclass
class Chat:
    root: Path
    model: str
    editor_model: str
    map_tokens: int
    screen: Screen
    keyboard: Keyboard
    mode: Mode = "code"
    files: list[str] = field(default_factory=list)
    test_command: list[str] = field(default_factory=list)
    messages: list[ModelMessage] = field(default_factory=list)
    news: list[str] = field(default_factory=list)
    """What happened outside the conversation. It goes to the model with the next request."""

    def __post_init__(self) -> None:
        self._editor = Editor(self.root, checks=[check_syntax], history=True)

    def send(self, mode: Mode, request: str) -> None:
        edits = SearchReplace(
            self._editor,
            mode="tool",
            chat_mode=mode,
            editor_model=self.editor_model if mode == "architect" else None,
            files=self.files,
            explore=True,
            repo_map="prompt",
            map_tokens=self.map_tokens,
            verify=self.test_command if self.test_command and mode != "ask" else None,
            on_unresolved="report",
            approve=self._approve,
            on_preview=self.screen.preview,
            on_result=self._written,
        )
        agent = Agent(self.model, capabilities=[edits])
        prompt = "\n\n".join([*self.news, request])
        # A run that is stopped leaves no messages, so this is all that the model would learn of it.
        self.news.append(f"Earlier I asked this, but your turn was stopped:\n{request}")
        self.screen.start()
        try:
            run = agent.run_sync(
                prompt,
                message_history=self.messages,
                run_id=_OWN_LABEL + uuid4().hex,
                event_stream_handler=self._watch,
            )
        finally:
            self.screen.stop()
        self.messages, self.news = run.all_messages(), []

    def undo(self) -> None:
        """Take back the latest turn. The history is on disk, so this works after a restart."""
        entries = self._editor.history()
        if not entries:
            self.screen.say("Nothing to undo.")
        elif not entries[0].label.startswith(_OWN_LABEL):
            advice = "Another program made the latest change. Use `search-replace undo` for that."
            self.screen.say(advice, "red")
        else:
            self._restored(self._editor.rewind(entries[0].label), "I undid your last change")

    def redo(self) -> None:
        self._restored(self._editor.redo(), "I brought back a change that I had undone")

    def _restored(self, result: ApplyResult, news: str) -> None:
        paths = ", ".join(result.paths) or "nothing"
        self._follow(result)
        self.news.append(f"{news}, which restored {paths}.")
        self.screen.diff(result.diff)
        self.screen.say(f"Restored {paths}.", "green")

    async def _watch(self, ctx: object, events: AsyncIterable[AgentStreamEvent]) -> None:
        async for event in events:
            match event:
                case (
                    PartStartEvent(part=TextPart(content=words))
                    | PartDeltaEvent(delta=TextPartDelta(content_delta=words))
                ):
                    self.screen.add_words(words)
                case PartEndEvent():
                    self.screen.keep_words()
                case FunctionToolCallEvent(part=call) if call.tool_name in _READING_TOOLS:
                    arguments = " ".join(map(str, call.args_as_dict().values()))
                    self.screen.say(f"{call.tool_name} {arguments}", "dim")
                case EditEvent():
                    self._report(event)

    def _report(self, event: EditEvent) -> None:
        self.screen.preview("")
        for failure in () if event.unresolved else event.failures:
            cause = failure["cause"].replace("_", " ")
            self.screen.say(f"An edit of {failure['path']} did not apply: {cause}.", "yellow")
        if event.verified is not None:
            verdict = ("The tests pass.", "green") if event.verified else ("The tests fail.", "red")
            self.screen.say(*verdict)
        if event.unresolved:
            self.screen.say("The model gave up. Its last edits were not written.", "red")

    async def _approve(self, plan: Plan) -> bool | str | Plan:
        """Async, so that it runs on the main thread, the only one that Ctrl-C interrupts."""
        self.screen.stop()
        self.screen.diff(plan.diff)
        for note in plan.notes:
            self.screen.say(note, "yellow")
        answer = await self.keyboard.answer("Apply? [y]es, [n]o, [p]ick hunks, or say what to do: ")
        verdicts = {"y": True, "yes": True, "n": False, "no": False, "": False}
        verdict: bool | str | Plan = verdicts.get(answer.lower(), answer)
        if answer.lower() in ("p", "pick"):
            verdict = await self._picked(plan)
        if not verdict:
            raise Declined
        self.screen.start()
        return verdict

    async def _picked(self, plan: Plan) -> Plan:
        """Ask about each hunk, as `git add -p` does. Ctrl-C writes none of them."""
        hunks, chosen = plan.hunks, list[int]()
        for index, hunk in enumerate(hunks):
            self.screen.diff(hunk.diff)
            question = f"({index + 1}/{len(hunks)}) Write? [y]es, [n]o, [a]ll the rest, [q]uit: "
            answer = await self.keyboard.choice(question, "ynaq")
            if not answer:
                raise Declined
            chosen += {"y": [index], "a": range(index, len(hunks))}.get(answer, [])
            if answer in "aq":
                break
        return plan.only(chosen)

    def _written(self, result: ApplyResult) -> None:
        if result.paths:
            self._follow(result)
            self.news.append(f"In that turn you changed {', '.join(result.paths)}.")
            self.screen.say(f"Changed {', '.join(result.paths)}.", "green")

    def _follow(self, result: ApplyResult) -> None:
        """A file in the chat stays in it when it moves, and leaves it when it is deleted."""
        moved = [change.path for change in result.changes if change.moved_from in self.files]
        gone = {change.path for change in result.changes if change.after is None}
        self.files = [path for path in self.files + moved if path not in gone]
