"""Time planning and its diff beside the peers, then at two sizes of awkward file."""

import subprocess
import sys
import tracemalloc
from functools import partial

from edit_engines import PATH, PEERS, Peers, best_time, block
from search_replace import ApplyError, Editor, MemoryFiles

ROUNDS = 5


def ours(text: str, reply: str) -> str:
    try:
        return Editor(MemoryFiles({PATH: text})).plan(reply).diff
    except ApplyError as error:
        return str(error)


def function(n: int) -> list[str]:
    return [
        f"def handler_{n}(request, limit):\n",
        f"    rows = fetch(request.table_{n}, limit)\n",
        "    if not rows:\n",
        "        return None\n",
        "    total = 0\n",
        "    for row in rows:\n",
        f"        total += row.weight * {n}\n",
        f'    log.info("handler_{n} saw %d rows", len(rows))\n',
        "    return total\n",
        "\n",
    ]


def source(count: int) -> str:
    return "".join(line for n in range(count // 10) for line in function(n))


def change(n: int, dedent: int = 0) -> str:
    search = "".join(line[dedent:] for line in function(n)[4:8])
    return block(search, search.replace("+=", "-="))


def miss(n: int) -> str:
    """Thirty lines from an older version: too different for any engine to write."""
    lines = [line for k in range(n, n + 3) for line in function(k)]
    lines[4::3] = [f"    state_{i} = await gather_everything(pool, {i})\n" for i in range(9)]
    return block("".join(lines), "pass\n")


def beside_peers(peers: Peers) -> None:
    text = source(10_000)
    jobs = {
        "One exact block": change(700),
        "50 blocks": "".join(change(n) for n in range(10, 1000, 20)),
        "A block that lost its indent": change(700, dedent=4),
        "A 30-line miss, with its hint": miss(700),
    }
    print(f"| Job (ms) | this kit | {' | '.join(PEERS)} |")
    for job, reply in jobs.items():
        assert ours(text, reply).startswith("# 1" if "miss" in job else "diff")
        times: dict[str, list[float]] = {name: [] for name in ("ours", *PEERS)}
        for _ in range(ROUNDS):  # In turns, so that a busy moment does not fall on one engine.
            times["ours"].append(best_time(partial(ours, text, reply), 0.3))
            for name in PEERS:
                if min(times[name], default=0) < 2000:
                    times[name].append(peers.ask(name, text, reply, 0.3))
        print(f"| {job} | {' | '.join(f'{min(t):.2f}' for t in times.values())} |", flush=True)


def growth() -> None:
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


def imports() -> None:
    print()
    for statement in ("import search_replace", "from search_replace import Editor"):
        code = f"import time; t = time.process_time(); {statement}; print(time.process_time() - t)"
        times = [
            float(subprocess.check_output([sys.executable, "-E", "-c", code])) for _ in range(15)
        ]
        print(f"{statement}: {1000 * min(times):.0f} ms")


if __name__ == "__main__":
    beside_peers(Peers(__doc__))
    growth()
    imports()
