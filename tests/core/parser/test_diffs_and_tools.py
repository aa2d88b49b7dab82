import pytest

from helpers import block
from search_replace import (
    ApplyError,
    EditBlock,
    Editor,
    Format,
    MemoryFiles,
    ParseError,
    edit_with_retries,
    format_for,
    get_format,
)
from search_replace.parser import edits_from_anthropic, edits_from_openai, edits_from_tool

TWO = "def a():\n    return 0\n\ndef b():\n    return 0\n"
FIRST = TWO.replace("0", "1", 1)


def udiff(hunks):
    return f"```diff\n--- f\n+++ f\n{hunks}```\n"


def patch(chunks):
    return f"*** Begin Patch\n*** Update File: f\n{chunks}*** End Patch\n"


def after(text, reply, format="auto"):
    files = MemoryFiles({"f": text})
    Editor(files, format=format).apply(reply)
    return files["f"]


@pytest.mark.parametrize(
    ("text", "reply", "expected"),
    [
        ("a\n", block("f", "a\n", "b\n"), "b\n"),
        (
            "a\n",
            block("f", "a\n", "--- x\n+++ x\n*** Begin Patch\n"),
            "--- x\n+++ x\n*** Begin Patch\n",
        ),
        ("a\n", patch("-a\n+<<<<<<< SEARCH\n"), "<<<<<<< SEARCH\n"),
        ("a\n", "f\n```\nb\n```\n", "a\n"),
        ("a\n", "f\n```diff\n@@\n-a\n+b\n```\n", "b\n"),
        (
            "a\n",
            "1. Change it:\n   ```diff\n   --- f\n   +++ f\n   @@\n   -a\n   +b\n   ```\n",
            "b\n",
        ),
        ("a\n", "--- f.orig\n+++ f\n@@ -1 +1 @@\n-a\n+b\n-- \n2.39\n", "b\n"),
        ("a\n\nb\n", "--- f\n+++ f\n@@ -1 +1 @@\n-a\n+A\n\n-b\n+B\n", "A\n\nB\n"),
        ("a\nb\nc\n", udiff("@@ ... @@\n-a\n+A\n ...\n-c\n+C\n"), "A\nb\nC\n"),
        ("a\n", udiff("@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n"), "a"),
        (TWO, patch("@@ def a():\n-    return 0\n+    return 1\n"), FIRST),
        (TWO, patch("@@ def a\n-    return 0\n+    return 1\n"), FIRST),
        (TWO, patch("@@ def a():\n def a():\n-    return 0\n+    return 1\n"), FIRST),
        ("x\ny\nx\n", patch("-x\n+z\n*** End of File\n"), "x\ny\nz\n"),
        ("x\ny\nx\n", patch("@@\n-y\n+Y\n@@\n-x\n+z\n"), "x\nY\nz\n"),
        ("a\n", patch("@@\n+b\n"), "a\nb\n"),
        ("a\nc\n", patch("@@\n a\n@@\n+b\n"), "a\nb\nc\n"),
        ("@x\ndef a():\n  1\n", patch("@@ def a():\n-@x\n+@y\n def a():\n"), "@y\ndef a():\n  1\n"),
        (TWO, udiff("@@ ... @@ def a():\n-    return 0\n+    return 1\n"), FIRST),
        ("a\n", udiff("\n-a\n+b\n"), "b\n"),
        ("a:\nc:\n d\n", "--- f\n+++ f\n@@ -1,3 +1,3 @@\n-a:\n+A:\nc:\n- d\n+ D\n", "A:\nc:\n D\n"),
    ],
)
def test_lands(text, reply, expected):
    assert after(text, reply) == expected


