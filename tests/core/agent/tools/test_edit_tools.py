"""Every file operation through a tool, what the model must have seen, and what it is told."""

import json

import pytest

from search_replace import Editor, MemoryFiles, UsageError, check_syntax
from search_replace.agent import Toolbox

BEFORE = {"a.py": "def f():\n    return 1\n", "b.py": "b = 1\n"}


@pytest.fixture
def files():
    return MemoryFiles(BEFORE)


@pytest.fixture
def toolbox(files):
    return Toolbox(files, explore=True)


def edit(toolbox, *items, **options):
    return toolbox.call("apply_edits", {"edits": list(items)}, **options)


def view(toolbox, path, **arguments):
    toolbox.call("view_file", {"path": path, **arguments})


class TestOperations:
    ITEMS = (
        {"path": "a.py", "move_to": "x/a.py"},
        {"path": "x/a.py", "search": "1", "replace": "2"},
        {"path": "b.py", "delete": True},
        {"path": "c.py", "content": ""},
    )

    def test_all_in_one_call(self, files, toolbox):
        assert edit(toolbox, *self.ITEMS).account["status"] == "applied"
        assert dict(files) == {"x/a.py": "def f():\n    return 2\n", "c.py": ""}

    @pytest.mark.parametrize(
        "last",
        [
            {"path": "absent.py", "delete": True},
            {"path": "c.py", "move_to": "x/a.py"},
            {"path": "c.py", "move_to": ".env"},
            {"path": "c.py", "move_to": "../c.py"},
            {"path": ".git/config", "content": "x\n"},
        ],
        ids=str,
    )
    def test_or_none(self, files, toolbox, last):
        assert edit(toolbox, *self.ITEMS, last).is_error
        assert dict(files) == BEFORE

    def test_approval_sees_them_all(self, files):
        plans = []
        assert edit(Toolbox(files, approve=plans.append), *self.ITEMS).is_error
        assert sorted(plans[0].paths) == ["a.py", "b.py", "c.py", "x/a.py"]
        assert dict(files) == BEFORE

    def test_a_dry_run_writes_nothing(self, files, toolbox):
        assert "+    return 2" in edit(toolbox, *self.ITEMS, dry_run=True).account["diff"]
        assert dict(files) == BEFORE

    def test_nothing_is_held_for_the_next_call(self, files, toolbox):
        missed = edit(toolbox, self.ITEMS[2], {"path": "a.py", "search": "absent", "replace": ""})
        assert "Send all of them again" in missed.message
        edit(toolbox, {"path": "a.py", "search": "1", "replace": "2"})
        assert "b.py" in files


class TestWhatWasSeen:
    def overwrites(self, toolbox, path="a.py"):
        content = "def f():\n    return 9\n\n\nmine = 9\nd = 9\n"
        return not edit(toolbox, {"path": path, "content": content}).is_error

    def deletes(self, toolbox, path="a.py"):
        return not edit(toolbox, {"path": path, "delete": True}).is_error

    def test_content_needs_every_line_to_have_been_shown(self, files, toolbox):
        assert not self.overwrites(toolbox)
        toolbox.call("search_files", {"pattern": ".", "regex": True})
        view(toolbox, "a.py", start_line=2)
        assert not self.overwrites(toolbox)
        view(toolbox, "./a.py", end_line=1)
        assert self.overwrites(toolbox)
        assert "return 9" in files["a.py"]

    def test_pages_of_two_versions_do_not_add_up(self, files, toolbox):
        view(toolbox, "a.py", end_line=1)
        files["a.py"] = "def mine():\n    return 1\n"
        view(toolbox, "a.py", start_line=2)
        assert not self.overwrites(toolbox)

    def test_a_line_that_was_cut_is_not_seen(self, files, toolbox):
        files["a.py"] = "x" * 40_000 + "\n"
        view(toolbox, "a.py")
        assert not self.overwrites(toolbox)

    @pytest.mark.parametrize("attempt", [overwrites, deletes])
    def test_a_persons_change_must_be_looked_at_first(self, files, toolbox, attempt):
        view(toolbox, "a.py")
        files["a.py"] += "mine = 1\n"
        assert not attempt(self, toolbox)
        edit(toolbox, {"path": "a.py", "search": "return 1", "replace": "return 2"})
        assert not attempt(self, toolbox)
        view(toolbox, "a.py")
        assert attempt(self, toolbox)

    def test_the_model_knows_what_it_wrote_and_moved(self, toolbox):
        view(toolbox, "a.py")
        edit(toolbox, {"path": "a.py", "search": "1", "replace": "2"})
        edit(toolbox, {"path": "a.py", "move_to": "c.py"}, {"path": "d.py", "content": "d = 1\n"})
        assert self.overwrites(toolbox, "c.py")
        assert self.overwrites(toolbox, "d.py")

    def test_an_edit_or_a_move_shows_nothing_of_a_file(self, toolbox):
        edit(toolbox, {"path": "a.py", "search": "1", "replace": "2"})
        assert not self.overwrites(toolbox)
        move, content = {"path": "a.py", "move_to": "c.py"}, {"path": "c.py", "content": "c = 1\n"}
        assert edit(toolbox, move, content).is_error
        edit(toolbox, move)
        assert not self.overwrites(toolbox, "c.py")

    def test_a_file_moved_onto_a_deleted_name_has_not_changed_since(self, toolbox):
        assert self.deletes(toolbox, "b.py")
        edit(toolbox, {"path": "a.py", "move_to": "b.py"})
        assert self.deletes(toolbox, "b.py")

    def test_a_dry_run_teaches_nothing(self, files, toolbox):
        edit(toolbox, {"path": "c.py", "content": "c = 1\n"}, dry_run=True)
        files["c.py"] = "c = 1\n"
        assert not self.overwrites(toolbox, "c.py")

    def test_the_text_editors_create_keeps_the_same_rule(self, files):
        toolbox, tool = Toolbox(files, edit_tool="str_replace"), "str_replace_based_edit_tool"
        create = {"command": "create", "path": "b.py", "file_text": "b = 2\n"}
        assert toolbox.call(tool, create).is_error
        toolbox.call(tool, {"command": "view", "path": "b.py"})
        toolbox.call(tool, create)
        assert files["b.py"] == "b = 2\n"

    def test_an_item_with_every_field_left_blank_empties_no_file(self, files, toolbox):
        view(toolbox, "a.py")
        blank = dict.fromkeys(["search", "replace", "content", "move_to"], "")
        edit(toolbox, {"path": "a.py", **blank, "delete": False, "replace_all": False})
        assert dict(files) == BEFORE


