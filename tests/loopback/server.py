"""The server: it keeps each request, holds it to the provider's rules, and plays the script."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

from . import anthropic, bedrock, gemini, mistral, ollama, openai_chat, openai_responses
from .reply import Answer, Reply
from .rules import rewritten, unanswered_calls
from .wire import text_of

PROTOCOLS = (mistral, openai_chat, openai_responses, anthropic, gemini, bedrock, ollama)


class Refused(Exception):
    """The request gets a 400."""


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.replies = []
        self.requests = []
        """As chat completions, with any messages that the server had kept put back in."""
        self.bodies = []
        """The same requests, as they were sent."""
        self.refusals = []
        self.respond = lambda request: self.replies.pop(0)
        self._conversations = openai_responses.Conversations()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        self.replies += replies

    def sent(self, request=-1):
        """The (role, text) of each message of a request."""
        return [(m["role"], text_of(m.get("content"))) for m in self.requests[request]["messages"]]

    def told(self, request=-1):
        """What the model was told since its last reply."""
        roles = [role for role, _ in self.sent(request)]
        since = len(roles) - roles[::-1].index("assistant") if "assistant" in roles else 0
        return "\n".join(text for _, text in self.sent(request)[since:])

    def tools(self, request=-1):
        return [tool["function"]["name"] for tool in self.requests[request].get("tools", [])]

    def assert_only_grew(self, start=0):
        """Each request from `start` on begins with all of the one before: tools and messages."""
        assert not self.refusals, self.refusals
        assert len(self.requests[start:]) > 1, "there are no two requests to compare"
        for number, pair in enumerate(pairwise(self.requests[start:]), start + 1):
            assert not (change := rewritten(*pair)), f"In request {number}, {change}"

    def answer(self, path, body):
        """The content type and the bytes of the response."""
        protocol = next((p for p in PROTOCOLS if re.search(p.PATH, path)), None)
        if protocol is None:
            raise Refused(f"no protocol has the path {path}")
        self.bodies.append(body)
        if protocol is openai_responses:
            body = self._conversations.recall(body)
        request = protocol.read(body, path)
        self.requests.append(request)
        for rule in (unanswered_calls, *protocol.RULES):
            if complaint := rule(request):
                raise Refused(complaint)
        try:
            reply = self.respond(request)
        except IndexError:
            raise Refused("script ran out") from None
        reply = Reply(reply) if isinstance(reply, str) else reply
        answer = Answer(reply, protocol.ENDINGS, number=len(self.requests), request=request)
        if protocol is openai_responses:
            self._conversations.keep(body, answer)
        if request.get("stream"):
            return protocol.stream(answer)
        return "application/json", json.dumps(protocol.whole(answer)).encode()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            self.send(200, *self.server.answer(self.path, body))
        except Refused as refusal:
            self.server.refusals.append(message := str(refusal))
            error = {"type": "invalid_request_error", "message": message}
            fields = {"type": "error", "error": error, "message": message}
            self.send(400, "application/json", json.dumps(fields).encode())

    def send(self, status, kind, data):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
