"""Run a reply's edits in order, each on the result of the last, and gather what happened."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ..checks.structure import defined_again
from ..errors import PathDeniedError, PathEscapeError, TargetError
from ..files.guard import GuardedStore
from ..files.paths import normalized
from ..log import debug
from ..matching import actions, diagnose, everywhere
from ..matching.locate import Copies
from ..matching.parts import part_of
from ..matching.place import Doubt, Placed, carry_out, place, prepared
from ..matching.refusal import Refusal
from ..text.codec import declared
from ..text.document import Document, Text
from ..text.lines import normalized_lines, terminated, with_lf
from ..types import (
    Cause,
    Check,
    Consent,
    DeleteFile,
    Edit,
    Failure,
    Hunk,
    Limits,
    MoveFile,
    PartEdit,
    WriteFile,
    as_block,
)
from ..words import say
from . import rewrites, seen
from .ledger import Ledger
from .overlay import Content, Overlay
from .plan import Plan
from .review import Reviewer
from .seen import Seen
from .targets import Targets
from .together import Together, appends

_MOST_PLACES = 500_000


class PlanOptions(NamedTuple):
    checks: tuple[Check, ...] = ()
    encoding: str | None = None
    take_first: bool = False
    note_syntax: bool = False
    """Parse every edited file, and note an error that the edits add."""
    seen: Seen | None = None
    """What the model has seen, in a run."""
    rewrite_only_seen: bool = False


class Planner:
    """Good for one reply."""

    def __init__(
        self, files: GuardedStore, options: PlanOptions, limits: Limits, chat_files: Sequence[str]
    ) -> None:
        self._options, self._limits, self._rules = options, limits, files.rules
        self._overlay = Overlay(files, options.encoding)
        self.targets = Targets(files, self._overlay, chat_files, limits.work)
        self._ledger = Ledger(self._overlay)
        self._applied: Counter[Edit] = Counter()
        self._places = self._replaced_bytes = 0
        """What the reply's edits with `replace_all` have changed so far."""

    def run(self, edits: Sequence[Edit], notes: Sequence[str] = ()) -> Plan | list[Failure]:
        self._edits, self._to_come, self._together = edits, Counter(edits), Together(edits)
        used = [self._attempt(edit, number) for number, edit in enumerate(edits, 1)]
        ledger, options = self._ledger, self._options
        assert ledger.count_ended() == len(edits), "An edit was left with no outcome."
        # A file with a failed edit is half done, and a check would blame it for that.
        changes = self._overlay.changes(besides=ledger.failed_paths)
        reviewer = Reviewer(self._overlay, ledger, options.checks, options.note_syntax)
        for change in changes:
            reviewer.review(change, edits, self._limits.file_bytes)
        if ledger.failures:
            return sorted({f.number: f for f in ledger.failures}.values(), key=lambda f: f.number)
        return Plan(
            tuple(changes), self._overlay.diff(changes), (*notes, *ledger.notes), tuple(used)
        )

    def _attempt(self, edit: Edit, number: int) -> Edit:
        """Apply one edit or record its failure. Returns it with the path that was really used."""
        path = edit.path
        self._to_come[edit] -= 1
        try:
            if isinstance(edit, Hunk) and changes_nothing(edit) and not self._lost_its_marks(edit):
                self._ledger.skip(edit, number, say("changes_nothing"))
                return edit
            _refuse_invalid_text(as_block(edit).updated)
            if placeholder := self._together.placeholders.get(number):
                raise Refusal("placeholder", placeholder)
            if isinstance(edit, Hunk) and (paths := self.targets.selected_by(edit)) is not None:
                self._in_each_file(edit, paths, number)
                return edit
            used, path, fact = self.targets.of(edit)
            self._ledger.note(edit.path, number, fact)
            self._apply(used, path, number)
            return used
        except Refusal as refusal:
            failure = refusal.failure(edit, number)
        except TargetError as error:
            failure = Failure(
                edit, error.cause, number=number, rule=error.rule or error.cause, detail=str(error)
            )
        except PathEscapeError as error:
            cause: Cause = "denied" if isinstance(error, PathDeniedError) else "outside_root"
            failure = Failure(edit, cause, number=number, rule=cause, detail=str(error))
        self._ledger.fail(failure, path)
        return edit

    def _lost_its_marks(self, hunk: Hunk) -> bool:
        """A diff's context that is not in the file was meant as a change."""
        quotes = hunk.in_order and hunk.search.strip()
        return bool(quotes) and not self.targets.places(hunk.path, hunk.search)

    def _apply(self, edit: Edit, path: str, number: int) -> None:
        self._rules.check_change(path)
        self._rules.check_change(normalized(edit.path))  # It may be a link to another file.
        match edit:
            case Hunk():
                self._hunk(edit, path, number)
            case PartEdit():
                self._part(edit, path, number)
            case WriteFile():
                self._write(edit, path, number)
            case DeleteFile():
                self._delete(edit, path, number)
            case MoveFile():
                self._move(edit, path, number)
            case Consent():
                raise Refusal("nothing_to_rewrite")

    def _put(self, path: str, content: Content | None, number: int) -> None:
        debug("%s: edit %d applies", path, number)
        self._overlay.put(path, content)
        self._ledger.written[path].append(number)

    def _existing(self, path: str) -> Content:
        content = self._overlay.get(path)
        if content is None:
            hinted = self._ledger.wants_hints
            if "*" in path:
                raise Refusal("glob_without_replace_all")
            raise Refusal("no_such_file", other_paths=self.targets.near(path) if hinted else ())
        return content

    def _hunk(self, hunk: Hunk, path: str, number: int) -> None:
        creates = not (hunk.search or hunk.in_order or hunk.anchors or (hunk.line or 1) > 1)
        is_new = creates and self._overlay.get(path) is None
        content = self._overlay.new_content() if is_new else self._existing(path)
        if appends(hunk) and content.data:
            self._together.refuse_unplaced(hunk, number)
            if self._together.are_appended(hunk.path, content.document.original.body):
                return self._ledger.skip(hunk, number, say("already_appended"))
        if hunk.line and hunk.match == "literal":  # It has only a number to go by.
            seen.refuse_changed_file(self._options.seen, content)
        self._together.refuse_lost_move(hunk)
        self._together.refuse_clash(hunk, lambda: content.document.original.body)
        document = content.document_for(hunk, path)
        if content.cells:
            content.cells.guard_markers(hunk)
        if hunk.match == "all":
            self._count_places(hunk, document)
        copies = Copies(self._applied[hunk], self._to_come[hunk])
        from_git = bool(hunk.blob) and not copies.before and content.has_git_id(hunk.blob or "")
        take_first = self._options.take_first
        placed = place(document, hunk, number, copies, take_first=take_first, from_git=from_git)
        if placed is None and copies.before:
            return self._ledger.skip(hunk, number, say("repeated"))
        if placed is None:
            raise self._miss(document, hunk, path)
        self._applied[hunk] += 1
        if placed.splice is None:
            self._together.note_skip(hunk)
        return self._carry_out(hunk, placed, content, document, path, number)

    def _carry_out(
        self,
        edit: Hunk | PartEdit,
        placed: Placed,
        content: Content,
        document: Document,
        path: str,
        number: int,
    ) -> None:
        if placed.splice is None:
            return self._ledger.skip(edit, number, placed.note)
        seen.refuse_changed_lines(self._options.seen, content, document, edit, placed)
        carry_out(document, placed)
        content.keep(document, number, placed.splice[:2])
        self._put(path, content, number)
        if placed.doubt:
            self._ledger.doubts[number] = placed.doubt
        return self._ledger.note(edit.path, number, placed.note)

    def _miss(self, document: Document, hunk: Hunk, path: str) -> Refusal:
        if not self._ledger.wants_hints:
            return Refusal("no_match")
        refusal = diagnose.not_found(document, prepared(document, hunk))
        refusal.findings["other_paths"] = self.targets.holding(hunk.search, besides=path)
        return refusal

    def _count_places(self, hunk: Hunk, document: Document) -> None:
        """A few edits with `replace_all` can double a file each time."""
        count = document.text.body.count(hunk.search)
        self._places += count
        self._replaced_bytes += count * len(hunk.replace)
        if self._places > _MOST_PLACES or self._replaced_bytes > self._limits.file_bytes:
            most = min(_MOST_PLACES, self._limits.file_bytes // max(1, len(hunk.replace)))
            raise Refusal("too_many_places", most)

    def _in_each_file(self, hunk: Hunk, paths: list[str], number: int) -> None:
        holders = [path for path in paths if self.targets.holds(path, hunk.search)]
        found = {}
        for path in holders if hunk.whole_word is None or hunk.whole_word else ():
            document = self._existing(path).document_for(hunk, path)
            if document.text.body.count(hunk.search) <= _MOST_PLACES:
                found[path] = everywhere.occurrences(document, replace(hunk, path=path))
        everywhere.refuse_mixed(hunk, found)
        holders = [p for p in holders if p not in found or everywhere.chosen(hunk, found[p])]
        if not holders:
            raise Refusal("no_match_in_glob", len(paths))
        for path in holders:
            try:
                self._apply(replace(hunk, path=path), self.targets.resolve(path), number)
            except Refusal as refusal:
                refusal.findings["other_paths"] = (path,)
                raise

    def _part(self, edit: PartEdit, path: str, number: int) -> None:
        content = self._existing(path)
        document = content.document_for(edit, path)
        placed = place(document, edit, number)
        assert placed
        if not edit.move_to:
            return self._carry_out(edit, placed, content, document, path, number)
        body, part = document.text.body, part_of(document, edit)
        name, target = actions.named(document, edit, part), self.targets.resolve(edit.move_to)
        self._rules.check_change(target)
        self._carry_out(edit, placed._replace(note=None), content, document, path, number)
        arrival = self._overlay.get(target) or self._overlay.new_content()
        into = arrival.document_for(edit, target)
        lines, end = actions.moved(body, edit, part, into.text.body), len(into.text.body)
        into.text.codec.encode(lines)
        if again := defined_again(target, into.text.body, lines):
            raise Refusal("moves_onto_definition", target, again)
        if target.endswith(".json"):  # A key cannot stand at its end.
            self._ledger.doubts[number] = Doubt("part_breaks_syntax")
        if arrival.source is None and not end:
            into.text = into.text._replace(newline=document.text.newline)
        into.splice(end, end, lines, number)
        arrival.keep(into, number)
        self._put(target, arrival, number)
        count = body.count("\n", part.start, part.end)
        there = actions.line_range(into.text.body.count("\n") - count + 1, count)
        return self._ledger.note(edit.path, number, say("moved_part", name, target, there))

    def _write(self, edit: WriteFile, path: str, number: int) -> None:
        existing, known = self._overlay.get(path), self._options.seen
        if existing and not (edit.overwrite or edit.rewrite):
            raise Refusal("file_exists", path)
        content = existing or self._overlay.new_content()
        document = content.document_for(edit, path)
        old, new = document.text.body, terminated(with_lf(edit.text)).removeprefix("\ufeff")
        # The model is shown LF whatever the file has, so only a CR can ask for other line endings.
        sets_endings = "\r\n" in edit.text and document is content.document
        if existing and old == new and not (sets_endings and edit.text != document.text.to_str()):
            is_as_sent = edit.text == document.text.to_str()
            return self._ledger.skip(
                edit, number, say("changes_nothing" if is_as_sent else "keeps_endings")
            )
        seen.refuse_changed_file(known, content)
        needs_view = known and self._options.rewrite_only_seen and not edit.rewrite
        if known and needs_view and not seen.has_all_of(known, content):
            raise Refusal("loses_unseen")
        if not declared(new):  # Otherwise `keep` tries the encoding that it declares.
            content.document.text.codec.encode(new)
        replaced = old or self._overlay.deleted_text(path)
        moved = self._moved_from(old, number)
        if doubt := rewrites.judge(document, edit, path, replaced, new, moved):
            self._ledger.doubts[number] = doubt
        if existing and not sets_endings:
            document.splice(0, len(old), new, number)
        else:
            document.rewrite(
                Text.from_str(
                    edit.text.removeprefix("\ufeff") if existing else edit.text, document.text.codec
                ),
                number,
            )
        content.keep(document, number)
        return self._put(path, content, number)

    def _moved_from(self, text: str, number: int) -> Counter[str]:
        """The lines of `text` that the edits other than this one add."""
        lines = set(normalized_lines(text)) if len(self._edits) > 1 else ()
        return Counter({x: self._all_added[x] - self._added[number - 1][x] for x in lines})

    @cached_property
    def _added(self) -> list[Counter[str]]:
        return rewrites.lines_added(self._edits, self.targets.original_text)

    @cached_property
    def _all_added(self) -> Counter[str]:
        return Counter(line for added in self._added for line in added.elements())

    def _delete(self, edit: DeleteFile, path: str, number: int) -> None:
        content = self._existing(path)
        seen.refuse_changed_file(self._options.seen, content)
        if edit.text is not None:
            quoted = edit.text.removeprefix("\ufeff")
            document = content.document_for(WriteFile(path, quoted), path)
            if normalized_lines(document.text.body) != normalized_lines(quoted):
                findings = diagnose.not_found(document, Hunk(path, quoted, "")).findings
                raise Refusal("deletion_misquotes", **findings)
        self._put(path, None, number)

    def _move(self, edit: MoveFile, path: str, number: int) -> None:
        content, target = self._existing(path), self.targets.destination(edit, path)
        if target == path:
            return self._ledger.skip(edit, number, say("changes_nothing"))
        self._rules.check_change(target)
        if self._overlay.get(target):
            raise Refusal("file_exists", target)
        self._put(target, content, number)
        self._overlay.put(path, None)
        self._ledger.written[target][-1:-1] = self._ledger.written.pop(path, [])
        return None


def changes_nothing(hunk: Hunk) -> bool:
    is_ordinary = hunk.final_newline is None and hunk.divider is None
    return is_ordinary and bool(hunk.search) and hunk.search == hunk.replace


def _refuse_invalid_text(text: str) -> None:
    if "\0" in text:
        raise Refusal("nul_in_text")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Refusal("lone_surrogate") from None
