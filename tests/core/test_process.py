"""A user's command starts on every system, gets its arguments, and leaves no child behind."""

import os
import socket
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from helpers import write_tree
from search_replace import process
from systems import WINDOWS, needs_windows


def run(command, folder, **options):
    return process.run(command, str(folder), **{"timeout": 60, "most_bytes": 999} | options)


def install(path):
    """As npm does: a shell script, and a batch file beside it for Windows."""
    scripts = {path.name: '#!/bin/sh\necho ran "$@"\n', f"{path.name}.cmd": "@echo ran %*\r\n"}
    write_tree(path.parent, scripts)
    path.chmod(0o755)


@pytest.fixture
def root(tmp_path, monkeypatch):
    install(tmp_path / "bin/tool")
    install(tmp_path / "root/node_modules/.bin/tool")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    return tmp_path / "root"


@pytest.mark.parametrize("name", ["tool", "node_modules/.bin/tool"])
def test_a_script_is_found_on_the_path_or_from_the_root(root, name):
    done = run([name, "test"], root)
    assert (done.code, done.output.split()) == (0, [b"ran", b"test"])


def test_a_file_in_the_working_folder_never_stands_in_for_a_program(root, monkeypatch):
    monkeypatch.chdir(write_tree(root, {"tool.cmd": "@echo planted\r\n"}))
    assert run(["tool"], root).output.split() == [b"ran"]


@needs_windows
@pytest.mark.parametrize("name", ["a&mkdir,made", "a^b.js", "%OS%.js", 'a" & mkdir made & "'])
def test_a_batch_file_never_gets_what_it_would_take_for_a_command(root, name):
    with pytest.raises(OSError, match="batch file"):
        run(["tool", name], root)
    assert not (root / "made").exists()
    assert run([sys.executable, "-c", "import sys; print(sys.argv[1])", name], root).output == (
        f"{name}\r\n".encode()
    )


@pytest.mark.parametrize("name", ["app/(shop)/[id].tsx", "a b.js", "--tag=@a+b"])
def test_a_script_gets_an_ordinary_name(root, name):
    assert name.encode() in run(["tool", name], root).output


@pytest.mark.parametrize("ending", ["timeout", "exit"])
def test_no_child_outlives_the_command(tmp_path, monkeypatch, ending):
    """The child holds a connection, which closes when it dies. We are slow to take charge of it."""
    take_charge, wait = process._ended_with_its_children, process._wait
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        child = (
            f"import socket; s = socket.create_connection({server.getsockname()}); "
            "print(flush=True); s.recv(1)"
        )
        parent = (
            "import subprocess, sys\n"
            f"child = subprocess.Popen([sys.executable, '-c', {child!r}], stdout=subprocess.PIPE)\n"
            + ("child.wait()" if ending == "timeout" else "child.stdout.readline()")
        )
        connections = []

        @contextmanager
        def slowly(pid):
            time.sleep(WINDOWS)
            with take_charge(pid):
                yield

        def once_the_child_runs(started, timeout):
            connections.append(server.accept()[0])
            return wait(started, timeout)

        monkeypatch.setattr(process, "_ended_with_its_children", slowly)
        monkeypatch.setattr(process, "_wait", once_the_child_runs)
        done = run([sys.executable, "-c", parent], tmp_path, timeout=60 * (ending == "exit"))
    assert done.code == (0 if ending == "exit" else None)
    with connections[0] as connection, suppress(ConnectionResetError):
        connection.settimeout(20)
        assert connection.recv(1) == b""
