"""Replies and tool arguments to edits, a module for each format. Files are asked of a `Project`."""

from .aider import find_filename, find_original_update_blocks, strip_filename
from .editblock import parse_edit_blocks
from .fences import all_fences
from .tools import edits_from_anthropic, edits_from_openai, edits_from_tool

__all__ = [
    "all_fences",
    "edits_from_anthropic",
    "edits_from_openai",
    "edits_from_tool",
    "find_filename",
    "find_original_update_blocks",
    "parse_edit_blocks",
    "strip_filename",
]
