"""A retry that would take too long to join to the held edits is asked for whole."""

import pytest

from helpers import block
from search_replace import MemoryFiles, edit_with_retries
from search_replace.agent.retry import merge
from search_replace.matching import budget

TEXT = "".join(f"value_{n} = 1\n" for n in range(700))
MISS = block("f.py", "value_0 = unknown()\n", "value_0 = 2\n")


def changes(count):
    return [block("f.py", f"value_{n} = 1\n", f"value_{n} = 2\n") for n in range(count)]


def requests_for(count, *retry):
    """The first edit fails. If the retry is not enough, the scripted model sends all again."""
    replies, files = (
        [[MISS, *changes(count)[1:]], retry, changes(count)],
        MemoryFiles({"f.py": TEXT}),
    )

    def ask(messages):
        assert len(replies) > 1 or "Too many edits are held" in messages[-1]["content"]
        return "".join(replies.pop(0))

    edit_with_retries(ask, [{"role": "user", "content": "Go."}], files)
    assert files.read_bytes("f.py").decode() == TEXT.replace("= 1", "= 2", count)
    return 3 - len(replies)


@pytest.mark.parametrize(("count", "requests"), [(600, 2), (700, 3)])
def test_the_searches_for_held_edits_are_limited(count, requests, monkeypatch):
    monkeypatch.setattr(budget, "_MOST_CHARACTERS_READ", 0)
    monkeypatch.setattr("search_replace.matching.index._FEWEST_HUNKS", 10**9)
    assert requests_for(count, *changes(1)) == requests


@pytest.mark.parametrize(("resent", "requests"), [(2, 2), (15, 3), (30, 2)])
def test_only_the_pairs_that_are_left_to_compare_are_limited(resent, requests, monkeypatch):
    monkeypatch.setattr(merge, "_MOST_PAIRS", 100)
    assert requests_for(30, *changes(resent)) == requests


@pytest.mark.parametrize(("withdrawals", "requests"), [(3, 2), (4, 3)])
def test_withdrawals_count_towards_the_pairs(withdrawals, requests, monkeypatch):
    monkeypatch.setattr(merge, "_MOST_PAIRS", 100)
    idle = [block("other.py", "x\n", "x\n")] * withdrawals
    assert requests_for(30, *idle, *changes(1)) == requests
