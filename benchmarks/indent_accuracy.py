"""The hardest case for fitting indentation: much new code, at many depths, on very little context.

Cuts a few lines out of a standard library file, and puts them back with a misindented block.
"""

import random
import sysconfig
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from search_replace import ApplyError, EditBlock, Editor, MemoryFiles

TRIES = 2500
CONTEXTS = [(0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (2, 2)]
OUTCOMES = ("right", "wrong", "refused")

Lines = list[str]


def depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def indented(lines: Lines, indent: Callable[[int], str]) -> Lines:
    return [indent(depth(line)) + line.lstrip(" ") if line.strip() else line for line in lines]


def damaged(old: Lines, new: Lines) -> Iterator[tuple[str, Lines, Lines]]:
    depths = [depth(line) for line in new if line.strip()]
    both: dict[str, Callable[[int], str]] = {
        "dedented": lambda n: " " * (n - min(depths)),
        "too deep": lambda n: " " * (n + 4),
    }
    if not any(n % 4 for n in depths):
        both |= {"two-space indents": lambda n: " " * (n // 2), "tabs": lambda n: "\t" * (n // 4)}
    for kind, indent in both.items():
        yield kind, indented(old, indent), indented(new, indent)
    margin = min(depth(line) for line in old if line.strip())
    yield "only SEARCH dedented", indented(old, lambda n: " " * (n - margin)), new
    yield "first lines dedented", [old[0].lstrip(), *old[1:]], [new[0].lstrip(), *new[1:]]


def outcome(before: str, search: str, replace: str, meant: str) -> str:
    files = MemoryFiles({"f": before})
    try:
        Editor(files).apply([EditBlock("f", search, replace)])
    except ApplyError:
        return "refused"
    return "right" if files["f"] == meant else "wrong"


def main() -> None:
    draw = random.Random(4)
    paths = sorted(Path(sysconfig.get_paths()["stdlib"]).glob("*.py"))
    sources = [path.read_text("utf-8").splitlines(keepends=True) for path in paths]
    counts: dict[str, Counter[str]] = {}
    for lines in draw.choices([lines for lines in sources if len(lines) > 60], k=TRIES):
        start = draw.randrange(10, len(lines) - 20)
        end = start + draw.randint(1, 6)
        up, down = draw.choice(CONTEXTS)
        old = lines[start - up : start] + lines[end : end + down]
        new = lines[start - up : end + down]
        before = "".join(lines[:start] + lines[end:])
        edges = (old[0], old[-1], new[0], new[-1])
        if not all(map(str.strip, edges)) or before.count("".join(old)) != 1:
            continue
        for kind, search, replace in damaged(old, new):
            if "\n" + "".join(search) not in before:
                result = outcome(before, "".join(search), "".join(replace), "".join(lines))
                counts.setdefault(kind, Counter())[result] += 1
    counts = {**dict(sorted(counts.items())), "All": sum(counts.values(), Counter())}
    print(f"| Damage | {' | '.join(OUTCOMES).title()} |\n|---|---|---|---|")
    for kind, count in counts.items():
        print(f"| {kind} | {' | '.join(str(count[each]) for each in OUTCOMES)} |")


if __name__ == "__main__":
    main()
