"""The options of a whole coding agent: explore, verify, history, on_preview and edit_tool."""

import sys

import pytest
from pydantic_ai import Agent, Tool
from pydantic_ai.capabilities import LocalWorkspace

from helpers import write_tree
from loopback import Reply, call
from loopback.clients import MODELS
from pydantic_runs import (
    AFTER,
    BAD,
    BEFORE,
    KINDS,
    MODEL,
    A,
    B,
    account,
    closing,
    edits,
    model,
    run_stream,
    text,
)
from search_replace import Editor, UsageError
from search_replace_pydantic_ai import SearchReplace

EDITOR = "str_replace_based_edit_tool"


def test_the_whole_agent_in_one_line(server, root):
    check = [sys.executable, "-c", "import a; assert a.a == a.b, 'they differ'"]
    options = {"explore": True, "verify": check, "history": True, "on_unresolved": "report"}
    agent = Agent(MODEL, capabilities=[SearchReplace(root, mode="tool", **options)])
    search = Reply(calls=[("search_files", {"pattern": "a = "})])
    server.script(search, call(A), "Done.", "It is fine.", call(B), "Fixed.")
    result = agent.run_sync("Go.")
    assert ("a.py" in server.told(1), "they differ" in server.told(4)) == (True, True)
    assert (result.output, account(result)["verified"], text(root)) == ("Fixed.", True, AFTER)
    editor = Editor(root, history=True)
    assert [entry.label for entry in editor.history()] == [result.run_id] * 2
    editor.rewind(editor.history()[-1].id)
    assert text(root) == BEFORE


@pytest.mark.parametrize("kind", ["text", "tool", "output"])
def test_verify_has_its_own_rounds(server, root, editing, kind):
    server.script(edits(kind, A), *closing(kind), "No.", "No.", "No.")
    result = Agent(MODEL, **editing(kind, verify=lambda result: "It fails.")).run_sync("Go.")
    verified = result.output.verified if kind == "output" else account(result)["verified"]
    assert (verified, server.replies, text(root)) == (False, [], "a = 2\nb = 1\n")
    server.assert_only_grew()


def test_an_outcome_has_all_the_writes_of_its_run(server, root, editing):
    server.script(edits("output", A), edits("output", B))
    options = editing("output", verify=lambda result: None if text(root) == AFTER else "Also b.")
    outcome = Agent(MODEL, **options).run_sync("Go.").output
    assert ("+a = 2\n+b = 2\n" in outcome.diff, outcome.verified) == (True, True)


def test_verify_comes_before_structured_output(server, root, editing):
    final = Reply(calls=[("final_result", {"response": 1})])
    server.script(call(A), final, final, call(B), final)
    options = editing("tool", verify=lambda result: None if text(root) == AFTER else "Also b.")
    result = Agent(MODEL, output_type=int, **options).run_sync("Go.")
    assert (result.output, account(result)["verified"], text(root)) == (1, True, AFTER)


def test_options_that_a_part_cannot_honour_are_refused(editing):
    with pytest.raises(UsageError, match="verify is not possible"):
        editing("toolset", verify=["true"])
    with pytest.raises(UsageError, match="no agent to run the tools"):
        editing("output", explore=True)


@pytest.mark.parametrize("kind", KINDS)
def test_a_write_is_labelled_with_its_run(server, root, editing, kind):
    server.script(edits(kind, A), *closing(kind))
    result = Agent(MODEL, **editing(kind, history=True)).run_sync("Go.")
    assert [entry.label for entry in Editor(root, history=True).history()] == [result.run_id]


