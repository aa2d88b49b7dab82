"""Anthropic's Messages API."""

from .reply import Endings
from .rules import moved_thinking
from .wire import EVENTS, as_chat, each, pieces, replied, result, said, server_sent, text_of

PATH = r"/v1/messages"
ENDINGS = Endings(
    "end_turn",
    "tool_use",
    "max_tokens",
    "refusal",
    other_good=("stop_sequence",),
    other_bad=(
        "model_context_window_exceeded",
        "schema_enforcement_failed",
        "server_timeout",
        "pause_turn",
        "compaction",
    ),
)
RULES = (moved_thinking,)
_USAGE = {"input_tokens": 1, "output_tokens": 1}


def read(body, path):
    messages = []
    for message in body["messages"]:
        role, content = message["role"], message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if role == "assistant":
            calls = [(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
            messages.append(replied(each(blocks, "text"), calls, each(blocks, "signature")))
            continue
        for block in blocks:
            if block["type"] == "tool_result":
                messages.append(result(block["tool_use_id"], text_of(block.get("content"))))
            else:
                messages.append(said(role, text_of([block])))
    system, tools = text_of(body.get("system")), body.get("tools", [])
    return as_chat(body["model"], system, tools, messages, stream=body.get("stream"))


def _message(answer, content, finish):
    head = {"id": f"msg_{answer.number}", "type": "message", "role": "assistant", "usage": _USAGE}
    return {**head, "model": answer.model, "content": content, "stop_reason": finish}


def whole(answer):
    thought = {"type": "thinking", "thinking": answer.thinking, "signature": answer.signature}
    blocks = [thought] if answer.thinking else []
    blocks += [{"type": "text", "text": answer.text}] if answer.text else []
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
        for call in answer.calls
    ]
    return _message(answer, blocks, answer.finish)


def _streamed_blocks(answer):
    """Each block as it starts, with its deltas."""
    if answer.thinking:
        deltas = [{"type": "thinking_delta", "thinking": p} for p in pieces(answer.thinking)]
        deltas.append({"type": "signature_delta", "signature": answer.signature})
        yield {"type": "thinking", "thinking": "", "signature": ""}, deltas
    if answer.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces(answer.text)]
        yield {"type": "text", "text": ""}, deltas
    for id, name, text in answer.calls:
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(text)]
        yield {"type": "tool_use", "id": id, "name": name, "input": {}}, deltas


def stream(answer):
    events = [{"type": "message_start", "message": _message(answer, [], None)}]
    for index, (block, deltas) in enumerate(_streamed_blocks(answer)):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    closing = [
        {"type": "message_delta", "delta": {"stop_reason": answer.finish}, "usage": _USAGE},
        {"type": "message_stop"},
    ]
    return EVENTS, server_sent(events + closing if answer.finish else events[:-1], named=True)
