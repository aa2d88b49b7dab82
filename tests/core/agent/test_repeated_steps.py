"""A durable engine runs a step again if it was killed before its result was recorded."""

import pytest

from helpers import block
from search_replace import Editor, MemoryFiles, UsageError, edit_with_retries
from search_replace.agent import Flow, RunState


def call(*edits):
    return {"edits": [dict(zip(("path", "search", "replace"), e, strict=True)) for e in edits]}


def test_a_step_that_runs_again_reports_its_write_and_makes_no_other(tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "a.py").write_text("x = 1\n")
    flow = Flow(root, mode="tool", history=tmp_path / "history")
    doubling = [call(("a.py", "x = ", "x = 2 * "), ("a.py", "1", "3"))]
    first, again = (flow.for_run("run", "1").on_calls(RunState(), doubling) for _ in range(2))
    assert (root / "a.py").read_text() == "x = 2 * 3\n"
    assert again.result.diff == first.result.diff
    flow.for_run("run", "2").on_calls(RunState(), [call(("a.py", "3", "4"))])
    assert (root / "a.py").read_text() == "x = 2 * 4\n"


@pytest.mark.parametrize("path", ["*", "a.py"])
def test_a_blank_edit_withdraws_and_makes_no_file(path):
    flow = Flow(files := MemoryFiles({"a.py": "x = 1\n"}), mode="tool")
    failed = flow.on_calls(RunState(), [call(("a.py", "absent", "y"))])
    assert flow.on_calls(failed.state, [call((path, "", ""))]).feedback is None
    assert dict(files) == {"a.py": "x = 1\n"}


def test_a_blank_edit_of_a_new_path_still_makes_an_empty_file():
    flow = Flow(files := MemoryFiles({"a.py": "x = 1\n"}), mode="tool")
    failed = flow.on_calls(RunState(), [call(("a.py", "x = 0", "x = 2"))])
    flow.on_calls(failed.state, [call(("a.py", "x = 1", "x = 2"), ("__init__.py", "", ""))])
    assert dict(files) == {"a.py": "x = 2\n", "__init__.py": ""}


def test_the_plain_loop_refuses_an_option_that_would_write_nothing():
    with pytest.raises(UsageError, match="commit"):
        edit_with_retries(lambda _: "", [], MemoryFiles(), commit=False)


def test_a_check_that_returns_no_text_is_a_usage_error():
    with pytest.raises(UsageError, match="objection"):
        Editor(MemoryFiles(), checks=[lambda *_: True]).apply(block("a.py", "", "x\n"))
