"""The core's tools as LangChain tools."""

from collections.abc import Callable
from typing import Any, Unpack

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from search_replace.agent import EditOptions, Flow, RunState, ToolSpec, in_thread

from .backend import Files, as_root


def create_edit_tool(root: Files, **options: Unpack[EditOptions]) -> BaseTool:
    """The `apply_edits` tool, with its rules as its description. Its artifact is the account.

    A lone tool cannot see the run, so each call stands alone. The middleware adds the rest.
    """
    flow = Flow(as_root(root), mode="tool", hold=False, **options).for_model(None)
    flow.check()
    assert flow.edit_tool

    def apply_edits(arguments: dict[str, Any]) -> tuple[str, Any]:
        report = flow.on_calls(RunState(), [arguments]).report()
        if report.feedback:
            raise ToolException(report.feedback)
        return report.message, report.account

    return as_tool(flow.edit_tool._replace(description=flow.instructions), apply_edits)


def as_tool(spec: ToolSpec, function: Callable[[dict[str, Any]], tuple[str, Any]]) -> BaseTool:
    """`function` goes from the arguments to the content and the artifact."""

    def call(**arguments: Any) -> tuple[str, Any]:
        return function(arguments)

    async def acall(**arguments: Any) -> tuple[str, Any]:
        return await in_thread(function, arguments)

    return StructuredTool(
        name=spec.name,
        description=spec.description,
        args_schema=spec.schema,
        func=call,
        coroutine=acall,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )
