"""benchmarks/replay_history.py, on a repository of two commits."""

import json
import subprocess
import sys

from helpers import ROOT, git, write_tree

OVEN = "def bake(tray):\n    tray.load()\n    tray.heat(180)\n    tray.wait()\n    return tray\n"


def test_replays_a_repository(tmp_path):
    root, saved = tmp_path / "repository", tmp_path / "saved.jsonl"
    git(tmp_path, "init", root)
    for text in (OVEN, OVEN.replace("180", "200")):
        git(write_tree(root, {"oven.py": text}), "add", ".")
        git(root, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Bake")

    script = ROOT / "benchmarks" / "replay_history.py"
    command = [sys.executable, script, root, "--save", saved, "--save-refused"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout

    rows = [line.strip("| ").split(" | ") for line in output.splitlines()]
    counts = {name: list(map(int, rest)) for name, *rest in rows if rest and rest[0].isdigit()}
    right, wrong, _ = counts["none"]
    assert right > 40
    assert wrong == 0
    assert counts["Python"] == counts["All"]
    trials = list(map(json.loads, saved.read_text().splitlines()))
    assert len(trials) == sum(counts["All"][1:]) > 0
    assert all(trial.keys() >= {"format", "files", "reply", "expect", "damage"} for trial in trials)
