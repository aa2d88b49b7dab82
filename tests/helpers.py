"""Small tools that tests in every folder use."""

import os
import subprocess
from pathlib import Path

from search_replace import Editor, MemoryFiles
from systems import require_git

ROOT = Path(__file__).parent.parent


def block(path, search, replace):
    return f"{path}\n```\n<<<<<<< SEARCH\n{search}=======\n{replace}>>>>>>> REPLACE\n```\n"


def write_tree(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def read_tree(root, *, skip=()):
    """Every file's bytes. An empty folder shows as None, so that litter is noticed."""
    tree = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in skip]
        if not folders and not files and Path(folder) != root:
            tree[Path(folder).relative_to(root).as_posix()] = None
        for name in files:
            path = Path(folder, name)
            tree[path.relative_to(root).as_posix()] = path.read_bytes()
    return tree


def edited(text, search, replace, *, path="f.py", **options):
    """`text` after one block."""
    files = MemoryFiles({path: text})
    Editor(files, **options).apply(block(path, search, replace))
    return files.read_bytes(path) if isinstance(text, bytes) else files.read_bytes(path).decode()


def patch(chunks):
    return f"*** Begin Patch\n*** Update File: f\n{chunks}*** End Patch\n"


def after(text, reply, format="auto"):
    files = MemoryFiles({"f": text})
    Editor(files, format=format).apply(reply)
    return files["f"]


def calls_of(owner, name, monkeypatch):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(
        owner, name, lambda *given, **named: calls.append(given) or real(*given, **named)
    )
    return calls


def git(root, *arguments, input=None):
    require_git()
    done = subprocess.run(["git", "-C", root, *arguments], input=input, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()
