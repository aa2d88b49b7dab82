"""OpenAI's chat completions, which Azure and many other servers speak too."""

from .reply import Endings
from .wire import EVENTS, pieces, server_sent

PATH = r"/chat/completions"
ENDINGS = Endings("stop", "tool_calls", "length", "content_filter", other_good=("function_call",))
RULES = ()
USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def read(body, path):
    return body


def tool_calls(answer):
    return [
        {"index": n, "id": id, "type": "function", "function": {"name": name, "arguments": text}}
        for n, (id, name, text) in enumerate(answer.calls)
    ]


def completion(answer, message):
    message = {"role": "assistant", "tool_calls": tool_calls(answer) or None, **message}
    choice = {"index": 0, "message": message, "finish_reason": answer.finish}
    return {**_head(answer), "object": "chat.completion", "choices": [choice], "usage": USAGE}


def chunks(answer, deltas):
    deltas = [{"role": "assistant", "content": ""}, *deltas]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    if answer.finish:
        choices.append({"index": 0, "delta": {"content": ""}, "finish_reason": answer.finish})
    head = {**_head(answer), "object": "chat.completion.chunk"}
    events = [{**head, "choices": [choice]} for choice in choices]
    if not answer.finish:
        return EVENTS, server_sent(events)
    events[-1]["usage"] = USAGE
    return EVENTS, server_sent(events) + b"data: [DONE]\n\n"


def _head(answer):
    return {"id": f"reply_{answer.number}", "created": 1, "model": answer.model}


def whole(answer):
    thinking = {"reasoning": answer.thinking} if answer.thinking else {}
    return completion(answer, {"content": answer.text or None, **thinking})


def stream(answer):
    deltas = [{"reasoning": piece} for piece in pieces(answer.thinking)]
    deltas += [{"content": piece} for piece in pieces(answer.text)]
    for call in tool_calls(answer):
        parts = [{**call, "function": {**call["function"], "arguments": ""}}]
        parts += [
            {"index": call["index"], "function": {"arguments": piece}}
            for piece in pieces(call["function"]["arguments"])
        ]
        deltas += [{"tool_calls": [part]} for part in parts]
    return chunks(answer, deltas)
