"""Plans, nested writers and undo, when they meet what an earlier write left behind."""

import errno
import os
import pickle
import subprocess
import sys

import pytest

from helpers import read_tree, write_tree
from search_replace import ApplyError, EditBlock, Editor, StorageError, UsageError
from search_replace.files.disk.store import DiskFiles
from search_replace.types import DeleteFile, MoveFile
from systems import needs_modes, posix_module

BEFORE = {"lib/a.py": "import os\n", "lib/b.py": "import a\n"}
AFTER = {"lib/a.py": b"import os\nLIMIT = 5\n", "lib/b.py": b"import a\nprint(a.LIMIT)\n"}


def edits(folder):
    return [
        EditBlock(path.replace("lib/", folder), BEFORE[path], AFTER[path].decode())
        for path in BEFORE
    ]


def killed_between_the_files(root, edits):
    code = (
        "import os, pickle, sys, search_replace\n"
        "replace = os.replace\n"
        "os.replace = lambda old, new: os._exit(9) if new.endswith('b.py') else replace(old, new)\n"
        "search_replace.Editor(sys.argv[1]).apply(pickle.load(sys.stdin.buffer))"
    )
    child = subprocess.run([sys.executable, "-c", code, root], input=pickle.dumps(edits))
    assert child.returncode == 9


def test_a_plan_sees_the_files_as_the_rollback_will_leave_them(tmp_path):
    editor = Editor(write_tree(tmp_path, BEFORE))
    killed_between_the_files(tmp_path, edits("lib/"))
    torn = read_tree(tmp_path)
    plan = editor.plan(edits("lib/"))
    assert read_tree(tmp_path) == torn
    editor.commit(plan)
    assert read_tree(tmp_path) == AFTER


def test_a_writer_rolls_back_a_write_from_a_root_below_its_own(tmp_path):
    killed_between_the_files(write_tree(tmp_path, BEFORE) / "lib", edits(""))
    Editor(tmp_path).apply(edits("lib/"))
    assert read_tree(tmp_path) == AFTER


def test_a_writer_keeps_off_the_files_of_a_write_from_a_root_above(tmp_path):
    killed_between_the_files(write_tree(tmp_path, BEFORE), edits("lib/"))
    with pytest.raises(StorageError, match="search-replace recover"):
        Editor(tmp_path / "lib").apply(edits(""))
    assert Editor(tmp_path / "lib").apply([EditBlock("c.py", "", "x\n")]).paths == ("c.py",)


@needs_modes
def test_undo_gives_each_file_its_own_mode_back(tmp_path):
    editor = Editor(write_tree(tmp_path, {"a": "a", "b": "b"}))
    (tmp_path / "a").chmod(0o600)
    (tmp_path / "b").chmod(0o755)
    editor.undo(editor.apply([DeleteFile("a"), MoveFile("b", "a")]))
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in "ab"] == [0o600, 0o755]


def test_undo_refuses_another_roots_result(tmp_path):
    one, other = (Editor(write_tree(tmp_path / name, BEFORE)) for name in ("one", "other"))
    other.apply(edits("lib/"))
    with pytest.raises(UsageError, match="was written to"):
        other.undo(one.apply(edits("lib/")))


def test_litter_that_cannot_be_removed_blocks_no_later_write(tmp_path, monkeypatch):
    unlink = os.unlink

    def stubborn(path):
        if path.endswith(".old"):
            raise PermissionError(errno.EPERM, "Operation not permitted")
        unlink(path)

    monkeypatch.setattr(os, "unlink", stubborn)
    editor = Editor(write_tree(tmp_path, BEFORE))
    editor.apply(edits("lib/"))
    assert editor.apply([EditBlock("c.py", "", "x\n")]).paths == ("c.py",)


def test_macos_is_asked_for_a_full_sync(tmp_path, monkeypatch):
    commands, fcntl = [], posix_module("fcntl")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: commands.append(command))
    Editor(tmp_path).apply([EditBlock("c.py", "", "x\n")])
    assert commands == [51, 51]  # The file, and then its folder.


def test_a_rename_of_letter_case_alone(tmp_path, monkeypatch):
    editor = Editor(write_tree(tmp_path, {"a.py": "x\n"}))
    if not (tmp_path / "A.py").exists():
        assert set(editor.apply([MoveFile("a.py", "A.py")]).paths) == {"a.py", "A.py"}
        editor.apply([MoveFile("A.py", "a.py")])
        monkeypatch.setattr(DiskFiles, "is_same_file", lambda *_: True)
    with pytest.raises(ApplyError, match="takes both names for one file"):
        editor.apply([MoveFile("a.py", "A.py")])
