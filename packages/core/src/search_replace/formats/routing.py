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
    name = re.sub(r"[_ ]", "-", model_name.lower())
    for route in _table()["routes"]:
        if any(re.search(rf"(?<![a-z0-9]){pattern}", name) for pattern in route["models"]):
            return str(route["format"])
    return str(_table()["default"])


@cache
def _table() -> dict[str, Any]:
    import tomllib

    with open(os.path.join(os.path.dirname(__file__), "routing.toml"), "rb") as file:
        return tomllib.load(file)
