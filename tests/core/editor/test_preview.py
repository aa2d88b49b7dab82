"""The live diff of a reply that is still arriving."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import block, read_tree, write_tree
from search_replace import Editor, MemoryFiles
from search_replace.agent import Flow
from search_replace.parser import edits_from_tool

FILES = {"a.py": "x = {1}\ny = 2\n", "b.py": "z = 3\n"}
FIRST, SECOND = block("a.py", "x = {1}\n", "x = {'é'}\n"), block("b.py", "z = 3\n", "z = 40\n")
HUNKS = "@@\n-x = {1}\n+x = {'é'}\n y = 2\n", "@@\n-z = 3\n+z = 40\n"
DIFF = "--- a.py\n+++ a.py\n{}--- b.py\n+++ b.py\n{}".format(*HUNKS)
PATCH = "*** Begin Patch\n*** Update File: a.py\n{}*** Update File: b.py\n{}*** End Patch".format(
    *HUNKS
)
ITEMS = [
    {"path": "a.py", "search": "{1}", "replace": "{'é'}"},
    {"path": "b.py", "search": "3", "replace": "40"},
]
REPLIES = {
    "blocks": ("editblock", f"Two changes.\n\n{FIRST}\nAnd:\n\n{SECOND}\nDone."),
    "blocks with CRLF": ("editblock", (FIRST + SECOND).replace("\n", "\r\n")),
    "blocks after a thought": (
        "editblock",
        "<think>" + block("a.py", "y = 2\n", "y = 0\n") + f"</think>\n{FIRST}{SECOND}",
    ),
    "blocks after a brace": ("editblock", f"{{1}} is a set.\n\n{FIRST}{SECOND}"),
    "a fenced diff": ("udiff", f"```diff\n{DIFF}```"),
    "a bare diff": ("udiff", DIFF),
    "a patch": ("patch", PATCH),
    "a patch, found by itself": ("auto", PATCH),
    "listings": ("whole", "a.py\n```\nx = {'é'}\ny = 2\n```\n\nb.py\n```\nz = 40\n```"),
    "a call": ("editblock", json.dumps({"edits": ITEMS})),
    "a call on many lines": ("editblock", json.dumps({"edits": ITEMS}, indent=2)),
    "a call that holds blocks": ("editblock", json.dumps({"text": FIRST + SECOND})),
    "a call that holds a patch": ("patch", json.dumps({"input": PATCH})),
}
PLANNED = Editor(MemoryFiles(FILES)).plan(FIRST + SECOND).diff
HALF = Editor(MemoryFiles(FILES)).plan(FIRST).diff


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def diffs_while_fed(preview, chunks):
    diffs = []
    for chunk in chunks:
        preview.feed(chunk)
        diffs.append(preview.diff)
    return diffs


@pytest.mark.parametrize(("format", "reply"), REPLIES.values(), ids=REPLIES)
def test_however_a_reply_is_cut_the_last_diff_is_the_plans(format, reply):
    editor = Editor(MemoryFiles(FILES), format=format)
    for size in (1, 2, 3, 5, 7, 11, 40, len(reply)):
        preview = editor.preview()
        assert diffs_while_fed(preview, pieces(reply, size))[-1] == PLANNED, size
        assert preview.finish() == PLANNED


@pytest.mark.parametrize(("format", "reply"), REPLIES.values(), ids=REPLIES)
def test_the_first_edit_shows_before_the_second_has_arrived_and_stays(format, reply):
    preview = Editor(MemoryFiles(FILES), format=format).preview()
    diffs = diffs_while_fed(preview, reply)
    assert HALF in diffs[: reply.rindex("40")]
    assert all(HALF in diff for diff in diffs[diffs.index(HALF) :])


def test_an_edit_in_a_thought_never_shows():
    preview = Editor(MemoryFiles(FILES)).preview()
    assert "y = 0" not in "".join(diffs_while_fed(preview, REPLIES["blocks after a thought"][1]))


def test_a_diff_with_no_final_newline_is_whole_once_finished():
    preview = Editor(MemoryFiles(FILES), format="udiff").preview()
    diffs_while_fed(preview, DIFF.rstrip())
    assert preview.finish() == PLANNED


def test_calls_that_arrive_interleaved_make_one_diff():
    preview = Editor(MemoryFiles(FILES)).preview()
    calls = [json.dumps({"edits": [item]}).ljust(99) for item in ITEMS]
    for characters in zip(*calls, strict=True):
        for index, character in enumerate(characters):
            preview.feed(character, index)
    assert preview.diff == PLANNED


def test_every_file_operation_shows_and_none_is_written(tmp_path):
    editor = Editor(write_tree(tmp_path / "root", FILES), history=tmp_path / "history")
    before = read_tree(tmp_path)
    call = {
        "edits": [
            {"path": "a.py", "move_to": "x/a.py"},
            {"path": "b.py", "delete": True},
            {"path": "y/c.py", "content": "c = {}\n"},
        ]
    }
    diffs = diffs_while_fed(editor.preview(), json.dumps(call))
    assert diffs[-1] == editor.plan(edits_from_tool(call)).diff
    assert read_tree(tmp_path) == before


@pytest.mark.parametrize("path", ["b.py", "absent.py", "../out.py", ".git/config"])
def test_an_edit_that_does_not_fit_is_never_shown(path):
    preview = Editor(MemoryFiles(FILES)).preview()
    diffs = diffs_while_fed(preview, pieces(FIRST + block(path, "absent\n", "new\n"), 9))
    assert set(diffs) <= {"", HALF}


FRAGMENTS = [
    *(line for _, reply in REPLIES.values() for line in reply.splitlines(keepends=True)),
    *("{", "}", "[", '"', "\0", "\ud800", '{"text": 1}', '{"edits": [null]}', '{"edits":' * 2000),
]


@settings(max_examples=150)
@given(st.sampled_from(["auto", "whole", "udiff"]), st.lists(st.sampled_from(FRAGMENTS)))
def test_no_reply_raises_or_writes(format, chunks):
    preview = Editor(files := MemoryFiles(FILES), format=format).preview()
    diffs_while_fed(preview, chunks)
    assert isinstance(preview.finish(), str)
    assert dict(files) == FILES


def test_the_work_grows_with_the_reply_and_not_with_its_square():
    def files_judged(count):
        judged = []
        editor = Editor(MemoryFiles(), checks=[lambda path, old, new: judged.append(path)])
        blocks = [block(f"f{n}.txt", "", "words " * 2000 + "\n") for n in range(count)]
        diffs_while_fed(preview := editor.preview(), blocks)
        assert preview.finish().count("new file") == count
        return len(judged)

    assert files_judged(100) < 25 * 100


TOOL_CALLS = {
    "apply_edits": {"edits": [{"path": "a.py", "content": "x = {'é'}\ny = 2\n"}]},
    "str_replace": {"command": "str_replace", "path": "a.py", "old_str": "1", "new_str": "'é'"},
    "apply_patch": {"input": PATCH.partition("*** Update File: b.py")[0] + "*** End Patch"},
}


@pytest.mark.parametrize("tool", TOOL_CALLS)
def test_an_agent_publishes_each_new_diff_of_its_tools_call_once(tool):
    published = []
    flow = Flow(MemoryFiles(FILES), mode="tool", edit_tool=tool, on_preview=published.append)
    live = flow.preview()
    live.feed(SECOND)  # In tool mode, edits in the text are not applied.
    for character in json.dumps(TOOL_CALLS[tool]):
        if live.feed(character, call=0):
            live.publish()
    live.finish()
    assert published[-1] == HALF
    assert published.count(HALF) == 1


def test_an_agents_preview_shows_no_secret():
    published = []
    live = Flow(MemoryFiles({".env": "A=1\nKEY=hunter2\n"}), on_preview=published.append).preview()
    live.feed(block(".env", "A=1\n", "A=2\n"))
    live.finish()
    assert published == []
