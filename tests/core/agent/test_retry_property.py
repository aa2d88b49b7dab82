"""A simulated model has a true set of changes, and retries in every way.

Whatever it does, nothing is written that it does not intend, and a change that is missing is never
passed over in silence. If it does what the feedback says, all of its changes are written.
"""

import random
from contextlib import suppress
from dataclasses import dataclass, replace

import pytest

from helpers import block
from search_replace import EditsUnresolvedError, MemoryFiles, edit_with_retries

WORDS = [
    "ash",
    "birch",
    "cedar",
    "elm",
    "fir",
    "hazel",
    "larch",
    "maple",
    "oak",
    "pine",
    "rowan",
    "willow",
]
LINES = [f"{word} = plant({number})\n" for number, word in enumerate(WORDS)]
FILES = {"a.py": "".join(LINES), "b.py": "".join(LINES)}
OBEDIENT_WAYS = ["fixes only", "sends all again", "splits a fix", "adds", "revises", "withdraws"]
WAYS = [*OBEDIENT_WAYS, "stops"]


@dataclass(frozen=True)
class Change:
    path: str
    at: int
    kind: str
    version: int = 0

    @property
    def old(self):
        return LINES[self.at : self.at + (2 if self.kind == "replace two" else 1)]

    @property
    def new(self):
        if self.kind == "insert":
            return [*self.old, f"water_{WORDS[self.at]}(litres={self.version})\n"]
        changed = [line.replace("plant(", f"grow({self.version}, ") for line in self.old]
        return [] if self.kind == "delete" else changed

    def edit(self, *, misquoted=False):
        old, new = "".join(self.old), "".join(self.new)
        if misquoted:
            wrong = self.old[0].replace("plant", "plnat")
            old, new = old.replace(self.old[0], wrong), new.replace(self.old[0], wrong)
        return block(self.path, old, new)

    def is_in(self, text):
        return "".join(self.new) in text if self.new else self.old[0] not in text

    def halves(self):
        return [block(self.path, old, new) for old, new in zip(self.old, self.new, strict=True)]


class Model:
    def __init__(self, seed, files, *, obeys):
        self.draw, self.files, self.obeys = random.Random(seed), files, obeys
        self.free = [(path, at) for path in FILES for at in range(0, len(LINES), 2)]
        self.draw.shuffle(self.free)
        self.changes = [self.new_change() for _ in range(self.draw.randint(2, 5))]
        self.failed, self.halves_to_send, self.turns = [], [], 0

    def new_change(self):
        kind = self.draw.choice(["replace", "replace two", "insert", "delete"])
        return Change(*self.free.pop(), kind)

    def written(self):
        return [change for change in self.changes if change.is_in(self.files[change.path])]

    @staticmethod
    def files_with(changes):
        files = dict(FILES)
        for change in changes:
            files[change.path] = files[change.path].replace(
                "".join(change.old), "".join(change.new)
            )
        return files

    def sending(self, changes, chance_of_a_slip):
        slips = [change for change in changes if self.draw.random() < chance_of_a_slip]
        self.failed = [change for change in self.failed if change not in changes] + slips
        return "".join(change.edit(misquoted=change in slips) for change in changes)

    def __call__(self, messages):
        self.turns += 1
        if messages[-1]["content"].startswith("Applied"):
            left = [change for change in self.changes if change not in self.written()]
            return self.sending(left, 0) if self.obeys else "Done."
        if self.turns == 1 or "whole set" in messages[-1]["content"]:
            self.halves_to_send = []
            return self.sending(self.changes, 0.5 if self.turns == 1 else 0) or "WITHDRAW ALL"
        if self.halves_to_send:
            return self.halves_to_send.pop()
        some = self.draw.sample(self.failed, self.draw.randint(0, len(self.failed)))
        if self.obeys:
            return self.retry(self.draw.choice(OBEDIENT_WAYS), list(self.failed))
        return self.retry(self.draw.choice(WAYS), some or self.failed[:1])

    def retry(self, way, to_fix):
        if way == "stops" or not self.changes:
            return "Done."
        if way == "sends all again":
            return self.sending(self.changes, 0.2)
        picked, more = self.draw.choice(self.changes), ""
        if way == "splits a fix" and to_fix and to_fix[0].kind == "replace two":
            self.failed.remove(to_fix[0])
            more, second = to_fix.pop(0).halves()
            at_once = self.obeys or self.draw.random() < 0.5
            more, self.halves_to_send = (more + second, []) if at_once else (more, [second])
        elif way == "adds":
            self.changes.append(self.new_change())
            more = self.changes[-1].edit()
        elif way in ("revises", "withdraws"):
            self.changes.remove(picked)
            to_fix = [change for change in to_fix if change != picked]
            self.failed = [change for change in self.failed if change != picked]
            more = block(picked.path, picked.old[0], picked.old[0])
            if way == "revises":
                self.changes.append(replace(picked, version=self.turns))
                more = self.changes[-1].edit()
        return more + self.sending(to_fix, 0.2)


def run(seed, *, obeys):
    model, outcome = Model(seed, MemoryFiles(FILES), obeys=obeys), None
    with suppress(EditsUnresolvedError):
        request = [{"role": "user", "content": "Go."}]
        outcome = edit_with_retries(model, request, model.files, max_retries=12)
    return model, outcome


@pytest.mark.parametrize("batch", range(4))
def test_a_model_that_follows_the_feedback_gets_all_its_changes_written(batch):
    for seed in range(100 * batch, 100 * (batch + 1)):
        model, outcome = run(seed, obeys=True)
        assert outcome and dict(model.files) == model.files_with(model.changes), seed


@pytest.mark.parametrize("batch", range(4))
def test_nothing_else_is_written_and_nothing_is_missing_in_silence(batch):
    for seed in range(100 * batch, 100 * (batch + 1)):
        model, outcome = run(seed, obeys=False)
        intended = model.files_with(model.changes)
        for path, text in model.files.items():
            lines = text.splitlines()
            assert len(set(lines)) == len(lines), seed
            assert set(lines) <= {*FILES[path].splitlines(), *intended[path].splitlines()}, seed
        if outcome and dict(model.files) != intended:
            assert any("never written" in note for note in outcome.notes), seed
