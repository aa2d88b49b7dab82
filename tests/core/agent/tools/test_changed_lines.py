"""The model edits what it saw. Each test views a file, and a person then saves it."""

import pytest

from helpers import block
from search_replace import MemoryFiles
from search_replace.agent import Flow, Reply, RunState, Toolbox

SEEN = "TIMEOUT = 30\nHOST = 'a'\n\n\ndef ping():\n    send(1)\n    wait()\n"
LONGER = SEEN.replace("30", "30 * 1000")
TO_SIXTY = {"search": "TIMEOUT = 30", "replace": "TIMEOUT = 60"}


@pytest.fixture
def files():
    return MemoryFiles({"a.py": SEEN})


@pytest.fixture
def toolbox(files):
    toolbox = Toolbox(files, explore=True)
    toolbox.call("view_file", {"path": "a.py"})
    return toolbox


def edit(toolbox, fields):
    return toolbox.call("apply_edits", {"edits": [{"path": "a.py", **fields}]})


@pytest.mark.parametrize(
    ("saved", "fields", "shown"),
    [
        (LONGER, TO_SIXTY, "30 * 1000"),
        (LONGER, {"symbol": "TIMEOUT", "replace": "TIMEOUT = 60"}, "30 * 1000"),
        (SEEN + "    log()\n", {"symbol": "ping", "delete": True}, "log()"),
        (SEEN.replace("    send(1)\n", ""), {"symbol": "ping", "replace": "ping = 1"}, "wait()"),
        (
            SEEN.replace("(1)", "(2)"),
            {"search": "def ", "through": "wait", "replace": ""},
            "send(2)",
        ),
    ],
    ids=["string", "symbol", "line added", "line removed", "range"],
)
def test_changed_lines_are_refused_and_shown_and_may_then_be_edited(
    files, toolbox, saved, fields, shown
):
    files["a.py"] = saved
    report = edit(toolbox, fields)
    assert report.is_error
    assert shown in report.message
    assert files["a.py"] == saved
    assert not edit(toolbox, fields).is_error


@pytest.mark.parametrize(
    "fields",
    [
        {"search": "'a'", "replace": "'b'"},
        {"symbol": "ping", "delete": True},
        {"search": "TIMEOUT = 30 * 1000\n", "replace": "TIMEOUT = 1\n"},
    ],
    ids=["the next line", "another symbol", "the whole new line"],
)
def test_other_lines_and_exact_whole_lines_are_no_obstacle(files, toolbox, fields):
    files["a.py"] = LONGER
    assert not edit(toolbox, fields).is_error


def test_a_glob_is_no_way_around_it(files, toolbox):
    files["a.py"] = LONGER
    assert "30 * 1000" in edit(toolbox, TO_SIXTY | {"path": "*.py", "replace_all": True}).message
    assert files["a.py"] == LONGER


def test_an_edit_elsewhere_does_not_make_the_changed_line_seen(files, toolbox):
    files["a.py"] = LONGER
    assert not edit(toolbox, {"search": "'a'", "replace": "'b'"}).is_error
    assert edit(toolbox, TO_SIXTY).is_error


@pytest.mark.parametrize(("line", "is_refused"), [(1, False), (5, True)])
def test_a_new_view_counts_for_the_lines_that_it_shows(files, toolbox, line, is_refused):
    files["a.py"] = LONGER
    toolbox.call("view_file", {"path": "a.py", "start_line": line, "end_line": line})
    assert edit(toolbox, TO_SIXTY).is_error == is_refused


def test_a_block_is_refused_too_by_a_flow_that_has_only_the_mark(files):
    mark = Flow(files, files=["a.py"]).context("").mark
    files["a.py"] = LONGER
    reply = Reply(block("a.py", "TIMEOUT = 30\n", "TIMEOUT = 60\n"))
    assert "30 * 1000" in Flow(files).handle(RunState(), reply, marks=[mark]).feedback
    assert files["a.py"] == LONGER
