"""Translate between the protocol and a `Project`."""

import asyncio
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from search_replace.agent import ToolSpec, in_thread

from .tools import Project


async def serve(project: Project) -> None:
    """Answer on standard input and output until the host closes them."""
    # The lock is fair, so calls that a host sends together run in the order they came.
    in_turn = asyncio.Lock()

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        tools = [_declared(spec, writes=spec.name in project.writers) for spec in project.specs]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        _context: object, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        async with in_turn:
            answer = await in_thread(project.call, call.name, call.arguments or {})
        # Some hosts show the model the text, and others the structured content in its place.
        structured = {"message": answer.message, **answer.details}
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=answer.message)],
            structured_content=structured if answer.details or answer.is_error else None,
            is_error=answer.is_error,
        )

    # The low-level server takes our schemas as they are, and leaves it to the core to judge a call.
    server: Server[Any] = Server(
        "search-replace",
        version=version("search-replace-mcp"),
        instructions=project.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _declared(spec: ToolSpec, *, writes: bool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=not writes,
        destructive_hint=writes,
        idempotent_hint=not writes,
        open_world_hint=False,
    )
    return types.Tool(
        name=spec.name, description=spec.description, input_schema=spec.schema, annotations=hints
    )
