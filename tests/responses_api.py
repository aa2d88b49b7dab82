"""OpenAI's Responses API for the loopback server, which thinks in chat completions."""

import json


def as_chat(request):
    messages = []
    if request.get("instructions"):
        messages.append({"role": "system", "content": request["instructions"]})
    for item in request["input"]:
        if item.get("type") == "function_call":
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            function = {"name": item["name"], "arguments": item["arguments"]}
            calls = messages[-1].setdefault("tool_calls", [])
            calls.append({"id": item["call_id"], "function": function})
        elif item.get("type") == "function_call_output":
            result = {"tool_call_id": item["call_id"], "content": item["output"]}
            messages.append({"role": "tool", **result})
        else:
            messages.append({"role": item["role"], "content": item["content"]})
    tools = [{"function": tool} for tool in request.get("tools", [])]
    return {**request, "messages": messages, "tools": tools}


def response(number, model, text, calls, finish):
    output = [
        {"type": "function_call", "id": f"fc_{c['id']}", "call_id": c["id"], **c["function"]}
        for c in calls
    ]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        message = {"id": f"msg_{number}", "role": "assistant", "content": content}
        output.insert(0, {"type": "message", "status": "completed", **message})
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(finish)
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }


def stream(response):
    opening = {**response, "status": "in_progress", "incomplete_details": None, "output": []}
    events = [("created", {"response": opening})]
    for index, item in enumerate(response["output"]):
        if item["type"] == "message":
            kind, text, empty = "output_text", item["content"][0]["text"], {"content": []}
        else:
            kind, text, empty = "function_call_arguments", item["arguments"], {"arguments": ""}
        place = {"output_index": index, "item_id": item["id"], "content_index": 0, "logprobs": []}
        pieces = [text[at : at + 7] for at in range(0, len(text), 7)]
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        events += [(f"{kind}.delta", {**place, "delta": piece}) for piece in pieces]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append((response["status"], {"response": response}))
    return "".join(
        f"data: {json.dumps({'type': f'response.{kind}', 'sequence_number': n, **fields})}\n\n"
        for n, (kind, fields) in enumerate(events)
    )
