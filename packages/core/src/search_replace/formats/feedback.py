"""Failures to words for the model, in the terms of the format that it used."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..files.paths import is_secret
from ..text.notebook import is_notebook
from ..types import ApplyResult, Edit, Excerpt, Failure, FileChange, as_block, printable
from ..words import Fact, note, say

_QUOTE_CHARS = 110
_DETAIL_CHARS = 2000
_MOST_NAMED = 10


class Terms(NamedTuple):
    edit: str
    old: str
    new: str
    no_match: str = "NoMatch: This edit failed to match lines in"
    not_unique: str = "NotUnique: This edit matches several places in"
    reminder: str = "Quote the file's lines exactly, and enough of them to match one place only."
    withdraw: str = "send an edit of the same lines whose old and new text are equal"
    withdraw_all: str = "write `WITHDRAW ALL` on a line of its own"
    when_ambiguous: str = ""
    consent: str = "send it again with the line `REWRITE PATH` above it"
    consent_alone: str = "write only `REWRITE PATH`, on a line of its own"


_HUNK_WITHDRAWAL = "send a hunk that has one of its lines as context, and no change"
_CONSENT_BY_FIELD = 'send it again with `"rewrite": true`'
_TERMS = {
    "edit": Terms("edit", "old text", "new text", consent=_CONSENT_BY_FIELD),
    "editblock": Terms(
        "SEARCH/REPLACE block",
        "SEARCH",
        "REPLACE",
        "SearchReplaceNoExactMatch: This SEARCH block failed to exactly match lines in",
        "SearchReplaceNotUnique: This SEARCH block matches several places in",
        "The SEARCH section must exactly match whole lines at one place in the file.",
        "send a block with one of its lines as both SEARCH and REPLACE",
    ),
    "udiff": Terms(
        "hunk",
        "the context and `-` lines",
        "`+`",
        "UnifiedDiffNoMatch: This hunk failed to match lines in",
        "UnifiedDiffNotUnique: This hunk matches several places in",
        withdraw=_HUNK_WITHDRAWAL,
    ),
    "patch": Terms(
        "patch hunk",
        "the context and `-` lines",
        "`+`",
        "Failed to find expected lines in",
        "This hunk needs more context or an `@@` anchor: it matches several places in",
        withdraw=_HUNK_WITHDRAWAL,
    ),
    "whole": Terms(
        "file listing",
        "the listing",
        "listed",
        withdraw="write `WITHDRAW` and its path on a line of their own",
    ),
    "tool": Terms(
        "edit",
        "`search`",
        "`replace`",
        withdraw="send an edit with one of its lines as both `search` and `replace`",
        withdraw_all="send such an edit for the path `*`",
        when_ambiguous="To change all of them, set `replace_all`.",
        consent=_CONSENT_BY_FIELD,
        consent_alone='send only `{"path": "PATH", "rewrite": true}` for it',
    ),
    "text editor": Terms(
        "edit",
        "`old_str`",
        "`new_str`",
        withdraw="send a `str_replace` with one of its lines as both `old_str` and `new_str`",
        consent=_CONSENT_BY_FIELD,
        withdraw_all="send such an edit for the path `*`",
    ),
}
_MATCHING = ("not_found", "ambiguous", "perhaps_applied", "changed_earlier")

CUT_OFF = (
    "Your reply was cut off before its end, so none of it was applied. "
    "Send the edits again in a shorter form, quoting only the lines that change."
)
NO_EDITS = "Your reply has no edits in the required format, and this task needs some. Send them."
USE_THE_TOOL = "Edits in the text of a reply are not applied. Send them by calling `{tool}`."
_ALL_DROPPED = (
    "so all are dropped and nothing was written. "
    "Send the whole set of edits again, for the files as they were."
)
UNCLEAR_RETRY = f"It is unclear how these edits go with those that were held, {_ALL_DROPPED}"
NO_LONGER_HELD = (
    "The edits that were held in an earlier turn were dropped when it ended, so nothing was "
    "written. Send the whole set of edits that you want now."
)
NEVER_ARRIVED = "Some edits never reached the editor."
NO_PROGRESS = "These edits changed nothing, again and again."
GAVE_UP = (
    "Nothing of this was written, and no more edits will be taken in this turn. "
    "Tell the user what you could not do."
)
UNAPPLIED = {
    "beside_tool_calls": "You sent edits in a reply that also called a tool, so they were not "
    "applied. Send all your edits again in a reply with no tool calls.",
    "output_rejected": "That reply was sent back, so its edits were not applied. "
    "Send them again in your next one.",
}
CALL_STOPPED = (
    "An edit call of this reply was stopped before it ran. They apply together or not at all, so "
    "nothing was written. Send the edits that you still want again, in one call."
)
CHANGED_MEANWHILE = f"The file of a failed edit has changed while others were held, {_ALL_DROPPED}"
STALE = (
    "A file changed while your edits were waiting, so nothing was written. "
    "Send all the edits again, for the files as they are now."
)


class Notice:
    """What an adapter tells the model about the order of events in its framework."""

    WAITING = "Received. It stands or falls with this reply's last edit call: see that result."
    NEVER_APPLIED = "Not applied: the run ended first."
    BROKEN_CALL = "One edit call is not valid JSON, so none was applied. Send them again."
    FINISH_LATER = "Send the final answer in a reply of its own, once the edits have been applied."
    OTHERS_RAN_FIRST = "The other tools that this reply called ran before this was written."


def changed(paths: Sequence[str]) -> str:
    return f"Applied. Changed: {', '.join(paths)}." if paths else "Nothing changed."


def applied(result: ApplyResult) -> str:
    """What the model needs to know of a write. Notes on how a match was found come last."""
    notes = sorted(result.notes, key=_is_about_a_loose_match)
    summary = "\n".join([_short(_what_changed(result.changes), _DETAIL_CHARS), *notes])
    return printable("\n".join([_short(summary, 2 * _DETAIL_CHARS), *_adjusted(result)]))


def _what_changed(changes: Sequence[FileChange]) -> str:
    sources = {change.moved_from for change in changes}
    kinds = {
        "Changed": [c.path for c in changes if c.after is not None and not c.moved_from],
        "Moved": [f"{c.moved_from} to {c.path}" for c in changes if c.moved_from],
        "Deleted": [c.path for c in changes if c.after is None and c.path not in sources],
    }
    listed = [f"{kind}: {', '.join(paths)}." for kind, paths in kinds.items() if paths]
    return " ".join(["Applied.", *listed]) if changes else changed(())


def _is_about_a_loose_match(note: str) -> bool:
    return isinstance(note, Fact) and note.id.startswith("matched_")


def _changes_lines(note: Fact) -> bool:
    return note.id == "formatted" or _is_about_a_loose_match(note)


def _adjusted(result: ApplyResult) -> Iterator[str]:
    """The lines that were not written as they were sent, so that the model can quote them."""
    noted = {n.path for n in result.notes if isinstance(n, Fact) and _changes_lines(n)}
    sent = {line for block in result.updated_edits for line in block.updated.split("\n")}
    space = _DETAIL_CHARS
    for section in re.split(r"(?m)^diff --git .*\n(?:(?!\+\+\+ ).*\n){1,4}\+\+\+ b/", result.diff)[
        1:
    ]:
        path = section.partition("\n")[0].rstrip("\t")
        hunks = re.findall(r"(?m)^@@ \S+ \+(\d+).*\n((?:[-+ \\].*\n)*)", section)
        is_shown = path in noted and not (is_secret(path) or is_notebook(path))
        for start, body in hunks if is_shown else ():
            lines = [line.rstrip("\r") for line in body.split("\n") if line[:1] in ("+", " ")]
            marked = [i for i, line in enumerate(lines) if line[0] == "+"]
            if any(lines[i][1:] not in sent for i in marked):
                text = "".join(line[1:] + "\n" for line in lines[marked[0] : marked[-1] + 1])
                if (space := space - len(text)) >= 0:
                    yield f"{path} now has:\n{_quoted(Excerpt(int(start) + marked[0], text))}"


def objected(objection: str) -> str:
    return f"Your edits are written, but the project's check fails. Fix that.\n\n{objection}"


def reminder(sample: str | None, paths: Sequence[str]) -> str:
    """The format as it was taught, with the real names."""
    layout = f"\n\nWrite each edit like this:\n\n{sample}" if sample else ""
    return layout + f"\nThe files you were shown: {', '.join(paths[:20])}." * (len(paths) > 1)


def withdrawn(edit: Edit) -> str:
    first = _first_line(edit)
    return note(edit.path, 0, say("withdrawn", f", which starts `{first}`" if first else ""))


def not_answered(failed: Sequence[Edit]) -> str:
    return f"This reply does not plainly correct {_named(failed)}, {_ALL_DROPPED}"


def left_out(edits: Sequence[Edit]) -> str:
    return (
        f"Not written, from what you sent before: {_named(edits)}. "
        "If you still want that, send it now. If not, end your turn."
    )


def never_written(edit: Edit) -> str:
    first = _first_line(edit)
    which = f", which starts `{first}`," if first else ""
    return note(edit.path, 0, say("never_written", which))


def _named(edits: Sequence[Edit]) -> str:
    names = [
        f"the edit of {_short(edit.path, 300)}" + (f" that starts `{first}`" if first else "")
        for edit in edits[:_MOST_NAMED]
        for first in [_first_line(edit)]
    ]
    more = f", and {len(edits) - _MOST_NAMED} more" if edits[_MOST_NAMED:] else ""
    return printable(", and ".join(names) + more)


def _first_line(edit: Edit) -> str:
    block = as_block(edit)
    return _short((block.original or block.updated).strip().partition("\n")[0], 60)


def editor_failed(error: str) -> str:
    return f"The editor could not make this change. Describe it again, more exactly.\n\n{error}"


def rejected(reason: str) -> str:
    return f"The user rejected these edits, and nothing was written or kept. {reason}".strip()


def partly_approved(written: str, rest: str) -> str:
    written, rest = (_short(each, 2 * _DETAIL_CHARS) for each in (written, rest))
    return (
        f"The user approved only a part. This was written:\n\n{written}\n"
        f"This was rejected, and is neither written nor kept:\n\n{rest}"
    )


def left_broken(errors: Sequence[str]) -> str:
    listed = _short("\n".join(errors), _DETAIL_CHARS)
    return (
        "Your edits are written, but they leave a syntax error that was not there before. "
        f"Mend it, or say why it should stay.\n\n{listed}"
    )


def malformed(error: str, held: int) -> str:
    kept = f" The {held} held from before need not be sent again." if held else ""
    return f"{error}\n\nNothing of this reply was written or kept. Send all its edits again.{kept}"


def resend_all(dialect: str, passed: int) -> str:
    terms = _TERMS[dialect]
    if not passed:
        return "Nothing was written."
    return (
        f"Nothing was written, not even the {_count(passed, terms)} that matched. "
        "Send all of them again, with these corrected."
    )


def partly_written(dialect: str, passed: int, *, dry_run: bool) -> str:
    other = f"# The other {_count(passed, _TERMS[dialect])}"
    if dry_run:
        return f"{other} would apply successfully."
    return f"{other} were applied successfully.\nDon't re-send them. Send only the failed ones."


def holding(dialect: str, held: int) -> str:
    terms = _TERMS[dialect]
    kept = f" Held until these fit: the other {_count(held, terms)}." if held else ""
    return (
        f"Nothing is written yet.{kept} Send only the failed ones again, corrected. "
        "If you end your turn first, nothing stays held. "
        f"To withdraw any edit, held or failed, {terms.withdraw}. "
        f"To withdraw them all, {terms.withdraw_all}."
    )


def explain(
    failures: Sequence[Failure], dialect: str, closing: str, limit: int, *, is_held: bool = False
) -> str:
    """The whole message, within `limit`. `closing` says what was written and what to send."""
    terms = _TERMS[dialect]
    matching = any(f.cause in _MATCHING or f.rule == "unclear_form" for f in failures)
    if is_held:
        terms = terms._replace(consent=terms.consent_alone)
    head = f"# {_count(len(failures), terms)} failed to {'match' if matching else 'apply'}!"
    tail = f"{terms.reminder}\n{closing}" if matching else closing
    space = limit - len(head) - len(tail) - 80
    sections: list[str] = []
    for index, failure in enumerate(failures):
        # Each later failure keeps space for its heading, so that as many as can be are named.
        reserved = min(space // 2, 250 * (len(failures) - index - 1))
        section = _section(failure, terms, quote=True)
        if len(section) > space - reserved:
            section = _section(failure, terms, quote=False)
        if len(section) > space:
            sections.append(
                f"{len(failures) - index} more failed, and there is no space to say how."
            )
            break
        sections.append(section)
        space -= len(section) + 2
    return printable("\n\n".join([head, *sections, tail]))[-limit:]


def _count(number: int, terms: Terms) -> str:
    return f"{number} {terms.edit}{'s' * (number != 1)}"


def _section(failure: Failure, terms: Terms, *, quote: bool) -> str:
    path = _short(failure.path, 300)
    heading, *advice = _cause(failure, terms, path)
    first = _first_line(failure.edit)
    which = f"Edit {failure.number}" + (f", which starts `{first}`." if first else ".")
    lines = [f"## {heading}", " ".join(filter(None, [which, *advice]))]
    if failure.other_paths and failure.cause not in ("missing_file", "unseen", "unclear_fit"):
        lines.append(
            f"These lines do stand in {', '.join(failure.other_paths)}. Did you mean that file?"
        )
    if quote and failure.difference:
        sent, actual = _near_difference(*failure.difference)
        lines.append(f"First difference:\n  you sent: {sent}\n  the file: {actual or '(its end)'}")
    if quote and failure.excerpts:
        if failure.cause not in ("ambiguous", "unseen"):
            lines.append(f"Did you mean to match some of these actual lines from {path}?")
        lines += map(_quoted, failure.excerpts)
    return "\n".join(lines)


def _cause(failure: Failure, terms: Terms, path: str) -> list[str]:
    """The heading, then what to do about it."""
    detail, lines = _short(failure.detail, _DETAIL_CHARS), ", ".join(map(str, failure.lines))
    no_match = f"{terms.no_match} {path}"
    match failure.cause:
        case "not_found":
            return [no_match, detail]
        case "ambiguous":
            where = "at lines" if len(failure.lines) > 1 else "several times in line"
            found = f"It is ambiguous: it matches {where} {lines}." if lines else ""
            advice = f"Add lines to {terms.old} until only the one you mean matches."
            return [f"{terms.not_unique} {path}", found, detail, advice, terms.when_ambiguous]
        case "perhaps_applied":
            already = f"The {terms.new} lines are already in {path}! They start at line {lines}."
            return [
                no_match,
                already,
                "If that is this change, it is already applied: withdraw it.",
                detail,
            ]
        case "changed_earlier":
            advice = f"Edit {failure.earlier}, earlier in the same reply, changed these lines."
            return [no_match, advice, "Quote them as it leaves them."]
        case "unclear_fit" | "unseen" | "symbol" if failure.rule != "unclear_form":
            where = ", ".join(failure.other_paths) or path  # The one file of a glob.
            return [f"This {terms.edit} for {where} cannot be written", detail]
        case "loses_text":
            first = "Read it first" if failure.rule == "loses_unseen" else "Keep that"
            advice = f"{first}, or change only what you quote. If you do mean it, {terms.consent}."
            return [f"This would lose text of {path}", detail, advice.replace("PATH", path)]
        case "unclear_fit" | "unseen" | "symbol":
            advice = "Quote whole lines, with their exact indentation and a line on each side."
            return [
                no_match,
                f"It is near line {lines}, but how its new lines fit is unclear.",
                advice,
            ]
        case "unclear_divider":
            advice = "Send one divider. If the others are content, give each marker 9 characters."
            return [f"This block for {path} has several ======= lines", advice]
        case "placeholder":
            advice = f"`{detail}` would delete the code that it stands for. Write that code out."
            meant = "If you do mean to delete that code, send the edit without the comment."
            return [f"A placeholder stands in for code in {path}", advice, meant]
        case "missing_file":
            near = (
                f"Did you mean {' or '.join(failure.other_paths)}?" if failure.other_paths else ""
            )
            return [f"The file {path} does not exist", detail, near]
        case "file_exists":
            return [f"The file {detail} already exists", "Edit it, or choose another path."]
        case "bad_target" | "encoding":
            return [f"Cannot edit {path}: {detail}"]
        case "outside_root" | "denied":
            return [detail]
        case "check":
            return [f"{path} fails a check", detail, "\nSend all the edits for this file again."]
        case "released":
            return [f"Dropped, because {path} fails a check", "Send it again."]


def _short(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def _near_difference(sent: str, actual: str) -> tuple[str, str]:
    from rapidfuzz.distance import Prefix

    too_long = max(len(sent), len(actual)) > _QUOTE_CHARS
    skip = max(0, Prefix.similarity(sent, actual) - _QUOTE_CHARS // 2) if too_long else 0
    lead = "..." if skip else ""
    return _short(lead + sent[skip:], _QUOTE_CHARS), _short(lead + actual[skip:], _QUOTE_CHARS)


def _quoted(excerpt: Excerpt) -> str:
    fence = "`" * max([3, *(len(row) + 1 for row in re.findall("`{3,}", excerpt.text))])
    last = excerpt.line + excerpt.text.count("\n") - 1
    where = f"Line {last}" if last == excerpt.line else f"Lines {excerpt.line}-{last}"
    return f"{where}:\n{fence}\n{excerpt.text}{fence}"
