"""Each engine as a function from (text, reply) to the new text, or None for a refusal.

The peers live in an environment of their own, where this file runs as a worker: it reads one job
on each line of standard input, and answers on standard output.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

PATH = "f.py"
PEERS = ("aider", "purepatch", "apply-edit-block", "search-replace-py")
Engine = Callable[[str, str], str | None]


def block(search: str, replace: str) -> str:
    return f"{PATH}\n```python\n<<<<<<< SEARCH\n{search}=======\n{replace}>>>>>>> REPLACE\n```\n"


def aider_like(parse: Any, replace: Any, hint: Any) -> Engine:
    def run(text: str, reply: str) -> str | None:
        for _, old, new in parse(reply):
            result = replace(text, old, new)
            if result is None:
                hint(old, text)
                return None
            text = result
        return text

    return run


def load(name: str) -> Engine:
    if name == "aider":
        from aider.coders import editblock_coder as aider

        return aider_like(
            aider.find_original_update_blocks,
            aider.replace_most_similar_chunk,
            aider.find_similar_lines,
        )
    if name == "search-replace-py":
        from search_replace import apply, fuzzy, parser

        return aider_like(
            parser.find_original_update_blocks,
            apply.replace_most_similar_chunk,
            fuzzy.find_similar_lines,
        )
    import apply_edit_block
    import purepatch

    def with_apply_edit_block(text: str, reply: str) -> str | None:
        result = apply_edit_block.apply_edits(text, apply_edit_block.parse_blocks(reply))
        return result.text if result.ok else None

    def with_purepatch(text: str, reply: str) -> str | None:
        try:
            for edit in apply_edit_block.parse_blocks(reply):  # It has no parser of its own.
                text = purepatch.apply_edit(text, edit.search, edit.replace)
        except (purepatch.NoMatchError, purepatch.AmbiguousMatchError):
            return None
        return text

    return with_purepatch if name == "purepatch" else with_apply_edit_block


def best_time(work: Callable[[], object], seconds: float) -> float:
    """The least CPU time, in milliseconds, of as many runs as fit in `seconds`."""
    times, deadline = [], time.monotonic() + seconds
    while not times or time.monotonic() < deadline:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


class Peers:
    def __init__(self, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--peers-python", default=".tools/peers/bin/python")
        command = [parser.parse_args().peers_python, __file__]
        self._worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def ask(self, name: str, text: str, reply: str, seconds: float | None = None) -> Any:
        """The new text, or with `seconds`, the best time."""
        assert self._worker.stdin and self._worker.stdout
        print(json.dumps([name, text, reply, seconds]), file=self._worker.stdin, flush=True)
        return json.loads(self._worker.stdout.readline())


if __name__ == "__main__":
    from functools import partial

    engines = {name: load(name) for name in PEERS}
    for line in sys.stdin:
        name, text, reply, seconds = json.loads(line)
        work = partial(engines[name], text, reply)
        print(json.dumps(work() if seconds is None else best_time(work, seconds)), flush=True)
