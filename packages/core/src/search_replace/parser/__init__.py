"""Replies and tool arguments to edits, a module for each format. Files are asked of a `Project`."""

from typing import TYPE_CHECKING

from ..lazy import loader
from .fences import all_fences
from .tools import edits_from_anthropic, edits_from_openai, edits_from_tool

if TYPE_CHECKING:
    from ..compat.parsing import (
        find_filename,
        find_original_update_blocks,
        parse_edit_blocks,
        strip_filename,
    )
else:
    __getattr__ = loader(
        __name__,
        {
            "compat.parsing": "find_filename find_original_update_blocks parse_edit_blocks "
            "strip_filename"
        },
    )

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
