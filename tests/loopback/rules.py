"""What providers ask of a request. Each rule gives a complaint, or None."""

import hashlib
import json
from itertools import pairwise

from .wire import text_of


def unanswered_calls(request):
    """Each call needs its result right after it. Some protocols have no ids, and go by count."""
    waiting = []
    for message in request["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a tool result answers no call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or ()]
    return f"unanswered tool calls: {waiting}" if waiting else None


def user_after_tool(request):
    """Mistral wants the assistant to speak between a tool's result and the user."""
    roles = [message["role"] for message in request["messages"]]
    return (
        "Unexpected role 'user' after role 'tool'" if ("tool", "user") in pairwise(roles) else None
    )


def moved_thinking(request):
    """Claude takes back a thinking block only behind all that stood before it when it was made."""
    for index, message in enumerate(request["messages"]):
        for signature in message.get("signatures", ()):
            if signature != sign(request, index):
                return f"messages.{index}: The block is bound to a different conversation."
    return None


def sign(request, end=None):
    before = context({**request, "messages": request["messages"][:end]})
    return hashlib.sha256(json.dumps(before, sort_keys=True).encode()).hexdigest()


def context(request):
    """What the model reads, in order. Marks for the cache may move, and are left out."""
    tools = [_unmarked(tool["function"]) for tool in request.get("tools") or ()]
    messages = [_unmarked(m) | {"content": text_of(m.get("content"))} for m in request["messages"]]
    return [{"tools": tools}, *messages]


def _unmarked(fields):
    return {key: value for key, value in fields.items() if key != "cache_control"}


def rewritten(earlier, later):
    """Caches, replayed thinking and stored conversations all need a request to only grow."""
    old, new = context(earlier), context(later)
    for index, part in enumerate(old):
        if new[index : index + 1] != [part]:
            return f"part {index} was\n{part}\nand is now\n{new[index : index + 1]}"
    return None
