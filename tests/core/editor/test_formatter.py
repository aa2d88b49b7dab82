"""A formatter runs inside the plan, and only its changes that touch the edit are kept."""

import sys
from importlib.util import find_spec

import pytest

from helpers import block
from search_replace import Editor, MemoryFiles, UsageError
from search_replace.agent import Toolbox
from search_replace.editor import formatter

RUFF = [sys.executable, "-m", "ruff", "format", "--isolated", "--stdin-filename", "{path}", "-"]
needs_ruff = pytest.mark.skipif(not find_spec("ruff"), reason="ruff is not installed.")


def spaced(path, text):
    return text.replace(" = ", "=").replace("=", " = ")


def formatted(text, search, replace, tool, path="a.py"):
    files = MemoryFiles({path: text})
    result = Editor(files, formatter=tool).apply(block(path, search, replace))
    return files.read_bytes(path).decode(), " ".join(result.notes)


@pytest.mark.parametrize("tool", [spaced, pytest.param(RUFF, marks=needs_ruff)])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")[:-2]])
def test_the_edits_neighbours_stay_as_they_are(tool, saved):
    after, _ = formatted(saved("a=1\nb=1\nc=1\n"), "b=1\n", "b=2\n", tool)
    assert after == saved("a=1\nb = 2\nc=1\n")


@needs_ruff
def test_lines_are_joined_and_gaps_are_made():
    after, _ = formatted("x=1\ny=1\nz=1\n", "y=1\n", "def f(\n  a\n):\n  return a\n", RUFF)
    assert after == "x=1\n\n\ndef f(a):\n    return a\n\n\nz=1\n"


@needs_ruff
def test_half_of_a_new_indent_is_not_written():
    before = "if a:\n  if b:\n    c()\n  d()\n"
    after, notes = formatted(before, "  d()\n", "  e()\n", RUFF)
    assert after == before.replace("d()", "e()")
    assert "as sent" in notes


@pytest.mark.skipif(not find_spec("mdformat"), reason="mdformat is not installed.")
def test_a_mapping_chooses_by_glob():
    tools = {"*.md": [sys.executable, "-m", "mdformat", "-"], "src/*.py": spaced}
    after, _ = formatted("Old\n===\n\ntext\n", "text\n", "* one\n* two\n", tools, "a.md")
    assert after == "Old\n===\n\n- one\n- two\n"
    assert formatted("a=1\n", "a=1\n", "a=2\n", tools) == ("a=2\n", "")


@pytest.mark.parametrize(
    "tool",
    [
        [sys.executable, "-c", "exit(3)"],
        [sys.executable, "-c", "print('1 file reformatted')"],
        lambda path, text: 1 / 0,
        lambda path, text: text.replace("=", "= ="),
    ],
    ids=["fails", "formats in place", "raises", "breaks the syntax"],
)
def test_a_formatter_that_goes_wrong_leaves_the_edit_as_sent(tool):
    after, notes = formatted("a=1\n", "a=1\n", "a=2\n", tool)
    assert (after, "as sent" in notes) == ("a=2\n", True)


def test_so_does_one_that_hangs(monkeypatch):
    monkeypatch.setattr(formatter, "_SECONDS", 0.1)
    hangs = [sys.executable, "-c", "import time; time.sleep(99)"]
    assert "was stopped" in formatted("a=1\n", "a=1\n", "a=2\n", hangs)[1]


@pytest.mark.parametrize("tool", [["no-such-formatter"], "ruff format", []])
def test_one_that_cannot_start_is_an_error_before_the_write(tool):
    files = MemoryFiles({"a.py": "a=1\n"})
    with pytest.raises(UsageError, match="formatter"):
        Editor(files, formatter=tool).apply(block("a.py", "a=1\n", "a=2\n"))
    assert files["a.py"] == "a=1\n"


def test_the_person_approves_and_the_model_is_shown_the_formatted_text():
    shown = []
    files = MemoryFiles({"a.py": "a=1\n"})
    toolbox = Toolbox(files, formatter=spaced, approve=lambda plan: not shown.append(plan.diff))
    report = toolbox.call(
        "apply_edits", {"edits": [{"path": "a.py", "search": "1", "replace": "2"}]}
    )
    assert "+a = 2" in shown[0]
    assert "a = 2" in report.message
