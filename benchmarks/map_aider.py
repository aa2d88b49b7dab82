"""Aider's repository map, as a black box. Runs in the Python that has aider-chat.

Each line of input is a JSON request with `root`, `focus`, `files`, `request` and `max_tokens`.
Each line of output has the map's `text`, its CPU `seconds` and `wall_seconds`, and the `peak_mb`.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

Ask = Callable[..., dict[str, Any]]

DEFAULT_PYTHON = ".tools/peers/bin/python"


@contextmanager
def worker(python: str, script: str = __file__, *arguments: str) -> Iterator[Ask]:
    """Start `script`, and give a function that sends it a request and returns its answer."""
    command, pipe = [python, script, *arguments], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:

        def ask(**request: object) -> dict[str, Any]:
            assert process.stdout
            print(json.dumps(request, default=str), file=process.stdin, flush=True)
            answer = process.stdout.readline()
            if not answer:
                raise SystemExit(f"{script} stopped without an answer.")
            return dict(json.loads(answer))

        yield ask


def serve(make_map: Callable[..., str]) -> None:
    for line in sys.stdin:
        cpu, wall = cpu_seconds(), time.perf_counter()
        with redirect_stdout(sys.stderr):
            text = make_map(**json.loads(line))
        times = {"seconds": cpu_seconds() - cpu, "wall_seconds": time.perf_counter() - wall}
        print(json.dumps({"text": text, **times, "peak_mb": peak_mb()}), flush=True)


def cpu_seconds() -> float:
    """Of this process, and of the ones that it started and that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def peak_mb() -> float:
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


class Stub:
    """Stands in for Aider's model, whose tokenizer is a download, and for its terminal."""

    def token_count(self, text: str) -> float:
        return len(text) / 4

    def read_text(self, path: str) -> str:
        return Path(path).read_text("utf-8", "replace")

    def tool_output(self, *_: object, **__: object) -> None:
        pass

    tool_warning = tool_error = tool_output


def main() -> None:
    os.environ["TQDM_DISABLE"] = "1"
    from aider.repomap import RepoMap  # type: ignore[import-not-found]

    maps: dict[str, RepoMap] = {}

    def make_map(
        root: str, focus: list[str], files: list[str], request: str, max_tokens: int
    ) -> str:
        if root not in maps:
            maps[root] = RepoMap(max_tokens, root, Stub(), Stub(), refresh="always")
        words = {word.strip("`'\"().,:") for word in request.split()}
        text = maps[root].get_repo_map(
            [str(Path(root, path)) for path in focus],
            [str(Path(root, path)) for path in files if path not in focus],
            mentioned_fnames={path for path in files if words & {path, path.split("/")[-1]}},
            mentioned_idents=set(re.findall(r"\w+", request)),
        )
        return text or ""

    serve(make_map)


if __name__ == "__main__":
    main()
