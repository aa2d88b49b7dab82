"""Time ten times the edits on ten times the file, for each format and strategy."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from textwrap import indent

from edit_engines import PATH, best_time, block
from edit_speed import change, function, miss, ours, source
from search_replace import ApplyError, Editor, MemoryFiles
from search_replace.parser import edits_from_tool

COUNTS = (100, 1000, 10_000)
ROUNDS = 3


def lines(n: int, *numbers: int) -> str:
    return "".join(function(n)[number] for number in numbers)


def negated(text: str) -> str:
    return text.replace("+=", "-=")


def blocks(search: Callable[[int], str], replace: Callable[[str], str] = negated):
    return lambda count: "".join(block(old := search(n), replace(old)) for n in range(count))


def diff(header: Callable[[int], str]):
    def hunk(n: int) -> str:
        above, old, below = function(n)[5:8]
        return f"{header(n)} {above}-{old}+{negated(old)} {below}"

    return lambda count: f"--- a/{PATH}\n+++ b/{PATH}\n" + "".join(map(hunk, range(count)))


pointed_diff = diff(lambda n: f"@@ ... @@\n {lines(n, 0)}@@ ... @@\n")


def patch(count: int) -> str:
    chunks = (f"@@ {lines(n, 0)}-    total = 0\n+    total = 1\n" for n in range(count))
    return f"*** Begin Patch\n*** Update File: {PATH}\n{''.join(chunks)}*** End Patch\n"


def one_class(length: int) -> str:
    return "class Handlers:\n" + indent(source(length), "    ")


def patch_in_one_class(count: int) -> str:
    olds = (f"    {lines(n, 1)}" for n in range(count))
    chunks = (f"@@ class Handlers:\n-{old}+{old.replace('limit', '1')}" for old in olds)
    return f"*** Begin Patch\n*** Update File: {PATH}\n{''.join(chunks)}*** End Patch\n"


def tool(search: str, replace: str, **more: bool):
    def edit(n: int) -> dict[str, object]:
        return {"path": PATH, "search": search.format(n), "replace": replace.format(n), **more}

    return lambda count: edits_from_tool({"edits": list(map(edit, range(count)))})


REPLIES = {
    "Exact blocks": blocks(lambda n: lines(n, 4, 5, 6, 7)),
    "Blocks that lost their indent": lambda count: "".join(change(n, 4) for n in range(count)),
    "Misses": blocks(lambda n: "    total = stale()\n" + lines(n, 5, 6, 7)),
    "A diff": diff(lambda n: f"@@ -{10 * n + 6},3 +{10 * n + 6},3 @@\n"),
    "A diff with wrong numbers": diff(lambda n: f"@@ -{10 * n + 9},3 +{10 * n + 9},3 @@\n"),
    "A diff with headings": diff(lambda n: f"@@ ... @@ {lines(n, 0)}"),
    "A patch with anchors": patch,
    "A diff with hunks of context alone": lambda count: pointed_diff(count // 2),
    "Quoted code between the blocks": lambda count: "".join(
        f"In `{PATH}`:\n\n```python\n{lines(n, 5, 6)}```\n\n{change(n)}" for n in range(count)
    ),
    "A whole file": lambda count: f"{PATH}\n```python\n{negated(source(10 * count))}```\n",
    "A tool's strings": tool("table_{}, limit", "table_{}, 1"),
    "`replace_all`": tool("handler_{}", "route_{}", replace_all=True),
    "A patch that names one class": patch_in_one_class,
    "Blocks with `...`": blocks(lambda n: f"{lines(n, 0)}    ...\n{lines(n, 6)}"),
    "Damaged blocks": blocks(lambda n: lines(n, 4, 5, 6, 7).replace('"', "&quot;")),
    "Blocks that are in already": blocks(
        lambda n: negated(lines(n, 4, 5, 6, 7)), lambda old: old.replace("-=", "+=")
    ),
    "Parts of lines": blocks(
        lambda n: f"request.table_{n}, limit\n", lambda old: old.replace("limit", "1")
    ),
    "Blocks that skip a line": blocks(lambda n: lines(n, 0, 1, 2, 3, 5, 6, 7)),
}


def meets_the_limit(editor: Editor, reply) -> bool:
    try:
        editor.plan(reply)
    except ApplyError as error:
        return any("Send at most" in failure.detail for failure in error.failures)
    return False


def many_edits() -> None:
    print(f"| Edits (ms) | {' | '.join(f'{count:,}' for count in COUNTS)} | Growth |")
    for name, reply in REPLIES.items():
        form = "whole" if "whole" in name else "auto"
        make = one_class if reply is patch_in_one_class else source
        editors = (Editor(MemoryFiles({PATH: make(10 * n)}), format=form) for n in COUNTS)
        jobs = [
            partial(meets_the_limit, *job) for job in zip(editors, map(reply, COUNTS), strict=True)
        ]
        # In turns, so that a busy moment does not fall on one size.
        rounds = [[best_time(job, 0.3) for job in jobs] for _ in range(ROUNDS)]
        times, refused = list(map(min, zip(*rounds, strict=True))), [job() for job in jobs]
        cells = (f"{ms:,.0f}{', refused' * no}" for ms, no in zip(times, refused, strict=True))
        steps = (f"{times[i] / times[i - 1]:.0f}x" for i in range(1, len(COUNTS)) if not refused[i])
        print(f"| {name} | {' | '.join(cells)} | {', '.join(steps)} |", flush=True)


def awkward_files() -> None:
    files = {
        "100,000 lines of code": lambda scale: source(10_000 * scale),
        "100,000 identical lines": lambda scale: "    total = 0\n" * 10_000 * scale,
        "40,000 blank lines": lambda scale: "\n" * 4_000 * scale,
        "One 2 MB line": lambda scale: "total = 0; " * 19_000 * scale + "\n",
    }
    replies = [change(99_999), change(99_999, 4), miss(700), block("total = 0\n" * 30, "x\n")]
    print("\n| File | a tenth of it (ms) | all of it (ms) | peak memory / file |")
    for name, make in files.items():
        small, large = (make(scale) + "".join(function(99_999)) for scale in (1, 10))
        times = [
            sum(best_time(partial(ours, text, r), 0.3) for r in replies) for text in (small, large)
        ]
        tracemalloc.start()
        for reply in replies:
            ours(large, reply)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {name} | {times[0]:.1f} | {times[1]:.1f} | {peak / len(large):.1f} |")


if __name__ == "__main__":
    many_edits()
    awkward_files()
