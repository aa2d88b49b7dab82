"""benchmarks/edit_tokens.py and rewrite_consent.py, on small repositories."""

import subprocess
import sys
import textwrap

from helpers import ROOT, git, write_tree

HEAT = "".join(f"    tray.heat({degrees})\n" for degrees in range(100, 200, 10))
BAKE = f"def bake(tray):\n{HEAT}\n\n"
REST = "def load(tray):\n    tray.fill()\n\n\n{}def serve(tray):\n    tray.cut()\n"


def repository(root, *trees):
    git(root.parent, "init", root)
    for tree in trees:
        git(write_tree(root, tree), "add", ".")
        git(root, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Bake")
    return root


def last_row(script, *arguments):
    command = [sys.executable, ROOT / "benchmarks" / script, *arguments]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return output.splitlines()[-1].strip("| ").split(" | ")


def deletion(tmp_path):
    trees = [{"oven.py": REST.format(middle)} for middle in (BAKE, "")]
    return repository(tmp_path / "repository", *trees)


def test_each_style_is_charged_for_its_shortest_call(tmp_path):
    row = last_row("edit_tokens.py", deletion(tmp_path), "--commits", "1")

    rest = REST.format("").replace("\n", "\\n")
    quoting = f'{{"edits":[{{"path":"oven.py","content":"{rest}","rewrite":true}}]}}'
    pointing = '{"edits":[{"path":"oven.py","symbol":"bake","delete":true}]}'
    assert row[1:4] == ["1", str(len(quoting)), str(len(pointing))]
    assert row[-2:] == ["1 / 0 / 0 / 0"] * 2


def test_a_refactoring_lands_in_both_styles(tmp_path):
    method = "def bake(self, tray):\n" + HEAT + "\ndef run(self):\n    self.bake(1)\n"
    task = {
        "bake/.docs/instructions.md": "# Refactor Oven.bake\n",
        "bake/oven.py": "class Oven:\n" + textwrap.indent(method, "    "),
        "bake/oven_test.py": "\n",
    }
    row = last_row("edit_tokens.py", "--refactorings", repository(tmp_path / "tasks", task))

    assert int(row[2]) > int(row[3])
    assert row[-2:] == ["1 / 0 / 0 / 0"] * 2


def test_a_listing_that_drops_a_function_counts_as_needing_consent(tmp_path):
    row = last_row("rewrite_consent.py", deletion(tmp_path), "--commits", "1")

    assert row == ["with consent: loses_definitions", "1"]
