"""What release 0.1.0 stored still opens, and the work goes on.

That release wrote each sample in this folder, on the files of BEFORE. Never write one again:
add the samples of a later release beside them. A killed write is its whole tree, as JSON.
"""

import json
import re
from pathlib import Path

import pytest

from helpers import read_tree, write_tree
from search_replace import Editor, EditsUnresolvedError, Plan, StaleFileError
from search_replace.agent import Decision, Edits, Flow, Reply, RunState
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


def test_a_saved_plan_is_committed_once(root):
    plan = Plan.from_json(sample("plan"))
    Editor(root).commit(plan)
    with pytest.raises(StaleFileError):
        Editor(root).commit(plan)
    assert read_tree(root) == AFTER


def test_a_proposal_is_written_when_it_is_approved(root):
    Flow(root, mode="tool", approve="pause").handle(
        RunState.from_json(sample("proposal")), Decision(True)
    )
    assert read_tree(root) == AFTER


class TestHeldEdits:
    """Five edits are held, and one of each kind has failed."""

    def test_they_are_written_with_the_fixes(self, root):
        write_tree(root, {"missing.txt": "m\n", "form.txt": "f\n"})
        fixes = [
            Hunk("c.txt", "c\n", "C\n"),
            WriteFile("stale.txt", "S\n", overwrite=True),
            DeleteFile("missing.txt"),
            MoveFile("form.txt", "to.txt"),
        ]
        step = Flow(root).handle(RunState.from_json(sample("held_edits")), Edits(fixes))
        assert step.feedback is None
        assert read_tree(root) == AFTER | {"c.txt": b"C\n", "stale.txt": b"S\n", "to.txt": b"f\n"}

    def test_the_failures_are_reported_if_the_model_stops(self, root):
        with pytest.raises(EditsUnresolvedError) as raised:
            Flow(root).handle(RunState.from_json(sample("held_edits")), Reply())
        kinds = [type(failure.edit) for failure in raised.value.failures]
        assert kinds == [Hunk, WriteFile, DeleteFile, MoveFile]
        assert read_tree(root) == BEFORE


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
