"""How many of the files that a commit changes does the map show?

For each commit that modifies 2 to 6 source files, map its parent with one of them as the focus and
the message as the request. The score is the share of the others shown with a definition, averaged
over commits.
"""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from map_aider import DEFAULT_PYTHON, worker
from search_replace.repomap import RepoMap
from search_replace.symbols.languages import LANGUAGES, language_of


class Case(NamedTuple):
    commit: str
    message: str
    focus: str
    others: list[str]


class Score(NamedTuple):
    recall: float
    files: int
    lines: int
    over_budget: bool


def git(repository: str | Path, *arguments: str | Path) -> str:
    command = ["git", "-C", repository, "-c", "core.quotePath=false", *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


def clone(repository: Path, work: Path) -> None:
    git(".", "clone", "--quiet", "--shared", "--no-checkout", repository, work)
    sources = [f"*.{suffix}" for language in LANGUAGES for suffix in language.suffixes.split()]
    git(work, "sparse-checkout", "set", "--no-cone", ".gitignore", *sources)


def checkout(work: Path, commit: str) -> None:
    git(work, "checkout", "--quiet", "--force", commit)


def cases(repository: Path, skip: int, count: int) -> list[Case]:
    """The newest commits that qualify. Files that a commit adds are not in its parent to show."""

    def qualifying() -> Iterator[Case]:
        options = "--no-merges", "--no-renames", "--name-status", "--format=%x00%H%x00%B%x00"
        fields = git(repository, "log", *options).split("\0")[1:]
        for commit, message, changes in zip(*[iter(fields)] * 3, strict=True):
            rows = [line.split("\t") for line in changes.splitlines() if line]
            sources = [(status, path) for status, path in rows if language_of(path)]
            modified = sorted(path for status, path in sources if status == "M")
            if len(modified) >= 2 and len(sources) <= 6:
                focus = random.Random(commit).choice(modified)
                modified.remove(focus)
                yield Case(commit, message.strip(), focus, modified)

    return list(islice(qualifying(), skip, skip + count))


def score(case: Case, text: str, max_tokens: int, line_mark: str) -> Score:
    """Both maps give a path, and under it lines of code that start with `line_mark`."""
    shown: dict[str, int] = {}
    path = ""
    for line in text.splitlines():
        if line.startswith(line_mark):
            shown[path] = shown.get(path, 0) + 1
        elif line not in ("", "⋮"):
            path = line.removesuffix(":")
    recall = fmean(other in shown for other in case.others)
    return Score(recall, len(shown), sum(shown.values()), len(text) / 4 > max_tokens)


def measure(repository: Path, options: argparse.Namespace) -> dict[str, list[Score]]:
    budget = options.max_tokens
    scores: dict[str, list[Score]] = {"search-replace": [], "Aider": []}
    peer = nullcontext() if options.no_aider else worker(options.peers_python)
    with tempfile.TemporaryDirectory() as scratch, peer as ask_aider:
        work = Path(scratch, "work").resolve()
        clone(repository, work)
        repo_map = RepoMap(work, cache_dir=Path(scratch, "cache"))
        for case in cases(repository, options.skip, options.commits):
            checkout(work, f"{case.commit}^")
            text = repo_map.build(case.message, [case.focus], max_tokens=budget).text
            scores["search-replace"].append(score(case, text, budget, " "))
            if ask_aider:
                files = list(filter(language_of, git(work, "ls-files").splitlines()))
                query = {"request": case.message, "focus": [case.focus], "max_tokens": budget}
                text = ask_aider(root=work, files=files, **query)["text"]
                scores["Aider"].append(score(case, text, budget, "│"))
    return scores


def report(name: str | Path, scores: dict[str, list[Score]]) -> None:
    for engine, rows in scores.items():
        if rows:
            recall, files, lines, over = map(fmean, zip(*rows, strict=True))
            figures = f"{len(rows)} | {recall:.1%} | {files:.1f} | {lines:.1f} | {over:.0%}"
            print(f"| {name} | {engine} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="local git repositories")
    parser.add_argument("--commits", type=int, default=40, help="how many, for each repository")
    parser.add_argument("--skip", type=int, default=0, help="leave out this many of the newest")
    parser.add_argument("--max-tokens", type=int, default=1024)
    parser.add_argument("--peers-python", default=DEFAULT_PYTHON, help="a Python with aider-chat")
    parser.add_argument("--no-aider", action="store_true")
    options = parser.parse_args()
    if not options.no_aider and not Path(options.peers_python).exists():
        parser.error(f"{options.peers_python} is missing: run `make peers`, or pass --no-aider")

    print("| Repository | Map | Commits | Score | Files | Lines of code | Over budget |")
    print("|---|---|---|---|---|---|---|")
    totals: dict[str, list[Score]] = {}
    for repository in options.repositories:
        scores = measure(repository.resolve(), options)
        report(repository, scores)
        for engine, rows in scores.items():
            totals.setdefault(engine, []).extend(rows)
    report("all", totals)


if __name__ == "__main__":
    main()
