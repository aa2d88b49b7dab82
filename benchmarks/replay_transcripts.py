"""Replay the SEARCH/REPLACE replies that GPT-4o and Claude 3 Opus wrote for SWE-bench Lite.

The transcripts are in the `predictions` folder of https://github.com/Aider-AI/aider-swe-bench
(Paul Gauthier, Apache-2.0). Each reply meets the files as its model had them: the task's base
commit, with the earlier blocks that Aider applied. Once Aider has placed a block by a guess, the
file's text is unknown, and the rest of that chat is left out.

A reply is exact if each SEARCH stands once in its file, as whole lines. Its right result is then
the literal replacement. The other replies have no known answer, so save them and read them.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from replay_commits import git, places
from search_replace import Editor, MemoryFiles, SearchReplaceError

OUTCOMES = ("right", "skipped", "written", "refused")
# Aider's lines start with ">", the user's with "####", and both end in two spaces.
NOT_THE_MODEL = re.compile(r"((?:^(?:>|####)(?: .*)?  \n)+)", re.M)
BLOCK = re.compile(r"^<{7} SEARCH\n(.*?)^={7}\n(.*?)^>{7} REPLACE$", re.M | re.S)
FAILED = re.compile(r"failed to exactly match lines in (\S+)\n<{7} SEARCH\n(.*?)^={7}", re.M | re.S)
PATH = re.compile(r"[\w./-]+\.\w+")

Files = dict[str, str]


class Block(NamedTuple):
    path: str
    search: str
    replace: str


class Trial(NamedTuple):
    id: str
    kind: str
    reply: str
    files: Files
    expected: Files | None


def blocks_in(reply: str) -> Iterator[Block]:
    """Read without the kit's parser, so that a fault there cannot hide itself."""
    path = ""
    for block in BLOCK.finditer(reply):
        above = [line.strip("`*#: ") for line in reply[: block.start()].splitlines()[-3:]]
        path = next(filter(PATH.fullmatch, reversed(above)), path)
        yield Block(path, *block.groups())


def replaced(files: Files, blocks: list[Block], *, only_once: bool) -> Files | None:
    """The files with each block's first exact match replaced, or None if a block has none."""
    files = dict(files)
    for path, search, replace in blocks:
        text = files.get(path, "")
        starts = places("\n" + text, "\n" + search) if search else [len(text)]
        if not path or not starts or (only_once and len(starts) > 1):
            return None
        files[path] = text[: starts[0]] + replace + text[starts[0] + len(search) :]
    return files


def applied_by_aider(blocks: list[Block], answer: str) -> list[Block]:
    if "did not conform" in answer and "failed to match" not in answer:
        return []
    unquoted = re.sub(r"^> ?| +$", "", answer, flags=re.M)
    failed = {(path, *search.split()) for path, search in FAILED.findall(unquoted)}
    return [block for block in blocks if (block.path, *block.search.split()) not in failed]


def trials_in(transcript: Path, repository: Path, commit: str) -> Iterator[Trial]:
    tracked = set(git(repository, "ls-tree", "-r", "--name-only", commit).decode().splitlines())
    chats = transcript.read_text("utf-8").split("\n# aider chat started at ")
    for chat_number, chat in enumerate(chats):
        files: Files = {}
        parts = NOT_THE_MODEL.split(chat)
        for number, (reply, answer) in enumerate(zip(parts[::2], parts[1::2], strict=False)):
            for path in sorted(tracked.intersection(PATH.findall(reply)) - set(files)):
                files[path] = git(repository, "show", f"{commit}:{path}").decode(errors="replace")
            blocks = list(blocks_in(reply))
            expected = replaced(files, blocks, only_once=True) if blocks else None
            kind = "Exact" if expected else "Not exact" if blocks else "No whole block"
            if reply.strip():
                name = f"{transcript.stem}/{chat_number}/{number}"
                yield Trial(name, kind, reply, dict(files), expected)
            after = replaced(files, applied_by_aider(blocks, answer), only_once=False)
            if after is None:
                break
            files = after


def trials(transcripts: Path, tasks: Path, repositories: list[Path]) -> Iterator[Trial]:
    """The trials of each task whose base commit is in one of the repositories."""
    homes = {
        commit: repository
        for repository in repositories
        for commit in git(repository, "rev-list", "--all").decode().split()
    }
    commits = {task["instance_id"]: task["base_commit"] for task in json.loads(tasks.read_bytes())}
    for transcript in sorted(transcripts.rglob("*.md")):
        if (commit := commits.get(transcript.stem)) in homes:
            yield from trials_in(transcript, homes[commit], commit)


def run(trial: Trial) -> tuple[str, str]:
    """The outcome, and the notes with the diff, or the feedback."""
    store = MemoryFiles(trial.files)
    try:
        result = Editor(store).apply(trial.reply)
    except SearchReplaceError as error:
        return "refused", str(error)
    said = "\n".join([*result.notes, result.diff])
    if dict(store) == trial.expected:
        return "right", said
    return "written" if result.diff else "skipped", said


def parse_options() -> argparse.Namespace:
    command = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    command.add_argument("transcripts", type=Path, help="the folder of Aider's chat logs")
    command.add_argument("tasks", type=Path, help="a JSON list with instance_id and base_commit")
    command.add_argument("repositories", nargs="+", type=Path, help="clones of the tasks' projects")
    command.add_argument("--save", type=Path, help="write the replies to read here, as JSON lines")
    return command.parse_args()


def main() -> None:
    options = parse_options()
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    saved = []
    for trial in trials(options.transcripts, options.tasks, options.repositories):
        outcome, got = run(trial)
        rows[trial.kind][outcome] += 1
        if outcome != "right" and (outcome != "skipped" or BLOCK.search(trial.reply)):
            saved.append(json.dumps(trial._asdict() | {"outcome": outcome, "got": got}) + "\n")
    print("| Replies | Literal result | Nothing written | Another result | Refused |")
    print("|---|---|---|---|---|")
    for name, counts in sorted(rows.items()):
        print(f"| {name} |", " | ".join(str(counts[outcome]) for outcome in OUTCOMES), "|")
    if options.save:
        options.save.write_text("".join(saved))


if __name__ == "__main__":
    main()
