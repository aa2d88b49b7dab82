"""`history_1.json` holds the files of a history that release 0.2.0 wrote."""

import hashlib
import json
import time
from pathlib import Path

from helpers import read_tree, write_tree
from search_replace import Editor


def test_it_opens_whole_and_can_be_rewound_and_redone(tmp_path, monkeypatch):
    after = {"a.py": b"a = 1\n", "new/b.py": b"b = 1\n"}
    root = write_tree(tmp_path / "root", after)
    stored = json.loads(Path(__file__).with_name("history_1.json").read_text())
    owner = f", {root.stat().st_uid}, {root.stat().st_gid}]"
    folder = tmp_path / "history" / hashlib.sha256(bytes(root.resolve())).hexdigest()[:24]
    write_tree(folder, {name: text.replace(", 0, 0]", owner) for name, text in stored.items()})
    monkeypatch.setattr(time, "time", lambda: json.loads(stored["000000002.json"])["time"] + 60)
    editor = Editor(root, history=folder.parent)
    assert [(entry.label, entry.paths) for entry in editor.history()] == [
        ("second", ("run.sh",)),
        ("first", ("a.py", "new/b.py")),
    ]
    editor.rewind(editor.history()[-1].id)
    assert read_tree(root) == {"a.py": b"a = 0\n", "run.sh": b"echo hi\n"}
    editor.redo()
    assert read_tree(root) == after
