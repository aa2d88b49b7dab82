"""Mistral's chat completions. Thinking is a part of the content, and a call comes in one chunk."""

from .openai_chat import chunks, completion, tool_calls
from .reply import Endings
from .rules import user_after_tool
from .wire import pieces

PATH = r"^/mistral/"
ENDINGS = Endings("stop", "tool_calls", "length", "error", other_bad=("model_length",))
RULES = (user_after_tool,)


def read(body, path):
    return body


def _thought(text):
    return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}


def whole(answer):
    parts = [_thought(answer.thinking), {"type": "text", "text": answer.text}]
    return completion(answer, {"content": parts if answer.thinking else answer.text})


def stream(answer):
    deltas = [{"content": [_thought(piece)]} for piece in pieces(answer.thinking)]
    deltas += [{"content": piece} for piece in pieces(answer.text)]
    deltas += [{"content": "", "tool_calls": [call]} for call in tool_calls(answer)]
    return chunks(answer, deltas)
