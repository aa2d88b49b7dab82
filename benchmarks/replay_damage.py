"""The ways in which models damage an edit. Each does nothing where no reader could undo it."""

import html
import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

from replay_commits import LANGUAGES, Hunk, Row, indent_of, lines_of, shared_length
from replay_forms import Draft, Form

PLACEHOLDERS = [
    "... existing code ...",
    "rest of the code remains unchanged",
    "... (same as before)",
    "... el resto sigue igual",
    "... 其余代码保持不变",
]

# The families of forms that a damage can befall.
PAIRS = {"blocks", "strings"}
QUOTING = PAIRS | {"diff", "open-ended diff", "diff call"}
TEXT = {"blocks", "diff", "open-ended diff", "git", "whole"}


@dataclass(frozen=True)
class Damage:
    families: set[str]
    to_hunk: Callable[[Hunk, Draft], list[Row]] | None = None
    to_reply: Callable[[Draft, Form], str | None] | None = None
    to_file: Callable[[str], str] | None = None
    repeats: bool = False  # An edit meets its own result.
    already_in: bool = False  # The reply meets the files as the commit left them.
    may_decline: bool = False  # A refusal is as good as the change.


def indents(hunk: Hunk, marks: str = " -+") -> list[str]:
    return [indent_of(line) for mark, line in hunk.rows if mark in marks and line.strip()]


def reindented(hunk: Hunk, indent: Callable[[str], str]) -> list[Row]:
    return [
        (mark, indent(indent_of(line)) + line.lstrip(" \t") if line.strip() else line)
        for mark, line in hunk.rows
    ]


def dedent(hunk: Hunk, draft: Draft) -> list[Row]:
    shared = shared_length(*indents(hunk))
    if len(set("".join(indents(hunk)))) > 1:  # Where tabs and spaces mix, widths would change.
        return hunk.rows
    return reindented(hunk, lambda indent: indent[shared:])


def too_deep(hunk: Hunk, draft: Draft) -> list[Row]:
    step = "\t" if "\n\t" in hunk.text else "    "
    if "".join(indents(hunk)).strip(step):  # Tabs and spaces mix, so the shift has no one size.
        return hunk.rows
    return reindented(hunk, lambda indent: step + indent)


def first_line_dedented(hunk: Hunk, draft: Draft) -> list[Row]:
    # It takes a second quoted line to show that the rest has kept its depth.
    (mark, line), *rest = hunk.rows
    if mark != " " or not line.strip() or len(indents(hunk, " -")) < 2:
        return hunk.rows
    return [(mark, line.lstrip(" \t")), *rest]


def step_of(hunk: Hunk) -> int:
    """The file's step in spaces, if the hunk keeps to it and its quote shows it. Otherwise 0."""
    in_file = [indent_of(line) for line in lines_of(hunk.text) if re.match(r"\s+[^\s*]", line)]
    if "\t" in "".join(in_file + indents(hunk)) or not any(indents(hunk, " -")):
        return 0
    step = math.gcd(*map(len, in_file))
    return step if step in (2, 4) and all(len(i) % step == 0 for i in indents(hunk)) else 0


