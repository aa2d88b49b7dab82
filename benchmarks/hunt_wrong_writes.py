"""Hunts for wrong writes and wrong skips, with edits whose right result is known.

Changes a few lines of a real file, quotes the change with a slip that models make, and sends it in
one of the formats. It is written from the manual, and knows nothing of how matching works.

    uv run benchmarks/hunt_wrong_writes.py [FOLDER ...] [--tries N] [--seed N] [--save FILE]

With no folder it reads the standard library. It exits with 1 if any result was wrong.
"""

import argparse
import difflib
import json
import re
import sysconfig
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from search_replace import Editor, MemoryFiles, SearchReplaceError
from search_replace.parser import edits_from_tool

SUFFIXES = ".py .go .rs .c .h .java .js .ts .vue .rb .sh .yml .yaml .toml .json .md .html .css"
FILE_BYTES = range(300, 20_000)
OUTCOMES = ("right", "refused", "wrong write", "wrong skip")
WORD = re.compile(r"[A-Za-z_]\w+")

Lines = list[str]


@dataclass(frozen=True)
class Edit:
    """A change as the model quotes it: `old` becomes `new`, between two runs of context."""

    above: Lines
    old: Lines
    new: Lines
    below: Lines

    @property
    def search(self) -> Lines:
        return self.above + self.old + self.below

    @property
    def replacement(self) -> Lines:
        return self.above + self.new + self.below

    def each_line(self, change: Callable[[str], str]) -> "Edit":
        parts = (self.above, self.old, self.new, self.below)
        return Edit(*([change(line) if line else line for line in part] for part in parts))


def text(lines: Lines) -> str:
    return "".join(line + "\n" for line in lines)


def indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def margin(lines: Lines) -> str:
    return min((indent(line) for line in lines if line), key=len)


def renamed(line: str, rng: Random) -> str:
    words = list(WORD.finditer(line))
    if not words:
        return line
    end = rng.choice(words).end()
    return line[:end] + "_v2" + line[end:]


def occurrences(quote: Lines, lines: Lines) -> int:
    """How often the lines stand in the file, whatever their spacing."""
    wanted, have = (["".join(line.split()) for line in part if line] for part in (quote, lines))
    return sum(have[at : at + len(wanted)] == wanted for at in range(len(have)))


# What becomes of a run of lines that share one indentation.
CHANGES: dict[str, Callable[[Lines, Random], Lines]] = {
    "rename": lambda old, rng: [renamed(line, rng) for line in old],
    "add after": lambda old, rng: [*old, renamed(old[-1], rng)],
    "add before": lambda old, rng: [renamed(old[0], rng), *old],
    "delete": lambda old, rng: [],
    "delete last": lambda old, rng: old[:-1],
    "reorder": lambda old, rng: old[::-1],
    "repeat": lambda old, rng: [*old, old[-1]],
    "comment out": lambda old, rng: [indent(line) + "# " + line.lstrip() for line in old],
    "extend": lambda old, rng: [*old[:-1], old[-1] + " # checked"],
}


def without_margin(edit: Edit, rng: Random) -> Edit:
    shared = margin(edit.search + edit.new)
    return edit.each_line(lambda line: line.removeprefix(shared))


def other_step(edit: Edit, rng: Random) -> Edit:
    step = rng.choice(["\t", "  "])
    return edit.each_line(
        lambda line: indent(line).expandtabs(4).replace("    ", step) + line.lstrip()
    )


def without_blanks(edit: Edit, rng: Random) -> Edit:
    if "" in edit.above[-1:] + edit.below[:1]:
        return edit  # New lines could then go on either side of the blank one.
    above, below = ([line for line in part if line] for part in (edit.above, edit.below))
    return replace(edit, above=above, below=below)


def forgotten_line(edit: Edit, rng: Random) -> Edit:
    if len(edit.above) < 3 or not edit.above[-1]:
        return edit
    return replace(edit, above=edit.above[:1] + edit.above[2:])


def with_dots(edit: Edit, rng: Random) -> Edit:
    if len(edit.above) < 3:
        return edit
    return replace(edit, above=[edit.above[0], indent(edit.above[1]) + "...", edit.above[-1]])


def misquoted_context(edit: Edit, rng: Random) -> Edit:
    return replace(edit, below=[renamed(line, rng) for line in edit.below[:1]] + edit.below[1:])


def misquoted_old(edit: Edit, rng: Random) -> Edit:
    """The model misremembers a line that it removes. Only the meant result may be written."""
    return replace(edit, old=[x if x in edit.new else renamed(x, rng) for x in edit.old])


def without_line_end(edit: Edit, rng: Random) -> Edit:
    if not edit.below:
        return edit
    last = re.sub(r"(?<=\S) +\S+$", "", edit.below[-1])
    return replace(edit, below=[*edit.below[:-1], last])


def flush_first_line(edit: Edit, rng: Random) -> Edit:
    return replace(edit, above=[line.lstrip() for line in edit.above[:1]] + edit.above[1:])


