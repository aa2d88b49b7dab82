"""A run of exact hunks is applied together. The result must be what one by one gives."""

import random

import pytest

from search_replace import ApplyError, Editor, MemoryFiles
from search_replace.matching import batch
from search_replace.types import Hunk


def outcome(text, hunks):
    try:
        plan = Editor(MemoryFiles({"f.py": text})).plan(hunks)
    except ApplyError as error:
        return error.failures
    return plan.changes, plan.diff, plan.notes


def file_and_hunks(draw):
    """So few different lines that hunks overlap, repeat and write what others quote."""
    kinds = [f"v{n} = {n}\n" for n in range(draw.choice([12, 60]))]
    kinds += ["\n", "\n", "    v1 = 1\n", "# ... rest unchanged ...\n", "<<<<<<< HEAD\n"]
    lines, hunks = draw.choices(kinds, k=16), []
    for _ in range(draw.choice([2, 3])):
        start = draw.randrange(len(lines))
        old = lines[start : start + draw.choice([1, 2, 3])]
        added = draw.choices(draw.choice([kinds, lines]), k=draw.choice([0, 1, 2]))
        new = draw.choice([added, old + added, added + old, old[:1] + added])
        line = draw.choice([None, None, None, start + 1, start + 2])
        hunks.append(Hunk("f.py", "".join(old), "".join(new), line=line))
    text = "".join(lines).replace("\n", draw.choice(["\n", "\r\n"]))
    return draw.choice([text, text.rstrip()]), hunks


def test_applying_together_changes_no_result(monkeypatch):
    draw, apply, taken = random.Random(1), batch.apply, []
    monkeypatch.setattr(batch, "apply", lambda *each: taken.append(apply(*each)) or taken[-1])
    for _ in range(2000):
        text, hunks = file_and_hunks(draw)
        monkeypatch.setattr(batch, "FEWEST_HUNKS", 2)
        together = outcome(text, hunks)
        monkeypatch.setattr(batch, "FEWEST_HUNKS", 10)
        assert together == outcome(text, hunks), (text, hunks)
    assert 100 < sum(taken) < len(taken) - 100


@pytest.mark.parametrize("last", ["v3 = 3\n", "v3 = 30\n", "v99 = 99\n"])
def test_a_later_edit_sees_what_the_run_changed(last, monkeypatch):
    text = "".join(f"v{n} = {n}\n" for n in range(100))
    hunks = [Hunk("f.py", f"v{n} = {n}\n", f"v{n} = {n}0\n") for n in range(0, 60, 3)]
    hunks.append(Hunk("./f.py", last, "w = 1\n"))
    together = outcome(text, hunks)
    monkeypatch.setattr(batch, "FEWEST_HUNKS", 100)
    assert together == outcome(text, hunks)
