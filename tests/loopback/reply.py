"""What a test scripts, and what a protocol is given to write."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from .rules import sign

BREAK = "(break)"
"""As a `finish`: the stream stops before its closing events. A whole reply gives no reason."""


@dataclass
class Reply:
    text: str = ""
    calls: tuple = ()
    """(name, arguments) pairs. Arguments that are a string are sent as they are, where a protocol
    sends them as text. Where it sends an object, they must be valid JSON."""
    finish: str | None = None
    """`length` and `content_filter` become the provider's own words. Others are sent as given."""
    thinking: str = ""


def call(*edits, text="", finish=None, thinking=""):
    """A reply with one `apply_edits` call for each (path, search, replace)."""
    keys = ("path", "search", "replace")
    calls = [("apply_edits", {"edits": [dict(zip(keys, edit, strict=True))]}) for edit in edits]
    return Reply(text, tuple(calls), finish, thinking)


class Endings(NamedTuple):
    stop: str
    tool_calls: str
    length: str
    content_filter: str
    other_good: tuple = ()
    other_bad: tuple = ()

    @property
    def good(self):
        return tuple(dict.fromkeys((self.stop, self.tool_calls, *self.other_good)))

    @property
    def bad(self):
        return tuple(dict.fromkeys((self.length, self.content_filter, *self.other_bad)))

    def of(self, reply):
        if reply.finish is None:
            return self.tool_calls if reply.calls else self.stop
        words = {"length": self.length, "content_filter": self.content_filter, BREAK: None}
        return words.get(reply.finish, reply.finish)


class Call(NamedTuple):
    id: str
    name: str
    text: str

    @property
    def arguments(self):
        return json.loads(self.text)


class Answer:
    """A reply to one request. Its `finish` is the provider's word, or None if it breaks off."""

    def __init__(self, reply, endings, *, number, request):
        self.number, self.model, self.signature = number, request["model"], sign(request)
        self.request = request
        self.text, self.thinking, self.finish = reply.text, reply.thinking, endings.of(reply)
        # Mistral takes only ids of nine letters and digits.
        self.calls = [
            Call(f"c{number:04}n{index:03}", name, a if isinstance(a, str) else json.dumps(a))
            for index, (name, a) in enumerate(reply.calls)
        ]
