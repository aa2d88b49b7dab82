"""A commit lands whole or not at all: through errors, Ctrl-C, kills and races."""

import asyncio
import errno
import itertools
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from helpers import block, read_tree, write_tree
from search_replace import Editor, Plan, StaleFileError, StorageError, UsageError
from search_replace.agent import SimpleStore
from search_replace.files.disk import locks, syscalls
from search_replace.types import DeleteFile, Hunk, MoveFile, WriteFile
from systems import WINDOWS, as_kept, mode_of, needs_fork, needs_modes, posix_module

BEFORE = {"a.txt": b"a\n", "d/b.txt": b"b\r\n", "gone.txt": b"g\n", "old.bin": b"\0\1"}
SEVERAL = [
    Hunk("a.txt", "a\n", "A\n"),
    Hunk("d/b.txt", "b\n", "B\n"),
    DeleteFile("gone.txt"),
    MoveFile("old.bin", "d/new.bin"),
    WriteFile("x/y/c.txt", "c\n"),
]
AFTER = {"a.txt": b"A\n", "d/b.txt": b"B\r\n", "d/new.bin": b"\0\1", "x/y/c.txt": b"c\n"}
COMMITS = {
    "several": (SEVERAL, AFTER),
    "one update": (SEVERAL[:1], BEFORE | {"a.txt": b"A\n"}),
    "one creation": (SEVERAL[-1:], BEFORE | {"x/y/c.txt": b"c\n"}),
}
CALLS = "open close write fsync replace unlink link mkdir rmdir stat lstat fstat fchmod listxattr"


def at_call(patch, number, fault, *, after=False, lasting=False):
    """Run `fault` at the `number`th system call. Returns a list that tells whether it came."""
    counter, fired, close = itertools.count(), [], os.close

    def wrap(call):
        def wrapped(*args, **kwargs):
            count = next(counter)
            if count == number or (lasting and count > number):
                fired.append(count)
                if after or call.__name__ == "close":
                    result = call(*args, **kwargs)
                    if call.__name__ == "open":
                        close(result)  # No caller gets it, and Windows deletes no open file.
                fault()
            return call(*args, **kwargs)

        return wrapped

    for name in filter(os.__dict__.__contains__, CALLS.split()):
        patch.setattr(os, name, wrap(getattr(os, name)))
    return fired


def disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


def ctrl_c():
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("fault", "how"),
    [
        (disk_full, {}),
        (disk_full, {"after": True}),
        (disk_full, {"lasting": True}),
        (ctrl_c, {}),
        (ctrl_c, {"after": True}),
    ],
)
@pytest.mark.parametrize(("edits", "after"), COMMITS.values(), ids=COMMITS)
def test_a_fault_at_each_system_call(tmp_path, edits, after, fault, how):
    outcomes = set()
    for number in itertools.count():
        root = write_tree(tmp_path / str(number), BEFORE)
        editor = Editor(root)
        plan = editor.plan(edits)
        with pytest.MonkeyPatch.context() as patch:
            fired = at_call(patch, number, fault, **how)
            try:
                outcome = editor.commit(plan) and "success"
            except (StorageError, KeyboardInterrupt) as error:
                outcome = type(error).__name__
        if how.get("lasting"):
            editor.recover()
        allowed = {"success": [after], "StorageError": [BEFORE]}.get(outcome, [BEFORE, after])
        assert read_tree(root) in allowed, (number, outcome)
        outcomes.add(outcome)
        if not fired:
            break
    assert len(outcomes) == 2


def killed_at(editor, plan, number):
    """Commit in a child that is killed at a system call. False if it ran to the end."""
    if (pid := os.fork()) == 0:
        try:
            at_call(pytest.MonkeyPatch(), number, lambda: os.kill(os.getpid(), signal.SIGKILL))
            editor.commit(plan)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(pid, 0)[1])


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
class TestKills:
    @pytest.mark.parametrize(("edits", "after"), COMMITS.values(), ids=COMMITS)
    def test_a_kill_at_each_system_call(self, tmp_path, edits, after):
        for number in itertools.count():
            root = write_tree(tmp_path / str(number), BEFORE)
            editor = Editor(root)
            killed = killed_at(editor, editor.plan(edits), number)
            for path, data in read_tree(root).items():
                if path in BEFORE | after:
                    assert data in (BEFORE.get(path), after.get(path))
            editor.recover()
            assert read_tree(root) in ([BEFORE, after] if killed else [after])
            if not killed:
                break
        assert number > 20


