"""Choose an edit format from a model's name."""

import os
import re
from functools import cache
from typing import Any

__all__ = ["format_for"]


def format_for(model_name: str) -> str:
    """The format that this model is known to hold best, or "diff" for one that is not listed.

    Provider prefixes are understood: `openai:gpt-4o`, `openrouter/google/gemini-2.5-pro`.
    """
    return _routed(model_name, "routes", "format", str(_table()["default"]))


def edit_tool_for(model_name: str) -> str:
    """The edit tool that this model was trained on, or the kit's own."""
    return _routed(model_name, "tools", "tool", "apply_edits")


def _routed(model_name: str, table: str, column: str, default: str) -> str:
    name = re.sub(r"[_ ]", "-", model_name.lower())
    for row in _table()[table]:
        if any(re.search(rf"(?<![a-z0-9]){pattern}", name) for pattern in row["models"]):
            return str(row[column])
    return default


@cache
def _table() -> dict[str, Any]:
    import tomllib

    with open(os.path.join(os.path.dirname(__file__), "routing.toml"), "rb") as file:
        return tomllib.load(file)
