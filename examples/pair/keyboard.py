"""What the user types: requests, which are remembered, and answers, which are not."""

import os
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings


class Keyboard:
    def __init__(self) -> None:
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        self._requests = PromptSession[str](history=line_history(), key_bindings=keys)

    def request(self, prompt: str) -> str:
        """A paste keeps its line breaks, and is sent only by Enter."""
        return self._requests.prompt(prompt).strip()

    async def answer(self, question: str) -> str:
        """Ctrl-C and Ctrl-D give no answer."""
        try:
            return (await PromptSession[str]().prompt_async(question)).strip()
        except (KeyboardInterrupt, EOFError):
            return ""

    async def choice(self, question: str, letters: str) -> str:
        """Asks again until it gets one of the letters, or no answer."""
        while (answer := (await self.answer(question)).lower()) not in ("", *letters):
            pass
        return answer


def line_history() -> History:
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    path = folder / "pair-programmer" / "requests"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))  # A paste can hold a secret.
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
