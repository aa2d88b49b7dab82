"""Ollama's own chat API. It streams lines of JSON, and its calls have no ids."""

import json

from .reply import Endings
from .wire import as_chat, each, pieces, replied, result, said

PATH = r"/api/chat"
# It has no filter, and so no word for one.
ENDINGS = Endings("stop", "stop", "length", "length", other_bad=("unload",))
RULES = ()


def read(body, path):
    messages = []
    for message in body["messages"]:
        role, text = message["role"], message.get("content", "")
        if role == "assistant":
            functions = each(message.get("tool_calls", []), "function")
            messages.append(replied([text], [(None, f["name"], f["arguments"]) for f in functions]))
        else:
            messages.append(result(None, text) if role == "tool" else said(role, text))
    tools = each(body.get("tools", []), "function")
    return as_chat(body["model"], None, tools, messages, stream=body.get("stream", True))


def _line(answer, finish=None, **fields):
    message = {"role": "assistant", "content": "", **fields}
    head = {"model": answer.model, "created_at": "2026-01-01T00:00:00Z", "message": message}
    return {**head, "done": bool(finish), "done_reason": finish}


def _calls(answer):
    return [{"function": {"name": c.name, "arguments": c.arguments}} for c in answer.calls]


def whole(answer):
    fields = {"content": answer.text, "thinking": answer.thinking, "tool_calls": _calls(answer)}
    return _line(answer, answer.finish, **fields)


def stream(answer):
    lines = [_line(answer, thinking=piece) for piece in pieces(answer.thinking)]
    lines += [_line(answer, content=piece) for piece in pieces(answer.text)]
    lines += [_line(answer, tool_calls=[call]) for call in _calls(answer)]
    lines += [_line(answer, answer.finish)] if answer.finish else []
    return "application/x-ndjson", "".join(json.dumps(line) + "\n" for line in lines).encode()
