"""The formats by name, which one suits which model, and each one's words for feedback."""

from .registry import Format, get_format
from .routing import format_for

__all__ = ["Format", "format_for", "get_format"]
