"""The keyword options that every host has in common."""

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias, TypedDict

from ..editor.editor import Editor, check_list, path_list
from ..editor.formatter import Formatter
from ..errors import UsageError
from ..files.paths import SECRET_FILES, pattern_list
from ..files.store import Store
from ..formats import Format
from ..plan.plan import Plan
from ..process import is_command
from ..types import ApplyResult, Check, Failure

Path: TypeAlias = str | os.PathLike[str]
FixedRoot: TypeAlias = Path | Store | Editor
Root: TypeAlias = FixedRoot | Callable[[Any], FixedRoot]
FormatChoice: TypeAlias = str | Format | Callable[[str], str | Format]
Verdict: TypeAlias = bool | str | Plan | Mapping[str, Sequence[str | int]] | None
Approve: TypeAlias = Callable[[Plan], Verdict | Awaitable[Verdict]] | Literal["pause"]
Verify: TypeAlias = Sequence[Path] | Callable[[ApplyResult], str | Awaitable[str | None] | None]
EditTool: TypeAlias = Literal["apply_edits", "str_replace", "apply_patch", "auto"]

_SMALLEST_PAGE = 1000


class EditOptions(TypedDict, total=False):
    """The options of anything that applies edits."""

    format: FormatChoice | None
    """A format, or a function from the model's name to one, such as `format_for`."""
    edit_tool: EditTool
    """In tool mode: the kit's own tool, Anthropic's, OpenAI's, or the one that the model knows."""
    allow: Iterable[str] | None
    """Gitignore patterns for the only files that may be read and written."""
    deny: Iterable[str]
    """Gitignore patterns, on top of `SECRET_FILES`. `"!.env"` lifts one of those, and `()` all."""
    protect: Iterable[str]
    """Gitignore patterns for files that may be read, and not changed, moved or deleted."""
    checks: Iterable[Check]
    """They judge each file's new text before it is written, as `check_syntax` does."""
    formatter: Formatter | None
    """A command, a function of (path, text), or a mapping from globs to those."""
    history: bool | Path
    """Where each write is recorded, for `Editor.rewind`. It is on for a folder of this machine."""
    approve: Approve | None
    """Sees the plan before it is written. True approves, and `plan.only(...)` approves a part.

    Anything else refuses, and a string is the reason why.
    """
    on_result: Callable[[ApplyResult], object] | None
    """Sees the result of each write."""
    on_failure: Callable[[str, Sequence[Failure]], object] | None
    """Sees the feedback for the model, and the failures behind it."""


class _RunOptions(EditOptions, total=False):
    require_edits: bool
    """Send back an answer that has no edits."""
    on_unresolved: Literal["raise", "report"]
    """Whether a run that leaves edits unwritten raises, or ends with the model's answer."""
    verify: Verify | None
    """A command, or a function that returns an objection, for when the model would end its turn.

    It runs code that the model wrote.
    """
    verify_rounds: int
    """How many times an objection is sent back to the model."""
    verify_timeout: float
    """The seconds after which the command is stopped."""
    explore: bool
    """Offer `view_file`, `search_files` and `list_files`."""
    page_bytes: int
    """The most text that one call of a reading tool shows."""


class Options(_RunOptions, total=False):
    """The options of anything that also retries."""

    max_retries: int
    """How many times a failed reply is sent back. A write starts the count again."""


class LoopOptions(_RunOptions, total=False):
    """The options of `edit_with_retries`, which takes `max_retries` by itself."""

    chat_mode: Literal["code", "ask", "architect"]
    """Whether the model edits, only answers, or describes a change for an editor model."""
    examples: Iterable[tuple[str, str]] | None
    """Pairs of a request and a reply, in the place of the format's own examples."""
    files: Iterable[Path]
    """Shown once. A later change that the model did not make is shown as a diff."""
    view_file: bool
    """Offer the `view_file` tool."""
    repo_map: Literal["prompt", "tool"] | None
    """Show an outline of the project in the prompt, or offer it as a tool."""
    map_tokens: int
    """The largest size of that outline."""
    editor_retries: int
    """`max_retries` for the editor model."""
    on_preview: Callable[[str], object] | None
    """Sees the diff so far, while a reply streams."""


