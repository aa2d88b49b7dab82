"""Writes a commit's hunks as a model would: in each format, and as each kind of tool call."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from replay_commits import Change, Commit, Hunk, indent_of, lines_of, places, shared_length


@dataclass(frozen=True)
class Draft:
    """What a reply is to say."""

    commit: Commit
    files: list[tuple[Change, list[Hunk]]]
    rng: random.Random


@dataclass(frozen=True)
class Form:
    family: str  # Decides which damages can befall it.
    format: str
    write: Callable[[Draft], Any]
    reader: str = "edits_from_tool"
    one_hunk: bool = False  # The tool takes one edit a call.


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}{language}\n{text}{fence}\n"


def blocks(draft: Draft, *, path_inside: bool) -> str:
    parts = []
    for change, hunks in draft.files:
        for hunk in hunks:
            name = change.path + "\n"
            body = f"<<<<<<< SEARCH\n{hunk.old}=======\n{hunk.new}>>>>>>> REPLACE\n"
            parts.append(fenced(name + body) if path_inside else name + fenced(body))
    return "\n".join(parts)


def listings(draft: Draft) -> str:
    return "\n".join(f"{change.path}\n{fenced(hunks[0].new)}" for change, hunks in draft.files)


def marked(hunk: Hunk) -> str:
    return "".join(mark + line for mark, line in hunk.rows)


def hunk_header(hunk: Hunk, counts: str, rng: random.Random) -> str:
    if counts == "no":
        return rng.choice(["@@ ... @@\n", "@@\n"])
    sizes, shift = [hunk.old.count("\n"), hunk.new.count("\n")], 0
    if counts == "short":
        sizes = [size and max(1, size - rng.randint(1, 4)) for size in sizes]
    if counts == "wrong" and hunk.old:
        sizes, shift = [max(1, size + rng.randint(-2, 3)) for size in sizes], rng.randint(-20, 20)
    old, new = (
        f"{max(0, start + shift) + bool(size)},{size}"
        for start, size in zip((hunk.old_start, hunk.new_start), sizes, strict=True)
    )
    return f"@@ -{old} +{new} @@\n"


def udiff(draft: Draft, *, counts: str, fence: bool) -> str:
    text = ""
    for change, hunks in draft.files:
        text += f"--- {'a/' + change.path if change.before else '/dev/null'}\n+++ b/{change.path}\n"
        text += "".join(hunk_header(hunk, counts, draft.rng) + marked(hunk) for hunk in hunks)
    return fenced(text, "diff") if fence else text


def git_diff(draft: Draft, *, index: bool) -> str:
    text = draft.commit.git_diff(f"-U{draft.rng.choice([0, 1, 3, 8])}")
    return text if index else re.sub(r"(?m)^index .*\n", "", text)


def anchor(hunk: Hunk) -> str:
    """The nearest line above that encloses the hunk, if the file has it once."""
    lines = lines_of(hunk.text)
    quoted = lines[hunk.new_start : hunk.new_start + hunk.old.count("\n")]
    depth = min((len(indent_of(line)) for line in quoted if line.strip()), default=0)
    for line in reversed(lines[: hunk.new_start]):
        if line.strip() and len(indent_of(line)) < depth:
            return " " + line.strip() if hunk.text.count(line.strip()) == 1 else ""
    return ""


def patch_body(change: Change, hunks: list[Hunk], *, anchors: bool) -> str:
    if not change.before:
        return marked(hunks[0])
    return "".join(f"@@{anchor(hunk) if anchors else ''}\n{marked(hunk)}" for hunk in hunks)


def patch(draft: Draft, *, anchors: bool) -> str:
    text = "*** Begin Patch\n"
    for change, hunks in draft.files:
        text += f"*** {'Update' if change.before else 'Add'} File: {change.path}\n"
        text += patch_body(change, hunks, anchors=anchors)
    return text + "*** End Patch\n"


def whole_lines(hunk: Hunk, rng: random.Random) -> tuple[str, str]:
    return hunk.old, hunk.new


def trimmed(hunk: Hunk, rng: random.Random) -> tuple[str, str]:
    """Whole lines, less the first one's indent and the last one's newline."""
    start = shared_length(indent_of(hunk.old), hunk.new)
    old, new = hunk.old[start:-1], hunk.new[start:-1]
    return (old, new) if new and len(places(hunk.text, old)) == 1 else (hunk.old, hunk.new)


def minimal(hunk: Hunk, rng: random.Random) -> tuple[str, str]:
    """The words that differ, and as few around them as make the string unique."""
    old, new = (re.findall(r"(?s)\w+|[ \t]+|.", text) for text in (hunk.old, hunk.new))
    head = shared_length(old, new)
    tail = shared_length(old[head:][::-1], new[head:][::-1])
    while True:
        search, replace = ("".join(words[head : len(words) - tail]) for words in (old, new))
        if not (head or tail) or (search.strip() and len(places(hunk.text, search)) == 1):
            return search, replace
        if head and (not tail or rng.random() < 0.5):
            head -= 1
        else:
            tail -= 1


Strings = Callable[[Hunk, random.Random], tuple[str, str]]


def tool_call(draft: Draft, *, strings: Strings) -> dict[str, Any]:
    edits = []
    for change, hunks in draft.files:
        for hunk in hunks:
            search, replace = strings(hunk, draft.rng) if change.before else ("", hunk.new)
            edits.append({"path": change.path, "search": search, "replace": replace})
    return {"edits": edits}


def anthropic_call(draft: Draft, *, strings: Strings) -> dict[str, Any]:
    [(change, [hunk])] = draft.files
    if not change.before:
        return {"command": "create", "path": change.path, "file_text": hunk.new}
    old, new = strings(hunk, draft.rng)
    return {"command": "str_replace", "path": change.path, "old_str": old, "new_str": new}


def openai_call(draft: Draft) -> dict[str, Any]:
    [(change, hunks)] = draft.files
    type = "update_file" if change.before else "create_file"
    # The SDK joins a new file's lines, so an empty one ends the last.
    diff = patch_body(change, hunks, anchors=True) + ("" if change.before else "+")
    return {"type": type, "path": change.path, "diff": diff}


def anthropic_form(family: str, strings: Strings) -> Form:
    write = partial(anthropic_call, strings=strings)
    return Form(family, "tool", write, "edits_from_anthropic", one_hunk=True)


FORMS = {
    "blocks, path above": Form("blocks", "diff", partial(blocks, path_inside=False)),
    "blocks, path inside": Form("blocks", "editblock", partial(blocks, path_inside=True)),
    **{
        f"udiff, {'fenced' if fence else 'bare'}, {counts} counts": Form(
            "diff" if fence or counts == "true" else "open-ended diff",
            "udiff",
            partial(udiff, counts=counts, fence=fence),
        )
        for fence in (True, False)
        for counts in ("true", "short", "wrong", "no")
    },
    "git diff": Form("git", "udiff", partial(git_diff, index=True)),
    "git diff, no index line": Form("git", "udiff", partial(git_diff, index=False)),
    "patch": Form("diff", "patch", partial(patch, anchors=False)),
    "patch, anchors": Form("diff", "patch", partial(patch, anchors=True)),
    "whole": Form("whole", "whole", listings),
    "tool, whole lines": Form("strings", "tool", partial(tool_call, strings=whole_lines)),
    "tool, trimmed lines": Form("substrings", "tool", partial(tool_call, strings=trimmed)),
    "tool, minimal": Form("substrings", "tool", partial(tool_call, strings=minimal)),
    "Anthropic, whole lines": anthropic_form("strings", whole_lines),
    "Anthropic, trimmed lines": anthropic_form("substrings", trimmed),
    "Anthropic, minimal": anthropic_form("substrings", minimal),
    "OpenAI, operation": Form("diff call", "tool", openai_call, "edits_from_openai", one_hunk=True),
    "OpenAI, input": Form(
        "diff call", "tool", lambda d: {"input": patch(d, anchors=False)}, "edits_from_openai"
    ),
}
