"""What earlier releases stored still opens, and the work goes on.

Each sample was written on the files of BEFORE, by the release in its name or else by 0.1.0. Never
write one again: add those of a later release beside them. A killed write is its whole tree.
"""

import json
import re
from pathlib import Path

import pytest

from helpers import read_tree, write_tree
from search_replace import Editor, EditsUnresolvedError, Plan, StaleFileError
from search_replace.agent import Calls, Decision, Edits, Flow, Reply, RunState
from search_replace.types import DeleteFile, Hunk, MoveFile, WriteFile

UNTOUCHED = {"c.txt": b"c\n", "stale.txt": b"s\n", "from.txt": b"f\n"}
BEFORE = UNTOUCHED | {"a.txt": b"a\n", "d/b.txt": b"b\r\n", "gone.txt": b"g\n", "old.txt": b"o\n"}
WRITTEN = {"a.txt": b"A\n", "d/b.txt": b"B\r\n", "d/new.txt": b"o\n", "x/y/z.txt": b"z\n"}
AFTER = UNTOUCHED | WRITTEN


def sample(name):
    return Path(__file__).with_name(f"{name}.json").read_text()


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path / "root", BEFORE)


@pytest.fixture(params=["", "_0.2.0"], ids=["0.1.0", "0.2.0"])
def stored(request):
    return lambda name: sample(name + request.param)


def test_a_saved_plan_is_committed_once(root, stored):
    plan = Plan.from_json(stored("plan"))
    Editor(root).commit(plan)
    with pytest.raises(StaleFileError):
        Editor(root).commit(plan)
    assert read_tree(root) == AFTER


def test_a_proposal_is_written_when_it_is_approved(root, stored):
    Flow(root, mode="tool", approve="pause").handle(
        RunState.from_json(stored("proposal")), Decision(True)
    )
    assert read_tree(root) == AFTER


class TestHeldEdits:
    """Five edits are held, and one of each kind has failed."""

    def test_they_are_written_with_the_fixes(self, root, stored):
        write_tree(root, {"missing.txt": "m\n", "form.txt": "f\n"})
        fixes = [
            Hunk("c.txt", "c\n", "C\n"),
            WriteFile("stale.txt", "S\n", overwrite=True),
            DeleteFile("missing.txt"),
            MoveFile("form.txt", "to.txt"),
        ]
        step = Flow(root).handle(RunState.from_json(stored("held_edits")), Edits(fixes))
        assert step.feedback is None
        assert read_tree(root) == AFTER | {"c.txt": b"C\n", "stale.txt": b"S\n", "to.txt": b"f\n"}

    def test_the_failures_are_reported_if_the_model_stops(self, root, stored):
        with pytest.raises(EditsUnresolvedError) as raised:
            Flow(root).handle(RunState.from_json(stored("held_edits")), Reply())
        kinds = [type(failure.edit) for failure in raised.value.failures]
        assert kinds == [Hunk, WriteFile, DeleteFile, MoveFile]
        assert read_tree(root) == BEFORE


class TestMarks:
    """The model got a map and c.txt, viewed three files and half of long.txt, and wrote WRITTEN."""

    @pytest.fixture
    def root(self, tmp_path):
        return write_tree(tmp_path, AFTER | {"long.txt": "one\ntwo\n", "m.py": "def f(): ...\n"})

    @pytest.fixture
    def marks(self):
        return json.loads(sample("marks_0.2.0"))

    @pytest.mark.parametrize("path", ["c.txt", "a.txt", "d/new.txt", "x/y/z.txt", "stale.txt"])
    def test_what_was_seen_moved_or_written_may_be_replaced(self, root, marks, path):
        text = (root / path).read_text() + "more\n"
        call = Calls([{"edits": [{"path": path, "content": text}]}])
        assert Flow(root, mode="tool").handle(RunState(), call).failures
        Flow(root, mode="tool").handle(RunState(), call, marks=marks)
        assert (root / path).read_text() == text

    @pytest.mark.parametrize(
        ("path", "rule"), [("long.txt", "loses_unseen"), ("stale.txt", "changed_since_seen")]
    )
    def test_what_was_seen_in_part_or_has_changed_may_not(self, root, marks, path, rule):
        write_tree(root, {"stale.txt": "saved since\n"})
        call = Calls([{"edits": [{"path": path, "content": "new\n"}]}])
        step = Flow(root, mode="tool").handle(RunState(), call, marks=marks)
        assert [failure.rule for failure in step.failures] == [rule]

    def test_the_map_and_the_files_are_not_sent_again(self, root, marks):
        flow = Flow(root, files=["c.txt"], repo_map="prompt")
        assert flow.context("f")
        assert not flow.context("f", marks)


@pytest.mark.parametrize(
    ("name", "recovered"), [("killed_while_writing", BEFORE), ("killed_while_clearing_up", AFTER)]
)
def test_the_next_write_recovers_from_a_kill(tmp_path, name, recovered):
    root = write_tree(tmp_path, json.loads(sample(name)))
    [journal] = [p for p in root.glob(".search-replace-*") if not p.suffix]
    # A journal is trusted only in the file and the folder in which it was written.
    inodes = f'"inode": {journal.stat().st_ino}, "root_inode": {root.stat().st_ino}'
    journal.write_text(re.sub(r'"inode": \d+, "root_inode": \d+', inodes, journal.read_text()))

    Editor(root).apply([WriteFile("next.txt", "n\n")])
    assert read_tree(root) == recovered | {"next.txt": b"n\n"}