class ChatOptions(Options, LoopOptions, total=False):
    """The options of anything that also writes the prompt."""


@dataclass(frozen=True, kw_only=True)
class Config:
    """`ChatOptions` with their defaults."""

    mode: Literal["text", "tool"] = "text"
    format: FormatChoice | None = None
    edit_tool: EditTool = "apply_edits"
    allow: Iterable[str] | None = None
    deny: Iterable[str] = SECRET_FILES
    protect: Iterable[str] = ()
    checks: Iterable[Check] = ()
    formatter: Formatter | None = None
    history: bool | Path | None = None
    approve: Approve | None = None
    on_result: Callable[[ApplyResult], object] | None = None
    on_failure: Callable[[str, Sequence[Failure]], object] | None = None
    max_retries: int = 3
    require_edits: bool = False
    on_unresolved: Literal["raise", "report"] = "raise"
    verify: Verify | None = None
    verify_rounds: int = 3
    verify_timeout: float = 300.0
    explore: bool = False
    page_bytes: int = 30_000
    chat_mode: Literal["code", "ask", "architect"] = "code"
    examples: Iterable[tuple[str, str]] | None = None
    files: Iterable[Path] = ()
    view_file: bool = False
    repo_map: Literal["prompt", "tool"] | None = None
    map_tokens: int = 1024
    editor_retries: int = 3
    on_preview: Callable[[str], object] | None = None

    def __post_init__(self) -> None:
        for name, choices in (
            ("mode", ("text", "tool")),
            ("chat_mode", ("code", "ask", "architect")),
            ("repo_map", (None, "prompt", "tool")),
            ("on_unresolved", ("raise", "report")),
            ("edit_tool", ("apply_edits", "str_replace", "apply_patch", "auto")),
        ):
            if getattr(self, name) not in choices:
                raise UsageError(f"{name} is one of {choices}, not {getattr(self, name)!r}.")
        if not (self.approve in (None, "pause") or callable(self.approve)):
            raise UsageError("approve is a function of the plan, or 'pause'.")
        for name in ("on_result", "on_failure", "on_preview"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise UsageError(f"{name} is a function, not {getattr(self, name)!r}.")
        for name in ("max_retries", "editor_retries", "verify_rounds", "verify_timeout"):
            if not isinstance(value := getattr(self, name), int | float) or value < 0:
                raise UsageError(f"{name} is a number that cannot be negative, not {value!r}.")
        if not isinstance(self.page_bytes, int) or self.page_bytes < _SMALLEST_PAGE:
            raise UsageError(f"page_bytes is at least {_SMALLEST_PAGE}, not {self.page_bytes!r}.")
        if not (self.verify is None or callable(self.verify) or is_command(self.verify)):
            raise UsageError('verify is a function, or a list such as ["pytest", "-q"].')
        if self.edit_tool != "apply_edits" and (self.mode != "tool" or self.format is not None):
            raise UsageError('edit_tool needs mode="tool", and has a format of its own.')
        object.__setattr__(self, "checks", check_list(self.checks))
        object.__setattr__(self, "files", path_list(self.files))
        # These are read again for each run's root, and an iterator would be empty by then.
        denied = pattern_list(self.deny)
        is_extended = denied[: len(SECRET_FILES)] == SECRET_FILES
        object.__setattr__(
            self, "deny", denied if is_extended or not denied else SECRET_FILES + denied
        )
        object.__setattr__(self, "protect", pattern_list(self.protect))
        object.__setattr__(self, "allow", None if self.allow is None else pattern_list(self.allow))
        if self.examples is not None:
            object.__setattr__(self, "examples", tuple(self.examples))


def config_of(mode: Literal["text", "tool"], options: ChatOptions) -> Config:
    known = [field.name for field in fields(Config)]
    for name in options.keys() - set(known):
        from difflib import get_close_matches

        [nearest] = get_close_matches(name, known, 1, 0)
        raise UsageError(f"There is no option {name!r}. Did you mean {nearest!r}?")
    return Config(mode=mode, **options)
