"""The `search-replace` command. Its flags and exit codes are public; its Python names are not."""

from .commands import main

__all__ = ["main"]
