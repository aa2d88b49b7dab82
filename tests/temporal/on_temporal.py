"""The Pydantic AI adapter on a real Temporal dev server. `make test-temporal` runs this file.

A worker is killed after it has written the files and before Temporal has recorded that. Another
takes over. It must still have the held edit, and must not make the change a second time.
"""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from temporalio.client import Client

from helpers import write_tree
from loopback import Reply
from pydantic_runs import BAD, BEFORE, B, closing, edits, text
from search_replace import Editor

PATIENCE = 300


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def address():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    start = [os.environ["TEMPORAL"], "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
    with running([*start, "--port", str(port)], stdout=subprocess.PIPE, text=True) as temporal:
        assert any(f":{port}" in line for line in temporal.stdout), "the server did not start"
        yield f"127.0.0.1:{port}"


def worker(**settings):
    command = [sys.executable, "-c", "import asyncio, worker; asyncio.run(worker.main())"]
    return running(command, cwd=Path(__file__).parent, env=os.environ | settings)


@pytest.mark.parametrize("mode", ["text", "tool"])
def test_a_write_that_was_not_recorded_is_made_once(address, server, tmp_path, mode):
    root = write_tree(tmp_path / "root", {"a.py": BEFORE})
    held = ("a.py", "a = 1\n", "a = 1\nlog(a)\n")
    view = Reply(calls=[("view_file", {"path": "a.py"})])
    server.script(view, edits(mode, held, BAD), edits(mode, B), *closing(mode))
    settings = {"ADDRESS": address, "QUEUE": mode, "MODE": mode}

    async def main():
        client = await Client.connect(address)
        run = await client.start_workflow("Coding", str(root), id=mode, task_queue=mode)
        with worker(**settings, DIE="yes") as first:
            result = asyncio.create_task(asyncio.wait_for(run.result(), PATIENCE))
            death = asyncio.create_task(asyncio.to_thread(first.wait))
            done, _ = await asyncio.wait([result, death], return_when=asyncio.FIRST_COMPLETED)
            assert done.pop().result() == -signal.SIGKILL
        assert text(root) == "a = 1\nlog(a)\nb = 2\n"
        with worker(**settings, DIE=""):
            return await result

    statuses, diff = asyncio.run(main())
    assert diff.count("+log(a)") == 1
    assert statuses == ["failed", "applied", *["checked"] * (mode == "tool")]
    assert text(root) == "a = 1\nlog(a)\nb = 2\n"
    assert len(Editor(root, history=True).history()) == 1
    assert server.replies == []
    server.assert_only_grew()
