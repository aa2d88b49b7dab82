"""Every agent's write can be taken back, one run at a time, and no history outlives its project."""

import os
import shutil
import time

import pytest

from helpers import read_tree, write_tree
from search_replace import Editor, StaleFileError, UsageError
from search_replace.agent import Calls, Flow, RunState, Toolbox
from search_replace.files.history import expiry, folder
from search_replace.types import DeleteFile, WriteFile
from systems import WINE

BEFORE = {"a.py": b"a = 0\n", "b.py": b"b = 0\n"}


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path / "state")
    return tmp_path / "state"


@pytest.fixture
def root(tmp_path, state):
    return write_tree(tmp_path / "root", BEFORE)


@pytest.fixture
def editor(root):
    return Editor(root, history=True, fsync=False)


def bump(name, old):
    return {"edits": [{"path": f"{name}.py", "search": str(old), "replace": str(old + 1)}]}


def write(root, name, old, label="run", **options):
    report = Toolbox(root, **options).call("apply_edits", bump(name, old), label=label)
    assert not report.is_error
    return report.message


def copies(state):
    return {path.read_bytes() for path in state.rglob("contents/*")}


class TestTheDefault:
    @pytest.mark.parametrize("given", [str, Editor])
    def test_an_agent_records_its_writes(self, root, given):
        assert "undone" not in write(given(root), "a", 0)
        Editor(root).rewind("run")
        assert read_tree(root) == BEFORE

    def test_it_can_be_declined(self, root, state):
        write(root, "a", 0, history=False)
        write(Editor(root, history=False), "b", 0)
        assert not state.exists()

    def test_without_a_state_folder_the_write_is_made_and_says_so(self, root, state):
        state.write_text("A file is in the way.")
        assert "cannot be undone" in write(root, "a", 0)
        assert (root / "a.py").read_bytes() == b"a = 1\n"

    def test_so_it_is_where_the_root_holds_that_folder(self, tmp_path, state):
        assert "cannot be undone" in write(write_tree(tmp_path, BEFORE), "a", 0)
        assert not state.exists()


class TestALabel:
    def test_takes_back_that_run_alone(self, root, editor):
        write(root, "a", 0, "mine"), write(root, "b", 0, "theirs"), write(root, "a", 1, "mine")
        editor.rewind("mine")
        assert read_tree(root) == BEFORE | {"b.py": b"b = 1\n"}
        assert [entry.label for entry in editor.history()] == ["theirs"]

    def test_is_refused_while_later_work_rests_on_it(self, root, editor):
        write(root, "a", 0, "mine"), write(root, "a", 1, "theirs")
        with pytest.raises(StaleFileError, match=editor.history()[0].id):
            editor.rewind("mine")
        editor.rewind("theirs"), editor.rewind("mine")
        assert read_tree(root) == BEFORE

    def test_is_refused_long_after_its_first_write_was_dropped(self, root, editor, monkeypatch):
        monkeypatch.setattr(folder, "_MOST_ENTRIES", 2)
        write(root, "a", 0, "slow")
        for old in range(8):
            write(root, "b", old, f"other {old}")
        write(root, "a", 1, "slow")
        with pytest.raises(UsageError, match="no longer"):
            editor.rewind("slow")

    def test_covers_a_run_that_resumed_under_another_id(self, root, editor):
        flow = Flow(root, mode="tool")
        state = flow.for_run("first").handle(RunState(), Calls([bump("a", 0)])).state
        flow.for_run("second").handle(state, Calls([bump("b", 0)]))
        editor.rewind("second")
        assert read_tree(root) == BEFORE

    def test_its_last_write_can_be_taken_alone(self, root, editor):
        write(root, "a", 0, "mine"), write(root, "a", 1, "mine"), write(root, "b", 0, "theirs")
        editor.rewind_last("mine")
        assert read_tree(root) == {"a.py": b"a = 1\n", "b.py": b"b = 1\n"}


