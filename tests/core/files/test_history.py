"""Each write is recorded outside the project, and can be taken back after a restart."""

import errno
import hashlib
import itertools
import json
import os
import sys
import time
from contextlib import suppress

import pytest

from helpers import block, read_tree, write_tree
from search_replace import (
    ApplyError,
    Editor,
    MemoryFiles,
    StaleFileError,
    StorageError,
    UsageError,
)
from search_replace.agent import Toolbox
from search_replace.files.history import folder as history
from search_replace.types import DeleteFile, Hunk, MoveFile, WriteFile
from systems import as_kept, keep_state_in, mode_of, needs_fork, needs_modes

BEFORE = {"a.py": b"a = 0\r\n", "b.py": b"b = 0", "logo.png": b"\x89PNG\0\1"}


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path / "root", BEFORE)


def home_of(root):
    return root.with_name("history")


def restarted(root):
    return Editor(root, history=home_of(root), fsync=False)


def bump(name, old):
    return Hunk(f"{name}.py", f"{name} = {old}\n", f"{name} = {old + 1}\n")


def rewind_all(root):
    return restarted(root).rewind(restarted(root).history()[-1].id)


def test_entries_come_newest_first_after_a_restart(root):
    restarted(root).apply([bump("a", 0)])
    restarted(root).apply([bump("b", 0), WriteFile("c.py", "c\n")])
    newer, older = restarted(root).history()
    assert (newer.paths, older.paths) == (("b.py", "c.py"), ("a.py",))
    assert newer.id != older.id
    assert newer.time >= older.time
    assert newer.time.tzinfo is not None


def test_only_a_write_is_recorded(root):
    editor = restarted(root)
    editor.plan([bump("a", 0)])
    editor.apply([Hunk("a.py", "a = 0\n", "a = 0\n")])
    with pytest.raises(ApplyError):
        editor.apply([bump("a", 0), Hunk("b.py", "absent\n", "")])
    assert editor.history() == []


def test_rewind_takes_back_that_write_and_the_later_ones(root):
    for old in range(3):
        restarted(root).apply([bump("a", old)])
    _, second, first = restarted(root).history()
    result = restarted(root).rewind(second.id)
    assert "-a = 3\r\n+a = 1\r\n" in result.diff
    assert read_tree(root) == BEFORE | {"a.py": b"a = 1\r\n"}
    assert restarted(root).history() == [first]


TURNS = {
    "an edit of two files": [[bump("a", 0), bump("b", 0)]],
    "new folders": [[WriteFile("x/y/new.py", "1\n")], [WriteFile("x/z/new.py", "2\n")]],
    "a binary file deleted": [[DeleteFile("logo.png")]],
    "a move with an edit": [[MoveFile("a.py", "x/c.py"), Hunk("x/c.py", "a = 0\n", "c = 0\n")]],
    "two moves": [[MoveFile("a.py", "c.py")], [MoveFile("c.py", "d.py")]],
    "there and back": [[MoveFile("a.py", "c.py")], [MoveFile("c.py", "a.py")]],
    "a swap": [[MoveFile("a.py", "c.py"), MoveFile("b.py", "a.py"), MoveFile("c.py", "b.py")]],
    "a move onto a deleted file": [[DeleteFile("b.py")], [MoveFile("a.py", "b.py")]],
    "moved and deleted": [[MoveFile("a.py", "c.py")], [DeleteFile("c.py")]],
    "moved and made again": [[MoveFile("a.py", "c.py")], [WriteFile("a.py", "new\n")]],
    "deleted and made again": [[DeleteFile("a.py")], [WriteFile("a.py", "new\n")]],
    "made and deleted in a new folder": [[WriteFile("x/new.py", "1\n")], [DeleteFile("x/new.py")]],
}


