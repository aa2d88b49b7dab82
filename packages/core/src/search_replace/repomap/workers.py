"""Other processes that parse files beside a large scan.

The scan goes through its files from the first, and the workers from the last. The scan takes what
they have finished and never waits for them, so one that fails, hangs or cannot start costs nothing
but its help. A worker is a new interpreter that imports only this package: `multiprocessing` would
either fork a program that may have threads, or run its main module again.
"""

import gc
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from ..symbols.languages import language_of
from .entry import Entry, entry_from_json, read_entry
from .outline import Grammar

# Parsing this much takes about twice as long as starting a worker.
_BYTES_PER_WORKER = 3_000_000
_MOST_WORKERS = 3
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


@contextmanager
def parsed_ahead(root: Path, stamps: dict[str, str], size: int) -> Iterator[dict[str, Entry]]:
    """Gives a dict that fills with entries for the paths in `stamps`, which hold `size` bytes."""
    entries: dict[str, Entry] = {}
    count = min(size // _BYTES_PER_WORKER, _cores() - 1, _MOST_WORKERS) if _is_python() else 0
    jobs = list(reversed(stamps.items()))
    with ExitStack() as workers:
        for number in range(count):
            with suppress(OSError, ValueError, RuntimeError):  # such as a limit on processes
                workers.enter_context(_worker(root, jobs[number::count], entries))
        yield entries


def serve() -> None:
    """A worker's whole life: one line of jobs in, and a line out for each file."""
    gc.disable()  # It makes many objects and no cycles, and it ends soon.
    root, jobs = json.loads(sys.stdin.readline())
    grammar_of = cache(Grammar)
    for path, stamp in jobs:
        if entry := read_entry(Path(root), path, stamp, grammar_of(language_of(path))):
            print(json.dumps([path, entry]))


@contextmanager
def _worker(root: Path, jobs: list[tuple[str, str]], entries: dict[str, Entry]) -> Iterator[None]:
    # Never the current folder: it may be the project, whose json.py is not ours to run.
    import_path = [each for each in sys.path if isinstance(each, str) and os.path.isabs(each)]
    process = subprocess.Popen(
        [sys.executable, "-I", *["-B"] * sys.dont_write_bytecode, "-c", _PROGRAM, *import_path],
        bufsize=1 << 16,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )

    def converse() -> None:
        # The last line is cut short when the worker is stopped.
        with suppress(OSError, ValueError, TypeError), process:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps([str(root), jobs]).encode() + b"\n")
            process.stdin.close()
            for path, row in map(json.loads, process.stdout):
                entries[path] = entry_from_json(*row)

    try:
        threading.Thread(target=converse, daemon=True).start()
        yield
    finally:
        process.kill()
        process.wait()


def _is_python() -> bool:
    """In a frozen or an embedding program, `sys.executable` would start that program again."""
    name = os.path.basename(sys.executable or "").lower()
    return name.startswith("python") and not getattr(sys, "frozen", False)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
