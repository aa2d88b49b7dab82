"""The core's tools as LangChain tools."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from os import PathLike
from typing import Any, Unpack

from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from search_replace import UsageError
from search_replace.agent import EditOptions, Tool, Toolbox, in_thread

from .backend import Files, as_root

RAW_ARGUMENTS = "INVALID_JSON"
"""The one key of a call whose arguments were no JSON object. It holds their text."""
CUSTOM_INPUT = "__arg1"
"""LangChain's key for the text of a call to one of OpenAI's custom tools."""
CUSTOM_FORMAT = "search_replace_custom_format"
"""In its `extras`, the grammar of a tool that OpenAI knows as a custom tool."""
_MOST_THREADS = 256


@dataclass(frozen=True)
class _Thread:
    """What the model has seen in one thread, or of one root, does not count in another."""

    id: object
    place: object
    root: object = field(compare=False)


def create_edit_tool(root: Files, **options: Unpack[EditOptions]) -> BaseTool:
    """The edit tool alone, for an agent that takes no middleware. Its description has the rules.

    Each call applies whole or not at all. Its message has the account as its artifact, or
    `status="error"` and the feedback. A lone tool cannot see the reply or the run, so prefer
    `SearchReplaceMiddleware` where you can. For a root for each run, pass a function of the
    `RunnableConfig`.
    """
    # Each toolbox is given the root itself, since that is also what tells two of them apart.
    first = Toolbox(as_root((lambda own: own) if callable(root) else root), **options)
    *readers, tool = first.tools
    if readers:
        raise UsageError(f"A lone tool cannot offer {readers[0].name}. Use the middleware.")
    tool = replace(tool, description=first.instructions)

    @lru_cache(_MOST_THREADS)
    def toolbox(thread: _Thread) -> Toolbox:
        return first.fresh(thread.root)

    def run(arguments: dict[str, Any]) -> tuple[str, Any]:
        config = ensure_config()
        own = root(config) if callable(root) else root
        place = own if isinstance(own, str | PathLike) else id(own)
        thread = _Thread(config["configurable"].get("thread_id"), place, own)
        report = toolbox(thread).call(tool.name, arguments)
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

    extras = {
        "provider_tool_definition": tool.native("anthropic"),  # Only Anthropic's client reads it.
        CUSTOM_FORMAT: (tool.native("openai") or {}).get("format"),
    }
    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.schema,
        func=call,
        coroutine=acall,
        response_format="content_and_artifact",
        handle_tool_error=True,
        extras={key: value for key, value in extras.items() if value} or None,
    )


def as_sent(arguments: Mapping[str, Any]) -> Mapping[str, Any] | str:
    """A call's arguments, without the key that LangChain or the listener put around a text."""
    if list(arguments) == [CUSTOM_INPUT]:
        return {"input": arguments[CUSTOM_INPUT]}
    return arguments[RAW_ARGUMENTS] if list(arguments) == [RAW_ARGUMENTS] else arguments