SLIPS: dict[str, Callable[[Edit, Random], Edit]] = {
    "none": lambda edit, rng: edit,
    "sent twice": lambda edit, rng: edit,
    "no margin": without_margin,
    "extra margin": lambda edit, rng: edit.each_line(lambda line: "    " + line),
    "other step": other_step,
    "flush first line": flush_first_line,
    "curly quotes": lambda edit, rng: replace(
        edit, above=[line.replace("'", "\N{RIGHT SINGLE QUOTATION MARK}") for line in edit.above]
    ),
    "no blank lines": without_blanks,
    "forgotten line": forgotten_line,
    "dots": with_dots,
    "misquoted context": misquoted_context,
    "misquoted old line": misquoted_old,
    "line cut short": without_line_end,
}


def hunk(edit: Edit) -> str:
    change = [x[0] + x[2:] for x in difflib.ndiff(edit.old, edit.new) if x[0] != "?"]
    return text([" " + x for x in edit.above] + change + [" " + x for x in edit.below])


def as_block(path: str, edit: Edit) -> str:
    sides = f"{text(edit.search)}=======\n{text(edit.replacement)}"
    return f"{path}\n````\n<<<<<<< SEARCH\n{sides}>>>>>>> REPLACE\n````\n"


def as_call(path: str, edit: Edit) -> dict[str, Any]:
    end = None if not edit.replacement or "" in (edit.search[-1], edit.replacement[-1]) else -1
    search, new = text(edit.search)[:end], text(edit.replacement)[:end]
    return {"edits": [{"path": path, "search": search, "replace": new}]}


FORMATS: dict[str, Callable[[str, Edit], Any]] = {
    "editblock": as_block,
    "tool": as_call,
    "udiff": lambda path, edit: f"````diff\n--- {path}\n+++ {path}\n@@ ... @@\n{hunk(edit)}````\n",
    "patch": lambda path, edit: (
        f"*** Begin Patch\n*** Update File: {path}\n@@\n{hunk(edit)}*** End Patch\n"
    ),
}


def make_case(source: Path, rng: Random) -> dict[str, Any] | None:
    """A case in the layout of the case files, or None if the draw has no single right result."""
    try:
        lines = [line.rstrip() for line in source.read_text(encoding="utf-8-sig").splitlines()]
    except UnicodeDecodeError:
        return None
    start = rng.randrange(len(lines))
    end = start + rng.choice([1, 1, 2, 3])
    old = lines[start:end]
    if not all(old) or len(set(map(indent, old))) > 1:
        return None
    change, slip, form = (rng.choice(list(table)) for table in (CHANGES, SLIPS, FORMATS))
    above = lines[max(0, start - rng.choice([0, 1, 2, 3, 5])) : start]
    meant = Edit(above, old, CHANGES[change](old, rng), lines[end : end + rng.randrange(4)])
    sent = SLIPS[slip](meant, rng)
    after = lines[:start] + meant.new + lines[end:]
    before = after if slip == "sent twice" else lines
    if meant.new == old or sent.new == sent.old or occurrences(meant.search, lines) != 1:
        return None
    if sent == meant and slip not in ("none", "sent twice"):
        return None
    # A quote that now describes other lines means those, as far as any reader can tell.
    expected = occurrences(sent.search, meant.replacement if before is after else meant.search)
    if occurrences(sent.search, before) != expected:
        return None
    return {
        "kind": slip,
        "why": change,
        "format": form,
        "files": {source.name: text(before)},
        "reply": FORMATS[form](source.name, sent),
        "expect": {"files": {source.name: text(after)}, "or_refuse": True},
    }


def outcome(case: dict[str, Any]) -> str:
    files = MemoryFiles(dict(case["files"]))
    try:
        if case["format"] == "tool":
            Editor(files).apply(edits_from_tool(case["reply"]))
        else:
            Editor(files, format=case["format"]).apply(case["reply"])
    except SearchReplaceError:
        return "refused"
    if dict(files) == case["expect"]["files"]:
        return "right"
    return "wrong skip" if dict(files) == case["files"] else "wrong write"


def cases(folders: list[Path], tries: int, rng: Random) -> Iterator[dict[str, Any]]:
    """Draws each language equally often, however many files it has."""
    by_suffix = defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        if path.suffix in SUFFIXES.split() and path.is_file() and path.stat().st_size in FILE_BYTES:
            by_suffix[path.suffix].append(path)
    if not by_suffix:
        raise SystemExit("These folders hold no source files.")
    languages = list(by_suffix.values())
    for number in range(tries):
        if case := make_case(rng.choice(rng.choice(languages)), rng):
            yield {"id": f"{case['kind']}/{number}", **case}


def main() -> None:
    parser = argparse.ArgumentParser(description="Hunt for wrong writes and wrong skips.")
    parser.add_argument("folders", nargs="*", type=Path, help="folders of source files")
    parser.add_argument("--tries", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", type=Path, help="write the wrong cases here, one a line")
    options = parser.parse_args()
    folders = options.folders or [Path(sysconfig.get_path("stdlib"))]

    counts: Counter[tuple[str, str]] = Counter()
    wrong = []
    for case in cases(folders, options.tries, Random(options.seed)):
        result = outcome(case)
        counts[case["kind"], result] += 1
        if result.startswith("wrong"):
            wrong.append(json.dumps(case))
    print(f"{'slip':20}", *(f"{name:>12}" for name in OUTCOMES))
    for slip in SLIPS:
        print(f"{slip:20}", *(f"{counts[slip, name]:12}" for name in OUTCOMES))
    if options.save:
        options.save.write_text(text(wrong), encoding="utf-8")
    raise SystemExit(bool(wrong))


if __name__ == "__main__":
    main()