@pytest.mark.parametrize("turn", TURNS)
def test_rewind_restores_bytes_modes_and_folders(root, turn):
    modes = {"a.py": as_kept(0o755), "b.py": as_kept(0o600), "logo.png": as_kept(0o640)}
    for path, mode in modes.items():
        (root / path).chmod(mode)
    for edits in TURNS[turn]:
        restarted(root).apply(edits)
    rewind_all(root)
    assert read_tree(root) == BEFORE
    assert {path: (root / path).stat().st_mode & 0o777 for path in modes} == modes
    assert restarted(root).history() == []


def test_rewind_keeps_what_a_person_did_beside_it(root):
    restarted(root).apply([bump("a", 0), WriteFile("x/new.py", "1\n")])
    write_tree(root, {"x/mine.py": "mine\n", "b.py": "mine\n"})
    (root / "a.py").chmod(0o700)
    rewind_all(root)
    assert read_tree(root) == BEFORE | {"x/mine.py": b"mine\n", "b.py": b"mine\n"}
    assert mode_of(root / "a.py") == as_kept(0o700)


def test_a_label_stands_for_its_first_entry(root):
    toolbox = Toolbox(root, history=home_of(root))
    for old, label in enumerate(["monday", "tuesday", "tuesday"]):
        edit = {"path": "b.py", "search": f"b = {old}", "replace": f"b = {old + 1}"}
        toolbox.call("apply_edits", {"edits": [edit]}, label=label)
    restarted(root).rewind("tuesday")
    assert (root / "b.py").read_bytes() == b"b = 1"
    assert [entry.label for entry in restarted(root).history()] == ["monday"]


def test_an_undo_is_recorded_and_a_rewind_can_cross_it(root):
    editor = restarted(root)
    editor.apply([bump("b", 0)])
    editor.undo(editor.apply([bump("a", 0)]))
    assert [entry.label for entry in editor.history()] == ["undo", "", ""]
    assert rewind_all(root).paths == ("b.py",)
    assert read_tree(root) == BEFORE


def test_a_store_in_memory_can_have_a_history(tmp_path):
    editor = Editor(files := MemoryFiles({"a.py": "a = 0\n"}), history=tmp_path)
    editor.apply([bump("a", 0)])
    editor.rewind(editor.history()[0].id)
    assert dict(files) == {"a.py": "a = 0\n"}


def test_each_root_has_its_own_history(root):
    restarted(root).apply([bump("a", 0)])
    assert restarted(write_tree(root.with_name("other"), BEFORE)).history() == []


