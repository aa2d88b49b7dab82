"""Time planning and its diff beside the peers."""

import os
from functools import partial

from edit_engines import PATH, Peers, best_time, block
from search_replace import ApplyError, Editor, MemoryFiles

ROUNDS = 5
PEERS = ("aider", "purepatch")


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


def functions() -> tuple[str, dict[str, str]]:
    return source(10_000), {
        "One exact block": change(700),
        "50 blocks": "".join(change(n) for n in range(10, 1000, 20)),
        "A block that lost its indent": change(700, dedent=4),
        "A 30-line miss, with its hint": miss(700),
    }


def alike_lines() -> tuple[str, dict[str, str]]:
    lines = [f"    total_{i} = weigh(items[{i}], {i % 13})\n" for i in range(10_000)]

    def edit(start: int, count: int, dedent: int = 0) -> str:
        old = [line[dedent:] for line in lines[start : start + count]]
        return block("".join(old), "".join([*old[:2], old[2].replace("weigh", "scale"), *old[3:]]))

    stale = lines[9000:9030]
    stale[4::3] = [f"    state_{i} = await gather_everything(pool, {i})\n" for i in range(9)]
    return "".join(lines), {
        "One exact block": edit(9900, 8),
        "50 blocks": "".join(edit(start, 5) for start in range(100, 10_000, 200)),
        "A block that lost its indent": edit(9900, 8, dedent=4),
        "A 30-line miss, with its hint": block("".join(stale), "pass\n"),
    }


def beside_peers(peers: Peers, text: str, jobs: dict[str, str]) -> None:
    print(f"\n| Job (ms) | this kit | {' | '.join(PEERS)} |")
    for job, reply in jobs.items():
        assert ours(text, reply).startswith("# 1" if "miss" in job else "diff")
        times: dict[str, list[float]] = {name: [] for name in ("ours", *PEERS)}
        for _ in range(ROUNDS):  # In turns, so that a busy moment does not fall on one engine.
            times["ours"].append(best_time(partial(ours, text, reply), 0.3))
            for name in PEERS:
                if min(times[name], default=0) < 2000:
                    times[name].append(peers.ask(name, text, reply, 0.3))
        print(f"| {job} | {' | '.join(f'{min(t):.2f}' for t in times.values())} |", flush=True)


if __name__ == "__main__":
    if hasattr(os, "sched_setaffinity"):  # On a shared machine, one core can be slow for minutes.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    peers = Peers(__doc__)
    for file in (functions, alike_lines):
        beside_peers(peers, *file())
