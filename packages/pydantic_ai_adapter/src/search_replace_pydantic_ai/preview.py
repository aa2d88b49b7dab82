"""Feed the core's live preview from the events of a streamed reply."""

import json
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from pydantic_ai import (
    AgentStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    RunContext,
    TextPart,
    TextPartDelta,
    ToolCallPart,
    ToolCallPartDelta,
)

from search_replace.agent import Flow

from .workspace import in_run


async def previewed(
    ctx: RunContext[Any], flow: Flow, edit_names: set[str], events: AsyncIterable[AgentStreamEvent]
) -> AsyncIterator[AgentStreamEvent]:
    """The same events. One stream holds a second reply if the first was rejected."""
    preview, calls = None, set[int]()
    async for event in events:
        if isinstance(event, PartStartEvent):
            if preview is None or event.index == 0:
                preview, calls = flow.preview(), set()
            if isinstance(event.part, ToolCallPart) and event.part.tool_name in edit_names:
                calls.add(event.index)
        if preview and isinstance(event, PartStartEvent | PartDeltaEvent):
            call = event.index if event.index in calls else None
            chunk = _chunk(event, of_call=call is not None)
            if chunk and preview.feed(chunk, call):
                await in_run(ctx, preview.publish)
        yield event
    if preview:
        await in_run(ctx, preview.finish)


def _chunk(event: PartStartEvent | PartDeltaEvent, *, of_call: bool) -> str | None:
    match event.part if isinstance(event, PartStartEvent) else event.delta:
        case TextPart(content=text) | TextPartDelta(content_delta=text):
            return text
        case ToolCallPart(args=given) | ToolCallPartDelta(args_delta=given) if given and of_call:
            return given if isinstance(given, str) else json.dumps(given)
    return None
