"""Failures to words for the model, in the terms of the format that it used."""

from collections.abc import Sequence
from typing import NamedTuple

from ..types import Failure, printable
from .quoting import DETAIL_CHARS, first_line, quoted, short

_QUOTE_CHARS = 110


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
    path = short(failure.path, 300)
    heading, *advice = _cause(failure, terms, path)
    first = first_line(failure.edit)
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
        lines += map(quoted, failure.excerpts)
    return "\n".join(lines)


def _cause(failure: Failure, terms: Terms, path: str) -> list[str]:
    """The heading, then what to do about it."""
    detail, lines = short(failure.detail, DETAIL_CHARS), ", ".join(map(str, failure.lines))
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
        case "unclear_fit" if failure.rule == "unclear_form":
            advice = "Quote whole lines, with their exact indentation and a line on each side."
            return [
                no_match,
                f"It is near line {lines}, but how its new lines fit is unclear.",
                advice,
            ]
        case "unclear_fit" | "unseen" | "symbol":
            where = ", ".join(failure.other_paths) or path  # The one file of a glob.
            return [f"This {terms.edit} for {where} cannot be written", detail]
        case "loses_text":
            first = "Read it first" if failure.rule == "loses_unseen" else "Keep that"
            advice = f"{first}, or change only what you quote. If you do mean it, {terms.consent}."
            return [f"This would lose text of {path}", detail, advice.replace("PATH", path)]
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


def _near_difference(sent: str, actual: str) -> tuple[str, str]:
    from rapidfuzz.distance import Prefix

    too_long = max(len(sent), len(actual)) > _QUOTE_CHARS
    skip = max(0, Prefix.similarity(sent, actual) - _QUOTE_CHARS // 2) if too_long else 0
    lead = "..." if skip else ""
    return short(lead + sent[skip:], _QUOTE_CHARS), short(lead + actual[skip:], _QUOTE_CHARS)
