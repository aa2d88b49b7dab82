"""`history`, `undo`, and the options that guard `apply`."""

import json
import shlex
import sys

import pytest
from click.testing import CliRunner

from helpers import block, read_tree, write_tree
from search_replace.cli import main
from systems import keep_state_in

BEFORE = {"a.py": b"x = 0\n", "b.py": b"y = 0\n"}


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    keep_state_in(tmp_path / "state", monkeypatch)
    monkeypatch.chdir(write_tree(tmp_path / "root", BEFORE))
    return tmp_path / "root"


def run(*arguments, reply=""):
    return CliRunner().invoke(main, arguments, input=reply, catch_exceptions=False)


def bump(old):
    return block("a.py", f"x = {old}\n", f"x = {old + 1}\n")


def test_each_undo_goes_one_write_further_back(root):
    for old in range(2):
        run("apply", reply=bump(old))
    assert "-x = 2\n+x = 1\n" in run("undo").stdout
    assert run("undo").exit_code == 0
    assert read_tree(root) == BEFORE
    nothing_left = run("undo")
    assert nothing_left.exit_code == 2
    assert "nothing to undo" in nothing_left.stderr


def test_undo_to_an_id_that_history_lists(root):
    for old in range(3):
        run("apply", reply=bump(old))
    lines = run("history").stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["a.py"] * 3
    assert len({line.split()[-2] for line in lines if " apply-" in line}) == 3
    assert run("undo", "--to", lines[1].split()[0]).exit_code == 0
    assert (root / "a.py").read_text() == "x = 1\n"
    assert run("history").stdout.splitlines() == lines[2:]


@pytest.mark.parametrize("name", ["absent", ""], ids=["unknown", "empty"])
def test_undo_to_no_such_id_changes_nothing(root, name):
    run("apply", reply=bump(0))
    assert run("undo", "--to", name).exit_code == 2
    assert (root / "a.py").read_text() == "x = 1\n"


def test_undo_keeps_a_persons_change(root):
    run("apply", reply=bump(0))
    (root / "a.py").write_text("mine\n")
    refused = run("undo")
    assert refused.exit_code == 5
    assert "a.py has changed" in refused.stderr
    assert (root / "a.py").read_text() == "mine\n"


@pytest.mark.parametrize("option", ["--dry-run", "--no-history"])
def test_nothing_is_recorded(option):
    assert run("apply", option, reply=bump(0)).exit_code == 0
    assert run("history").stdout == "No writes are recorded.\n"


def test_an_unwritable_history_folder_does_not_fail_apply(root):
    write_tree(root.with_name("state"), {"search-replace/history": "A file is in the way."})
    said = json.loads(run("apply", "--json", reply=bump(0)).stdout)
    assert said["ok"]
    assert "cannot be undone" in said["notes"][0]
    assert (root / "a.py").read_text() == "x = 1\n"


def test_a_damaged_history_does_not_fail_apply(root):
    run("apply", reply=bump(0))
    next(root.with_name("state").rglob("*.json")).write_text("")
    assert run("apply", reply=bump(1)).exit_code == 0
    assert (root / "a.py").read_text() == "x = 2\n"


def test_apply_works_in_a_root_that_holds_the_state_folder(root, monkeypatch):
    keep_state_in(root / ".local/state", monkeypatch)
    assert run("apply", reply=bump(0)).exit_code == 0
    assert (root / "a.py").read_text() == "x = 1\n"


def test_a_syntax_error_is_refused_under_check_and_else_noted(root):
    reply = block("a.py", "x = 0\n", "x = (\n")
    refused = run("apply", "--check", reply=reply)
    assert (refused.exit_code, read_tree(root)) == (1, BEFORE)
    assert "would not parse" in refused.stdout
    assert "does not parse" in run("apply", reply=reply).stderr
    assert (root / "a.py").read_text() == "x = (\n"


def test_deny_refuses_the_whole_reply_and_only_for_its_files(root):
    reply = bump(0) + block("b.py", "y = 0\n", "y = 1\n")
    assert run("apply", "--deny", "*.md", "--deny", "b.*", reply=reply).exit_code == 4
    assert read_tree(root) == BEFORE
    assert run("apply", "--check", "--deny", "*.md", reply=reply).exit_code == 0


def test_redo_restores_what_undo_took_back_and_forget_ends_that(root):
    run("apply", reply=bump(0)), run("undo")
    assert run("redo").exit_code == 0
    assert (root / "a.py").read_bytes() == b"x = 1\n"
    assert run("forget", "--yes").exit_code == 0
    assert run("undo").exit_code == 2


def test_protect(root):
    assert run("apply", "--protect", "a.*", reply=bump(0)).exit_code == 4
    assert run("apply", "--protect", "b.*", reply=bump(0)).exit_code == 0


@pytest.mark.parametrize(
    ("answers", "written"), [("n\ny\n", ["b.py"]), ("y\nq\n", ["a.py"]), ("a\n", ["a.py", "b.py"])]
)
def test_a_review_writes_the_hunks_that_were_chosen(root, answers, written):
    (root.parent / "reply").write_text(bump(0) + block("b.py", "y = 0\n", "y = 1\n"))
    assert run("apply", "../reply", "--review", reply=answers).exit_code == 0
    assert [path for path in BEFORE if read_tree(root)[path] != BEFORE[path]] == written


def test_a_formatter(root):
    code = "import sys; print(sys.stdin.read().replace(' = ', '='), end='')"
    command = shlex.join([sys.executable, "-c", code])
    assert run("apply", "--formatter", "*.py", command, reply=bump(0)).exit_code == 0
    assert (root / "a.py").read_bytes() == b"x=1\n"
