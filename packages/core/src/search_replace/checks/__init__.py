"""Judge the text that an edit would write: damage, placeholders and syntax."""

from .syntax import check_syntax

__all__ = ["check_syntax"]
