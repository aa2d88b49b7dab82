"""A pair programmer for the terminal: python pair_programmer.py openai:gpt-6.1-sol [FILES]

Type a request, or one of these:

  /add FILE...      show these files to the model (globs work)
  /drop FILE...     stop showing them
  /code TEXT        ask for a change
  /ask TEXT         ask about the code; nothing can be written
  /architect TEXT   have one model design a change, and another make it
  /chat-mode MODE   choose what plain text does: code, ask or architect
  /undo             take back the last change
  /help [QUESTION]  show this, or answer from the kit's manual
  /quit             leave
"""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import click
from pydantic_ai import Agent, ModelMessage, ModelRequest, UserPromptPart
from pydantic_ai.exceptions import AgentRunError, UserError

from search_replace import (
    ApplyResult,
    Editor,
    Plan,
    SearchReplaceError,
    check_syntax,
    format_for,
    list_files,
)
from search_replace_pydantic_ai import SearchReplace

Mode = Literal["code", "ask", "architect"]
MODES: dict[str, Mode] = {"code": "code", "ask": "ask", "architect": "architect"}
MANUAL = Path(__file__).resolve().parent.parent / "docs"
RETRIES = 3


def say(text: str, colour: str | None = None) -> None:
    """Neither a model nor a file gets to send the terminal a control character."""
    shown = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
    click.secho(shown, fg=None if os.environ.get("NO_COLOR") else colour)


async def approve(plan: Plan) -> bool | str:
    """Async, so that it runs on the main thread, the only one that Ctrl-C interrupts."""
    for line in plan.diff.replace("\r\n", "\n").split("\n")[:-1]:
        say(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
    for note in plan.notes:
        say(note, "yellow")
    try:
        answer = input("Apply? [y]es, [n]o, or say what to do instead: ").strip()
    except KeyboardInterrupt:
        raise Declined from None
    if answer.lower() in ("y", "yes"):
        return True
    if answer.lower() in ("", "n", "no"):
        raise Declined
    return answer


class Declined(Exception):
    """Ends the run at once: a plain "no" is not worth another request."""


@dataclass
class Chat:
    root: Path
    model: str
    editor_model: str
    map_tokens: int
    mode: Mode = "code"
    files: list[str] = field(default_factory=list)
    history: list[ModelMessage] = field(default_factory=list)
    results: list[ApplyResult] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.editor = Editor(self.root, checks=[check_syntax])

    def send(self, mode: Mode, text: str) -> None:
        edits = SearchReplace(
            self.editor,
            chat_mode=mode,
            editor_model=self.editor_model if mode == "architect" else None,
            format=format_for,
            files=self.files,
            view_file=True,
            repo_map="prompt",
            map_tokens=self.map_tokens,
            max_retries=RETRIES,
            approve=approve,
            on_result=self.landed,
            on_failure=lambda feedback, _: say(feedback.partition("\n")[0], "yellow"),
        )
        agent = Agent(self.model, retries={"output": RETRIES}, capabilities=[edits])
        written = len(self.results)
        result = agent.run_sync(text, message_history=self.history)
        self.history = result.all_messages()
        if mode != "code" or len(self.results) == written:
            say(result.output)

    def landed(self, result: ApplyResult) -> None:
        if result.paths:
            self.results.append(result)
            self.files += [c.path for c in result.changes if c.after and c.path not in self.files]
            say(f"Changed {', '.join(result.paths)}.", "green")

    def matching(self, patterns: str) -> list[str]:
        found = []
        for pattern in shlex.split(patterns):
            paths = sorted(self.root.glob(os.path.relpath(self.root / pattern, self.root)))
            names = [path.relative_to(self.root).as_posix() for path in paths if self.holds(path)]
            found += names
            if not names:
                say(f"No file matches {pattern}.", "red")
        return found

    def holds(self, path: Path) -> bool:
        return path.is_file() and path.resolve().is_relative_to(self.root)

    def show_files(self, files: list[str]) -> None:
        self.files = list(dict.fromkeys(files))
        say(f"In the chat: {', '.join(self.files) or 'no files'}.")

    def undo(self) -> None:
        if not self.results:
            say("Nothing to undo.")
            return
        paths = ", ".join(self.editor.undo(self.results[-1]).paths)
        self.results.pop()
        self.history.append(ModelRequest([UserPromptPart(f"I undid your last change to {paths}.")]))
        say(f"Restored {paths}.", "green")

    def help(self, question: str) -> None:
        if not question:
            say(__doc__ or "")
            return
        pages = list_files(
            {page.name: page.read_text("utf-8") for page in sorted(MANUAL.glob("*.md"))}
        )
        rules = f"Answer from this manual alone, and name the page.\n\n{__doc__}\n{pages}"
        say(Agent(self.model, instructions=rules).run_sync(question).output)

    def handle(self, line: str) -> None:
        command, _, rest = (
            line.partition(" ") if line.startswith("/") else (f"/{self.mode}", "", line)
        )
        name, rest = command[1:], rest.strip()
        if name in MODES and rest:
            self.send(MODES[name], rest)
        elif name in MODES or (name == "chat-mode" and rest in MODES):
            self.mode = MODES[rest or name]
        elif name == "chat-mode":
            say(f"The modes are {', '.join(MODES)}.", "red")
        elif name == "add":
            self.show_files(self.files + self.matching(rest))
        elif name == "drop":
            dropped = self.matching(rest) if rest else self.files
            self.show_files([path for path in self.files if path not in dropped])
        elif name == "undo":
            self.undo()
        elif name == "help":
            self.help(rest)
        else:
            say(f"There is no {command}. Try /help.", "red")


@click.command(help=__doc__.partition(":")[0] if __doc__ else None)
@click.argument("model")
@click.argument("files", nargs=-1)
@click.option("--root", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--editor-model", help="Makes the architect's changes. By default, MODEL.")
@click.option("--map-tokens", type=click.IntRange(min=1), default=1024, show_default=True)
def main(
    model: str, files: tuple[str, ...], root: Path, editor_model: str | None, map_tokens: int
) -> None:
    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    chat = Chat(root.resolve(), model, editor_model or model, map_tokens)
    chat.show_files(chat.matching(shlex.join(files)))
    say("Type a request, or /help.")
    while True:
        try:
            line = input(f"{chat.mode}> ").strip()
            if line in ("/quit", "/exit"):
                return
            if line:
                chat.handle(line)
        except EOFError:
            return
        except Declined:
            say("Nothing was written.")
        except KeyboardInterrupt:
            say("\nStopped. Ctrl-D leaves.")
        except (SearchReplaceError, AgentRunError, UserError, ImportError, ValueError) as error:
            say(str(error), "red")


if __name__ == "__main__":
    main()