def test_a_workspace_is_explored(server, root):
    outside = write_tree(root.parent / "outside", {"x.py": "needle = 0\n"})
    files = {"d/e/f.py": "needle = 1\n", "out/g.py": "needle = 2\n", ".gitignore": "out/\n"}
    write_tree(root, {**files, ".env": "needle = 3\n"})
    (root / "folder").symlink_to(outside)
    (root / "file.py").symlink_to(outside / "x.py")
    (root / "d/loop").symlink_to(root)
    search, view = ("search_files", {"pattern": "needle"}), {"path": str(root / "a.py")}
    server.script(Reply(calls=[search, ("view_file", view)]), "Done.")
    capabilities = [LocalWorkspace(root), SearchReplace(mode="tool", explore=True)]
    Agent(MODEL, capabilities=capabilities).run_sync("Go.")
    assert (server.told().count("needle = "), "d/e/f.py" in server.told()) == (1, True)
    assert BEFORE in server.told()


@pytest.mark.parametrize("provider", MODELS)
@pytest.mark.parametrize("mode", ["text", "tool"])
def test_the_preview_grows_to_the_diff_before_the_write(server, root, editing, mode, provider):
    seen, results = [], []
    options = {"on_preview": lambda diff: seen.append((diff, text(root)))}
    server.script(edits(mode, A, B, thinking="So."), *closing(mode))
    agent = Agent(model(provider, server), **editing(mode, on_result=results.append, **options))
    agent.run_sync("Go.")
    assert ("+a = 2" in seen[0][0], "+b = 2" in seen[0][0]) == (True, False)
    assert seen[-1] == (results[0].diff, BEFORE)


def test_the_preview_works_under_run_stream(server, root, editing):
    seen, results = [], []
    server.script(edits("text", A, B))
    run_stream(Agent(MODEL, **editing("text", on_preview=seen.append, on_result=results.append)))
    assert seen[-1] == results[0].diff


class TestEditTool:
    REPLACE = (
        EDITOR,
        {"command": "str_replace", "path": "a.py", "old_str": "a = 1", "new_str": "a = 2"},
    )
    VIEW = (EDITOR, {"command": "view", "path": "a.py"})

    def test_claude_gets_its_own_declaration_beside_other_tools(self, server, root, editing):
        server.script(Reply(calls=[self.REPLACE, self.VIEW], thinking="So."), "Done.")
        tools = [Tool(lambda: "noon", name="clock")]
        agent = Agent(model("anthropic", server), tools=tools, **editing("tool", edit_tool="auto"))
        agent.run_sync("Go.", model_settings={"extra_body": {"own": 1}})
        clock, editor = server.bodies[0]["tools"]
        assert editor == {"type": "text_editor_20250728", "name": EDITOR}
        assert (clock["input_schema"]["type"], server.bodies[0]["own"]) == ("object", 1)
        assert ("a = 2" in server.told(), text(root)) == (True, "a = 2\nb = 1\n")
        server.assert_only_grew()

    @pytest.mark.parametrize(
        ("kind", "provider", "settings"),
        [
            ("tool", "bedrock", {}),
            ("toolset", "anthropic", {}),
            ("tool", "anthropic", {"anthropic_cache_tool_definitions": True}),
        ],
    )
    def test_elsewhere_it_is_a_function(self, server, root, editing, kind, provider, settings):
        server.script(Reply(calls=[self.VIEW, self.REPLACE]), "Done.")
        agent = Agent(model(provider, server), **editing(kind, edit_tool="auto"))
        agent.run_sync("Go.", model_settings=settings)
        assert (server.tools(), "old_str" in str(server.bodies[0])) == ([EDITOR], True)
        assert text(root) == "a = 2\nb = 1\n"

    def test_a_gpt_gets_apply_patch(self, server, root, editing):
        def patch(path, old, new):
            body = f"*** Begin Patch\n*** Update File: {path}\n-{old}+{new}*** End Patch"
            return ("apply_patch", {"input": body})

        server.script(Reply(calls=[patch(*A), patch(*BAD)]), Reply(calls=[patch(*B)]), "Done.")
        Agent(model("responses", server), **editing("tool", edit_tool="auto")).run_sync("Go.")
        assert (server.tools(), text(root)) == (["apply_patch"], AFTER)