class TestResult:
    def test_an_exact_edit_needs_one_line(self, toolbox):
        said = edit(toolbox, {"path": "b.py", "search": "1", "replace": "2"}).message
        assert said == "Applied. Changed: b.py."

    @pytest.mark.parametrize("path", ["a.py", "my app/é.py"])
    def test_adjusted_lines_are_shown_as_they_stand(self, path):
        files = MemoryFiles({path: "class A:\n    def f(self):\n        return 1\n"})
        old = "def f(self):\n    return 1\n"
        item = {"path": path, "search": old, "replace": old.replace("1", "2")}
        assert "Line 3:\n```\n        return 2\n```" in edit(Toolbox(files), item).message

    def test_a_new_syntax_error_is_written_and_named_once(self, files, toolbox):
        said = edit(toolbox, {"path": "a.py", "search": "return 1", "replace": "return (1"}).message
        assert "does not parse" in said
        assert "line 2" in said
        assert "(1" in files["a.py"]
        assert "parse" not in edit(toolbox, {"path": "a.py", "search": "1", "replace": "2"}).message

    def test_ambiguity_mentions_replace_all(self, toolbox):
        edit(toolbox, {"path": "c.py", "content": "c = 1\nd = 1\n"})
        said = edit(toolbox, {"path": "c.py", "search": "1", "replace": "2"}).message
        assert "`replace_all`" in said


SECRET = "[app]\n  user = 'me'\n  key = 'hunter2'\n  port = 1\n[db]\n  user = 'me'\n  port = 2\n"


@pytest.mark.parametrize("checks", [(), [check_syntax]], ids=["unchecked", "checked"])
@pytest.mark.parametrize("path", [".env", ".env.toml", ".env.py"])
@pytest.mark.parametrize(
    ("search", "replace"),
    [
        ("  user = 'me'\n  key = 'hunter'\n  port = 1\n", ""),
        ("user = 'me'", "user = 'you'"),
        ("[app]\nuser = 'me'\n", "[app]\nuser = 'you'\n"),
        ("key = ", "key = = "),
        ("[app]\n...\n[db]\n", "[app]\n# ... the rest stays the same ...\n[db]\n"),
    ],
    ids=["a near miss", "ambiguous", "a loose match", "a syntax error", "a gap"],
)
def test_a_secret_file_that_may_be_edited_is_still_never_quoted(path, search, replace, checks):
    toolbox = Toolbox(MemoryFiles({path: SECRET}), deny=(), checks=checks)
    report = edit(toolbox, {"path": path, "search": search, "replace": replace})
    assert "hunter2" not in report.message + json.dumps(report.account["failures"])


