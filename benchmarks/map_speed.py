"""CPU time and peak memory of the map, beside Aider's, and their growth with the size of the tree.

cold         a new process, with no cache; also by the wall clock
warm         a new process, with the cache of the cold run
new focus    the warm process, with another file in focus
new request  the warm process, with another request too

Each figure is the median over the runs. Imports are left out on both sides. Aider is handed the
list of files; the time for our map includes its walk of the tree, and all that its workers take.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from map_aider import DEFAULT_PYTHON, serve, worker
from search_replace.repomap import RepoMap
from search_replace.symbols.languages import language_of

REQUEST = "Fix the error raised when a query filters on an empty list of values"
NEW_REQUEST = "Let the user choose the format of dates in the list of results"
NEW_FOCUSES = 3


def serve_our_map(cache_dir: str) -> None:
    maps: dict[str, RepoMap] = {}

    def make_map(root: str, files: list[str], **query: Any) -> str:
        if root not in maps:
            maps[root] = RepoMap(root, cache_dir=cache_dir)
        return maps[root].build(**query).text

    serve(make_map)


def run(root: Path, scratch: Path, *command: str) -> tuple[float, ...]:
    """One cold and one warm process: five times in seconds, and the peak in MB."""
    for cache in [scratch / "cache", *root.glob(".aider.tags.cache*")]:
        shutil.rmtree(cache, ignore_errors=True)
    paths = sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    files = list(filter(language_of, paths))
    sizable = [path for path in files if 5_000 < (root / path).stat().st_size < 100_000] or files
    focuses = [sizable[len(sizable) * n // (NEW_FOCUSES + 1)] for n in range(NEW_FOCUSES + 1)]
    query = {"root": root, "files": files, "request": REQUEST, "max_tokens": 1024}
    with worker(*command) as ask:
        cold = ask(focus=focuses[:1], **query)
    with worker(*command) as ask:
        warm, *later = [ask(focus=[focus], **query) for focus in focuses]
        changed = ask(focus=focuses[:1], **query | {"request": NEW_REQUEST})
    new_focus = median(answer["seconds"] for answer in later)
    peak = max(cold["peak_mb"], changed["peak_mb"])
    return (
        cold["seconds"],
        cold["wall_seconds"],
        warm["seconds"],
        new_focus,
        changed["seconds"],
        peak,
    )


def measure(
    runs: int, scratch: Path, jobs: dict[str, tuple[Path, Sequence[str]]]
) -> list[list[float]]:
    """The jobs take turns, so that a slow minute of the machine falls on each alike."""
    rounds = [
        [run(root, scratch, *command) for root, command in jobs.values()] for _ in range(runs)
    ]
    results = []
    for name, rows in zip(jobs, zip(*rounds, strict=True), strict=True):
        results.append([median(column) for column in zip(*rows, strict=True)])
        *times, peak = results[-1]
        print("|", name, *(f"| {seconds:.2f} s" for seconds in times), f"| {peak:.0f} MB |")
    return results


def report_ratios(name: str, slow: list[float], quick: list[float]) -> None:
    ratios = " | ".join(f"{a / b:.1f}x" for a, b in zip(slow, quick, strict=True))
    print(f"| {name} | {ratios} |", flush=True)


def place(source: Path, *targets: Path) -> None:
    for target in targets:
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        else:
            shutil.unpack_archive(source, target, filter="data")
    time.sleep(3)  # A file written just now is read again on each run, until its time is settled.


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tree", type=Path, help="a folder or a .tar.gz; it is copied first")
    parser.add_argument("--growth", action="store_true", help="compare with ten copies, not Aider")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peers-python", default=DEFAULT_PYTHON, help="a Python with aider-chat")
    options = parser.parse_args()
    if not options.growth and not Path(options.peers_python).exists():
        parser.error(f"{options.peers_python} is missing: run `make peers`")

    print("| | Cold | Cold, wall | Warm | New focus | New request | Peak memory |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        one, ten = scratch / "one", scratch / "ten"
        ours = sys.executable, __file__, "--serve", str(scratch / "cache")
        place(options.tree, one)
        if options.growth:
            place(options.tree, *(ten / f"copy{n}" for n in range(10)))
        other = (
            {"Ten copies": (ten, ours)}
            if options.growth
            else {"Aider": (one, [options.peers_python])}
        )
        base, slower = measure(options.runs, scratch, {"search-replace": (one, ours), **other})
        report_ratios("Growth" if options.growth else "Aider / search-replace", slower, base)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve_our_map(sys.argv[2])
    else:
        main()
