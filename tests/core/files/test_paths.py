"""Nothing outside the root, in version control data or behind `deny` is read or written."""

import os
import sys

import pytest

from helpers import block, read_tree, write_tree
from search_replace import (
    ApplyError,
    Editor,
    LimitError,
    Limits,
    MemoryFiles,
    PathDeniedError,
    PathEscapeError,
    Plan,
    SearchReplaceError,
    StaleFileError,
    UsageError,
)
from search_replace.files.paths import check_name
from search_replace.types import DeleteFile, FileChange, Hunk, MoveFile, WriteFile
from systems import WINDOWS, needs_windows, symlink

RESERVED = [
    *(".git/config", ".GIT/config", "a/.git/x", ".git./x", ".git /x", "GIT~1/x", ".git:$DATA/x"),
    *(
        ".g\u200cit/x",
        "a\\.git\\x",
        "a/../.git/x",
        ".git",
        ".hg/x",
        ".svn/x",
        ".search-replace-journal",
    ),
]
OUTSIDE = ["../x", "a/../../x", "C:/x", "C:\\x", f"..{os.sep}x", "~/x"]
LINKS = {
    "out": "..",
    "leak": "../secret",
    "g": ".git",
    "alias": "a.py",
    "kk": "k/key",
    "dangling": "../new",
}


@pytest.fixture
def root(tmp_path):
    files = {
        "secret": "hidden\n",
        "root/a.py": "a\n",
        "root/.git/config": "c\n",
        "root/k/key": "hidden\n",
    }
    return write_tree(tmp_path, files) / "root"


def make_link_in(path, root):
    """If `path` starts with one of `LINKS`. The other cases also run where there are no links."""
    if (name := path.partition("/")[0]) in LINKS:
        symlink(root / name, LINKS[name])


def refusal_of(path):
    is_no_name = WINDOWS and path in (".git./x", ".git /x", ".git:$DATA/x")
    if is_no_name:
        return pytest.raises(ApplyError, match="not allowed on Windows")
    return pytest.raises(PathEscapeError)


def snapshot(root):
    return (
        sorted(map(str, root.parent.glob("*"))),
        (root.parent / "secret").read_text(),
        sorted(os.listdir(root)),
    )


@pytest.mark.parametrize(
    "path", [*RESERVED, *OUTSIDE, "out/secret", "leak", "g/config", "dangling"]
)
def test_escapes_are_refused_for_every_kind_of_edit(root, path):
    make_link_in(path, root)
    before = snapshot(root)
    for edit in (
        Hunk(path, "hiden\n", "x\n"),
        WriteFile(path, "x"),
        DeleteFile(path),
        MoveFile("a.py", path),
    ):
        with refusal_of(path) as caught:
            Editor(root).apply([edit])
        assert "hidden" not in str(caught.value)
    assert snapshot(root) == before


@pytest.mark.parametrize("path", RESERVED + OUTSIDE)
def test_the_same_rules_hold_in_memory(path):
    with refusal_of(path):
        Editor(MemoryFiles()).apply([WriteFile(path, "x")])


def test_absolute_paths_work_inside_the_root_only(root):
    assert Editor(root).apply([Hunk(str(root / "a.py"), "a\n", "b\n")]).paths == ("a.py",)
    for path in (root.parent / "secret", f"{root}2/x"):
        with pytest.raises(PathEscapeError):
            Editor(root).apply([Hunk(str(path), "", "x\n")])


@pytest.mark.parametrize("slashes", ["/", "//", "///"])
def test_leading_slashes_count_as_one(root, slashes):
    files = MemoryFiles()
    assert Editor(files).apply([WriteFile(f"{slashes}d/new", "x")]).paths == ("d/new",)
    with pytest.raises(PathDeniedError):
        Editor(files, deny=["/d/new"]).apply([DeleteFile(f"{slashes}d/new")])
    if WINDOWS:  # An absolute path there starts with its drive.
        return
    make_link_in("alias", root)
    link = slashes + str(root / "alias").lstrip("/")
    with pytest.raises(PathDeniedError):
        Editor(root, deny=["/alias"]).apply([Hunk(link, "a\n", "b\n")])


def test_a_link_stays_a_link(root):
    make_link_in("alias", root)
    Editor(root).apply(block("alias", "a\n", "b\n") + block("a.py", "b\n", "c\n"))
    assert (root / "alias").is_symlink()
    with pytest.raises(ApplyError, match="symbolic link"):
        Editor(root).apply([DeleteFile("alias")])
    assert (root / "a.py").read_text() == "c\n"


def test_a_link_made_after_the_plan_is_not_followed(root):
    plan = Editor(root).plan([WriteFile("d/new", "x")])
    symlink(root / "d", "..")
    with pytest.raises(PathEscapeError):
        Editor(root).commit(plan)
    (root / "d").unlink()
    symlink(root / "d", "k")
    with pytest.raises(StaleFileError):
        Editor(root).commit(plan)


