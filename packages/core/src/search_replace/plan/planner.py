"""Run a reply's edits in order, each on the result of the last, and gather what happened."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple, Protocol, cast

from ..checks.structure import holds_two_files, is_no_listing
from ..errors import PathDeniedError, PathEscapeError, TargetError
from ..files.guard import GuardedStore
from ..log import debug
from ..matching import batch, diagnose, hunks
from ..matching.refusal import Refusal
from ..text.document import Document, Text
from ..text.lines import normalized_lines, terminated, with_lf
from ..text.notebook import is_notebook, readable
from ..types import (
    Check,
    DeleteFile,
    Edit,
    Failure,
    FileChange,
    Hunk,
    MoveFile,
    WriteFile,
    printable,
)
from .clashes import refuse_clash
from .ledger import Ledger
from .overlay import Content, Overlay
from .plan import Plan
from .review import blamed_for_error, review
from .siblings import Siblings, appends
from .targets import Targets

_SHORT_FILE = 10
_PERHAPS_A_PART = hunks.Doubt("It is much shorter than the file, whose whole text it replaces.")
CHANGED_SINCE_SEEN = "The file has changed since you saw it. Look at it again first."
_NOT_SEEN_WHOLE = "The file exists, and you have not seen all of it. Quote the lines that change."


class Seen(Protocol):
    """What the model knows of the files."""

    def is_out_of_date(self, path: str, data: bytes) -> bool: ...
    def has_all_of(self, path: str, data: bytes, text: str) -> bool: ...


class PlanOptions(NamedTuple):
    checks: tuple[Check, ...] = ()
    encoding: str | None = None
    take_first: bool = False
    note_syntax: bool = False
    """Parse every edited file, and note an error that the edits add."""
    seen: Seen | None = None
    """What the model has seen. A file that has changed since is not overwritten or deleted."""
    overwrite_only_seen: bool = False


class Planner:
    """Good for one run."""

    def __init__(
        self, files: GuardedStore, options: PlanOptions, chat_files: Sequence[str] = ()
    ) -> None:
        self._files, self._options = files, options
        self._overlay = Overlay(files, options.encoding)
        self.targets = Targets(files, self._overlay, chat_files)
        self._copies: Counter[Edit] = Counter()
        self._counts: Counter[str] = Counter()
        self._applied: set[Edit] = set()
        self._siblings = Siblings(())
        self._ledger = Ledger(self._overlay)
        self._doubts: dict[int, hunks.Doubt] = {}

    def run(self, edits: Sequence[Edit], notes: Sequence[str] = ()) -> Plan | list[Failure]:
        self._copies.update(edits)
        self._counts.update(edit.path for edit in edits)
        self._siblings = Siblings(edits)
        used: list[Edit] = []
        for path, group in groupby(edits, lambda edit: batch.is_plain(edit) and edit.path):
            run, first = list(group), len(used) + 1
            if not (path and self._apply_together(cast(list[Hunk], run), first)):
                run = [self._attempt(edit, number) for number, edit in enumerate(run, first)]
            used += run
        assert self._ledger.count_ended() == len(edits), "An edit was left with no outcome."
        changes = self._overlay.changes()
        for change in changes:
            self._review(change, edits)
        if self._ledger.failures:
            return sorted(self._ledger.failures, key=lambda failure: failure.number)
        diff = self._overlay.diff(changes)
        return Plan(
            tuple(changes), diff, tuple(map(printable, (*notes, *self._ledger.notes))), tuple(used)
        )

    def _apply_together(self, run: list[Hunk], first: int) -> bool:
        """Whether these plain hunks of one file went in at once. If not, nothing has changed."""
        if len(run) < batch.FEWEST_HUNKS or self._ledger.skipped or self._siblings.stand_ins:
            return False
        try:
            _, path, remark = self.targets.of(run[0])
            content = self._existing(path)
            is_fresh = not (remark or content.is_edited or content.index or is_notebook(path))
            if not (is_fresh and batch.apply(content.document, run, first)):
                return False
        except (Refusal, TargetError, PathEscapeError):
            return False
        debug("%s: edits %d to %d apply together", path, first, first + len(run) - 1)
        self._applied.update(run)
        self._ledger.written[path] += range(first, first + len(run))
        return True

    def _attempt(self, edit: Edit, number: int) -> Edit:
        """Apply one edit or record its failure. Returns it with the path that was really used."""
        path = edit.path
        try:
            if isinstance(edit, Hunk) and changes_nothing(edit) and not self._lost_its_marks(edit):
                self._ledger.skip(edit, number, "was skipped: it changes nothing")
                return edit
            _refuse_invalid_text(edit)
            if stand_in := self._siblings.stand_ins.get(number):
                raise Refusal("placeholder", detail=stand_in)
            used, path, remark = self.targets.of(edit)
            self._ledger.note(edit, number, remark)
            self._apply(used, path, number)
            return used
        except Refusal as refusal:
            failure = Failure(edit, refusal.cause, number=number, **refusal.findings)
        except TargetError as error:
            failure = Failure(edit, error.cause, number=number, detail=str(error))
        except PathEscapeError as error:
            denied = isinstance(error, PathDeniedError)
            failure = Failure(
                edit, "denied" if denied else "outside_root", number=number, detail=str(error)
            )
        self._ledger.fail(failure, path)
        return edit

    def _lost_its_marks(self, hunk: Hunk) -> bool:
        """A diff's context that is not in the file was meant as a change."""
        quotes = hunk.in_order and hunk.search.strip()
        return bool(quotes) and not self.targets.places(hunk.path, hunk.search)

    def _apply(self, edit: Edit, path: str, number: int) -> None:
        match edit:
            case Hunk():
                self._hunk(edit, path, number)
            case WriteFile():
                self._write(edit, path, number)
            case DeleteFile():
                self._delete(edit, path, number)
            case MoveFile():
                self._move(edit, path, number)

    def _put(self, path: str, content: Content | None, number: int) -> None:
        debug("%s: edit %d applies", path, number)
        self._overlay.put(path, content)
        self._ledger.written[path].append(number)

    def _existing(self, path: str) -> Content:
        content = self._overlay.get(path)
        if content is None:
            hinted = self._ledger.wants_hints
            raise Refusal("missing_file", other_paths=self.targets.near(path) if hinted else ())
        return content

    def _hunk(self, hunk: Hunk, path: str, number: int) -> None:
        creates = not (hunk.search or hunk.in_order or hunk.anchors or (hunk.line or 1) > 1)
        content = (
            (self._overlay.get(path) or self._overlay.new_content())
            if creates
            else self._existing(path)
        )
        repeated = hunk in self._applied
        if repeated and self._copies[hunk] == 0:
            return self._put(path, content, number)  # It went in together with its copies.
        if appends(hunk) and content.data:
            self._siblings.refuse_unplaced(hunk, number)
            if self._siblings.are_appended(hunk.path, content.document.original.body):
                return self._ledger.skip(
                    hunk, number, "was skipped: it is already applied at the end"
                )
        if hunk.line and hunk.match == "literal":  # It has only a number to go by.
            self._refuse_unseen(content, must_have_seen=False)
        self._siblings.refuse_lost_move(hunk)
        refuse_clash(hunk, self._siblings.hunks[hunk.path], lambda: content.document.original.body)
        content.admit_hunk(path, self._counts[hunk.path])
        verdict = self._apply_by_index(hunk, content, path, number)
        if verdict is None:
            verdict = self._apply_to_whole(hunk, content, path, number, repeated=repeated)
        if verdict is None and repeated:
            return self._ledger.skip(hunk, number, "was skipped: it repeats an earlier edit")
        if verdict is None:
            raise self._miss(content, hunk, path)
        self._applied.add(hunk)
        if verdict.places > 1:
            self._copies[hunk] = 0
        if verdict.doubt:
            self._doubts[number] = verdict.doubt
        if verdict.splice is None:
            self._siblings.note_skip(hunk)
            return self._ledger.skip(hunk, number, verdict.note or "")
        self._put(path, content, number)
        return self._ledger.note(hunk, number, verdict.note)

    def _apply_by_index(
        self, hunk: Hunk, content: Content, path: str, number: int
    ) -> hunks.Verdict | None:
        if not content.index or is_notebook(path):
            return None
        if self._copies[hunk] != 1 or hunk.match == "all" or hunk.divider or appends(hunk):
            return None
        judge = partial(self._judge, hunk, content, number=number, repeated=False)
        return content.index.apply(hunk, judge)

    def _apply_to_whole(
        self, hunk: Hunk, content: Content, path: str, number: int, *, repeated: bool
    ) -> hunks.Verdict | None:
        if (budget := content.budget) and hunk.search and not self._ledger.wants_hints:
            raise Refusal("not_found")  # The reply has failed, and a closer look is slow.
        document = content.document_for(hunk, path)
        if content.cells:
            content.cells.guard_markers(hunk)
        read_again = document.blocks_read_again
        verdict = self._judge(hunk, content, document, number, repeated=repeated)
        if budget and (verdict or repeated):  # Failures have their own limit, just above.
            budget.note_size(len(document.text.body))
            is_exact = bool(verdict and verdict.exact)
            budget.spend(is_quick=is_exact and read_again == document.blocks_read_again)
        if verdict and verdict.splice:
            hunks.carry_out(document, verdict)
            content.keep(document, number)
        return verdict

    def _judge(
        self, hunk: Hunk, content: Content, document: Document, number: int, *, repeated: bool
    ) -> hunks.Verdict | None:
        from_git = hunk.blob and not repeated and content.has_git_id(hunk.blob)
        if from_git and (verdict := hunks.verbatim(document, hunk, number)):
            return verdict
        prepared = hunks.prepared(document, hunk)
        if prepared.search == prepared.replace and _differ_invisibly(hunk):
            raise Refusal("unclear_fit", detail="An edit cannot change only line endings or a BOM.")
        return hunks.judge(
            document,
            prepared,
            number,
            copies=0 if repeated else self._copies[hunk],
            take_first=self._options.take_first,
        )

    def _miss(self, content: Content, hunk: Hunk, path: str) -> Refusal:
        if not self._ledger.wants_hints:
            return Refusal("not_found")
        document = content.document_for(hunk, path)
        refusal = diagnose.not_found(document, hunks.prepared(document, hunk))
        refusal.findings["other_paths"] = self.targets.holding(hunk.search, besides=path)
        if document.text.codec.is_unknown:
            refusal.findings["detail"] = "The file is not UTF-8, so quote and change only ASCII."
        return refusal

    def _write(self, edit: WriteFile, path: str, number: int) -> None:
        existing = self._overlay.get(path)
        if existing and not edit.overwrite:
            raise Refusal("file_exists", detail=path)
        content = existing or self._overlay.new_content()
        document = content.document_for(edit, path)
        old, new = document.text.body, terminated(with_lf(edit.text)).removeprefix("\ufeff")
        if existing and old == new:
            return self._ledger.skip(edit, number, "was skipped: it changes nothing")
        self._refuse_unseen(content, must_have_seen=self._options.overwrite_only_seen)
        content.document.text.codec.encode(new)
        if is_no_listing(path, old, new):
            raise Refusal(
                "unclear_fit", detail="This is not the file's whole text, which it replaces."
            )
        if not edit.verbatim and holds_two_files(path, old, new):
            raise Refusal("unclear_fit", detail="This holds two files. Send each by itself.")
        replaced = old or self._overlay.deleted_text(path)
        if not edit.verbatim and (doubt := hunks.vet(document, path, replaced, new)):
            self._doubts[number] = doubt
        had, left = old.count("\n"), new.count("\n")
        if had > 2 * left:
            self._doubts.setdefault(number, _PERHAPS_A_PART)
        if had > max(_SHORT_FILE, 2 * left):
            self._ledger.note(edit, number, f"leaves {left} lines where the file had {had}")
        if existing:
            document.splice(0, len(old), new, number)
        else:
            document.rewrite(Text.from_str(edit.text, document.text.codec), number)
        content.keep(document, number)
        return self._put(path, content, number)

    def _refuse_unseen(self, content: Content, *, must_have_seen: bool) -> None:
        """An edit that quotes nothing would take with it what the model does not know of."""
        seen, path = self._options.seen, content.source
        if seen is None or path is None:
            return
        is_stale = seen.is_out_of_date(path, content.data)
        if not (is_stale or (must_have_seen and content.data)):
            return
        if seen.has_all_of(path, content.data, readable(path, content.document.original.body)):
            return
        if is_stale:
            raise Refusal("unseen", detail=CHANGED_SINCE_SEEN)
        raise Refusal("unseen", detail=_NOT_SEEN_WHOLE)

    def _delete(self, edit: DeleteFile, path: str, number: int) -> None:
        content = self._existing(path)
        self._refuse_unseen(content, must_have_seen=False)
        if edit.text is not None:
            quoted = edit.text.removeprefix("\ufeff")
            document = content.document_for(WriteFile(path, quoted), path)
            if normalized_lines(document.text.body) != normalized_lines(quoted):
                findings = diagnose.not_found(document, Hunk(path, quoted, "")).findings
                findings["detail"] = "A deletion must quote the whole file as it is, or none of it."
                raise Refusal("not_found", **findings)
        self._put(path, None, number)

    def _move(self, edit: MoveFile, path: str, number: int) -> None:
        content, target = self._existing(path), self.targets.destination(edit, path)
        if target == path:
            return self._ledger.skip(edit, number, "was skipped: it changes nothing")
        if self._overlay.get(target):
            raise Refusal("file_exists", detail=target)
        self._put(target, content, number)
        self._overlay.put(path, None)
        self._ledger.written[target][-1:-1] = self._ledger.written.pop(path, [])
        return None

    def _review(self, change: FileChange, edits: Sequence[Edit]) -> None:
        path, content = change.path, self._overlay.get(change.path)
        # A file with a failed edit is half done, and would be blamed for that.
        if content is None or not self._ledger.failed_paths.isdisjoint((path, content.source)):
            return
        numbers = self._ledger.written[path]
        doubted = {number: self._doubts[number] for number in numbers if number in self._doubts}
        parse = bool(doubted) or self._options.note_syntax
        objection, error = review(path, content, self._options.checks, parse=parse)
        if len(change.after or b"") > self._files.file_bytes:
            objection = f"The file would be over the limit of {self._files.file_bytes} bytes."
        if error and self._overlay.holds_secrets(path):
            error = "It would not parse."
        if objection:
            for n in numbers[:-1]:
                self._ledger.fail(Failure(edits[n - 1], "released", number=n), path)
            last = numbers[-1]
            self._ledger.fail(
                Failure(edits[last - 1], "check", number=last, detail=objection), path
            )
        elif error and (blamed := blamed_for_error(path, content, doubted)):
            for n in blamed:
                detail = f"{doubted[n].reason} {error}"
                self._ledger.fail(
                    Failure(edits[n - 1], "unclear_fit", number=n, detail=detail), path
                )
        elif error and self._options.note_syntax:
            self._ledger.notes.append(
                f"{path}: {error.replace('It would not', 'it now does not', 1)}"
            )


def _differ_invisibly(hunk: Hunk) -> bool:
    return any(hunk.search.count(mark) != hunk.replace.count(mark) for mark in "\r\ufeff")


def changes_nothing(hunk: Hunk) -> bool:
    plain = hunk.final_newline is None and hunk.divider is None
    return plain and bool(hunk.search) and hunk.search == hunk.replace


def _refuse_invalid_text(edit: Edit) -> None:
    text = (
        edit.replace if isinstance(edit, Hunk) else edit.text if isinstance(edit, WriteFile) else ""
    )
    if "\0" in text:
        raise TargetError(
            "the new text holds a NUL character, which would make it binary", "encoding"
        )
    try:
        text.encode()
    except UnicodeEncodeError:
        raise TargetError(
            "the new text holds a lone surrogate, which is not valid text", "encoding"
        ) from None
