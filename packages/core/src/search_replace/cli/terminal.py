"""Text on its way in from a saved reply, and on its way out to a terminal."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from ..errors import TargetError, UsageError
from ..text.codec import decode

# Everything that could move the cursor, start an escape sequence or reorder what is shown.
_UNSAFE = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def decode_reply(data: bytes, encoding: str | None) -> str:
    """Bytes of an unknown encoding become surrogates, which matter only inside an edit."""
    try:
        if encoding:
            return data.decode(encoding)
        return decode(data)[0]
    except (LookupError, UnicodeError, TargetError) as error:
        raise UsageError(f"Cannot read the reply: {error}. Try --reply-encoding.") from error


def visible(text: str) -> str:
    return re.sub(_UNSAFE, lambda found: found[0].encode("unicode_escape").decode(), text)


def say(text: str, *, err: bool = False) -> None:
    _write(visible(text).removesuffix("\n"), err=err)


def show_diff(diff: str) -> None:
    in_header = False
    for line in visible(diff).split("\n")[:-1]:
        in_header = line.startswith("diff --git ") or (in_header and not line.startswith("@@"))
        _write(
            click.style(
                line, fg=None if in_header else _COLOURS.get(line[:1]), bold=in_header or None
            )
        )


def _write(text: str, *, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    if sys.platform == "win32" and not (stream.isatty() or os.environ.get("PYTHONIOENCODING")):
        # As text, a diff or a prompt would get a legacy code page, and a CR before each LF.
        click.echo(click.unstyle(text).encode(), err=err)
        return
    encoding = stream.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Appears at the first report, and only on a terminal."""
    with ExitStack() as stack:
        bar: Any = None

        def report(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                shown = click.progressbar(
                    length=total, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()
                )
                bar = stack.enter_context(shown)
            bar.update(done - bar.pos)

        yield report
