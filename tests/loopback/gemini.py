"""Google's generateContent, as Gemini and Vertex AI serve it. A call comes in one chunk."""

import json
import re

from .reply import Endings
from .wire import EVENTS, as_chat, each, pieces, replied, result, said, server_sent, text_of

PATH = r"/models/([^/:]+):(generateContent|streamGenerateContent)"
ENDINGS = Endings(
    "STOP",
    "STOP",
    "MAX_TOKENS",
    "SAFETY",
    other_bad=(
        *("FINISH_REASON_UNSPECIFIED", "OTHER", "CONTINUATION", "RECITATION", "LANGUAGE"),
        *("BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION"),
        *("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS"),
        *("MALFORMED_RESPONSE", "MISSING_THOUGHT_SIGNATURE", "PUP_LIMITED_DISABLED"),
    ),
)
RULES = ()
_USAGE = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}


def read(body, path):
    messages = []
    for content in body["contents"]:
        parts = [part for part in content["parts"] if not part.get("thought")]
        if content["role"] == "model":
            calls = [(c["name"], c["name"], c["args"]) for c in each(parts, "functionCall")]
            messages.append(replied(each(parts, "text"), calls))
            continue
        for part in parts:
            if answer := part.get("functionResponse"):
                values = answer["response"].values()
                texts = (v if isinstance(v, str) else json.dumps(v) for v in values)
                messages.append(result(answer["name"], "".join(texts)))
            else:
                messages.append(said("user", text_of([part])))
    model, method = re.search(PATH, path).groups()
    system = text_of(body.get("systemInstruction", {}).get("parts"))
    tools = [t for group in each(body.get("tools", []), "functionDeclarations") for t in group]
    return as_chat(model, system, tools, messages, stream=method.startswith("stream"))


def _parts(answer, cut):
    parts = [{"text": piece, "thought": True} for piece in cut(answer.thinking) if piece]
    parts += [{"text": piece} for piece in cut(answer.text) if piece]
    calls = [{"functionCall": {"name": c.name, "args": c.arguments}} for c in answer.calls]
    if calls:
        calls[0]["thoughtSignature"] = answer.signature
    return parts + calls


def _response(answer, parts, finish):
    candidate = {"index": 0, "content": {"role": "model", "parts": parts}}
    return {
        "candidates": [candidate | ({"finishReason": finish} if finish else {})],
        "usageMetadata": _USAGE,
        "modelVersion": answer.model,
        "responseId": f"reply_{answer.number}",
    }


def whole(answer):
    return _response(answer, _parts(answer, lambda text: [text]), answer.finish)


def stream(answer):
    events = [_response(answer, [part], None) for part in _parts(answer, pieces)]
    if answer.finish:
        events.append(_response(answer, [{"text": ""}], answer.finish))
    return EVENTS, server_sent(events)