def test_a_secret_file_is_not_quoted_under_the_name_it_is_moved_to():
    toolbox = Toolbox(MemoryFiles({".env": SECRET}), deny=())
    miss = {"path": "b.txt", "search": "  key = 'hunter'\n  port = 1\n", "replace": ""}
    report = edit(toolbox, {"path": ".env", "move_to": "b.txt"}, miss)
    assert report.is_error
    assert "hunter2" not in report.message


ITEM = {"path": "b.py", "search": "1", "replace": "2"}
SHAPES = {
    "JSON text": (json.dumps({"edits": [ITEM]}), "decoded"),
    "a list as JSON text": ({"edits": json.dumps([ITEM])}, "decoded"),
    "items as JSON text": ({"edits": [json.dumps(ITEM)]}, "decoded"),
    "no list": (ITEM, "without the `edits` list"),
    "one object": ({"edits": ITEM}, "list of one"),
    "the path outside": ({"path": "b.py", "edits": [{"search": "1", "replace": "2"}]}, "beside"),
    "other names": (
        {"edits": [{"file_path": "b.py", "oldText": "1", "new_string": "2"}]},
        "`oldText` was read as `search`",
    ),
    "a quoted path": ({"edits": [ITEM | {"path": "`b.py`"}]}, "marks around it"),
    "a flag as text": ({"edits": [ITEM | {"delete": "false"}]}, "read as false"),
    "unused fields": ({"edits": [ITEM | {"content": "", "delete": False, "move_to": None}]}, ""),
    "an explanation": ({"edits": [ITEM | {"reason": "It was wrong."}]}, ""),
}
UNCLEAR = {
    "cut off": json.dumps({"edits": [ITEM]})[:-2],
    "no replace": {"edits": [{"path": "b.py", "search": "1"}]},
    "a null replace": {"edits": [ITEM | {"replace": None}]},
    "a number": {"edits": [ITEM | {"replace": 2}]},
    "two operations": {"edits": [ITEM | {"delete": True}]},
    "two names that disagree": {"edits": [ITEM | {"new_str": "3"}]},
    "an unknown argument": {"edits": [ITEM | {"insert_after": "b"}]},
    "an edit beside the list": {"edits": [ITEM], **ITEM},
    "an unclear flag": {"edits": [{"path": "b.py", "delete": "no"}]},
    "only a path": {"edits": [{"path": "b.py"}]},
    "no path": {"edits": [{"search": "1", "replace": "2"}]},
    "prose": "Change 1 to 2.",
    "nothing": {},
}


@pytest.mark.parametrize(("arguments", "note"), SHAPES.values(), ids=SHAPES)
def test_a_shape_with_one_meaning_applies_with_a_note(files, toolbox, arguments, note):
    report = toolbox.call("apply_edits", arguments)
    assert dict(files) == BEFORE | {"b.py": "b = 2\n"}
    assert note in report.message
    assert bool(report.account["notes"]) == bool(note)


@pytest.mark.parametrize("arguments", UNCLEAR.values(), ids=UNCLEAR)
def test_any_other_shape_is_an_error(files, toolbox, arguments):
    assert toolbox.call("apply_edits", arguments).is_error
    assert dict(files) == BEFORE


@pytest.mark.parametrize("name", ["new_message", "new_line", "updated_comment"])
def test_new_text_under_an_unknown_name_is_not_taken_for_a_deletion(files, name):
    call = {"command": "str_replace", "path": "b.py", "old_str": "b = 1", name: "b = 2"}
    Toolbox(files, edit_tool="str_replace").call("str_replace_based_edit_tool", call)
    assert files["b.py"] in ("b = 1\n", "b = 2\n")


@pytest.mark.parametrize(
    ("model", "tool"),
    [
        ("anthropic:claude-sonnet-4-5", "str_replace_based_edit_tool"),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", "str_replace_based_edit_tool"),
        ("openai:gpt-5-mini", "apply_patch"),
        ("openrouter/openai/GPT-4.1", "apply_patch"),
        ("gpt-4-1106-preview", "apply_edits"),
        ("gemini-2.5-pro", "apply_edits"),
    ],
)
def test_a_model_gets_the_tool_that_it_knows(files, model, tool):
    toolbox = Toolbox(files, edit_tool="auto", model=model)
    assert [each.name for each in toolbox.tools] == [tool]
    assert tool in toolbox.instructions


@pytest.mark.parametrize(
    "options",
    [{"edit_tool": "auto"}, {"verify": ["true"]}, {"approve": "pause"}, {"mode": "text"}],
    ids=str,
)
def test_what_a_toolbox_cannot_honour(files, options):
    with pytest.raises(UsageError):
        Toolbox(files, **options)


def test_an_editors_own_rules_hold(files):
    assert edit(Toolbox(Editor(files, deny=["b.py"]), deny=["!b.py"]), ITEM).is_error
