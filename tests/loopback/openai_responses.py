"""OpenAI's Responses API, whose server can also keep the conversation."""

from .reply import Endings
from .wire import EVENTS, as_chat, pieces, result, said, server_sent, text_of

PATH = r"/responses"
_STATUSES = ("completed", "failed", "cancelled")
ENDINGS = Endings(
    "completed",
    "completed",
    "max_output_tokens",
    "content_filter",
    other_bad=("max_messages", "steered", "reasoning_deadline_exceeded", "failed", "cancelled"),
)
RULES = ()
_USAGE = {
    "input_tokens": 1,
    "output_tokens": 1,
    "total_tokens": 2,
    "input_tokens_details": {"cached_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 0},
}


class Conversations:
    """The items that a request stands for when it names an earlier response or a conversation."""

    def __init__(self):
        self._items = {}

    def recall(self, body):
        earlier = self._items.get(body.get("previous_response_id") or conversation_of(body), [])
        return {**body, "input": earlier + body["input"]}

    def keep(self, body, answer):
        response = whole(answer)
        for key in filter(None, (response["id"], conversation_of(body))):
            self._items[key] = body["input"] + response["output"]


def conversation_of(body):
    named = body.get("conversation")
    return named["id"] if isinstance(named, dict) else named


def read(body, path):
    messages = []
    for item in body["input"]:
        if item.get("type") == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append(said("assistant", ""))
            function = {"name": item["name"], "arguments": item["arguments"]}
            calls = messages[-1].setdefault("tool_calls", [])
            calls.append({"id": item["call_id"], "function": function})
        elif item.get("type") == "function_call_output":
            messages.append(result(item["call_id"], text_of(item["output"])))
        elif item.get("type") != "reasoning":
            messages.append(said(item["role"], text_of(item["content"])))
    system, tools = body.get("instructions"), body.get("tools", [])
    return body | as_chat(body["model"], system, tools, messages, stream=body.get("stream"))


def whole(answer):
    output = []
    if answer.thinking:
        summary = [{"type": "summary_text", "text": answer.thinking}]
        thought = {"summary": summary, "encrypted_content": answer.signature}
        output.append({"type": "reasoning", "id": f"rs_{answer.number}", **thought})
    if answer.text:
        content = [{"type": "output_text", "text": answer.text, "annotations": []}]
        message = {"id": f"msg_{answer.number}", "role": "assistant", "content": content}
        output.append({"type": "message", "status": "completed", **message})
    output += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": text}
        for id, name, text in answer.calls
    ]
    conversation = conversation_of(answer.request)
    reason = None if answer.finish in _STATUSES else answer.finish
    return {
        "id": f"resp_{answer.number}",
        "object": "response",
        "created_at": 1,
        "model": answer.model,
        "status": "incomplete" if reason else answer.finish,
        "incomplete_details": reason and {"reason": reason},
        "conversation": conversation and {"id": conversation},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": _USAGE,
    }


def stream(answer):
    response = whole(answer)
    opening = {**response, "status": "in_progress", "incomplete_details": None, "output": []}
    events = [("created", {"response": opening | {"usage": None}})]
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "reasoning":
            kind, text, empty = "reasoning_summary_text", answer.thinking, {"summary": []}
            place["summary_index"], empty["encrypted_content"] = 0, None
        elif item["type"] == "message":
            kind, text, empty = "output_text", answer.text, {"content": []}
            place |= {"content_index": 0, "logprobs": []}
        else:
            kind, text, empty = "function_call_arguments", item["arguments"], {"arguments": ""}
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        events += [(f"{kind}.delta", {**place, "delta": piece}) for piece in pieces(text)]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    if answer.finish:
        # A cancelled response has no event of its own.
        closing = "incomplete" if answer.finish == "cancelled" else response["status"]
        events.append((closing, {"response": response}))
    else:
        events.pop()
    return EVENTS, server_sent(
        {"type": f"response.{kind}", "sequence_number": number, **fields}
        for number, (kind, fields) in enumerate(events)
    )
