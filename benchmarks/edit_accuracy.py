"""Count right, wrong and refused edits, for seeded edits to the standard library.

The damage is synthetic: it imitates what models do, and says nothing of how often they do it.
"""

import random
import re
import sysconfig
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from edit_engines import PATH, PEERS, Peers, block
from search_replace import Editor, MemoryFiles, SearchReplaceError

PER_KIND = 100


class Case(NamedTuple):
    text: str
    search: str
    replace: str
    expected: str
    """The file that the edit means. Where it has no certain place, the file as it is."""


def edits(rng: random.Random) -> Iterator[Case]:
    """Three to eight lines that stand once in their file, with one changed, added or removed."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = [text for path in paths if 4_000 < len(text := path.read_text("utf-8")) < 20_000]
    while True:
        text = rng.choice(texts)
        lines = [line + "\n" for line in text.split("\n")[:-1]]
        start = rng.randrange(len(lines) - 8)
        old = lines[start : start + rng.randint(3, 8)]
        at = rng.randrange(1, len(old) - 1)
        search = "".join(old)
        if (
            not all(old[i].strip() for i in (0, at, -1))
            or text.count(search) > 1
            or "=====" in search
        ):
            continue
        added = f"{old[at][: -len(old[at].lstrip())]}audit({rng.randrange(10**6)})\n"
        new = rng.choice([[added], [added, old[at]], []])
        replace = "".join(old[:at] + new + old[at + 1 :])
        yield Case(text, search, replace, text.replace(search, replace))


def both(damage: Callable[[str], str]) -> Callable[[Case], Case]:
    return lambda case: case._replace(search=damage(case.search), replace=damage(case.replace))


def dedented(case: Case) -> Case:
    lines = textwrap.dedent(case.search + case.replace).split("\n")
    count = case.search.count("\n")
    return case._replace(search="\n".join([*lines[:count], ""]), replace="\n".join(lines[count:]))


def numbered(case: Case) -> Case:
    first = case.text[: case.text.index(case.search)].count("\n") + 1
    return both(lambda t: "".join(f"{n}\t{x}\n" for n, x in enumerate(t.split("\n")[:-1], first)))(
        case
    )


def misquoted(case: Case) -> Case:
    """The line that is to go is not what the file has."""
    gone = [line for line in case.search.split("\n") if line not in case.replace.split("\n")]
    stale = re.sub(r"[A-Za-z]{3,}", r"old_\g<0>", gone[0], count=1) if gone else ""
    if not gone or stale == gone[0]:
        return case
    return case._replace(search=case.search.replace(gone[0], stale), expected=case.text)


def on_windows(case: Case) -> Case:
    text, expected = (each.replace("\n", "\r\n") for each in (case.text, case.expected))
    return case._replace(text=text, expected=expected)


def indents(unit: str) -> Callable[[Case], Case]:
    return both(lambda t: re.sub(r"(?m)^(    )+", lambda m: unit * (len(m[0]) // 4), t))


DAMAGE: dict[str, Callable[[Case], Case]] = {
    "none": lambda case: case,
    "dedented": dedented,
    "first line dedented": both(lambda text: text.lstrip(" ")),
    "two-space indents": indents("  "),
    "tabs": indents("\t"),
    "trailing blanks": both(lambda text: re.sub(r"(?m)(?<=\S)$", " ", text)),
    "blank lines dropped": both(lambda text: re.sub(r"\n\n+", "\n", text)),
    "curly quotes": both(lambda text: text.replace("'", "\u2019")),
    "line numbers": numbered,
    "CRLF file": on_windows,
    "sent twice": lambda case: case._replace(text=case.expected),
    "ambiguous": lambda case: case._replace(text=case.text * 2, expected=case.text * 2),
    "misquoted": misquoted,
}


def ours(text: str, reply: str) -> str | None:
    files = MemoryFiles({PATH: text})
    try:
        Editor(files).apply(reply)
    except SearchReplaceError:
        return None
    return files[PATH]


def verdict(case: Case, result: str | None) -> str:
    if result is None:
        return "right" if case.expected == case.text else "refused"
    # Where blank lines were dropped, nothing says on which side of one a new line belongs.
    same = [x for x in result.split("\n") if x] == [x for x in case.expected.split("\n") if x]
    return (
        "right"
        if result == case.expected
        or (same and "\n\n" not in case.search and case.search not in case.text)
        else "wrong"
    )


def cases(kind: str) -> list[Case]:
    found = []
    for clean in edits(random.Random(kind)):
        if (case := DAMAGE[kind](clean)) != clean or kind == "none":
            found.append(case)
        if len(found) == PER_KIND:
            break
    return found


def main() -> None:
    peers, names = Peers(__doc__), ("this kit", *PEERS)
    totals = {name: Counter[str]() for name in names}

    def row(label: str, counts: dict[str, Counter[str]]) -> None:
        cells = (f"{c['right']} / {c['wrong']} / {c['refused']}" for c in counts.values())
        print(f"| {label} | {' | '.join(cells)} |", flush=True)

    print(f"| Synthetic damage (right / wrong / refused) | {' | '.join(names)} |")
    for kind in DAMAGE:
        counts = {name: Counter[str]() for name in names}
        for case in cases(kind):
            reply = block(case.search, case.replace)
            for name in names:
                result = (
                    peers.ask(name, case.text, reply) if name in PEERS else ours(case.text, reply)
                )
                counts[name][verdict(case, result)] += 1
                totals[name][verdict(case, result)] += 1
        row(kind, counts)
    row("All", totals)


if __name__ == "__main__":
    main()
