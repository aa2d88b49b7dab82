"""The core's tools as LangChain tools, in a vendor's own form where LangChain can send that."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from langchain_core.messages import AnyMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import Tool as StringTool

from search_replace.agent import EditOptions, Tool, Toolbox, in_thread

from .backend import Files, as_root
from .messages import model_name

RAW_ARGUMENTS = "INVALID_JSON"
"""The one key of a call whose arguments were no JSON object. It holds their text."""
CUSTOM_INPUT = "__arg1"
"""LangChain's key for the text of a call to one of OpenAI's custom tools."""
_TAKES_CUSTOM_TOOLS = r"gpt-[5-9]"


def create_edit_tool(root: Files, **options: Unpack[EditOptions]) -> BaseTool:
    """The edit tool alone, for an agent that takes no middleware. Its description has the rules.

    Each call applies whole or not at all. Its message has the account as its artifact, or
    `status="error"` and the feedback. A lone tool cannot see the reply or the run, so prefer
    `SearchReplaceMiddleware` where you can.
    """
    toolbox = Toolbox(as_root(root), **options)
    tool = replace(toolbox.tools[-1], description=toolbox.instructions)

    def run(arguments: dict[str, Any]) -> tuple[str, Any]:
        report = toolbox.call(tool.name, arguments)
        if report.is_error:
            raise ToolException(report.message)
        return report.message, report.account

    return as_tool(tool, run)


def as_tool(tool: Tool, function: Callable[[dict[str, Any]], tuple[str, Any]]) -> BaseTool:
    """`function` goes from the arguments to the content and the artifact."""

    def call(**arguments: Any) -> tuple[str, Any]:
        return function(arguments)

    async def acall(**arguments: Any) -> tuple[str, Any]:
        return await in_thread(function, arguments)

    native = tool.native("anthropic")
    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.schema,
        func=call,
        coroutine=acall,
        response_format="content_and_artifact",
        handle_tool_error=True,
        extras=native and {"provider_tool_definition": native},  # Only Anthropic's client reads it.
    )


def as_sent(arguments: Mapping[str, Any]) -> Mapping[str, Any] | str:
    """A call's arguments, without the key that LangChain or the listener put around a text."""
    if list(arguments) == [CUSTOM_INPUT]:
        return {"input": arguments[CUSTOM_INPUT]}
    return arguments[RAW_ARGUMENTS] if list(arguments) == [RAW_ARGUMENTS] else arguments


def as_custom_tool(tool: Tool, model: object) -> BaseTool | None:
    """OpenAI's own declaration of `tool`, if `model` takes it. Only the Responses API does."""
    native, uses_responses = tool.native("openai"), getattr(model, "_use_responses_api", None)
    if not (native and uses_responses and re.match(_TAKES_CUSTOM_TOOLS, model_name(model) or "")):
        return None
    if not uses_responses({"tools": [{"type": "function"}]}):
        return None
    metadata = {"type": "custom_tool", "format": native["format"]}
    return StringTool(tool.name, None, tool.description, metadata=metadata)


def with_custom_results(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Results are stored as text, but OpenAI wants that of a custom tool in a block of its own."""
    blocks = [b.get("value", b) for m in messages if m.type == "ai" for b in _blocks(m)]
    custom = {block.get("call_id") for block in blocks if block.get("type") == "custom_tool_call"}
    return [
        m.model_copy(update={"content": [{"type": "custom_tool_call_output", "output": m.text}]})
        if isinstance(m, ToolMessage) and m.tool_call_id in custom and m.text
        else m
        for m in messages
    ]


def _blocks(message: AnyMessage) -> list[dict[str, Any]]:
    content = message.content
    return [] if isinstance(content, str) else [b for b in content if isinstance(b, dict)]