def other_width(hunk: Hunk, draft: Draft) -> list[Row]:
    if not (step := step_of(hunk)):
        return hunk.rows
    return reindented(hunk, lambda indent: " " * (len(indent) // step * (2 if step == 4 else 4)))


def tabs_for_spaces(hunk: Hunk, draft: Draft) -> list[Row]:
    step = step_of(hunk)
    return reindented(hunk, lambda indent: "\t" * (len(indent) // step)) if step else hunk.rows


def spaces_for_tabs(hunk: Hunk, draft: Draft) -> list[Row]:
    if " " in "".join(indents(hunk)) or not any(indents(hunk, " -")):
        return hunk.rows
    return reindented(hunk, lambda indent: "    " * len(indent))


def in_context(change: Callable[[str], str]) -> Callable[[Hunk, Draft], list[Row]]:
    """Damage to unchanged lines alone: in a new line it might be meant."""
    return lambda hunk, _: [(m, change(line) if m == " " else line) for m, line in hunk.rows]


def curly(line: str) -> str:
    return re.sub(r'"([^"]*)"', "\u201c\\1\u201d", line).replace("'", "\u2019")


def amid_context(hunk: Hunk) -> list[int]:
    """Unchanged rows between unchanged text. Beside a change, a lost row would move it."""
    kept = [mark == " " and bool(line.strip()) for mark, line in hunk.rows]
    inner = range(1, len(kept) - 1)
    return [at for at in inner if hunk.rows[at][0] == " " and kept[at - 1] and kept[at + 1]]


def blank_lines_dropped(hunk: Hunk, draft: Draft) -> list[Row]:
    inner = amid_context(hunk)
    return [row for at, row in enumerate(hunk.rows) if at not in inner or row[1].strip()]


def line_left_out(hunk: Hunk, draft: Draft) -> list[Row]:
    lost = [at for at in amid_context(hunk) if hunk.rows[at][1].strip()][:1]
    return [row for at, row in enumerate(hunk.rows) if at not in lost]


def misquoted(hunk: Hunk, draft: Draft) -> list[Row]:
    rows, at = list(hunk.rows), draft.rng.randrange(len(hunk.rows))
    if rows[at][0] != "+":
        rows[at] = rows[at][0], re.sub(r"([a-z]{2})[a-z]([a-z])", r"\1\2", rows[at][1], count=1)
    return rows


def numbered(text: str, start: int, gutter: str) -> list[str]:
    return [gutter.format(at) + line for at, line in enumerate(lines_of(text), start + 1)]


def gutters(hunk: Hunk, draft: Draft, *, in_new_text: bool = True) -> list[Row]:
    gutter = draft.rng.choice(["{:>6}\t", "{} | ", "{}: ", "{:>4}\u2192"])
    new = numbered(hunk.new, hunk.old_start, gutter) if in_new_text else lines_of(hunk.new)
    old = numbered(hunk.old, hunk.old_start, gutter)
    return [("-", line) for line in old] + [("+", line) for line in new]


def encoded(encode: Callable[[str], str]) -> Callable[[Hunk, Draft], list[Row]]:
    """Damage in transport, to both sides. Only a quote that shows it is evidence of it."""

    def damage(hunk: Hunk, draft: Draft) -> list[Row]:
        if encode(hunk.old) == hunk.old:
            return hunk.rows
        return [(mark, encode(line)) for mark, line in hunk.rows]

    return damage


def placeholder(hunk: Hunk, draft: Draft) -> list[Row]:
    """A comment in the new text stands for the longest run of unchanged lines."""
    runs = [list(run) for _, run in groupby(hunk.rows, key=lambda row: row[0])]
    longest = max(runs, key=lambda run: len(run) * (run[0][0] == " "))
    code = [line for mark, line in longest if mark == " " and re.search(r"\w", line)]
    if len(code) < 4:
        return hunk.rows
    comment = LANGUAGES[draft.commit.language][1].format(draft.rng.choice(PLACEHOLDERS))
    elided = [("-", line) for _, line in longest] + [("+", f"{indent_of(code[0])}{comment}\n")]
    return [row for run in runs for row in (elided if run is longest else run)]


def prose_around(draft: Draft, form: Form) -> str:
    opening = f"I looked at `{draft.files[-1][0].path}`, and this should do it:\n\n"
    closing = ["That is all.\n", "Summary:\n\n- Updated the code.\n- Left `main.py` alone.\n"]
    return f"{opening}{form.write(draft)}\n{draft.rng.choice(closing)}"


def reasoning_draft(draft: Draft, form: Form) -> str:
    def first_try(hunk: Hunk) -> Hunk:
        return replace(hunk, rows=[*hunk.rows, ("+", "first try\n")])

    first = replace(draft, files=[(c, list(map(first_try, hunks))) for c, hunks in draft.files])
    start, end = draft.rng.choice(
        [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")]
    )
    return f"{start}\nPerhaps:\n\n{form.write(first)}\nNo, not quite.\n{end}\n{form.write(draft)}"


def cut_off(draft: Draft, form: Form) -> str | None:
    # A cut between two edits leaves a sound reply, so this one falls inside the last.
    if draft.files[-1][1][-1].new.count("\n") < 5:
        return None
    lines, lost = lines_of(form.write(draft)), draft.rng.randint(2, 5)
    return "".join(lines[:-lost]) + lines[-lost][: draft.rng.randrange(len(lines[-lost]))]


def sent_twice(draft: Draft, form: Form) -> str:
    return "\n".join([form.write(draft)] * 2)


DAMAGES = {
    "none": Damage(QUOTING | TEXT | {"substrings"}),
    "dedented": Damage(QUOTING, dedent),
    "too deep": Damage(QUOTING, too_deep),
    "first line dedented": Damage(QUOTING, first_line_dedented),
    "other indent width": Damage(QUOTING, other_width),
    "tabs for spaces": Damage(QUOTING, tabs_for_spaces),
    "spaces for tabs": Damage(QUOTING, spaces_for_tabs),
    "trailing blanks": Damage(QUOTING, in_context(lambda line: line[:-1] + "  \n")),
    "blank lines dropped": Damage(QUOTING, blank_lines_dropped),
    "curly quotes": Damage(QUOTING, in_context(curly)),
    "gutters": Damage(PAIRS | {"whole"}, gutters),
    "gutters in the quote": Damage(PAIRS, lambda h, d: gutters(h, d, in_new_text=False)),
    "JSON escapes": Damage({"strings"}, encoded(lambda s: json.dumps(s, ensure_ascii=False)[1:-1])),
    "HTML entities": Damage(QUOTING, encoded(lambda text: html.escape(text, quote=False))),
    "line left out": Damage(QUOTING, line_left_out, may_decline=True),
    "line misquoted": Damage(QUOTING, misquoted, may_decline=True),
    "placeholder": Damage(PAIRS | {"whole"}, placeholder, may_decline=True),
    "prose around": Damage(TEXT, to_reply=prose_around),
    "reasoning draft": Damage(TEXT - {"git"}, to_reply=reasoning_draft),
    "cut off": Damage({"blocks", "diff", "whole"}, to_reply=cut_off, may_decline=True),
    "sent twice": Damage(TEXT - {"git"}, to_reply=sent_twice, repeats=True, may_decline=True),
    "already applied": Damage(QUOTING, repeats=True, already_in=True, may_decline=True),
    "LF for a CRLF file": Damage(
        QUOTING | {"whole", "substrings"}, to_file=lambda text: text.replace("\n", "\r\n")
    ),
}
