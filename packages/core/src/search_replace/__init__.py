"""Apply an LLM's edits to files: all or nothing, and never by guesswork."""

from typing import TYPE_CHECKING

from .lazy import loader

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
        TargetError,
        UsageError,
    )
    from .files.git import git_commit
    from .files.memory import MemoryFiles
    from .files.paths import SECRET_FILES
    from .files.store import Receipt, Store
    from .formats.registry import Format, get_format
    from .formats.routing import format_for
    from .parser import all_fences, find_original_update_blocks, parse_edit_blocks
    from .plan.hunks import PlanHunk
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
        HunkData,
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
    "HunkData",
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
    "PlanHunk",
    "Preview",
    "Receipt",
    "SearchReplaceError",
    "StaleFileError",
    "StorageError",
    "Store",
    "TargetError",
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

# A program loads only as much of the kit as it uses.
_HOMES = {
    "agent.loop": "aedit_with_retries edit_with_retries",
    "apply": "apply_diff apply_edits",
    "checks.syntax": "check_syntax",
    "editor.editor": "Editor",
    "editor.preview": "Preview",
    "errors": "ApplyError EditsUnresolvedError LimitError MissingFilenameError ParseError "
    "PathDeniedError PathEscapeError SearchReplaceError StaleFileError StorageError "
    "TargetError UsageError",
    "files.git": "git_commit",
    "files.memory": "MemoryFiles",
    "files.paths": "SECRET_FILES",
    "files.store": "Receipt Store",
    "formats": "Format format_for get_format",
    "parser": "all_fences find_original_update_blocks parse_edit_blocks",
    "plan.hunks": "PlanHunk",
    "plan.plan": "Plan",
    "prompts": "EditBlockFencedPrompts FewShotExampleMessages get_example_messages list_files "
    "render_prompt render_system_prompt",
    "types": "DEFAULT_FENCE Account ApplyResult CutOff EditBlock Failure FailureData Fence "
    "HistoryEntry HunkData Limits Outcome Parsed ParseResult",
}

if not TYPE_CHECKING:
    __getattr__ = loader(__name__, _HOMES)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
