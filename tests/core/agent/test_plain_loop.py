"""In `edit_with_retries` the conversation only grows, and waiting costs no thread."""

import asyncio
import copy
import threading
from itertools import pairwise

import pytest

from helpers import block
from search_replace import MemoryFiles, aedit_with_retries, edit_with_retries

PADDING = "".join(f"line_{n} = {n}\n" for n in range(40))


def bump(old):
    return block("a.py", f"x = {old}\n", f"x = {old + 1}\n")


class Chat:
    def __init__(self, **options):
        self.files = MemoryFiles({"a.py": PADDING + "x = 0\n", "b.py": "y = 0\n"})
        self.messages = [{"role": "system", "content": "Be brief."}]
        self.requests, self.options = [], {"files": ["a.py", "b.py"], **options}

    def turn(self, *replies):
        """Have the model give these replies. Returns what its first request added."""
        left, known = list(replies), len(self.messages)

        def ask(messages):
            self.requests.append(copy.deepcopy(messages))
            return left.pop(0)

        given = [*self.messages, {"role": "user", "content": "Go on."}]
        self.messages = list(edit_with_retries(ask, given, self.files, **self.options).messages)
        return "\n".join(each["content"] for each in self.requests[-len(replies)][known:])


@pytest.mark.parametrize("format", ["editblock", "auto"])
def test_each_request_starts_with_the_one_before(format):
    chat = Chat(format=format)
    chat.turn(bump(0))
    chat.files["b.py"] = "y = 'mine'\n"
    chat.turn(bump(7), bump(1))
    del chat.files["b.py"]
    chat.turn("Nothing to do.")
    chat.files["a.py"] += "mine = 1\n"
    chat.turn(bump(2))
    assert len(chat.requests) == 5
    for earlier, later in pairwise(chat.requests):
        assert later[: len(earlier)] == earlier
    assert str(chat.messages).count("line_20 =") == 1
    assert all(each.keys() == {"role", "content"} for each in chat.messages)


def test_a_file_is_shown_before_the_request_and_only_once():
    chat = Chat()
    first = chat.turn("Hello.")
    assert "line_20 =" in first
    assert first.endswith("Go on.")
    assert chat.turn("Hello again.") == "Go on."


def test_a_persons_change_is_shown_as_a_diff_or_as_the_file_if_that_is_shorter():
    chat = Chat()
    chat.turn("Hello.")
    chat.files.update({"a.py": PADDING + "x = 5\n", "b.py": "y = 5\n"})
    added = chat.turn("I see.")
    assert "-x = 0\n+x = 5\n" in added
    assert "\ny = 5\n" in added
    assert "line_20" not in added


def test_a_deleted_file_is_mentioned_once_and_shown_when_it_is_back():
    chat = Chat()
    chat.turn("Hello.")
    del chat.files["b.py"]
    assert "b.py is not shown" in chat.turn("I see.")
    assert chat.turn("Yes.") == "Go on."
    chat.files["b.py"] = "y = 0\n"
    assert "y = 0" in chat.turn("Good.")


def test_the_model_is_told_when_a_person_takes_its_edit_back():
    chat = Chat()
    chat.turn(bump(0))
    chat.files["a.py"] = PADDING + "x = 0\n"
    assert "x = 0" in chat.turn("I see.")


@pytest.mark.parametrize("changed", [False, True])
def test_a_listing_that_was_trimmed_away_is_shown_again(changed):
    chat = Chat()
    chat.turn("Hello.")
    chat.files["a.py"] += "mine = 1\n" * changed
    chat.turn("I see.")
    chat.messages = [each for each in chat.messages if "line_20 =" not in each["content"]]
    assert "line_20 =" in chat.turn("Hello again.")


def test_a_listing_whose_text_was_put_into_parts_is_still_known():
    chat = Chat()
    chat.turn("Hello.")
    for message in chat.messages:
        message["content"] = [{"type": "text", "text": message["content"]}]
    chat.messages = list(
        edit_with_retries(lambda _: "Hi.", chat.messages, chat.files, **chat.options).messages
    )
    assert str(chat.messages).count("line_20 =") == 1


def test_a_secret_among_the_files_is_not_shown():
    chat = Chat(files=[".env"])
    chat.files[".env"] = "KEY=hunter2\n"
    added = chat.turn("Hello.")
    assert ".env is not shown" in added
    assert "hunter2" not in added


def test_a_whole_file_does_not_overwrite_a_change_made_while_the_model_wrote():
    files, requests = MemoryFiles({"b.py": "y = 0\n"}), []

    def ask(messages):
        requests.append(messages)
        files["b.py"] = "y = 0\nmine = 1\n"
        return "b.py\n```\ny = 1\n" + "mine = 1\n" * ("mine" in str(messages[-4:])) + "```\n"

    request = [{"role": "user", "content": "Go."}]
    edit_with_retries(ask, request, files, format="whole", files=["b.py"])
    assert files["b.py"] == "y = 1\nmine = 1\n"
    assert requests[1][: len(requests[0])] == requests[0]


def test_waiting_conversations_hold_no_thread():
    count, before = 200, set(threading.enumerate())
    stores = [MemoryFiles({"a.py": "x = 0\n"}) for _ in range(count)]

    async def converse():
        all_waiting = asyncio.Barrier(count + 1)
        answered = asyncio.Event()

        async def ask(messages):
            await all_waiting.wait()
            await answered.wait()
            return bump(0)

        runs = asyncio.gather(*(aedit_with_retries(ask, [], files) for files in stores))
        await all_waiting.wait()
        threads = set(threading.enumerate()) - before
        answered.set()
        await runs
        return threads

    assert len(asyncio.run(converse())) < 40  # An idle pool may remain.
    assert {files["a.py"] for files in stores} == {"x = 1\n"}
