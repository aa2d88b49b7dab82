import pytest

from helpers import after, patch
from search_replace import (
    ApplyError,
    Editor,
    MemoryFiles,
    ParseError,
)
from search_replace.parser import edits_from_anthropic, edits_from_openai, edits_from_tool


def tool(search, replace, **more):
    return edits_from_tool({"edits": [{"path": "f", "search": search, "replace": replace, **more}]})


def anthropic(command, **arguments):
    return edits_from_anthropic({"command": command, "path": "/f", **arguments})


@pytest.mark.parametrize(
    ("text", "edits", "expected"),
    [
        ("a\nb\n", tool("a", "x\ny"), "x\ny\nb\n"),
        ("a\nb\n", tool("a", ""), "b\n"),
        ("f(a, b)\n", tool(", b", ""), "f(a)\n"),
        (
            "n = n1 + o.n\n",
            tool("n", "count", replace_all=True, whole_word=True),
            "count = n1 + o.count\n",
        ),
        ("x.y x\n", tool("x", "x.y", replace_all=True), "x.y x.y\n"),
        (
            "size = 30\r\n",
            anthropic("str_replace", old_str="ze = 3", new_str="ze\n= 4"),
            "size\r\n= 40\r\n",
        ),
        ("a\nb\n", anthropic("str_replace", old_str="a\n"), "b\n"),
        ("a\nb\n", anthropic("str_replace", old_str="a\n", new_str="x"), "xb\n"),
        ("a\nb\n", anthropic("insert", insert_line=0, insert_text="b"), "b\na\nb\n"),
        ("a\nb", anthropic("insert", insert_line=2, new_str="c\n"), "a\nb\nc"),
        (
            "a\n",
            edits_from_openai({"type": "update_file", "path": "f", "diff": "@@\n-a\n+b"}),
            "b\n",
        ),
        ("a\n", edits_from_openai({"input": patch("-a\n+b\n")}), "b\n"),
    ],
)
def test_tool_arguments(text, edits, expected):
    assert after(text, edits) == expected


def test_vendor_tools_create_and_delete():
    files = MemoryFiles({"old": "x"})
    Editor(files).apply(
        anthropic("create", file_text="no newline")
        + edits_from_openai({"type": "create_file", "path": "g", "diff": "+a\n+b\n"})
        + edits_from_openai({"type": "delete_file", "path": "old"})
    )
    assert dict(files) == {"f": "no newline", "g": "a\nb\n"}


def test_replace_all_reports_its_count():
    plan = Editor(MemoryFiles({"f": "a a\n"})).plan(tool("a", "b", replace_all=True))
    assert plan.notes == ("f: edit 1 replaced 2 occurrences, at line 1.",)


@pytest.mark.parametrize(
    "edits",
    [
        tool("a  b", "c", replace_all=True),
        anthropic("str_replace", old_str="a", new_str="c"),
        anthropic("insert", insert_line=3, insert_text="c"),
        anthropic("create", file_text=""),
    ],
)
def test_tool_refusals(edits):
    with pytest.raises(ApplyError):
        after("a b\nab\n", edits)


@pytest.mark.parametrize(
    "read",
    [
        lambda: edits_from_tool({"edits": "x"}),
        lambda: edits_from_tool({"edits": [{"path": "f", "search": "a"}]}),
        lambda: tool("a", "b", replace_all="no"),
        lambda: anthropic("view"),
        lambda: anthropic("insert", insert_line=-1, insert_text="x"),
        lambda: edits_from_openai({"type": "rename", "path": "f"}),
    ],
)
def test_bad_tool_arguments_are_the_models_mistake(read):
    with pytest.raises(ParseError):
        read()
