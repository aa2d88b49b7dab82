"""The server's own checks, on which other tests rely, can fail."""

import json

import pytest

from loopback import BREAK, Reply, Server
from loopback.server import Refused

CLAUDE, RESPONSES = "/v1/messages", "/v1/responses"
HELLO, MORE = {"role": "user", "content": "Hello."}, {"role": "user", "content": "More."}
FIRST = {"model": "m", "system": "Be terse.", "tools": [{"name": "look"}], "messages": [HELLO]}


@pytest.fixture
def server():
    with Server() as server:
        server.respond = lambda request: Reply("Yes.", thinking="Hm.")
        yield server


def post(server, path, body):
    return json.loads(server.answer(path, body)[1])


def follow_up(server, *, first=HELLO, **changed):
    reply = {"role": "assistant", "content": post(server, CLAUDE, FIRST)["content"]}
    post(server, CLAUDE, FIRST | {"messages": [first, reply, MORE], **changed})


def test_a_mark_for_the_cache_is_no_change(server):
    mark = {"cache_control": {"type": "ephemeral"}}
    marked = {"role": "user", "content": [{"type": "text", "text": "Hello.", **mark}]}
    follow_up(server, first=marked, tools=[{"name": "look", **mark}])
    server.assert_only_grew()


@pytest.mark.parametrize("change", [{"system": "Be kind."}, {"tools": []}, {"first": MORE}])
def test_a_change_ahead_of_a_thinking_block_is_refused_and_noticed(server, change):
    with pytest.raises(Refused, match="bound to a different conversation"):
        follow_up(server, **change)
    with pytest.raises(AssertionError, match="In request 1"):
        server.assert_only_grew()


@pytest.mark.parametrize(
    ("first", "second"),
    [({}, {"previous_response_id": "resp_1"}), ({"conversation": "c"}, {"conversation": "c"})],
)
def test_a_conversation_that_the_server_keeps_is_put_back(server, first, second):
    post(server, RESPONSES, {"model": "m", "input": [HELLO], **first})
    post(server, RESPONSES, {"model": "m", "input": [MORE], **second})
    assert server.sent() == [("user", "Hello."), ("assistant", "Yes."), ("user", "More.")]


@pytest.mark.parametrize(
    ("path", "body", "closing"),
    [
        ("/v1/chat/completions", FIRST, b'"stop"'),
        ("/mistral/v1/chat/completions", FIRST, b'"stop"'),
        (RESPONSES, {"model": "m", "input": [HELLO]}, b"response.completed"),
        (CLAUDE, FIRST, b"end_turn"),
        ("/models/m:streamGenerateContent", {"contents": []}, b"STOP"),
        ("/model/m/converse-stream", {"messages": []}, b"end_turn"),
        ("/api/chat", FIRST, b'"stop"'),
    ],
)
def test_a_broken_stream_has_its_text_and_no_ending(server, path, body, closing):
    for finish in (None, BREAK):
        server.respond = lambda request, finish=finish: Reply("Yes.", finish=finish)
        _, data = server.answer(path, body | {"stream": True, "tools": []})
        assert (b"Yes." in data, closing in data) == (True, finish is None)
