"""LangChain's own standard tests for a tool."""

import pytest

from search_replace import MemoryFiles
from search_replace_langchain import create_edit_tool

unit = pytest.importorskip("langchain_tests.unit_tests.tools")
integration = pytest.importorskip("langchain_tests.integration_tests.tools")


@pytest.fixture
def anyio_backend():
    return "asyncio"


class EditTool:
    @property
    def tool_constructor(self):
        return create_edit_tool(MemoryFiles({"a.py": "a = 1\n"}))

    @property
    def tool_invoke_params_example(self):
        return {"edits": [{"path": "a.py", "search": "a = 1", "replace": "a = 2"}]}


class TestUnit(EditTool, unit.ToolsUnitTests):
    pass


@pytest.mark.anyio
class TestIntegration(EditTool, integration.ToolsIntegrationTests):
    pass