class TestRedo:
    def test_restores_each_rewind_with_its_entries(self, root, editor):
        write(root, "a", 0), write(root, "a", 1)
        entries = editor.history()
        editor.rewind_last(), editor.rewind_last()
        assert "+a = 1" in editor.redo().diff
        assert "+a = 2" in editor.redo().diff
        assert editor.history() == entries
        with pytest.raises(UsageError, match="nothing to redo"):
            editor.redo()

    def test_never_overwrites_later_work(self, root, editor):
        write(root, "a", 0), editor.rewind_last()
        (root / "a.py").write_bytes(b"mine\n")
        with pytest.raises(StaleFileError):
            editor.redo()
        assert (root / "a.py").read_bytes() == b"mine\n"


class TestAFileThatBecameAFolder:
    @pytest.fixture
    def first(self, editor):
        editor.apply([DeleteFile("a.py")]), editor.apply([WriteFile("a.py/x.py", "x\n")])
        return editor.history()[-1].id

    def test_comes_back_and_goes_again(self, root, editor, first):
        after = read_tree(root)
        editor.rewind(first)
        assert read_tree(root) == BEFORE
        editor.redo()
        assert read_tree(root) == after

    def test_stays_whole_if_a_person_has_used_the_folder(self, root, editor, first):
        after = read_tree(write_tree(root, {"a.py/mine.py": "mine\n"}))
        with pytest.raises(StaleFileError):
            editor.rewind(first)
        assert (read_tree(root), len(editor.history())) == (after, 2)


def test_extended_attributes_come_back(root, editor):
    try:
        os.setxattr(root / "a.py", "user.origin", b"\0\xff")
    except (AttributeError, OSError):
        pytest.skip("This file system has no extended attributes.")
    editor.apply([DeleteFile("a.py")]), editor.rewind_last()
    assert os.getxattr(root / "a.py", "user.origin") == b"\0\xff"


@pytest.mark.parametrize("name", ["pending", "000000001.json", "root", "forgotten"])
@pytest.mark.parametrize("damage", [b"", b"\0" * 99])
def test_a_damaged_record_blocks_nothing(root, editor, state, name, damage):
    write(editor, "a", 0, "earlier")
    (next(state.glob("history/*")) / name).write_bytes(damage)
    write(editor, "b", 0)
    assert editor.rewind("run").paths == ("b.py",)


class TestItBelongsToItsProject:
    @pytest.mark.skipif(WINE, reason="Wine gives a folder no time of birth")
    def test_a_new_folder_at_the_same_path_starts_empty(self, root, editor):
        editor.apply([DeleteFile("a.py")])
        time.sleep(0.03)  # The clock that dates a folder is coarse.
        shutil.rmtree(root)
        assert Editor(write_tree(root, {"c.py": "c\n"}), history=True).history() == []

    def test_forget_deletes_that_roots_copies_alone(self, root, state):
        write(root, "a", 0), write(write_tree(root.with_name("other"), BEFORE), "b", 0)
        Editor(root).forget()
        assert copies(state) == {b"b = 0\n", b"b = 1\n"}

    def test_the_copies_of_a_root_that_is_gone_expire(self, root, state, monkeypatch):
        write(root, "a", 0), shutil.rmtree(root)
        later = time.time() + folder.MOST_SECONDS + 60
        monkeypatch.setattr(time, "time", lambda: later)
        write(write_tree(root.with_name("other"), BEFORE), "b", 0)
        assert copies(state) == {b"b = 0\n", b"b = 1\n"}

    @pytest.mark.parametrize(("most", "kept"), [(20, 2), (24, 4)])
    def test_all_roots_together_have_a_cap(self, root, state, monkeypatch, most, kept):
        monkeypatch.setattr(expiry, "_MOST_BYTES", most)
        monkeypatch.setattr(expiry, "_LARGE_WRITE_BYTES", 0)
        write(root, "a", 0)
        os.utime(next(state.glob("history/*")), (time.time() - 9,) * 2)
        write(write_tree(root.with_name("other"), BEFORE), "b", 0)
        assert len(copies(state)) == kept
        assert b"b = 0\n" in copies(state)
