"""Let a LangChain agent edit files, with automatic retry."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from .backend import BackendFiles
from .messages import few_shot_messages
from .outcome import run_outcome, run_outcomes
from .parser import SearchReplaceParser
from .runnable import with_edit_retries
from .tools import create_edit_tool

if TYPE_CHECKING:
    from .middleware import SearchReplaceMiddleware

__all__ = [
    "BackendFiles",
    "SearchReplaceMiddleware",
    "SearchReplaceParser",
    "create_edit_tool",
    "few_shot_messages",
    "run_outcome",
    "run_outcomes",
    "with_edit_retries",
]


def __getattr__(name: str) -> Any:
    """Only the middleware needs more than langchain-core."""
    if name != "SearchReplaceMiddleware":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if find_spec("langchain") is None:
        raise ImportError(f"{name} needs the `agents` extra: pip install 'langchain>=1.3,<2'")
    from .middleware import SearchReplaceMiddleware

    return SearchReplaceMiddleware