STOPS_AT_A_RENAME = """
import itertools, os, pickle, sys, search_replace

replace, renames = os.replace, itertools.count()

def stopping(*paths):
    if next(renames) == int(sys.argv[2]):
        print(flush=True)
        sys.stdin.read()
    replace(*paths)

os.replace = stopping
search_replace.Editor(sys.argv[1]).apply(pickle.load(sys.stdin.buffer))
"""


@contextmanager
def writer_stopped_at(rename, root):
    """Another process in the middle of a write. It is killed at the end."""
    command = [sys.executable, "-c", STOPS_AT_A_RENAME, root, str(rename)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        try:
            child.stdin.write(pickle.dumps(SEVERAL))
            child.stdin.flush()
            assert child.stdout.readline()
            yield
        finally:
            child.kill()


@pytest.mark.parametrize("rename", range(5))
def test_a_writer_holds_the_lock_until_it_is_killed_and_is_then_rolled_back(tmp_path, rename):
    with writer_stopped_at(rename, write_tree(tmp_path, BEFORE)):
        assert (tmp_path / "a.txt").read_bytes() == (b"A\n" if rename else b"a\n")
        with pytest.raises(StorageError, match="Another writer"):
            Editor(tmp_path, lock_timeout=0.01).recover()
    Editor(tmp_path).recover()
    assert read_tree(tmp_path) == BEFORE


def test_the_next_apply_recovers_and_keeps_what_a_person_changed(tmp_path):
    root = half_written(tmp_path)
    (root / "a.txt").write_bytes(b"mine\n")
    result = Editor(root).apply(block("z.txt", "", "z\n"))
    assert read_tree(root) == BEFORE | {"a.txt": b"mine\n", "z.txt": b"z\n"}
    assert "a.txt was changed since, and is kept as it is." in result.notes


def test_a_journal_from_elsewhere_is_refused(tmp_path):
    clone = shutil.copytree(half_written(tmp_path), tmp_path / "clone")
    copied = read_tree(clone)
    with pytest.raises(StorageError, match="then delete it"):
        Editor(clone).apply(block("z.txt", "", "z\n"))
    assert read_tree(clone) == copied


def half_written(tmp_path):
    """A tree whose writer was killed just after it replaced `d/b.txt`."""
    with writer_stopped_at(2, root := write_tree(tmp_path / "root", BEFORE)):
        assert (root / "d/b.txt").read_bytes() == b"B\r\n"
    return root


def journal_v1(root, files):
    path = root / ".search-replace-journal"
    path.touch()
    path.write_text(
        f'{{"version": 1, "inode": {path.stat().st_ino}, "root_inode": {root.stat().st_ino}, '
        f'"token": "ab", "files": [{files}], "folders": []}}'
    )


def test_a_version_1_journal_is_rolled_back_inside_the_root_only(tmp_path):
    digest = "87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7"  # Of "a\n".
    write_tree(tmp_path, {"a.txt": "a\n", "root/a.txt": "a\n"})
    root = tmp_path / "root"
    journal_v1(root, f'{{"path": "../a.txt", "old": null, "new": "{digest}"}}')
    with pytest.raises(StorageError, match="not trusted"):
        Editor(root).recover()
    journal_v1(root, f'{{"path": "a.txt", "old": null, "new": "{digest}"}}')
    Editor(root).recover()
    assert read_tree(tmp_path) == {"a.txt": b"a\n", "root": None}


def test_a_real_size_limit_tears_nothing(tmp_path):
    posix_module("resource")
    code = (
        "import resource, sys, search_replace as s\n"
        "editor, Block = s.Editor(sys.argv[1]), s.EditBlock\n"
        "plan = editor.plan([Block('a.txt', 'a', 'b'), Block('d/b.txt', 'b', 'x' * 99999)])\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))\n"
        "editor.commit(plan)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, write_tree(tmp_path, BEFORE)], capture_output=True
    )
    assert b"StorageError: The write failed, and no file was changed" in done.stderr
    assert read_tree(tmp_path) == BEFORE


def slots(count, word):
    return "".join(f"{word} {n}\n" for n in range(count))


@pytest.fixture(params=["windows"] if WINDOWS else ["posix", "windows"])
def platform(request, monkeypatch):
    """The Windows branches, as far as they run here."""
    if request.param == "windows":
        monkeypatch.setattr(syscalls, "on_windows", lambda: True)
        missing = ("fchown", "fchmod", "listxattr", "O_NOFOLLOW", "O_NONBLOCK")
        portable = {name: value for name, value in vars(os).items() if name not in missing}
        monkeypatch.setattr(syscalls, "os", SimpleNamespace(**portable))
    return request.param


def test_eight_threads_lose_nothing_even_from_nested_roots(tmp_path, platform):
    write_tree(tmp_path, {"sub/f": slots(200, "todo")})

    def edit(n):
        root, path = (tmp_path, "sub/f") if n % 2 else (tmp_path / "sub", "f")
        Editor(root, fsync=False).apply(block(path, f"todo {n}\n", f"done {n}\n"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(edit, range(200)))
    assert read_tree(tmp_path) == {"sub/f": slots(200, "done").encode()}


def test_four_processes_lose_nothing(tmp_path):
    write_tree(tmp_path, {"f": slots(400, "todo")})
    code = (
        "import sys, search_replace as s\n"
        "for n in range(int(sys.argv[2]), 400, 4):\n"
        "    s.apply_edits([s.EditBlock('f', f'todo {n}', f'done {n}')], sys.argv[1])"
    )
    children = [subprocess.Popen([sys.executable, "-c", code, tmp_path, str(n)]) for n in range(4)]
    assert [child.wait() for child in children] == [0] * 4
    assert read_tree(tmp_path) == {"f": slots(400, "done").encode()}


@pytest.fixture
def held_root(tmp_path):
    """Held as another process would hold it, without a turn among this one's threads."""
    write_tree(tmp_path, BEFORE)
    with ExitStack() as held:
        if WINDOWS:
            locks._lock_file(1, held)
        else:
            fcntl, descriptor = posix_module("fcntl"), os.open(tmp_path, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield tmp_path


def test_the_lock_times_out(held_root):
    with pytest.raises(StorageError, match="Another writer"):
        Editor(held_root, lock_timeout=0.01).apply(SEVERAL)


def test_waiting_for_the_lock_leaves_the_loop_free_and_can_be_cancelled(held_root):
    async def main():
        task = asyncio.create_task(Editor(held_root).aapply(SEVERAL))
        await asyncio.sleep(0.05)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert read_tree(held_root) == BEFORE


def test_cancelling_in_mid_write_leaves_a_whole_state(tmp_path, monkeypatch):
    editor, begun, go_on = (
        Editor(write_tree(tmp_path, BEFORE)),
        threading.Event(),
        threading.Event(),
    )
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *a: (replace(*a), begun.set(), go_on.wait()))

    async def main():
        task = asyncio.create_task(editor.acommit(await editor.aplan(SEVERAL)))
        await asyncio.to_thread(begun.wait)
        task.cancel()
        asyncio.get_running_loop().call_later(0.05, go_on.set)
        with pytest.raises(asyncio.CancelledError):
            await task
        assert read_tree(tmp_path) == AFTER

    asyncio.run(main())


@pytest.mark.parametrize("path", ["a.txt", "gone.txt", "x/y/c.txt"])
def test_a_stale_plan_is_refused(tmp_path, path):
    editor = Editor(write_tree(tmp_path, BEFORE))
    plan = editor.plan(SEVERAL)
    write_tree(tmp_path, {path: b"mine\n"})
    with pytest.raises(StaleFileError, match=path):
        editor.commit(plan)
    assert read_tree(tmp_path) == BEFORE | {path: b"mine\n"}


def test_a_save_during_the_commit_survives(tmp_path, monkeypatch):
    editor, replace = Editor(write_tree(tmp_path, BEFORE)), os.replace
    monkeypatch.setattr(
        os, "replace", lambda *a: (replace(*a), write_tree(tmp_path, {"gone.txt": "mine"}))
    )
    with pytest.raises(StaleFileError):
        editor.apply(SEVERAL)
    assert read_tree(tmp_path) == BEFORE | {"gone.txt": b"mine"}


def test_undo_restores_bytes_modes_and_folders(tmp_path, platform):
    editor = Editor(write_tree(tmp_path, BEFORE))
    for path in BEFORE:
        (tmp_path / path).chmod(0o751)
    result = editor.apply(SEVERAL)
    assert [mode_of(tmp_path / path) for path in AFTER][:3] == [as_kept(0o751)] * 3
    undone = editor.undo(result)
    assert read_tree(tmp_path) == BEFORE
    assert {mode_of(tmp_path / path) for path in BEFORE} == {as_kept(0o751)}
    assert "-A\n+a\n" in undone.diff
    with pytest.raises(StaleFileError):
        editor.undo(result)
    editor.undo(undone)
    assert read_tree(tmp_path) == AFTER


@needs_modes
@pytest.mark.skipif(not WINDOWS and os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(tmp_path):
    os.chown(write_tree(tmp_path, BEFORE) / "a.txt", 1234, 5678)
    Editor(tmp_path).apply(SEVERAL[:1])
    assert (tmp_path / "a.txt").stat()[4:6] == (1234, 5678)


def test_a_disk_without_hard_links_or_folder_locks(tmp_path, monkeypatch):
    def unsupported(*args):
        raise OSError(errno.ENOTSUP, "Not supported")

    monkeypatch.setattr(os, "link", unsupported)
    if not WINDOWS:
        flock = posix_module("fcntl").flock
        monkeypatch.setattr(
            "fcntl.flock", lambda fd, how: (unsupported if os.path.isdir(fd) else flock)(fd, how)
        )
    Editor(write_tree(tmp_path, BEFORE)).apply(SEVERAL)
    assert read_tree(tmp_path) == AFTER


def test_windows_waits_for_a_scanner_to_let_go(tmp_path, monkeypatch):
    replace, refusals = os.replace, [PermissionError(), PermissionError()]

    def busy(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(syscalls, "on_windows", lambda: True)
    monkeypatch.setattr(os, "replace", busy)
    Editor(write_tree(tmp_path, BEFORE)).apply(SEVERAL)
    assert read_tree(tmp_path) == AFTER


def test_a_store_with_no_transactions_is_rolled_back():
    files = dict(BEFORE)

    class Flaky(SimpleStore):
        def read_bytes(self, path):
            return files.get(path)

        def write_bytes(self, path, data):
            if path == "old.bin" and data is None:
                disk_full()
            files.pop(path) if data is None else files.update({path: data})

    with pytest.raises(StorageError, match="No space"):
        Editor(Flaky()).apply(SEVERAL)
    assert files == BEFORE


PLAN_V1 = (
    '{"version": 1, "digest": '
    '"b88141462524a1027ba3c41eefe97838840ef5be167bab23d3f68de33d1f579f", '
    '"changes": [{"path": "a.txt", "before": "YQo=", '
    '"after": "QQo=", "moved_from": null}], "diff": "", "notes": [], "edits": [{"kind": "hunk", '
    '"path": "a.txt", "search": "a\\n", "replace": "A\\n", "match": "lines", "line": null, '
    '"anchors": [], "at_end": false, "in_order": false, "final_newline": null, "blob": null, '
    '"divider": null}]}'
)


def test_plans_round_trip_and_version_1_opens(tmp_path):
    editor = Editor(write_tree(tmp_path, BEFORE))
    plan = editor.plan(SEVERAL)
    assert Plan.from_json(plan.to_json()) == plan
    editor.commit(Plan.from_json(PLAN_V1))
    assert (tmp_path / "a.txt").read_bytes() == b"A\n"


@pytest.mark.parametrize(
    "text", ["", "[]", PLAN_V1.replace(": 1,", ": 99,"), PLAN_V1.replace("QQo", "Qgo")]
)
def test_a_damaged_or_newer_plan_is_refused(text):
    with pytest.raises(UsageError, match="saved plan"):
        Plan.from_json(text)


def test_a_split_hard_link_is_noted(tmp_path):
    editor = Editor(write_tree(tmp_path, {"a": "1\n"}))
    os.link(tmp_path / "a", tmp_path / "b")
    assert "hard links" in editor.apply([Hunk("a", "1\n", "2\n")]).notes[0]
    assert editor.apply([Hunk("a", "2\n", "3\n")]).notes == ()
