import pytest

from search_replace_pydantic_ai import SearchReplace, SearchReplaceToolset, edit_output


@pytest.fixture
def editing(root):
    """An agent's arguments for each way to use the adapter: text, tool, toolset or output."""

    def arguments(kind, root=root, **options):
        if kind == "toolset":
            return {"toolsets": [SearchReplaceToolset(root, **options)]}
        if kind == "output":
            return {"output_type": edit_output(root, **options)}
        return {"capabilities": [SearchReplace(root, mode=kind, **options)]}

    return arguments