@pytest.mark.parametrize("path", ["k/key", "K/KEY", "./k/../k/key", "kk"])
@pytest.mark.parametrize("rules", [{"deny": ["k/"]}, {"allow": ["*.py", "kk"]}])
def test_a_denied_file_is_never_quoted(root, rules, path):
    make_link_in(path, root)
    with pytest.raises(PathDeniedError) as caught:
        Editor(root, **rules).apply(block(path, "hiden\n", "x\n"))
    assert "hidden" not in str(caught.value)


def test_a_denied_file_is_never_suggested(root):
    editor = Editor(root, deny=["k/"], chat_files=["k/key"])
    for path in ("a.py", "key"):
        with pytest.raises(ApplyError) as caught:
            editor.plan(block(path, "hidden\n", "x\n"))
        assert "k/key" not in str(caught.value)


@pytest.mark.parametrize("path", ["../x", ".git/x", "k/x"])
def test_a_loaded_plan_meets_the_rules_again(root, path):
    plan = Plan.from_json(Plan((FileChange(path, None, b"x"),)).to_json())
    with pytest.raises(PathEscapeError):
        Editor(root, deny="k/").commit(plan)


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("folder", "x", "directory"),
        ("text/x", "x", "parent of it is a file"),
        ("pipe", "x", "FIFO"),
        ("binary", "x", "binary"),
        ("locked", "x", "read-only"),
        ("loop", "x", "loop"),
        ("large", "x", "limit of 50 bytes"),
        ("text", "x" * 60, "limit of 50 bytes"),
        ("a\0b", "x", "NUL"),
        ("n" * 300, "x", "too long"),
        ("\ud800", "x", "lone surrogate"),
        ("text", "\udc80", "lone surrogate"),
        ("text", "\0", "NUL"),
        ("new/x", "x", "both a file and a directory"),
    ],
)
def test_unfit_targets(tmp_path, path, text, cause):
    files = {"folder/x": b"", "text": b"t\n", "binary": b"\0", "locked": b"", "large": b"x" * 51}
    write_tree(tmp_path, files)
    (tmp_path / "locked").chmod(0o444)
    if path == "pipe":
        if WINDOWS:
            pytest.skip("Windows has no FIFOs")
        os.mkfifo(tmp_path / "pipe")
    if path == "loop":
        symlink(tmp_path / "loop", "loop")
    with pytest.raises(ApplyError, match=cause):
        Editor(tmp_path, limits=Limits(file_bytes=50)).apply(
            [WriteFile("new", ""), Hunk(path, "", text)]
        )
    for special in ("pipe", "loop"):
        (tmp_path / special).unlink(missing_ok=True)
    assert read_tree(tmp_path) == files


@pytest.mark.parametrize("limits", [Limits(reply_bytes=20), Limits(edits=1)])
def test_reply_limits(limits):
    with pytest.raises(LimitError, match="the limit is"):
        Editor(MemoryFiles(), limits=limits).plan(block("a", "", "x\n") * 2)


@pytest.mark.parametrize("name", ["NUL", "a/con.txt", "a?b", "a.", "file:stream"])
def test_names_that_windows_forbids(name, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    check_name(name)
    monkeypatch.setattr(sys, "platform", "win32")
    check_name("C:/project/../a b.py")
    with pytest.raises(SearchReplaceError, match="Windows"):
        check_name(name)


@needs_windows
@pytest.mark.parametrize("name", ["nul", "CON", "d/aux.c", "COM1 .txt", "a.py:x", "a.py.", "C:x"])
def test_a_reserved_name_is_never_written(tmp_path, name):
    editor = Editor(write_tree(tmp_path, {"a.py": "a\n"}))
    for edit in (WriteFile(name, "x"), MoveFile("a.py", name)):
        with pytest.raises(ApplyError, match="not allowed on Windows"):
            editor.apply([edit])
    assert read_tree(tmp_path) == {"a.py": b"a\n"}


def test_a_name_that_ends_in_the_systems_separator_is_no_file(tmp_path):
    with pytest.raises(ApplyError, match="it is a directory"):
        Editor(tmp_path).apply([WriteFile(f"new{os.sep}", "x")])


@pytest.mark.parametrize("name", ["null.py", "console/com10.c", "a.con", ".aux", "é 中.txt"])
def test_a_name_like_a_reserved_one_is_written(tmp_path, name):
    Editor(tmp_path).apply([WriteFile(name, "x")])
    assert read_tree(tmp_path) == {name: b"x"}


@pytest.mark.parametrize(
    "options",
    [{"format": "nope"}, {"encoding": "nope"}, {"on_ambiguous": "last"}, {"checks": ["python"]}],
)
def test_the_callers_mistakes_earn_no_retry(tmp_path, options):
    with pytest.raises(UsageError) as caught:
        Editor(tmp_path, **options)
    assert not caught.value.retryable
    with pytest.raises(UsageError, match="not a directory"):
        Editor(tmp_path / "missing")