@pytest.mark.parametrize(
    ("text", "reply", "words"),
    [
        ("a\n", udiff("@@\n-zzz\n+b\n"), "UnifiedDiffNoMatch"),
        ("a\na\n", udiff("@@ -9 +9 @@\n-a\n+b\n"), "UnifiedDiffNotUnique"),
        ("a\n", patch("-zzz\n+b\n"), "Failed to find expected lines in f"),
        ("a\n", patch("@@ nope\n-a\n+b\n"), "Failed to find context"),
        (FIRST, patch("@@ def a():\n-    return 0\n+    return 1\n"), "already in f"),
        ("item\ngap\nlast\n", udiff("@@ -3 +3 @@\n-item\n+last\n"), "already in f"),
        (FIRST, patch("@@ def a():\n-    return 0\n+    return 5\n"), "Failed to find"),
        ("void f()\n{\n}\n", patch("@@ void f()\n+  log();\n"), "unclear"),
        (TWO, patch("@@ def b():\n+def c():\n+    pass\n"), "unclear"),
        ("a\n", "--- /dev/null\n+++ f\n@@ -0,0 +1 @@\n+b\n", "already exists"),
        ("a\n", "*** Begin Patch\n*** Add File: f\n+b\n*** End Patch\n", "already exists"),
        (
            "a\n",
            "*** Begin Patch\n*** Add File: g\n*** Update File: g\n*** Move to: f\n*** End Patch",
            "already exists",
        ),
    ],
)
def test_feedback_speaks_the_format(text, reply, words):
    with pytest.raises(ApplyError, match=words) as caught:
        after(text, reply)
    assert "SEARCH" not in str(caught.value)


@pytest.mark.parametrize(
    ("format", "reply"),
    [
        ("auto", block("f", "a\n", "b\n") + udiff("@@\n-b\n+c\n")),
        ("udiff", "```diff\n--- f\n+++ f\n@@ ... @@\n-a\n+b\n"),
        ("udiff", udiff("@@\n-a\n+b\n") + "```diff\n--- g"),
        ("udiff", "--- f\n+++ f\n@@ -1 +1 @@\n-a\n+b\n--- g\n+++ g\n"),
        ("udiff", "diff --git a/f b/f\nnew file mode 120000\n"),
        ("patch", "*** Update File: f\n-a\n+b\n"),
        ("udiff", udiff("@@\n-a\n+b\n```\n-c\n+d\n")),
        ("udiff", udiff("@@\n-a\n+b\n") + "Then in b.py:\n```diff\n@@\n-b\n+c\n```\n"),
        ("udiff", "--- /dev/null\n+++ g\n@@ -0,0 +1,3 @@\n+a\nb\nc\n"),
        ("udiff", "--- f\n+++ g\n@@ -1 +1 @@\n-a\n+b\n"),
        ("whole", "a.md\n```markdown\nRun:\n\n```\nmake al"),
        ("whole", 'a.py\n```python\nP = """\n```\nmain.py\n```\n"""\n```\n'),
        ("patch", patch("")),
        ("whole", "f\n```\nb\n"),
        ("whole", block("f", "a\n", "b\n")),
        ("whole", "f\n```\nb\n```\nf\n```\nc\n```\n"),
        ("whole", "a.md\n```\nTitle\n```\ncode\n```\nEnd\n```\n"),
        ("whole", "f\n```\nb\n```\nAnd put this in g.py:\n```python\nc\n```\n"),
    ],
)
def test_malformed(format, reply):
    with pytest.raises(ParseError):
        after("a\n", reply, format)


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
        ("n = n1 + o.n\n", tool("n", "count", replace_all=True), "count = n1 + o.count\n"),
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
    assert plan.notes == ("f: edit 1 replaced 2 occurrences.",)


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


def test_a_format_of_ones_own():
    def parse(reply):
        return [EditBlock(*line.split("|")) for line in reply.splitlines() if "|" in line]

    pipes = Format("pipes", parse=parse, instructions="Send path|old|new.")
    files, seen = MemoryFiles({"f": "a\n"}), []
    edit_with_retries(lambda messages: seen.extend(messages) or "f|a|b", [], files, format=pipes)
    assert files["f"] == "b\n"
    assert seen == [{"role": "system", "content": "Send path|old|new."}]


@pytest.mark.parametrize(
    ("model", "format"),
    [
        ("anthropic:claude-sonnet-4-5", "diff"),
        ("bedrock/us.anthropic.claude-opus-4-20250514-v1:0", "diff"),
        ("openai:gpt-4o", "diff"),
        ("openai:gpt-4o-mini", "whole"),
        ("azure/gpt-4-turbo-2024-04-09", "udiff"),
        ("o1-mini", "whole"),
        ("openrouter/google/gemini-2.5-pro", "diff-fenced"),
        ("gemini/gemma-3-27b-it", "whole"),
        ("ollama:qwen2.5-coder:32b", "whole"),
        ("Qwen/Qwen2.5-Coder-32B-Instruct", "whole"),
        ("xai/grok-3-mini-beta", "whole"),
        ("never-heard-of-it", "diff"),
    ],
)
def test_routing(model, format):
    assert get_format(format_for(model)).name == format
