"""Run the user's check on what was written, and trim its complaint to what helps a model."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from .. import process
from ..editor.engine import Engine
from ..errors import PathEscapeError, TargetError, UsageError
from ..text.diff import diff
from ..threads import resolved
from ..types import ApplyResult, FileChange, printable
from .options import Config
from .progress import Progress

_HEAD_CHARS, _TAIL_CHARS = 1500, 4500
_MOST_BYTES = 2**17
# Python trusts cached bytecode by its source's size and second, and a quick fix changes neither.
_ENVIRONMENT = {"NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}
_SECRET_NAME = r"(?i)(?:KEY|TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL)S?(?:_|$)"
_SECRET_ENDING = r"(?i)(?:^|_)(?:AUTH|AUTHORIZATION|COOKIE|DSN|PASS|PAT|\w+_PWD)$"
_PASSWORD_IN_URL = r"://[^/\s:@]*:([^/\s@]+)@"
_SHORTEST_SECRET = 6


class Checked(NamedTuple):
    passed: bool
    output: str


def written_since_last_pass(
    engine: Engine, unverified: Mapping[str, str], progress: Progress
) -> ApplyResult:
    """The diff leaves out a file whose old bytes are no longer known."""
    changes = []
    for path, fingerprint in unverified.items():
        with suppress(TargetError, PathEscapeError):
            now = engine.files.read(path)
            old = progress.bytes_of(fingerprint)
            changes.append(FileChange(path, now if fingerprint and old is None else old, now))
    differing = [change for change in changes if change.before != change.after]
    result = ApplyResult([], changes=tuple(changes), root=engine.files.store.root)
    return replace(result, diff=diff(differing, engine.settings.encoding, {}))


def check(config: Config, result: ApplyResult) -> Checked:
    if callable(config.verify):
        said = resolved(config.verify(result))
        if not isinstance(said, str | None):
            raise UsageError(f"verify must return an objection or None, not {said!r}.")
        if said is None:
            return Checked(passed=True, output="")
        return Checked(passed=False, output=_trimmed(said) or "It gave no reason.")
    assert config.verify and result.root
    return _run(config.verify, result.root, config.verify_timeout)


def _run(command: process.Command, root: str, timeout: float) -> Checked:
    shown = _masked(" ".join(map(str, command)))
    try:
        code, output, *_ = process.run(
            command, root, timeout=timeout, most_bytes=_MOST_BYTES, environment=_ENVIRONMENT
        )
    except OSError as error:
        message = f"The edits were written, but verify cannot run `{shown}`: {error}"
        raise UsageError(message) from error
    said = _trimmed(output.decode(errors="replace"))
    if code == 0:
        return Checked(passed=True, output=said)
    ending = f"was stopped after {timeout:g} seconds" if code is None else f"exited with {code}"
    return Checked(passed=False, output=f"`{shown}` {ending}:\n{said}")


def _masked(text: str) -> str:
    """A failing test often prints its settings."""
    secrets: dict[str, str] = {}
    for name, value in os.environ.items():
        is_secret = re.search(_SECRET_NAME, name) or re.search(_SECRET_ENDING, name)
        parts = value.splitlines() if is_secret else re.findall(_PASSWORD_IN_URL, value)
        secrets |= {part: name for part in parts if len(part) >= _SHORTEST_SECRET}
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, f"[the value of {secrets[secret]}]")
    return text


def _trimmed(said: str) -> str:
    """A compiler's first error is at the start, and a test runner's summary at the end."""
    text = printable(_masked(re.sub(r"\x1b\[[0-9;]*[A-Za-z]|\r", "", said))).strip()
    if len(text) <= _HEAD_CHARS + _TAIL_CHARS:
        return text
    return f"{text[:_HEAD_CHARS]}\n[the middle is left out]\n{text[-_TAIL_CHARS:]}"
