"""Replay what a real model sent. No reply may crash the kit, or write what it did not say.

The recordings come from examples/choose_format.py. The model's name is on each of their lines.
"""

import json
import re
from difflib import SequenceMatcher

import pytest

from helpers import ROOT, block
from search_replace import list_files
from trials import recording
from trials.recording import FORMATS, Exchange
from trials.running import replay
from trials.tasks import PROJECT

TRIALS = [
    pytest.param(trial, id=f"{path.stem}-{number}-{trial.method}")
    for path in sorted(ROOT.glob("tests/recordings/*.jsonl"))
    for number, trial in enumerate(recording.read(path), 1)
]


def strings(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in strings(item)]
    return [value] if isinstance(value, str) else []


def said_in(exchange):
    """A reply that was cut off says nothing that may be written."""
    texts = [exchange.text]
    for _, arguments in exchange.calls:
        try:
            texts += strings(json.loads(arguments, strict=False))
        except ValueError:
            texts.append(arguments)
    return [] if exchange.cut_off else texts


def lines(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


def unsaid(path, before, after, said):
    """The lines that were added or removed, though none of the texts in `said` has them."""
    old, new = lines(before), lines(after)
    quoted = {form for text in said for line in lines(text) for form in (line, line[1:].strip())}
    # A file that was sent whole need not quote what it drops. It has its name and a fence.
    body = "".join(rf"\s*{re.escape(line)}[ \t]*\n" for line in new)
    listing = rf"{re.escape(path)}\W*?\n(```.*\n)+{body}\s*```"
    if new and any(
        re.search(listing, text) or (path in said and lines(text) == new) for text in said
    ):
        return []
    # A tool may replace a part of a line.
    swaps = [(a, b) for a in said for b in said if a]
    found = []
    for _, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        gone, come = "\n".join(old[i:j]), "\n".join(new[k:m])
        if gone != come and not any(lines(gone.replace(*swap)) == new[k:m] for swap in swaps):
            found += [line for line in old[i:j] + new[k:m] if line not in quoted]
    return found


def assert_only_what_was_said_is_written(trial):
    files, said = dict(PROJECT), []
    for exchange in trial.exchanges:
        said += said_in(exchange)  # Earlier replies count, since their edits may have been held.
        for path, text in exchange.wrote.items():
            assert unsaid(path, files.get(path, ""), text or "", said) == []
            assert path in PROJECT or any(path in each for each in said)
            files[path] = text or ""


@pytest.mark.parametrize("trial", TRIALS)
def test_a_recorded_trial(trial):
    replayed = replay(trial)
    assert_only_what_was_said_is_written(replayed)
    assert replayed.is_correct or not trial.is_correct


@pytest.mark.parametrize("method", FORMATS)
def test_every_reply_in_another_format(method):
    """Models mix the formats up, so each parser gets the replies that were meant for the others."""
    for trial in (each.values[0] for each in TRIALS):
        if trial.method != method:
            assert_only_what_was_said_is_written(
                replay(trial.model_copy(update={"method": method}))
            )


def test_the_recordings_have_writes_and_refusals():
    trials = [replay(each.values[0]) for each in TRIALS]
    assert any(trial.is_correct for trial in trials)
    assert any(trial.retries for trial in trials)


BEFORE = "a = 1\nb = 2\n"


@pytest.mark.parametrize(
    ("said", "after", "expected"),
    [
        ([block("f.py", "a = 1\n", "a = 3\n")], "a = 3\nb = 2\n", []),
        (["@@\n-a = 1\n+a = 3\n"], "a = 3\nb = 2\n", []),
        ([list_files({"f.py": "a = 3\n"})], "a = 3\n", []),
        (["f.py", "1", "3"], "a = 3\nb = 2\n", []),
        ([block("f.py", "a = 1\n", "a = 3\n")], "a = 4\nb = 2\n", ["a = 4"]),
        ([block("f.py", "a = 1\n", "a = 3\n")], "a = 3\n", ["b = 2"]),
        ([list_files({"other.py": "a = 3\n"})], "a = 3\n", ["a = 1", "b = 2"]),
        (said_in(Exchange(told="", text="c = 3", cut_off=True)), BEFORE + "c = 3\n", ["c = 3"]),
    ],
)
def test_the_check_tells_said_from_unsaid(said, after, expected):
    assert unsaid("f.py", BEFORE, after, said) == expected
