"""Feed mutated replies and tool calls. Prints each that hangs or raises a foreign error."""

import argparse
import json
import random
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from search_replace import Editor, MemoryFiles, SearchReplaceError, find_original_update_blocks

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from core.cases.loader import Case, load_cases, reader_of

ODDITIES = [
    "",
    " ",
    "\t",
    "\r",
    "\n",
    "\0",
    "\ufeff",
    "\ud800",
    "\u2028",
    "\xa0",
    "\u0301",
    *'`"\\/.-+@0',
]


def mutated(rng: random.Random, text: str, stock: list[str]) -> str:
    lines = text.split("\n")
    for _ in range(rng.randint(0, 4)):
        at = rng.randrange(len(lines))
        line, column = lines[at], rng.randint(0, len(lines[at]))
        spliced = line[:column] + rng.choice(ODDITIES) + line[column + rng.randint(0, 2) :]
        choices = [
            [],
            [line, line],
            [line, rng.choice(stock)],
            [rng.choice(lines)],
            [spliced],
            [line.strip()],
            [line[:column] + rng.choice(["", " ", " /"]) + rng.choice(stock)[-column:]],
        ]
        lines = lines[:at] + rng.choice(choices) + lines[at + 1 :] or [""]
    return "\n".join(lines)


def mutated_call(rng: random.Random, value: Any, stock: list[str]) -> Any:
    """A call's arguments with some strings mutated. Most stay, so that it reaches the matching."""
    if isinstance(value, dict):
        return {key: mutated_call(rng, item, stock) for key, item in value.items()}
    if isinstance(value, list):
        return [mutated_call(rng, item, stock) for item in value]
    return mutated(rng, value, stock) if isinstance(value, str) and rng.random() < 0.4 else value


def check(case: Case, files: dict[str, bytes], reply: Any, format: str) -> None:
    store = MemoryFiles(files)
    try:
        editor = Editor(store) if format == "tool" else Editor(store, format=format)
        result = editor.apply(reader_of(case)(reply) if format == "tool" else reply)
        json.dumps(result.to_dict(), ensure_ascii=False).encode()
        editor.undo(result)
        if format != "tool":
            list(find_original_update_blocks(reply, shell=True))
    except SearchReplaceError as error:
        assert error.retryable
    assert {path: store.read_bytes(path) for path in store} == files


def hung(*_: object) -> None:
    raise RuntimeError("no answer in five seconds")


def main() -> None:
    signal.signal(signal.SIGALRM, hung)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, deadline = random.Random(options.seed), time.monotonic() + options.seconds
    cases = load_cases()
    replies = [case["reply"] for case in cases if case["format"] != "tool"]
    stock = [line for reply in replies for line in reply.split("\n")]
    runs, seen = 0, set()
    while time.monotonic() < deadline:
        case, runs = rng.choice(cases), runs + 1
        texts = {path: text for path, text in case["files"].items() if isinstance(text, str)}
        if rng.random() < 0.4:
            texts = {path: mutated(rng, text, stock) for path, text in texts.items()}
        files = {path: text.encode(errors="surrogatepass") for path, text in texts.items()}
        if case["format"] == "tool":
            reply, format = mutated_call(rng, case["reply"], stock), "tool"
        else:
            reply, format = mutated(rng, case["reply"], stock), rng.choice([case["format"], "auto"])
        signal.alarm(5)
        try:
            check(case, files, reply, format)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = [frame for frame in frames if frame.name != hung.__name__][-1]
            if (place := (Path(frame.filename).name, frame.lineno)) not in seen:
                seen.add(place)
                print(ascii((place, error, format, files, reply)), flush=True)
    print(f"{runs} replies, {len(seen)} distinct faults")


if __name__ == "__main__":
    main()
