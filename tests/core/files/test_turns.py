"""Writers to one root queue."""

import asyncio
import os
import threading

import pytest

from helpers import write_tree
from search_replace import EditBlock, Editor, StorageError
from search_replace.files.disk import turns


def test_many_writers_all_succeed(tmp_path):
    editor = Editor(write_tree(tmp_path, {"log": "start\n"}), fsync=False)

    async def together():
        await asyncio.gather(
            *(editor.aapply([EditBlock("log", "", f"n{n};\n")]) for n in range(99))
        )

    asyncio.run(together())
    assert len((tmp_path / "log").read_text().split()) == 100


@pytest.fixture
def held(tmp_path):
    """A root on which another thread is in the middle of a write."""
    inside, leave = threading.Event(), threading.Event()
    slow = Editor(tmp_path, checks=[lambda *_: (inside.set(), leave.wait(60))[0]])
    holder = threading.Thread(target=slow.apply, args=([EditBlock("a", "", "a\n")],))
    holder.start(), inside.wait(60)
    yield tmp_path
    leave.set(), holder.join()
    assert (os.listdir(tmp_path), turns._queues) == (["a"], {})


def test_a_turn_that_lasts_too_long_is_an_error(held):
    with pytest.raises(StorageError, match="Another writer"):
        Editor(held, lock_timeout=0.05).apply([EditBlock("b", "", "b\n")])


def test_a_cancelled_waiter_leaves_the_queue(held):
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(Editor(held).aapply([EditBlock("b", "", "b\n")]), 0.05))
