import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import block, git, read_tree, write_tree
from systems import WINDOWS, needs_windows, posix_module

COMMAND = [Path(sys.executable).with_name("search-replace")]
if WINDOWS:  # An install from another system makes no search-replace.exe.
    COMMAND = [sys.executable, "-c", "from search_replace.cli import main; main()"]
REPLY = "Voilà.\n" + block("a.py", "x = 1\n", "x = 'é'\n")
BEFORE, AFTER = {"a.py": b"x = 1\n"}, {"a.py": "x = 'é'\n".encode()}


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path / "root", BEFORE)


def run(root, *arguments, reply=b"", **env):
    data = reply.encode() if isinstance(reply, str) else reply
    done = subprocess.run(
        [*COMMAND, *arguments], cwd=root, input=data, capture_output=True, env=os.environ | env
    )
    assert b"Traceback" not in done.stderr
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def on_terminal(root, *arguments, **env):
    ours, theirs = posix_module("pty").openpty()
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run(
        [*COMMAND, *arguments], cwd=root, stdout=theirs, stderr=theirs, env=inherited | env
    )
    shown = os.read(ours, 2**16).decode()
    os.close(ours)
    os.close(theirs)
    return shown


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-8", "\r"),
    ],
)
def test_a_reply_as_it_was_saved(root, encoding, newline):
    (root.parent / "reply").write_bytes(REPLY.replace("\n", newline).encode(encoding))
    code, out, _ = run(root.parent, "apply", "reply", "--root", "root")
    assert (code, read_tree(root)) == (0, AFTER)
    assert out.endswith("-x = 1\n+x = 'é'\n")


def test_a_legacy_encoding_is_never_guessed(root):
    code, _, err = run(root, "apply", reply=REPLY.encode("cp1252"))
    assert (code, "--reply-encoding" in err, read_tree(root)) == (2, True, BEFORE)
    assert run(root, "apply", "--reply-encoding", "cp1252", reply=REPLY.encode("cp1252"))[0] == 0
    assert read_tree(root) == AFTER


def test_dry_run_and_json(root):
    dry = json.loads(run(root, "apply", "-", "--dry-run", "--json", reply=REPLY)[1])
    assert read_tree(root) == BEFORE
    real = json.loads(run(root, "apply", "--json", reply=REPLY)[1])
    assert real == dry | {"written": True}
    failed = json.loads(run(root, "apply", "--json", reply=block("b.py", "a\n", "b\n"))[1])
    assert (failed["ok"], failed["failures"][0]["cause"]) == (False, "missing_file")


@pytest.mark.parametrize(
    ("arguments", "reply", "code", "words"),
    [
        (["apply"], block("a.py", "x = 0\n", "y\n"), 1, "the file: x = 1"),
        (["apply", "missing.txt"], "", 2, "No such file"),
        (["apply", "--root", "missing"], REPLY, 2, "does not exist"),
        (["apply", "--commit"], REPLY, 2, "git repository"),
        (["apply"], b"\x89PNG\0\1\2" + bytes(range(256)), 2, "Cannot read the reply"),
        (["prompt", "missing.py"], "", 2, "does not exist"),
        (["map", "missing.py"], "", 2, "does not exist"),
        (["apply"], "No edits here.", 3, "No edits found"),
        (["apply"], REPLY[:-25], 3, "cut off"),
        (["apply"], block("../x", "", "x\n"), 4, "outside"),
        (["recover"], "", 0, "Nothing to recover"),
        (["--version"], "", 0, "search-replace, version"),
    ],
)
def test_exit_codes(root, arguments, reply, code, words):
    actual, out, err = run(root, *arguments, reply=reply)
    assert (actual, words in out + err, read_tree(root)) == (code, True, BEFORE)


def test_a_foreign_journal_is_a_storage_error(root):
    write_tree(root, {".search-replace-journal": "{}"})
    assert run(root, "recover")[0] == 5


def test_commit(root):
    git(root, "init", "-q")
    assert run(root, "apply", "--commit", reply=REPLY)[0] == 0
    assert git(root, "show", "HEAD:a.py") == "x = 'é'\n"
    write_tree(root, {".git/index.lock": ""})
    assert run(root, "apply", "--commit", reply=block("b.py", "", "y\n"))[0] == 6


def test_colour_and_control_characters(root):
    write_tree(root.parent, {"reply": block("a.py", "x = 1\n", "\x1b]0;title\x07\x9b\rx\n")})
    arguments = ("apply", "../reply", "--dry-run")
    assert "\x1b[31m-x = 1" in on_terminal(root, *arguments)
    plain = on_terminal(root, *arguments, NO_COLOR="1")
    assert r"+\x1b]0;title\x07\x9b\rx" in plain
    assert "\x1b" not in plain


ON_A_CONSOLE = """
import ctypes, msvcrt, os, subprocess, sys
from pathlib import Path

console = os.open("CONOUT$", os.O_RDWR)
subprocess.run(sys.argv[1:], stdout=console, stderr=console)
screen, count = ctypes.create_unicode_buffer(2000), ctypes.c_ulong()
handle = ctypes.c_void_p(msvcrt.get_osfhandle(console))
ctypes.windll.kernel32.ReadConsoleOutputCharacterW(handle, screen, 1999, 0, ctypes.byref(count))
Path("../screen").write_bytes(screen.value.encode())
"""


@needs_windows
def test_a_windows_console_shows_any_letter_and_obeys_no_control_character(root):
    write_tree(root.parent, {"reply": block("a.py", "x = 1\n", "x = 'éλж\x1b[2J'\n")})
    subprocess.run(
        [sys.executable, "-c", ON_A_CONSOLE, *COMMAND, "apply", "../reply"],
        cwd=root,
        env=os.environ | {"NO_COLOR": "1"},
        capture_output=True,
        creationflags=subprocess.CREATE_NO_WINDOW,
        check=True,
    )
    assert r"+x = 'éλж\x1b[2J'" in (root.parent / "screen").read_bytes().decode()


def test_a_piped_diff_is_utf_8_with_the_files_own_line_endings(root):
    write_tree(root, {"a.py": "x = '中'\r\n"})
    _, out, _ = run(root, "apply", reply=block("a.py", "x = '中'\n", "x = '文'\n"))
    assert out.endswith("@@\n-x = '中'\r\n+x = '文'\r\n")


def test_a_terminal_that_only_has_ascii(root):
    assert run(root, "apply", reply=REPLY, PYTHONIOENCODING="ascii")[1].rstrip().endswith("\\xe9'")


@pytest.mark.skipif(WINDOWS, reason="no locale limits the names of files on Windows")
def test_a_locale_that_only_has_ascii(root):
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert run(root, "apply", reply=REPLY, **locale)[0] == 0
    assert "in this locale" in run(root, "apply", reply=block("é.py", "", "x\n"), **locale)[1]
    assert read_tree(root) == AFTER


def test_prompt(root):
    _, out, _ = run(root, "prompt", "a.py", "--format", "patch")
    assert "*** Begin Patch" in out
    assert out.endswith("a.py\n```\nx = 1\n```\n")


def test_map(root):
    write_tree(root, {f"m{n}.py": f"def sail_{n}(boat):\n    pass\n" for n in range(50)})
    _, out, err = run(root, "map", "--request", "sail_7", "--map-tokens", "20")
    assert ("def sail_7(boat)" in out, len(out) <= 80, err) == (True, True, "")


def test_map_shows_its_progress_on_a_terminal(root):
    write_tree(root, {f"m{n}.py": f"def sail_{n}(boat):\n    pass\n" for n in range(50)})
    assert "100%" in on_terminal(root, "map")
