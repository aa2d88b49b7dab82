"""Let a Pydantic AI agent edit files, with automatic retry."""

from .capability import EditEvent, SearchReplace
from .messages import few_shot_messages
from .outcome import run_outcome
from .output import edit_output
from .run import unresolved_edits
from .toolset import SearchReplaceToolset
from .workspace import WorkspaceFiles

__all__ = [
    "EditEvent",
    "SearchReplace",
    "SearchReplaceToolset",
    "WorkspaceFiles",
    "edit_output",
    "few_shot_messages",
    "run_outcome",
    "unresolved_edits",
]
