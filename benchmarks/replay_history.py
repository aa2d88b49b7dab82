"""Replay real commits as models would send them, and count right, wrong and refused writes.

Each commit is written in every format and as every kind of tool call, and then with each damage in
forms picked at random. A trial is right if the files end as the commit left them, refused if the
kit raises and writes nothing, and otherwise wrong. Small additions and modifications are replayed;
deletions and renames are not.

Wrong is meant to be really wrong. Every quote has enough context to stand once in its file. A trial
is skipped if its damage makes it an exact quote of another place, or a tool's exact string for
another change, and a damage is not done where it would lose what no reader could recover.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from replay_commits import Change, Commit, Hunk, places, sample_commits
from replay_damage import DAMAGES, PAIRS, Damage
from replay_forms import FORMS, Draft, Form
from search_replace import Editor, MemoryFiles, SearchReplaceError, parser

OUTCOMES = ("right", "wrong", "refused")
CONTEXTS = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 2), (3, 3), (3, 3), (5, 5)]
FORMS_PER_DAMAGE = 2

Case = dict[str, Any]


def drafted(commit: Commit, form: Form, rng: random.Random) -> Draft:
    context = rng.choice(CONTEXTS)
    files = [
        (c, c.hunks(len(c.rows), len(c.rows)))
        if form.family in ("whole", "git")
        else (c, c.unique_hunks(*context))
        for c in commit.changes
    ]
    files = [(change, hunks) for change, hunks in files if hunks]
    if form.one_hunk and files:
        change, (hunk, *_) = files[0]
        after = hunk.text[: hunk.offset] + hunk.new + hunk.text[hunk.offset + len(hunk.old) :]
        files = [(replace(change, after=after), [hunk])]
    return Draft(commit, files, rng)


def means_something_else(change: Change, true: Hunk, sent: Hunk, form: Form) -> bool:
    if sent.old == true.old:
        return False
    # Without a diff's marks, a new blank line can pass for one that the quote has lost.
    lost_line = sent.old.count("\n") < true.old.count("\n")
    if form.family in PAIRS and lost_line and ("+", "\n") in sent.rows:
        return True
    start, end = true.offset, true.offset + len(true.old) - len(sent.old)
    found = places(true.text, sent.old)
    if any(not start <= at <= end for at in found) or change.before.count(sent.old) > len(found):
        return True
    is_literal = form.family == "strings" and bool(found)
    return is_literal and true.old.replace(sent.old, sent.new) != true.new


def could_apply_again(change: Change, hunk: Hunk) -> bool:
    """Whether the result has the quote outside the new text, so that a repeat might be meant."""
    return len(places(change.after, hunk.old)) > len(places(hunk.new, hunk.old))


def can_be_damaged(hunk: Hunk) -> bool:
    """Not a new file, nor a change to trailing blanks: amid damage, those would look like more."""
    changed = [line for mark, line in hunk.rows if mark != " "]
    return bool(hunk.old) and not any(line.endswith((" \n", "\t\n")) for line in changed)


def damaged(draft: Draft, form: Form, damage: Damage) -> Draft | None:
    """The draft with its hunks damaged, or None if that changes nothing or is unfair."""
    if damage.repeats and any(could_apply_again(c, h) for c, hunks in draft.files for h in hunks):
        return None
    if not damage.to_hunk:
        return draft
    files = []
    for change, hunks in draft.files:
        sent = [
            replace(h, rows=damage.to_hunk(h, draft)) if can_be_damaged(h) else h for h in hunks
        ]
        if any(means_something_else(change, *pair, form) for pair in zip(hunks, sent, strict=True)):
            return None
        files.append((change, sent))
    return replace(draft, files=files) if files != draft.files else None


def case_for(commit: Commit, form: Form, damage: Damage, rng: random.Random) -> Case | None:
    draft = damaged(drafted(commit, form, rng), form, damage)
    if not draft or not draft.files:
        return None
    reply = damage.to_reply(draft, form) if damage.to_reply else form.write(draft)
    if reply is None:
        return None
    stored = damage.to_file or str
    before = {c.path: stored(c.before) for c, _ in draft.files if c.before}
    after = {c.path: stored(c.after) if c.before else c.after for c, _ in draft.files}
    expect = {"files": after, "or_refuse": True, "may_decline": damage.may_decline}
    case: Case = {"reader": form.reader} if form.format == "tool" else {}
    files = after if damage.already_in else before
    return case | {"format": form.format, "files": files, "reply": reply, "expect": expect}


def cases(commit: Commit, damages: Iterable[str], seed: int) -> Iterator[Case]:
    source = f"{commit.language} in {commit.repository} at {commit.id[:10]}"
    for damage_name in damages:
        damage = DAMAGES[damage_name]
        # A generator for each damage, so that a new one leaves the others' trials as they were.
        rng = random.Random(f"{seed} {commit.id} {commit.language} {damage_name}")
        names = [name for name, form in FORMS.items() if form.family in damage.families]
        for name in names if damage_name == "none" else rng.sample(names, FORMS_PER_DAMAGE):
            if case := case_for(commit, FORMS[name], damage, rng):
                yield case | {
                    "id": f"{damage_name}/{name}/{commit.id[:10]}/{commit.language}",
                    "kind": damage_name,
                    "why": f"A real change to {source}.",
                    "damage": damage_name,
                    "form": name,
                    "language": commit.language,
                }


def run(case: Case) -> tuple[str, str]:
    """The outcome, and the diff that was written or the feedback."""
    store = MemoryFiles(case["files"])
    try:
        if case["format"] == "tool":
            result = Editor(store).apply(getattr(parser, case["reader"])(case["reply"]))
        else:
            result = Editor(store, format=case["format"]).apply(case["reply"])
    except SearchReplaceError as error:
        return "refused" if dict(store) == case["files"] else "wrong", str(error)
    written = {path: store.read_bytes(path) for path in store}
    expected = {path: text.encode() for path, text in case["expect"]["files"].items()}
    return "right" if written == expected else "wrong", result.diff


def print_table(heading: str, rows: dict[str, Counter[str]]) -> None:
    print(f"\n| {heading.capitalize()} | Right | Wrong | Refused |\n|---|---|---|---|")
    for name, counts in [*sorted(rows.items()), ("All", sum(rows.values(), Counter[str]()))]:
        print(f"| {name} |", " | ".join(str(counts[outcome]) for outcome in OUTCOMES), "|")


def parse_options() -> argparse.Namespace:
    command = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    command.add_argument("repositories", nargs="+", type=Path)
    command.add_argument("--commits", type=int, default=40, help="for each repository")
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--damage", action="append", choices=DAMAGES, help="run only this one")
    command.add_argument("--save", type=Path, help="write the wrong trials here, as JSON lines")
    command.add_argument("--save-refused", action="store_true", help="and the refused ones")
    return command.parse_args()


def main() -> None:
    options = parse_options()
    tables: dict[str, dict[str, Counter[str]]] = {
        column: defaultdict(Counter) for column in ("damage", "form", "language")
    }
    saved = []
    for repository in options.repositories:
        for commit in sample_commits(repository, options.commits, options.seed):
            for case in cases(commit, options.damage or DAMAGES, options.seed):
                outcome, got = run(case)
                for column, rows in tables.items():
                    rows[case[column]][outcome] += 1
                if outcome == "wrong" or (outcome == "refused" and options.save_refused):
                    saved.append(json.dumps(case | {"outcome": outcome, "got": got}) + "\n")
    for column, rows in tables.items():
        print_table(column, rows)
    if options.save:
        options.save.write_text("".join(saved))


if __name__ == "__main__":
    main()
