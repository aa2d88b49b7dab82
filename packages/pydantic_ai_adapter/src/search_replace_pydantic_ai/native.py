"""Declare Anthropic's text editor by its own type, which Claude was trained on.

Pydantic AI reads its calls like any others, but can send the declaration only in `extra_body`, in
place of its whole list of tools. So this is done only where that list is plain. Anywhere else, the
model gets a function tool with the same name and arguments.
"""

from typing import Any

from pydantic_ai import ModelSettings, ToolDefinition
from pydantic_ai.models import ModelRequestContext

from search_replace.agent import Tool

_SHAPE_THE_LIST = (
    "tool_choice",
    "anthropic_cache_tool_definitions",
    "anthropic_eager_input_streaming",
)


def native_settings(
    request: ModelRequestContext, tool: Tool, names: set[str]
) -> ModelSettings | None:
    """The request's settings, with the native declaration if it can be sent."""
    model, native = request.model, tool.native("anthropic")
    is_claude = native and model.system == "anthropic" and "claude" in model.model_name
    if not (is_claude and names == {tool.name}):
        return request.model_settings
    settings, parameters = model.prepare_request(
        request.model_settings, request.model_request_parameters
    )
    tools, settings = [*parameters.function_tools, *parameters.output_tools], settings or {}
    body = settings.get("extra_body") or {}
    if (
        parameters.native_tools
        or any(each.defer_loading or each.strict for each in tools)
        or any(map(settings.get, _SHAPE_THE_LIST))
        or not isinstance(body, dict)
        or "tools" in body
    ):
        return request.model_settings
    declared = [native if each.name == tool.name else _function(each) for each in tools]
    return {**(request.model_settings or {}), "extra_body": {**body, "tools": declared}}


def _function(tool: ToolDefinition) -> dict[str, Any]:
    schema = tool.parameters_json_schema
    return {"name": tool.name, "description": tool.description or "", "input_schema": schema}
