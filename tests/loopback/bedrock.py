"""Amazon Bedrock's Converse API, serving Claude. It streams in binary frames."""

import json
import re
import struct
from urllib.parse import unquote
from zlib import crc32

from .reply import Endings
from .rules import moved_thinking
from .wire import as_chat, each, pieces, replied, result, said, text_of

PATH = r"/model/([^/]+)/converse(-stream)?"
ENDINGS = Endings(
    "end_turn",
    "tool_use",
    "max_tokens",
    "content_filtered",
    other_good=("stop_sequence",),
    other_bad=(
        "guardrail_intervened",
        "malformed_model_output",
        "malformed_tool_use",
        "model_context_window_exceeded",
    ),
)
RULES = (moved_thinking,)
_COSTS = {
    "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
    "metrics": {"latencyMs": 1},
}


def read(body, path):
    messages = []
    for message in body["messages"]:
        blocks = message["content"]
        if message["role"] == "assistant":
            calls = [(c["toolUseId"], c["name"], c["input"]) for c in each(blocks, "toolUse")]
            thoughts = each(each(blocks, "reasoningContent"), "reasoningText")
            messages.append(replied(each(blocks, "text"), calls, each(thoughts, "signature")))
            continue
        for block in blocks:
            if answer := block.get("toolResult"):
                messages.append(result(answer["toolUseId"], text_of(answer["content"])))
            elif "text" in block:
                messages.append(said("user", block["text"]))
    model, streams = re.search(PATH, path).groups()
    tools = each(body.get("toolConfig", {}).get("tools", []), "toolSpec")
    system = text_of(body.get("system"))
    return as_chat(unquote(model), system, tools, messages, stream=bool(streams))


def whole(answer):
    thought = {"reasoningText": {"text": answer.thinking, "signature": answer.signature}}
    blocks = [{"reasoningContent": thought}] if answer.thinking else []
    blocks += [{"text": answer.text}] if answer.text else []
    blocks += [
        {"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments}}
        for call in answer.calls
    ]
    message = {"role": "assistant", "content": blocks}
    return {"output": {"message": message}, "stopReason": answer.finish, **_COSTS}


def _streamed_blocks(answer):
    """Each block's start, which only a call has, with its deltas."""
    if answer.thinking:
        parts = [*({"text": p} for p in pieces(answer.thinking)), {"signature": answer.signature}]
        yield None, [{"reasoningContent": part} for part in parts]
    if answer.text:
        yield None, [{"text": piece} for piece in pieces(answer.text)]
    for id, name, text in answer.calls:
        deltas = [{"toolUse": {"input": piece}} for piece in pieces(text)]
        yield {"toolUse": {"toolUseId": id, "name": name}}, deltas


def stream(answer):
    events = [("messageStart", {"role": "assistant"})]
    for index, (start, deltas) in enumerate(_streamed_blocks(answer)):
        place = {"contentBlockIndex": index}
        events += [("contentBlockStart", {**place, "start": start})] if start else []
        events += [("contentBlockDelta", {**place, "delta": delta}) for delta in deltas]
        events.append(("contentBlockStop", place))
    closing = [("messageStop", {"stopReason": answer.finish}), ("metadata", _COSTS)]
    events = events + closing if answer.finish else events[:-1]
    return "application/vnd.amazon.eventstream", b"".join(_frame(*event) for event in events)


def _frame(kind, fields):
    """Two lengths and their checksum, the headers, the payload, and a checksum of it all."""
    named = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    string_type = 7
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", string_type, len(v)) + v.encode()
        for key, v in named.items()
    )
    payload = json.dumps(fields).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = lengths + struct.pack(">I", crc32(lengths)) + headers + payload
    return frame + struct.pack(">I", crc32(frame))