class TestRefusals:
    @pytest.mark.parametrize(
        "meddle",
        [
            lambda root: (root / "a.py").write_bytes(b"mine\n"),
            lambda root: (root / "a.py").unlink(),
            lambda root: (root / "logo.png").write_bytes(b"mine\n"),
            lambda root: (root / "logo.png").mkdir(),
        ],
        ids=["changed", "deleted", "made again", "now a folder"],
    )
    def test_a_conflict_changes_nothing(self, root, meddle):
        restarted(root).apply([bump("b", 0), bump("a", 0), DeleteFile("logo.png")])
        meddle(root)
        tree, entries = read_tree(root), restarted(root).history()
        with pytest.raises(StaleFileError):
            rewind_all(root)
        assert (read_tree(root), restarted(root).history()) == (tree, entries)

    def test_a_persons_change_between_two_writes_is_not_lost(self, root):
        restarted(root).apply([bump("b", 0)])
        (root / "b.py").write_bytes(b"# mine\nb = 1\n")
        restarted(root).apply([bump("b", 1)])
        with pytest.raises(StaleFileError, match=r"b\.py"):
            rewind_all(root)
        restarted(root).rewind(restarted(root).history()[0].id)
        assert (root / "b.py").read_bytes() == b"# mine\nb = 1\n"

    @pytest.mark.parametrize("name", ["", "absent", None])
    def test_an_unknown_entry(self, root, name):
        restarted(root).apply([bump("a", 0)])
        with pytest.raises(UsageError, match="no entry"):
            restarted(root).rewind(name)

    def test_settings_that_cannot_work(self, root):
        with pytest.raises(UsageError, match="history=True"):
            Editor(root, history=False).history()
        with pytest.raises(UsageError, match="outside the project"):
            Editor(root, history=root / ".history")
        with pytest.raises(UsageError, match="folder of its own"):
            Editor(MemoryFiles(), history=True)

    def test_a_write_that_cannot_be_recorded_is_not_made(self, root):
        home_of(root).write_text("A file is in the way.")
        with pytest.raises(StorageError, match="No file was changed"):
            restarted(root).apply([bump("a", 0)])
        assert read_tree(root) == BEFORE

    def test_damaged_contents_are_never_restored(self, root):
        restarted(root).apply([bump("b", 0)])
        [kept] = [p for p in home_of(root).glob("*/contents/*") if p.read_bytes() == b"b = 0"]
        kept.write_bytes(b"b = ")
        with pytest.raises(StorageError, match="damaged"):
            rewind_all(root)
        assert (root / "b.py").read_bytes() == b"b = 1"

    @pytest.mark.parametrize("text", ["", '{"version": 99}'], ids=["empty", "newer"])
    def test_an_unreadable_entry_never_makes_a_finished_write_raise(self, root, text):
        restarted(root).apply([bump("a", 0)])
        next(home_of(root).glob("*/*.json")).write_text(text)
        try:
            restarted(root).apply([bump("b", 0)])
        except StorageError:
            assert (root / "b.py").read_bytes() == b"b = 0"
        else:
            assert (root / "b.py").read_bytes() == b"b = 1"

    def test_a_failed_write_is_not_mistaken_for_a_persons_later_one(self, root, monkeypatch):
        replace = os.replace

        def failing(old, new):
            if str(new).endswith("c.py"):
                raise OSError(errno.ENOSPC, "No space left on device")
            replace(old, new)

        monkeypatch.setattr(os, "replace", failing)
        with pytest.raises(StorageError, match="no file was changed"):
            restarted(root).apply([DeleteFile("logo.png"), WriteFile("c.py", "c\n")])
        (root / "logo.png").unlink()
        assert restarted(root).history() == []


class TestBounds:
    def written(self, root, times):
        for old in range(times):
            restarted(root).apply([bump("b", old)])
        return restarted(root).history()

    def test_old_entries_go_with_their_contents(self, root, monkeypatch):
        monkeypatch.setattr(history, "_MOST_ENTRIES", 2)
        assert len(self.written(root, 5)) == 2
        kept = {path.read_bytes() for path in home_of(root).glob("*/contents/*")}
        assert kept == {b"b = 3", b"b = 4", b"b = 5"}
        rewind_all(root)
        assert (root / "b.py").read_bytes() == b"b = 3"

    def test_the_newest_entry_stays_whatever_its_size(self, root, monkeypatch):
        monkeypatch.setattr(history, "_MOST_BYTES", 1)
        assert len(self.written(root, 3)) == 1

    def test_a_turn_that_is_partly_forgotten_is_not_partly_rewound(self, root, monkeypatch):
        monkeypatch.setattr(history, "_MOST_ENTRIES", 2)
        toolbox = Toolbox(root, history=home_of(root))
        for old in range(3):
            edit = {"path": "b.py", "search": str(old), "replace": str(old + 1)}
            toolbox.call("apply_edits", {"edits": [edit]}, label="turn")
        with suppress(UsageError):
            restarted(root).rewind("turn")
        assert (root / "b.py").read_bytes() in (b"b = 0", b"b = 3")

    def test_an_entry_goes_after_a_month(self, root, monkeypatch):
        self.written(root, 2)
        later = time.time() + 31 * 24 * 3600
        monkeypatch.setattr(time, "time", lambda: later)
        restarted(root).apply([bump("a", 0)])
        assert [entry.paths for entry in restarted(root).history()] == [("a.py",)]


