"""Tell the model how its run stands: what is held, dropped, rejected or still to do."""

from collections.abc import Sequence

from ..types import Edit, printable
from ..words import note, say
from .quoting import DETAIL_CHARS, first_line, short

_MOST_NAMED = 10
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


def objected(objection: str) -> str:
    return f"Your edits are written, but the project's check fails. Fix that.\n\n{objection}"


def reminder(sample: str | None, paths: Sequence[str]) -> str:
    """The format as it was taught, with the real names."""
    layout = f"\n\nWrite each edit like this:\n\n{sample}" if sample else ""
    return layout + f"\nThe files you were shown: {', '.join(paths[:20])}." * (len(paths) > 1)


def withdrawn(edit: Edit) -> str:
    first = first_line(edit)
    return note(edit.path, 0, say("withdrawn", f", which starts `{first}`" if first else ""))


def not_answered(failed: Sequence[Edit]) -> str:
    return f"This reply does not plainly correct {_named(failed)}, {_ALL_DROPPED}"


def left_out(edits: Sequence[Edit]) -> str:
    return (
        f"Not written, from what you sent before: {_named(edits)}. "
        "If you still want that, send it now. If not, end your turn."
    )


def never_written(edit: Edit) -> str:
    first = first_line(edit)
    which = f", which starts `{first}`," if first else ""
    return note(edit.path, 0, say("never_written", which))


def _named(edits: Sequence[Edit]) -> str:
    names = [
        f"the edit of {short(edit.path, 300)}" + (f" that starts `{first}`" if first else "")
        for edit in edits[:_MOST_NAMED]
        for first in [first_line(edit)]
    ]
    more = f", and {len(edits) - _MOST_NAMED} more" if edits[_MOST_NAMED:] else ""
    return printable(", and ".join(names) + more)


def editor_failed(error: str) -> str:
    return f"The editor could not make this change. Describe it again, more exactly.\n\n{error}"


def rejected(reason: str) -> str:
    return f"The user rejected these edits, and nothing was written or kept. {reason}".strip()


def partly_approved(written: str, rest: str) -> str:
    written, rest = (short(each, 2 * DETAIL_CHARS) for each in (written, rest))
    return (
        f"The user approved only a part. This was written:\n\n{written}\n"
        f"This was rejected, and is neither written nor kept:\n\n{rest}"
    )


def left_broken(errors: Sequence[str]) -> str:
    listed = short("\n".join(errors), DETAIL_CHARS)
    return (
        "Your edits are written, but they leave a syntax error that was not there before. "
        f"Mend it, or say why it should stay.\n\n{listed}"
    )


def malformed(error: str, held: int) -> str:
    kept = f" The {held} held from before need not be sent again." if held else ""
    return f"{error}\n\nNothing of this reply was written or kept. Send all its edits again.{kept}"
