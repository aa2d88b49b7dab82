"""A scripted OpenAI server on 127.0.0.1, so that real clients go over the wire."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import responses_api


@dataclass
class Reply:
    text: str = ""
    calls: tuple = ()
    """(name, arguments) pairs. Arguments that are a string are sent as they are."""
    finish: str | None = None


def call(*edits, text="", finish=None):
    """A reply with one `apply_edits` call for each (path, search, replace)."""
    keys = ("path", "search", "replace")
    calls = [("apply_edits", {"edits": [dict(zip(keys, edit, strict=True))]}) for edit in edits]
    return Reply(text, tuple(calls), finish)


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests = [], []
        self.respond = lambda request: self.replies.pop(0)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        self.replies += replies

    def sent(self, request=-1):
        """The (role, text) of each message of a request."""
        return [(m["role"], text_of(m)) for m in self.requests[request]["messages"]]

    def told(self, request=-1):
        """What the model was told since its last reply."""
        roles = [role for role, _ in self.sent(request)]
        since = len(roles) - roles[::-1].index("assistant") if "assistant" in roles else 0
        return "\n".join(text for _, text in self.sent(request)[since:])

    def tools(self, request=-1):
        return [tool["function"]["name"] for tool in self.requests[request].get("tools", [])]


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if responses := self.path.endswith("/responses"):
            request = responses_api.as_chat(request)
        self.server.requests.append(request)
        if problem := unanswered_calls(request["messages"]):
            return self.send(400, "application/json", json.dumps({"error": {"message": problem}}))
        try:
            reply = self.server.respond(request)
        except IndexError:
            return self.send(400, "application/json", '{"error": {"message": "script ran out"}}')
        reply = Reply(reply) if isinstance(reply, str) else reply
        number = len(self.server.requests)
        calls = [
            {
                "index": index,
                "id": f"call_{number}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
            }
            for index, (name, a) in enumerate(reply.calls)
        ]
        finish = reply.finish or ("tool_calls" if calls else "stop")
        if responses:
            body = responses_api.response(number, request["model"], reply.text, calls, finish)
            if request.get("stream"):
                return self.send(200, "text/event-stream", responses_api.stream(body))
            return self.send(200, "application/json", json.dumps(body))
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        common = {"id": f"reply_{number}", "created": 1, "model": request["model"]}
        if not request.get("stream"):
            message = {
                "role": "assistant",
                "content": reply.text or None,
                "tool_calls": calls or None,
            }
            choice = {"index": 0, "message": message, "finish_reason": finish}
            body = {**common, "object": "chat.completion", "choices": [choice], "usage": usage}
            return self.send(200, "application/json", json.dumps(body))
        deltas = [{"content": reply.text[at : at + 7]} for at in range(0, len(reply.text), 7)]
        deltas = [{"role": "assistant"}, *deltas, *({"tool_calls": [c]} for c in calls)]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": finish})
        chunks = [{**common, "object": "chat.completion.chunk", "choices": [c]} for c in choices]
        events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        return self.send(200, "text/event-stream", events + "data: [DONE]\n\n")

    def send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())


def unanswered_calls(messages):
    """The complaint that a real provider makes of a tool call with no result right after it."""
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a tool result answers no call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = {call["id"] for call in message.get("tool_calls") or ()}
    return f"unanswered tool calls: {sorted(waiting)}" if waiting else None
