"""A pair programmer for the terminal, on any Pydantic AI model that can call tools."""

import os
import shlex
from pathlib import Path

import click
from pydantic_ai.exceptions import AgentRunError, UserError

from pair.chat import Chat, Declined
from pair.commands import handle
from pair.keyboard import Keyboard
from pair.screen import Screen
from search_replace import SearchReplaceError


@click.command(help=__doc__)
@click.argument("model")
@click.argument("files", nargs=-1)
@click.option("--root", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--test", default="", help="A command that checks each turn, such as 'pytest -q'.")
@click.option("--editor-model", help="Makes the architect's changes. By default, MODEL.")
@click.option("--map-tokens", type=click.IntRange(min=1), default=1024, show_default=True)
def main(
    model: str,
    files: tuple[str, ...],
    root: Path,
    test: str,
    editor_model: str | None,
    map_tokens: int,
) -> None:
    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    screen, keyboard = Screen(), Keyboard()
    chat = Chat(root.resolve(), model, editor_model or model, map_tokens, screen, keyboard)
    try:
        chat.test_command = shlex.split(test)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--test") from error
    if files:
        handle(chat, f"/add {shlex.join(files)}")
    screen.say("Type a request, or /help.", "dim")
    while True:
        try:
            line = keyboard.request(f"{chat.mode}> ")
            if line in ("/quit", "/exit"):
                return
            if line:
                handle(chat, line)
        except EOFError:
            return
        except Declined:
            screen.say("That change was not written.", "yellow")
        except KeyboardInterrupt:
            screen.say("Stopped. Ctrl-D leaves.", "yellow")
        except (SearchReplaceError, AgentRunError, UserError, ImportError, ValueError) as error:
            screen.say(str(error), "red")


if __name__ == "__main__":
    main()
