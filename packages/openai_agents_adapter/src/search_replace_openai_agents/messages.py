"""The examples, as the SDK's input items."""

import json
from collections.abc import Iterable

from agents import TResponseInputItem

from search_replace import Format, MemoryFiles
from search_replace.agent import Flow


def few_shot_messages(
    *, format: str | Format | None = None, examples: Iterable[tuple[str, str]] | None = None
) -> list[TResponseInputItem]:
    """Example calls of `apply_edits`, to put before the first message of a conversation.

    Give the `format` that you gave `edit_tools`. `examples` are your own (request, reply) pairs.
    """
    items: list[TResponseInputItem] = []
    flow = Flow(MemoryFiles(), mode="tool", format=format, examples=examples)
    for request, reply, call in flow.examples:
        items.append({"role": "user", "content": request})
        if call:
            id, name, text = call.id, call.name, json.dumps(call.arguments)
            items.append({"type": "function_call", "call_id": id, "name": name, "arguments": text})
            items.append({"type": "function_call_output", "call_id": id, "output": call.result})
        items.append({"role": "assistant", "content": reply})
    return items