@needs_modes
def test_the_record_is_private_and_outside_the_project(root, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home_of(root)))
    Editor(root, history=True).apply(block("b.py", "b = 0\n", "b = 1\n"))
    assert read_tree(root) == BEFORE | {"b.py": b"b = 1"}
    kept = list((home_of(root) / "search-replace").rglob("*"))
    assert len(kept) > 3
    assert [path for path in kept if path.stat().st_mode & 0o077] == []


def test_the_default_folder_is_not_shown_to_a_model_whose_root_holds_it(root, monkeypatch):
    keep_state_in(root / ".local/state", monkeypatch)
    write_tree(root, {".env": "TOKEN=hunter2\n"})
    try:
        Editor(root, history=True).apply([DeleteFile(".env")])
    except UsageError as error:
        assert "outside the project" in str(error)
    found = Toolbox(root, explore=True).call("search_files", {"pattern": "TOKEN"})
    assert "hunter2" not in found.message


def test_a_stored_version_1_entry_can_be_rewound(root, monkeypatch):
    old = "87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7"  # Of "a\n".
    sample = {
        "version": 1,
        "id": "0badcafe",
        "time": 1798200000.5,
        "label": "apply",
        "size": 4,
        "files": [
            {"path": "run.sh", "old": old, "new": None, "moved_from": None, "access": [493, 0, 0]},
            {"path": "x/run.sh", "old": None, "new": old, "moved_from": "run.sh", "access": None},
        ],
        "folders": ["x"],
        "takes_back": [],
    }
    key = hashlib.sha256(bytes(root.resolve())).hexdigest()[:24]
    stored = {"000000001.json": json.dumps(sample), f"contents/{old}": "a\n"}
    write_tree(home_of(root) / key, stored)
    write_tree(root, {"x/run.sh": "a\n"})
    monkeypatch.setattr(time, "time", lambda: sample["time"] + 60)
    [entry] = restarted(root).history()
    assert (entry.label, entry.paths) == ("apply", ("run.sh", "x/run.sh"))
    restarted(root).rewind("0badcafe")
    assert read_tree(root) == BEFORE | {"run.sh": b"a\n"}


CHANGING_CALLS = {"open", "write", "replace", "rename", "link", "unlink", "mkdir", "rmdir"}


def killed_at(number, action):
    """Whether a process died, just before that one of its calls which can change the disk."""
    if not (child := os.fork()):
        calls = itertools.count()

        def watch(frame, event, function):
            is_system = event == "c_call" and function.__module__ == "posix"
            if is_system and function.__name__ in CHANGING_CALLS and next(calls) == number:
                os._exit(1)

        try:
            sys.setprofile(watch)
            action()
            os._exit(0)
        finally:
            os._exit(2)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, 1)
    return code == 1


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "edits",
    [[bump("a", 1)], [bump("a", 1), MoveFile("b.py", "x/b.py")]],
    ids=["one file", "several files"],
)
@pytest.mark.parametrize("killed_in", ["apply", "rewind"])
def test_a_kill_at_each_system_call_leaves_record_and_tree_in_agreement(tmp_path, killed_in, edits):
    for number in itertools.count():
        root = write_tree(tmp_path / str(number) / "root", BEFORE)
        editor = restarted(root)
        editor.apply([bump("a", 0)])
        trees = {0: BEFORE, 1: read_tree(root)}
        editor.apply(edits)
        trees[2] = read_tree(root)
        newest, oldest = editor.history()
        if killed_in == "apply":
            editor.rewind(newest.id)
            killed = killed_at(number, lambda: editor.apply(edits))  # noqa: B023
        else:
            killed = killed_at(number, lambda: editor.rewind(oldest.id))  # noqa: B023
        entries = restarted(root).history()
        left = read_tree(root)
        # A kill after the commit may leave a folder that the rewind had emptied.
        assert {path: data for path, data in left.items() if data} == trees[len(entries)], number
        if entries:
            rewind_all(root)
            assert read_tree(root) == BEFORE
        if not killed:
            break
    assert number > 8
