"""Send each file that a real commit modified as a whole listing, and count those that need consent.

Each listing is right, so each refusal costs a request. The files of a commit go in one reply, in
which a definition may move from one to another. A refused reply is sent again with `REWRITE`.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from replay_commits import Change, recent_commits
from replay_forms import fenced
from search_replace import Editor, MemoryFiles, SearchReplaceError


def send(changes: list[Change], consented: set[str]) -> bool:
    """Whether the files end as the commit left them."""
    store = MemoryFiles({change.path: change.before for change in changes if change.before})
    reply = "".join(f"REWRITE {path}\n\n" for path in sorted(consented))
    reply += "\n".join(f"{change.path}\n{fenced(change.after)}" for change in changes)
    Editor(store, format="whole").apply(reply)
    return dict(store) == {change.path: change.after for change in changes}


def outcome(changes: list[Change], consented: set[str]) -> tuple[str, str]:
    """What became of the reply, and the feedback."""
    try:
        return "right" if send(changes, consented) else "wrong", ""
    except SearchReplaceError as error:
        rules = {failure.rule or failure.cause for failure in error.failures} or {error.rule}
        if consented or not all(rule.startswith("loses_") for rule in rules):
            return f"refused: {min(rules)}", str(error)
        ending, said = outcome(changes, {failure.path for failure in error.failures})
        return f"with consent: {min(rules)}" if ending == "right" else ending, said or str(error)


def main() -> None:
    command = argparse.ArgumentParser(description=__doc__)
    command.add_argument("repositories", nargs="+", type=Path)
    command.add_argument("--commits", type=int, default=100, help="the newest of each repository")
    command.add_argument("--save", type=Path, help="write each reply that was not right at once")
    options = command.parse_args()

    counts, saved = Counter[str](), []
    for repository in options.repositories:
        for id, changes in recent_commits(repository, options.commits):
            ending, said = outcome(changes, set())
            counts[ending] += 1
            if ending != "right":
                files = {change.path: [change.before, change.after] for change in changes}
                trial = {"id": f"{repository} {id}", "outcome": ending, "said": said}
                saved.append(json.dumps(trial | {"files": files}) + "\n")
    print("| Outcome | Commits |\n|---|---|")
    for ending, count in counts.most_common():
        print(f"| {ending} | {count} |")
    if options.save:
        options.save.write_text("".join(saved))


if __name__ == "__main__":
    main()
