"""Does the map find the file to fix from a bug report alone?

For each task of SWE-bench Lite, map the commit that the report was filed against, with the report
as the request and no focus. Count how often a file that the fix changed comes first, is in the top
five, and is shown at all. Only the tasks of the repositories that you name are run.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Iterator
from math import inf
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from map_quality import checkout, clone
from search_replace.repomap import RepoMap


class Task(NamedTuple):
    name: str
    commit: str
    report: str
    fixed: set[str]


def tasks(data_set: Path, repository: str) -> list[Task]:
    """Oldest first, so that few files change from one to the next."""
    text = data_set.read_text("utf-8")
    is_array = text.lstrip().startswith("[")
    rows = json.loads(text) if is_array else map(json.loads, text.strip().split("\n"))
    return [
        Task(
            row["instance_id"],
            row["base_commit"],
            row["problem_statement"],
            set(re.findall(r"^--- a/(.+)", row["patch"], re.MULTILINE)),
        )
        for row in sorted(rows, key=lambda row: row["created_at"])
        if row["repo"] == repository
    ]


def places(repository: Path, chosen: list[Task], max_tokens: int) -> Iterator[float]:
    """For each task, the fixed file's place in the map, from 1."""
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch, "work").resolve()
        clone(repository, work)
        repo_map = RepoMap(work, cache_dir=Path(scratch, "cache"))
        for task in chosen:
            checkout(work, task.commit)
            files = repo_map.build(task.report, max_tokens=max_tokens).files
            yield next((n for n, path in enumerate(files, 1) if path in task.fixed), inf)


def report(name: str, found: list[float]) -> None:
    shares = [fmean(place < beyond for place in found) for beyond in (2, 6, inf)]
    print(f"| {name} | {len(found)} |", *(f"{share:.1%} |" for share in shares), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_set", type=Path, help="the tasks, as a JSON array or JSON Lines")
    parser.add_argument(
        "repositories", nargs="+", metavar="NAME=CLONE", help="such as sympy/sympy=path/to/sympy"
    )
    parser.add_argument("--max-tokens", type=int, default=1024)
    options = parser.parse_args()
    if not options.data_set.is_file():
        parser.error(f"{options.data_set} is not a file")
    runs = []
    for argument in options.repositories:
        name, _, folder = argument.partition("=")
        if not folder or not Path(folder).is_dir():
            parser.error(f"{argument} does not give a clone's folder after `=`")
        if not (chosen := tasks(options.data_set, name)):
            parser.error(f"{options.data_set} has no task for {name}")
        runs.append((name, Path(folder).resolve(), chosen))

    print("| Repository | Tasks | First | Top five | Shown |\n|---|---|---|---|---|")
    total: list[float] = []
    for name, repository, chosen in runs:
        found = list(places(repository, chosen, options.max_tokens))
        report(name, found)
        total += found
    report("all", total)


if __name__ == "__main__":
    main()
