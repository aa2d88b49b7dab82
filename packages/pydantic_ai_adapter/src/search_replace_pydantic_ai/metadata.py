"""What the kit keeps in the metadata of messages, which is stored but never sent.

All of it is under `KEY`. One agent can have several editors, so what is private to one of them is
under the name of that `owner`:

    a response:   {**account, "label", "owners": {owner: notes}}
        with the notes "state", "is_open", "is_decided", "status", "mark", and calls that are
        "waiting" or "asked". Only a run's latest response keeps the "state".
    the last request of a stream:   {"owners": {owner: {"state", "is_open"}}}
    a tool's result, or a text that the kit added:   {"owners": {owner: {"mark"}}}
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextContent,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.messages import post_compaction_window

from .messages import last_request, unanswered_calls

KEY = "search_replace"


def marked(owner: str, mark: str) -> dict[str, Any]:
    return {KEY: {"owners": {owner: {"mark": mark}}}}


def aside(text: str, metadata: dict[str, Any] | None = None) -> UserPromptPart:
    """A text for the model that the user did not write, so that a UI can tell it and hide it."""
    return UserPromptPart([TextContent(str(text), metadata=metadata or {KEY: {}})])


def as_sent(message: ModelMessage, owner: str) -> ModelMessage:
    """With `owner`'s asides as plain strings, since some servers take no list of parts."""
    if not isinstance(message, ModelRequest):
        return message
    parts = list(message.parts)
    for index, part in enumerate(parts):
        match part:
            case UserPromptPart(content=[TextContent() as text]) if _notes(text) == {} or read(
                text, owner
            ):
                parts[index] = replace(part, content=text.content)
    return message if parts == list(message.parts) else replace(message, parts=parts)


def notes_on(message: ModelMessage) -> dict[str, Any]:
    message.metadata = message.metadata or {}
    notes: dict[str, Any] = message.metadata.setdefault(KEY, {})
    return notes


def own_notes_on(message: ModelMessage, owner: str) -> dict[str, Any]:
    """`owner`'s notes, to be changed in place."""
    own = read(message, owner)
    notes_on(message).setdefault("owners", {})[owner] = own
    return own


def read(holder: object, owner: str) -> dict[str, Any]:
    notes = _notes(holder) or {}
    # Release 0.1.0 had no owners.
    return dict(notes["owners"].get(owner, {}) if "owners" in notes else notes)


def states_on(message: ModelMessage | None) -> dict[str, str]:
    owners = (_notes(message) or {}).get("owners", {})
    return {owner: own["state"] for owner, own in owners.items() if "state" in own}


def marks_in(messages: Sequence[ModelMessage], owner: str) -> list[str]:
    """The marks of all that the model still has, oldest first."""
    holders = (each for message in post_compaction_window(messages) for each in _holders(message))
    return [mark for holder in holders if (mark := read(holder, owner).get("mark"))]


def texts_in(messages: Sequence[ModelMessage]) -> list[str]:
    """What the prompts and the agent's own tools have shown the model, if it still has that."""
    texts: list[object] = []
    for message in post_compaction_window(messages):
        results = [p for p in message.parts if isinstance(p, ToolReturnPart) and not _notes(p)]
        texts += [result.content for result in results if result.outcome == "success"]
        texts += map(_text_of, _prompts(message))
        texts += [part.content for part in message.parts if isinstance(part, SystemPromptPart)]
    if request := last_request(messages):
        texts.append(request.instructions)
    return [text for text in texts if isinstance(text, str)]


def unfinished_state(messages: Sequence[ModelMessage], owner: str) -> str | None:
    """The state of a run that paused, or that a limit or an error stopped."""
    is_paused, was_answered = bool(unanswered_calls(messages)), False
    for message in reversed(messages):
        own = read(message, owner)
        has_calls = isinstance(message, ModelResponse) and bool(message.tool_calls)
        if state := own.get("state"):
            # Releases up to 0.2.0 did not say whether the run had ended.
            is_open = own.get("is_open", is_paused and not was_answered and has_calls)
            return str(state) if is_open and (is_paused or not was_answered) else None
        if isinstance(message, ModelResponse):
            was_answered |= message.state == "complete" and not has_calls
    return None


def last_prompt(messages: Sequence[ModelMessage]) -> str:
    prompts = [prompt for message in messages for prompt in _prompts(message)]
    return _text_of(prompts[-1]) if prompts else ""


def _text_of(prompt: UserPromptPart) -> str:
    items = _items(prompt) or [prompt.content]
    texts = (item.content if isinstance(item, TextContent) else item for item in items)
    return "\n".join(text for text in texts if isinstance(text, str))


def _prompts(message: ModelMessage) -> list[UserPromptPart]:
    """Those that the user wrote."""
    prompts = [part for part in message.parts if isinstance(part, UserPromptPart)]
    return [p for p in prompts if all(_notes(item) is None for item in _items(p))]


def _holders(message: ModelMessage) -> Iterator[object]:
    yield message
    for part in message.parts:
        yield from _items(part) if isinstance(part, UserPromptPart) else [part]


def _items(prompt: UserPromptPart) -> Sequence[object]:
    return () if isinstance(prompt.content, str) else prompt.content


def _notes(holder: object) -> dict[str, Any] | None:
    metadata = getattr(holder, "metadata", None)
    notes = metadata.get(KEY) if isinstance(metadata, dict) else None
    return notes if isinstance(notes, dict) else None
