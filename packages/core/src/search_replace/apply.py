"""Where search-replace-py has its functions that apply edits."""

from .compat.applying import (
    apply_diff,
    apply_edits,
    do_replace,
    replace_most_similar_chunk,
    strip_quoted_wrapping,
)

__all__ = [
    "apply_diff",
    "apply_edits",
    "do_replace",
    "replace_most_similar_chunk",
    "strip_quoted_wrapping",
]
