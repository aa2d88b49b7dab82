"""Run the user's check on what was written, and trim its complaint to what helps a model."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from ..editor.engine import Engine
from ..errors import PathEscapeError, TargetError, UsageError
from ..text.diff import diff
from ..threads import resolved, stop_if_cancelled
from ..types import ApplyResult, FileChange, printable
from .options import Config
from .seen import Contents

_HEAD_CHARS, _TAIL_CHARS = 1500, 4500
_POLL_SECONDS = 0.05
# Python trusts cached bytecode by its source's size and second, and a quick fix changes neither.
_ENVIRONMENT = {"NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def written_since_last_pass(
    engine: Engine, unverified: Mapping[str, str], contents: Contents
) -> ApplyResult:
    """After a restart the old bytes are no longer known, and the diff leaves those files out."""
    changes = []
    for path, fingerprint in unverified.items():
        with suppress(TargetError, PathEscapeError):
            now = engine.files.read(path)
            old = contents.get(fingerprint) if fingerprint else None
            changes.append(FileChange(path, now if fingerprint and old is None else old, now))
    differing = [change for change in changes if change.before != change.after]
    result = ApplyResult([], changes=tuple(changes), root=engine.files.store.root)
    return replace(result, diff=diff(differing, engine.settings.encoding, {}))


def objection(config: Config, result: ApplyResult) -> str | None:
    if callable(config.verify):
        said = resolved(config.verify(result))
        if not isinstance(said, str | None):
            raise UsageError(f"verify must return an objection or None, not {said!r}.")
        return _trimmed(said) if said else None
    assert config.verify and result.root
    return _run(config.verify, result.root, config.verify_timeout)


def _run(command: Sequence[str | os.PathLike[str]], root: str, timeout: float) -> str | None:
    shown = " ".join(map(str, command))
    # A file and not a pipe, which a child that outlives the command would keep open.
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                cwd=root,
                env={**os.environ, **_ENVIRONMENT},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            message = f"The edits were written, but verify cannot run `{shown}`: {error}"
            raise UsageError(message) from error
        code = _wait(process, timeout)
        size = output.seek(0, os.SEEK_END)
        output.seek(0)
        head = output.read(4 * _TAIL_CHARS)
        output.seek(max(len(head), size - 4 * _TAIL_CHARS))
        said = (head + output.read(4 * _TAIL_CHARS)).decode(errors="replace")
    if code == 0:
        return None
    ending = f"was stopped after {timeout:g} seconds" if code is None else f"exited with {code}"
    return f"`{shown}` {ending}:\n{_trimmed(said)}"


def _wait(process: "subprocess.Popen[bytes]", timeout: float) -> int | None:
    deadline = monotonic() + timeout
    try:
        while monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL_SECONDS)
            stop_if_cancelled()
        return None
    finally:
        if process.poll() is None:
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()


def _trimmed(said: str) -> str:
    """A compiler's first error is at the start, and a test runner's summary at the end."""
    text = printable(re.sub(r"\x1b\[[0-9;]*[A-Za-z]|\r", "", said)).strip()
    if len(text) <= _HEAD_CHARS + _TAIL_CHARS:
        return text
    return f"{text[:_HEAD_CHARS]}\n[the middle is left out]\n{text[-_TAIL_CHARS:]}"
