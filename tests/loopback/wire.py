"""What the protocols share: how a stream is cut up, and the shape in which requests are kept."""

import json

EVENTS = "text/event-stream"


def pieces(text):
    return [text[at : at + 7] for at in range(0, len(text), 7)]


def server_sent(events, *, named=False):
    lines = (f"event: {e.get('type')}\n" * named + f"data: {json.dumps(e)}\n\n" for e in events)
    return "".join(lines).encode()


def text_of(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def said(role, text):
    return {"role": role, "content": text}


def result(id, text):
    return {"role": "tool", "tool_call_id": id, "content": text}


def replied(texts, calls, signatures=()):
    """`calls` are (id, name, arguments). `signatures` are those of Claude's thinking blocks."""
    sent = [
        {"id": id, "function": {"name": name, "arguments": json.dumps(arguments)}}
        for id, name, arguments in calls
    ]
    return said("assistant", "".join(texts)) | {"tool_calls": sent, "signatures": list(signatures)}


def as_chat(model, system, tools, messages, *, stream):
    return {
        "model": model,
        "stream": stream,
        "tools": [{"function": tool} for tool in tools],
        "messages": [said("system", system)] * bool(system) + messages,
    }


def each(blocks, key):
    return [block[key] for block in blocks if key in block]
