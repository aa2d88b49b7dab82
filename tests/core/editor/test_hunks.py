"""A plan can be approved in part, and a protected file is never changed."""

import pytest

from search_replace import Editor, MemoryFiles, PathDeniedError, Plan, UsageError
from search_replace.agent import Calls, Decision, Event, Flow, RunState
from search_replace.parser import edits_from_tool

FUNCTION = "def f():\r\n    return 1\r\n"
LINES = "".join(f"x{n} = 0\r\n" for n in range(20))
BEFORE = {"a.py": LINES + FUNCTION, "b.py": "b = 0\n"}
EDITS = [
    {"path": "a.py", "search": "x0 = 0", "replace": "x0 = 1"},
    {"path": "a.py", "search": "x10 = 0", "replace": "x10 = 1"},
    {"path": "b.py", "search": "0", "replace": "1"},
]


@pytest.fixture
def files():
    return MemoryFiles(BEFORE)


def plan_of(files, *edits):
    return Editor(files).plan(edits_from_tool({"edits": list(edits)}))


def test_each_hunk_has_its_path_and_diff(files):
    hunks = plan_of(files, *EDITS).hunks
    assert [hunk.path for hunk in hunks] == ["a.py", "a.py", "b.py"]
    assert ["+x10 = 1" in hunk.diff for hunk in hunks] == [False, True, False]


@pytest.mark.parametrize("choose", [lambda plan: plan.hunks[1:], lambda plan: [1, "b.py"]])
def test_only_the_chosen_are_written(files, choose):
    plan = plan_of(files, *EDITS)
    Editor(files).commit(Plan.from_json(plan.only(choose(plan)).to_json()))
    assert dict(files) == {"a.py": BEFORE["a.py"].replace("x10 = 0", "x10 = 1"), "b.py": "b = 1\n"}


@pytest.mark.parametrize("choice", ["c.py", 3, True])
def test_what_is_not_in_the_plan_cannot_be_chosen(files, choice):
    with pytest.raises(UsageError):
        plan_of(files, *EDITS).only([choice])


@pytest.mark.parametrize(
    "move",
    [
        [{"path": "a.py", "symbol": "f", "move_to": "c.py"}],
        [{"path": "a.py", "move_to": "c.py"}],
        [{"path": "a.py", "symbol": "f", "delete": True}, {"path": "c.py", "content": FUNCTION}],
    ],
    ids=["a symbol", "a file", "retyped"],
)
def test_a_move_is_one_unit(files, move):
    plan = plan_of(files, *move, EDITS[2])
    assert sorted(sorted(hunk.paths) for hunk in plan.hunks) == [["a.py", "c.py"], ["b.py"]]
    assert not plan.only(["a.py"])
    assert sorted(plan.only(["a.py", "c.py"]).paths) == ["a.py", "c.py"]


class TestInARun:
    def test_the_model_is_told_what_was_written_and_what_was_not(self, files):
        flow = Flow(files, mode="tool", approve=lambda plan: plan.only(["b.py"]))
        told = flow.handle(RunState(), Calls([{"edits": EDITS}])).report().message
        written, _, rejected = told.partition("rejected")
        assert ("+b = 1" in written, "+x0 = 1" in written, "+x0 = 1" in rejected) == (1, 0, 1)
        assert dict(files) == BEFORE | {"b.py": "b = 1\n"}

    @pytest.fixture
    def decide(self, files):
        flow = Flow(files, mode="tool", approve="pause")
        state = RunState.from_json(
            flow.handle(RunState(), Calls([{"edits": EDITS}])).report().state
        )
        return lambda verdict: flow.handle(state, Event.from_json(Decision(verdict).to_json()))

    @pytest.mark.parametrize("as_plan", [True, False])
    def test_a_pause_resumes_with_a_part_and_only_once(self, files, decide, as_plan):
        verdict = plan_of(files, *EDITS).only([2]) if as_plan else {"only": [2]}
        assert decide(verdict).result.paths == ("b.py",)
        assert decide(verdict).result is None
        assert dict(files) == BEFORE | {"b.py": "b = 1\n"}

    def test_an_empty_part_is_a_refusal(self, decide):
        assert decide({"only": []}).report().account["status"] == "rejected"

    def test_another_plan_is_no_approval(self, files, decide):
        with pytest.raises(UsageError, match="no part"):
            decide(plan_of(files, {"path": "b.py", "delete": True}))
        assert dict(files) == BEFORE


@pytest.mark.parametrize(
    "edit",
    [
        EDITS[2],
        {"path": "./b.py", "delete": True},
        {"path": "b.py", "move_to": "c.py"},
        {"path": "b.py", "symbol": "b", "move_to": "c.py"},
        {"path": "a.py", "symbol": "f", "move_to": "b.py"},
        {"path": "a.py", "move_to": "tests/a.py"},
        {"path": "*.py", "search": "= 0", "replace": "= 1", "replace_all": True},
    ],
)
def test_a_protected_file_is_not_changed(files, edit):
    editor = Editor(files, protect=["b.py", "tests/"])
    with pytest.raises(PathDeniedError, match="protected"):
        editor.apply(edits_from_tool({"edits": [edit]}))
    with pytest.raises(PathDeniedError, match="protected"):
        editor.commit(plan_of(files, edit))
    assert editor.apply(edits_from_tool({"edits": EDITS[:1]})).paths == ("a.py",)


def test_a_protected_file_can_be_read(files):
    view = Flow(files, mode="tool", explore=True, protect=["b.py"]).tools[0]
    assert "b = 0" in view.function({"path": "b.py"})
