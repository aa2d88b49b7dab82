"""Time a commit of one 10,000-line file beside a bare write, fsync and rename of the same bytes."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from edit_engines import PATH
from edit_speed import change, source
from search_replace import Editor

RUNS = 300


def bare(path: Path, data: bytes) -> None:
    with open(f"{path}.new", "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.new", path)


def main() -> None:
    # In the current folder, since the system's temporary one may be in memory.
    with tempfile.TemporaryDirectory(dir=".") as folder:
        path, data, editor = Path(folder, PATH), source(10_000).encode(), Editor(folder)
        bare(path, data)
        plan, commits, writes = editor.plan(change(700)), [], []
        for _ in range(RUNS):
            start = time.perf_counter()
            editor.commit(plan)
            middle = time.perf_counter()
            bare(path, data)
            commits.append(middle - start)
            writes.append(time.perf_counter() - middle)
    commit, write = (1000 * statistics.median(times) for times in (commits, writes))
    print(f"commit {commit:.2f} ms, bare write {write:.2f} ms: {commit / write:.2f}x")


if __name__ == "__main__":
    main()
