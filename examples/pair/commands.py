"""Type a request, or one of these:

  /add PATH...      show files or folders to the model (globs work)
  /drop [PATH...]   stop showing them
  /code TEXT        ask for a change
  /ask TEXT         ask about the code; nothing can be written
  /architect TEXT   have one model design a change, and another make it
  /chat-mode MODE   choose what plain text does: code, ask or architect
  /test [COMMAND]   run the tests now, and after each later change
  /undo             take back the last turn, also after a restart
  /redo             restore what the last undo took back
  /help [QUESTION]  show this, or answer from the kit's manual
  /quit             leave

Up and Ctrl-R find earlier requests. Alt-Enter starts a new line."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import get_args

from pydantic_ai import Agent

from search_replace import UsageError, list_files

from .chat import Chat, Mode
from .files import is_within, text_files

_MODES: dict[str, Mode] = {mode: mode for mode in get_args(Mode)}
_MANUAL = Path(__file__).resolve().parents[2] / "docs"
_MOST_TEST_OUTPUT = 6000


def handle(chat: Chat, line: str) -> None:
    if not line.startswith("/"):
        return chat.send(chat.mode, line)
    command = line.split()[0]
    name, rest = command[1:], line.removeprefix(command).strip()
    if name in _MODES:
        return chat.send(_MODES[name], rest) if rest else _chat_mode(chat, name)
    if name not in _COMMANDS:
        raise UsageError(f"There is no {command}. Try /help.")
    return _COMMANDS[name](chat, rest)


def _add(chat: Chat, patterns: str) -> None:
    for pattern in shlex.split(patterns):
        try:
            chat.files += text_files(chat.root, pattern)
        except UsageError as error:
            chat.screen.say(str(error), "red")
    _set_files(chat, chat.files)


def _drop(chat: Chat, patterns: str) -> None:
    dropped = shlex.split(patterns) or ["."]
    kept = [f for f in chat.files if not any(is_within(chat.root, f, each) for each in dropped)]
    _set_files(chat, kept)


def _set_files(chat: Chat, files: list[str]) -> None:
    chat.files = list(dict.fromkeys(files))
    chat.screen.say(f"In the chat: {', '.join(chat.files) or 'no files'}.")


def _chat_mode(chat: Chat, name: str) -> None:
    if name not in _MODES:
        raise UsageError(f"The modes are {', '.join(_MODES)}.")
    chat.mode = _MODES[name]


def _test(chat: Chat, typed: str) -> None:
    command = shlex.split(typed) or chat.test_command
    if not command:
        raise UsageError("Name the command once, as in /test pytest -q.")
    chat.screen.start()
    try:
        done = subprocess.run(
            command,
            cwd=chat.root,
            # Python trusts cached bytecode by size and second, and a quick fix changes neither.
            env={**os.environ, "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
    except OSError as error:
        raise UsageError(f"Cannot run {command[0]}: {error.strerror}.") from error
    finally:
        chat.screen.stop()
    chat.test_command = command
    if output := done.stdout.rstrip():
        chat.screen.say(output)
    if done.returncode:
        chat.news.append(
            f"I ran `{shlex.join(command)}`. It failed:\n{output[-_MOST_TEST_OUTPUT:]}"
        )
        chat.screen.say("The tests fail. The model gets this with your next request.", "red")
    else:
        chat.screen.say("The tests pass.", "green")


def _help(chat: Chat, question: str) -> None:
    if not question:
        return chat.screen.say(__doc__ or "")
    pages = list_files(
        {page.name: page.read_text("utf-8") for page in sorted(_MANUAL.glob("*.md"))}
    )
    rules = f"Answer from this manual alone, and name the page.\n\n{__doc__}\n{pages}"
    return chat.screen.markdown(Agent(chat.model, instructions=rules).run_sync(question).output)


_COMMANDS = {
    "add": _add,
    "drop": _drop,
    "chat-mode": _chat_mode,
    "test": _test,
    "undo": lambda chat, _: chat.undo(),
    "redo": lambda chat, _: chat.redo(),
    "help": _help,
}
