"""Judge the text that an edit would write: damage, placeholders, and syntax by its grammar."""

from .syntax import check_syntax

__all__ = ["check_syntax"]
