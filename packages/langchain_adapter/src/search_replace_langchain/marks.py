"""Keep the core's marks, which say what the model knows of the files, with the messages.

A mark is stored in a field that no provider is sent. It has an owner, since two middlewares may
have two roots. It also has its message's length: middleware that clears an old tool result keeps
the other fields, though the model has then lost the text.
"""

from collections.abc import Container, Iterable, Sequence
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage

M = TypeVar("M", bound=BaseMessage)

MARKS = "search_replace"
FEEDBACK = "search_replace_feedback"


def entry(owner: str, mark: str, text: str) -> dict[str, Any]:
    return {"owner": owner, "mark": mark, "length": len(text)}


def marked(message: M, owner: str, mark: str) -> M:
    if not mark:
        return message
    entries = [*message.additional_kwargs.get(MARKS, ()), entry(owner, mark, message.text)]
    return message.model_copy(
        update={"additional_kwargs": {**message.additional_kwargs, MARKS: entries}}
    )


def marks_in(messages: Iterable[BaseMessage], owner: str) -> list[str]:
    """A tool can only give its message an artifact, so a mark may also stand there."""
    return [
        each["mark"]
        for message in messages
        for fields in (getattr(message, "artifact", None), message.additional_kwargs)
        if isinstance(fields, dict)
        for each in fields.get(MARKS, ())
        if each["owner"] == owner and each["length"] <= len(message.text)
    ]


def unmarked(messages: Iterable[BaseMessage], our_tools: Container[str | None]) -> dict[str, int]:
    """The prompts and other tools' results, which may show files too, as lengths by id."""
    return {
        m.id: len(m.text)
        for m in messages
        if m.id and m.type in ("system", "human", "tool")
        if m.name not in our_tools and not _is_ours(m)
    }


def _is_ours(message: BaseMessage) -> bool:
    return message.type == "human" and bool({MARKS, FEEDBACK} & set(message.additional_kwargs))


def last_request(messages: Sequence[BaseMessage]) -> str:
    """The text of the user's own latest message."""
    return next((m.text for m in messages[::-1] if m.type == "human" and not _is_ours(m)), "")
