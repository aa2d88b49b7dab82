"""Apply an LLM's edits to files: all or nothing, and never by guesswork."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .agent.loop import aedit_with_retries, edit_with_retries
    from .apply import apply_diff, apply_edits
    from .checks.syntax import check_syntax
    from .editor.editor import Editor
    from .editor.preview import Preview
    from .errors import (
        ApplyError,
        EditsUnresolvedError,
        LimitError,
        MissingFilenameError,
        ParseError,
        PathDeniedError,
        PathEscapeError,
        SearchReplaceError,
        StaleFileError,
        StorageError,
        UsageError,
    )
    from .files.git import git_commit
    from .files.memory import MemoryFiles
    from .files.paths import SECRET_FILES
    from .files.store import Store
    from .formats.registry import Format, get_format
    from .formats.routing import format_for
    from .parser import all_fences, find_original_update_blocks, parse_edit_blocks
    from .plan.plan import Plan
    from .prompts import (
        EditBlockFencedPrompts,
        FewShotExampleMessages,
        get_example_messages,
        list_files,
        render_prompt,
        render_system_prompt,
    )
    from .types import (
        DEFAULT_FENCE,
        Account,
        ApplyResult,
        CutOff,
        EditBlock,
        Failure,
        FailureData,
        Fence,
        HistoryEntry,
        Limits,
        Outcome,
        Parsed,
        ParseResult,
    )

__all__ = [
    "DEFAULT_FENCE",
    "SECRET_FILES",
    "Account",
    "ApplyError",
    "ApplyResult",
    "CutOff",
    "EditBlock",
    "EditBlockFencedPrompts",
    "Editor",
    "EditsUnresolvedError",
    "Failure",
    "FailureData",
    "Fence",
    "FewShotExampleMessages",
    "Format",
    "HistoryEntry",
    "LimitError",
    "Limits",
    "MemoryFiles",
    "MissingFilenameError",
    "Outcome",
    "ParseError",
    "ParseResult",
    "Parsed",
    "PathDeniedError",
    "PathEscapeError",
    "Plan",
    "Preview",
    "SearchReplaceError",
    "StaleFileError",
    "StorageError",
    "Store",
    "UsageError",
    "aedit_with_retries",
    "all_fences",
    "apply_diff",
    "apply_edits",
    "check_syntax",
    "edit_with_retries",
    "find_original_update_blocks",
    "format_for",
    "get_example_messages",
    "get_format",
    "git_commit",
    "list_files",
    "parse_edit_blocks",
    "render_prompt",
    "render_system_prompt",
]

# Where the names live, lightest first. A program loads only as much of the kit as it uses.
_HOMES = (
    *("types", "errors", "checks", "files.git", "files.paths", "files.memory", "parser"),
    *("prompts", "plan.plan", "formats", "editor", "apply", "fuzzy", "agent.loop"),
    *("files.store", "editor.preview"),
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return import_module(f".{name}", __name__)
        for home in _HOMES if name in __all__ else ():
            module = import_module(f".{home}", __name__)
            if hasattr(module, name):
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
