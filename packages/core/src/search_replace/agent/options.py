"""The keyword options that the adapters and the plain loop have in common."""

import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

from ..editor.editor import Editor
from ..errors import UsageError
from ..files.paths import SECRET_FILES
from ..files.store import Store
from ..formats.registry import Format
from ..plan.plan import Plan
from ..types import ApplyResult, Failure

Root: TypeAlias = str | os.PathLike[str] | Store | Editor
FormatChoice: TypeAlias = str | Format | Callable[[str], str | Format]
Verdict: TypeAlias = bool | str | None
Approve: TypeAlias = Callable[[Plan], Verdict | Awaitable[Verdict]] | Literal["pause"]


class EditOptions(TypedDict, total=False):
    """For anything that applies edits."""

    format: FormatChoice | None
    """A format, or a function from the model's name to one, such as `format_for`."""
    deny: Iterable[str]
    """Gitignore patterns, on top of an `Editor`'s own. By default, `SECRET_FILES`."""
    approve: Approve | None
    """Sees the plan before it is written. Only True approves; a string is the reason why not."""
    on_result: Callable[[ApplyResult], object] | None
    on_failure: Callable[[str, Sequence[Failure]], object] | None
    """Sees the feedback for the model, and the failures behind it."""


class Options(EditOptions, total=False):
    """For anything that also retries."""

    max_retries: int
    require_edits: bool


class ChatOptions(Options, total=False):
    """For anything that also writes the prompt."""

    chat_mode: Literal["code", "ask", "architect"]
    examples: Iterable[tuple[str, str]] | None
    files: Iterable[str | os.PathLike[str]]
    """Shown with each request, as they are at that moment."""
    view_file: bool
    repo_map: Literal["prompt", "tool"] | None
    map_tokens: int
    editor_retries: int


@dataclass(frozen=True, kw_only=True)
class Config:
    """`ChatOptions` with their defaults."""

    mode: Literal["text", "tool"] = "text"
    format: FormatChoice | None = None
    deny: Iterable[str] = SECRET_FILES
    approve: Approve | None = None
    on_result: Callable[[ApplyResult], object] | None = None
    on_failure: Callable[[str, Sequence[Failure]], object] | None = None
    max_retries: int = 3
    require_edits: bool = False
    chat_mode: Literal["code", "ask", "architect"] = "code"
    examples: Iterable[tuple[str, str]] | None = None
    files: Iterable[str | os.PathLike[str]] = ()
    view_file: bool = False
    repo_map: Literal["prompt", "tool"] | None = None
    map_tokens: int = 1024
    editor_retries: int = 3

    def __post_init__(self) -> None:
        for name, choices in (
            ("mode", ("text", "tool")),
            ("chat_mode", ("code", "ask", "architect")),
            ("repo_map", (None, "prompt", "tool")),
        ):
            if getattr(self, name) not in choices:
                raise UsageError(f"{name} is one of {choices}, not {getattr(self, name)!r}.")
        if not (self.approve in (None, "pause") or callable(self.approve)):
            raise UsageError("approve is a function of the plan, or 'pause'.")
        if min(self.max_retries, self.editor_retries) < 0:
            raise UsageError("A number of retries cannot be negative.")
