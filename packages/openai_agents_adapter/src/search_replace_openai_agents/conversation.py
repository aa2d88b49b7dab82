"""What a model has seen, read from the input of each of its requests."""

from collections.abc import Iterable, Mapping
from typing import Any

Item = Mapping[str, Any]
_ARGUMENTS = {"function_call": "arguments", "custom_tool_call": "input"}
_MOST_MARKS = 20_000


class Marks:
    """The SDK's items have no place for a mark, so it is looked up by its call and its result.

    Only a conversation that holds both can find it. One that outlives this table, as in another
    process, still has the text of the result.
    """

    def __init__(self) -> None:
        self._marks: dict[int, str] = {}

    def add(self, call_id: str, arguments: str, output: str, mark: str) -> None:
        self._marks[hash((call_id, arguments, output))] = mark
        if len(self._marks) > _MOST_MARKS:
            self._marks.pop(next(iter(self._marks)), None)

    def find(self, call_id: str, arguments: str, output: str) -> str | None:
        return self._marks.get(hash((call_id, arguments, output)))


class Conversation:
    def __init__(self, known: Marks) -> None:
        self.marks: list[str] = []
        self.texts: list[str] = []
        self._known = known
        self._arguments: dict[str, str] = {}

    def read_request(self, system: str | None, items: list[Item]) -> None:
        """If the server keeps the conversation, results come without their calls, and add to it."""
        if calls_in(items) or not any("output" in item for item in items):
            self.marks, self.texts = [], [system] if system else []
        for item in items:
            self.read_calls([item])
            if "output" in item:
                call_id, output = item.get("call_id", ""), text_of(item["output"])
                if mark := self._known.find(call_id, self._arguments.get(call_id, ""), output):
                    self.marks.append(mark)
                else:
                    self.texts.append(output)
            elif item.get("role") in ("system", "developer", "user"):
                self.texts.append(text_of(item.get("content")))

    def read_calls(self, items: Iterable[Item]) -> None:
        self._arguments |= {call["call_id"]: call["arguments"] for call in calls_in(items)}


def calls_in(items: Iterable[Item]) -> list[dict[str, str]]:
    """The calls of function tools and of custom tools, in one shape."""
    return [
        {"call_id": item["call_id"], "name": item["name"], "arguments": item[key]}
        for item in items
        if (key := _ARGUMENTS.get(item.get("type", "")))
    ]


def text_of(content: object) -> str:
    """Content is a string or a list of parts. The SDK's shell tool has parts of its own."""
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, Mapping))
        return "\n".join(part.get("text") or part.get("stdout") or "" for part in parts)
    return content if isinstance(content, str) else ""
