"""Arguments that a host adds to a call, and that mean nothing to the tool."""

from collections.abc import Mapping
from typing import Any


def without_fillers(arguments: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """Any other argument stays, so that the tool honours or refuses it."""
    fields = schema["properties"]
    optional = fields.keys() - schema.get("required", ())
    # Some hosts send every field, with an empty string for those that are not set.
    fillers = {name for name in optional if arguments.get(name) == ""}
    # Gemini CLI adds this to every tool. Here each call waits for the one before it anyway.
    fillers.add("wait_for_previous")
    if not fields:
        fillers.add("random_string")  # Some hosts cannot declare a tool without arguments.
    return {name: value for name, value in arguments.items() if name not in fillers}
