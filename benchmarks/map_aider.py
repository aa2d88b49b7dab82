"""Aider's repository map, as a black box. Runs in the Python that has aider-chat.

Each line of input is a JSON request with `root`, `focus`, `files`, `request` and `max_tokens`.
Each line of output has the map's `text`, the CPU `seconds` it took, and the `peak_mb` so far.
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

DEFAULT_PYTHON = ".tools/peers/bin/python"


@contextmanager
def worker(python, script=__file__, *arguments):
    """Start `script`, and give a function that sends it a request and returns its answer."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, script, *arguments], **pipes) as process:

        def ask(**request):
            print(json.dumps(request, default=str), file=process.stdin, flush=True)
            answer = process.stdout.readline()
            if not answer:
                raise SystemExit(f"{script} stopped without an answer.")
            return json.loads(answer)

        yield ask


def serve(make_map):
    for line in sys.stdin:
        started = time.process_time()
        with redirect_stdout(sys.stderr):
            text = make_map(**json.loads(line))
        seconds = time.process_time() - started
        print(json.dumps({"text": text, "seconds": seconds, "peak_mb": peak_mb()}), flush=True)


def peak_mb():
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


class Stub:
    """Stands in for Aider's model, whose tokenizer is a download, and for its terminal."""

    def token_count(self, text):
        return len(text) / 4

    def read_text(self, path):
        return Path(path).read_text("utf-8", "replace")

    def tool_output(self, *_, **__):
        pass

    tool_warning = tool_error = tool_output


def main():
    os.environ["TQDM_DISABLE"] = "1"
    from aider.repomap import RepoMap

    maps = {}

    def make_map(root, focus, files, request, max_tokens):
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
