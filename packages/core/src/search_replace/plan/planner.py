"""Run a reply's edits in order, each on the result of the last, and gather what happened."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ..errors import PathDeniedError, PathEscapeError, TargetError
from ..files.guard import GuardedStore
from ..matching import diagnose, hunks
from ..matching.refusal import Refusal
from ..text.codec import decode
from ..text.document import Text
from ..text.lines import normalized_lines, terminated, with_lf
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
from . import known_files
from .overlay import Content, Overlay
from .plan import Plan

# Feedback has no room for more hints than this, and each costs a pass over the file.
_MOST_DIAGNOSED = 25


class PlanOptions(NamedTuple):
    checks: tuple[Check, ...] = ()
    encoding: str | None = None
    take_first: bool = False


class Footprint(NamedTuple):
    """What a hunk, applied alone, quotes and changes, as offsets in the unedited file."""

    quoted: tuple[int, int]
    changed: list[tuple[int, int]]


class Planner:
    """Good for one run."""

    def __init__(
        self, files: GuardedStore, settings: PlanOptions, chat_files: Sequence[str] = ()
    ) -> None:
        self._files, self._settings = files, settings
        self._overlay = Overlay(files, settings.encoding)
        self._known = known_files.KnownFiles(files, chat_files)
        self._resolve = cache(files.resolve)
        self._copies: Counter[Edit] = Counter()
        self._landed: set[Edit] = set()
        self._appended: defaultdict[str, str] = defaultdict(str)
        """All that the reply appends to each file. Only together can they be seen to be there."""
        self._notes: list[str] = []
        self._failures: list[Failure] = []
        self._edits_of: dict[str, list[int]] = {}

    def run(self, edits: Sequence[Edit], notes: Sequence[str] = ()) -> Plan | list[Failure]:
        self._copies.update(edits)
        for edit in edits:
            if isinstance(edit, Hunk) and _appends(edit):
                self._appended[edit.path] += terminated(with_lf(edit.replace))
        used = [self._attempt(edit, number) for number, edit in enumerate(edits, 1)]
        changes = self._overlay.changes()
        for change in changes:
            self._check(change, edits)
        if self._failures:
            return sorted(self._failures, key=lambda failure: failure.number)
        diff = self._overlay.diff(changes)
        return Plan(
            tuple(changes), diff, tuple(map(printable, (*notes, *self._notes))), tuple(used)
        )

    def exists(self, path: str) -> bool:
        try:
            return self._overlay.get(self._resolve(path)) is not None
        except (TargetError, PathEscapeError):
            return False

    def footprint(self, hunk: Hunk) -> Footprint | None:
        try:
            document = self._existing(self._resolve(hunk.path)).document
            hunk = hunks.prepared(document, hunk)
            landed = hunks.apply(document, hunk, 0, copies=1, take_first=False)
        except (Refusal, TargetError, PathEscapeError):
            return None
        changed = [(region.old_start, region.old_end) for region in document.regions]
        return Footprint(landed.span, changed) if landed else None

    def _attempt(self, edit: Edit, number: int) -> Edit:
        """Apply one edit or record its failure. Returns it with the path that was really used."""
        try:
            return self._apply(edit, number)
        except Refusal as refusal:
            failure = Failure(edit, refusal.cause, number=number, **refusal.fields)
        except TargetError as error:
            failure = Failure(edit, error.cause, number=number, detail=str(error))
        except PathEscapeError as error:
            denied = isinstance(error, PathDeniedError)
            failure = Failure(
                edit, "denied" if denied else "outside_root", number=number, detail=str(error)
            )
        self._failures.append(failure)
        return edit

    def _note(self, edit: Edit, number: int, remark: str | None) -> None:
        if remark:
            self._notes.append(f"{edit.path}: edit {number} {remark}.")

    def _apply(self, edit: Edit, number: int) -> Edit:
        if isinstance(edit, Hunk) and _changes_nothing(edit):
            self._note(edit, number, "was skipped: it changes nothing")
            return edit
        _refuse_invalid_text(edit)
        path = self._resolve(edit.path, follow=isinstance(edit, Hunk | WriteFile))
        match edit:
            case Hunk():
                if (
                    edit.search
                    and not self._overlay.get(path)
                    and (full := self._known.ending_with(path))
                ):
                    self._note(edit, number, f"went to {full}, the one known file of that name")
                    path = full
                    edit = replace(edit, path=full)
                self._hunk(edit, path, number)
            case WriteFile():
                self._write(edit, path, number)
            case DeleteFile():
                self._delete(edit, path)
            case MoveFile():
                path = self._move(edit, path)
        self._edits_of.setdefault(path, []).append(number)
        return edit

    def _existing(self, path: str) -> Content:
        content = self._overlay.get(path)
        if content is None:
            hinted = len(self._failures) < _MOST_DIAGNOSED
            raise Refusal("missing_file", other_paths=self._known.near(path) if hinted else ())
        return content

    def _hunk(self, hunk: Hunk, path: str, number: int) -> None:
        creates = not (hunk.search or hunk.in_order or hunk.anchors or (hunk.line or 1) > 1)
        content = (
            (self._overlay.get(path) or self._overlay.new_content())
            if creates
            else self._existing(path)
        )
        document = content.document
        repeated = hunk in self._landed
        if repeated and self._copies[hunk] == 0:
            return  # It went in together with its copies.
        from_git = hunk.blob and not repeated and content.has_git_id(hunk.blob)
        if from_git and hunks.apply_verbatim(document, hunk, number):
            self._landed.add(hunk)
            return
        ready = hunks.prepared(document, hunk)
        if _appends(hunk) and hunks.ends_with(document.original.body, self._appended[hunk.path]):
            self._note(hunk, number, "was skipped: it is already applied at the end")
            return
        copies = 0 if repeated else self._copies[hunk]
        landed = hunks.apply(
            document, ready, number, copies=copies, take_first=self._settings.take_first
        )
        if landed is None and repeated:
            self._note(hunk, number, "was skipped: it repeats an earlier edit")
        elif landed is None:
            raise self._miss(content, ready, path)
        else:
            self._overlay.put(path, content)
            self._note(hunk, number, landed.note)
            self._landed.add(hunk)
            if landed.places > 1:
                self._copies[hunk] = 0

    def _miss(self, content: Content, hunk: Hunk, path: str) -> Refusal:
        if len(self._failures) >= _MOST_DIAGNOSED:
            return Refusal("not_found")
        refusal = diagnose.not_found(content.document, hunk)
        others = [other for other in self._overlay.paths() if other != path]
        refusal.fields["other_paths"] = self._known.holding(hunk.search, others, besides=path)
        if content.document.text.codec.is_unknown:
            refusal.fields["detail"] = "The file is not UTF-8, so quote and change only ASCII text."
        return refusal

    def _write(self, edit: WriteFile, path: str, number: int) -> None:
        content = self._overlay.get(path)
        if content is None:
            content = self._overlay.new_content()
            codec = content.document.text.codec
            codec.encode(edit.text)
            content.document.rewrite(Text.from_str(edit.text, codec), number)
            self._overlay.put(path, content)
            return
        if not edit.overwrite:
            raise Refusal("file_exists", detail=path)
        document = content.document
        old, new = document.text.body, terminated(with_lf(edit.text)).removeprefix("\ufeff")
        hunks.refuse_unwritable(document, path, old, new)
        document.splice(0, len(old), new, number)

    def _delete(self, edit: DeleteFile, path: str) -> None:
        content = self._existing(path)
        if edit.text is not None:
            quoted = edit.text.removeprefix("\ufeff")
            if normalized_lines(content.document.text.body) != normalized_lines(quoted):
                detail = "A deletion must quote the whole file as it is, or none of it."
                refusal = diagnose.not_found(content.document, Hunk(path, quoted, ""))
                raise Refusal("not_found", **refusal.fields | {"detail": detail})
        self._overlay.put(path, None)

    def _move(self, edit: MoveFile, path: str) -> str:
        content, target = self._existing(path), self._resolve(edit.to, follow=False)
        if target != path:
            if self._overlay.get(target):
                raise Refusal("file_exists", detail=target)
            self._overlay.put(target, content)
            self._overlay.put(path, None)
            self._edits_of.setdefault(target, []).extend(self._edits_of.pop(path, []))
        return target

    def _check(self, change: FileChange, edits: Sequence[Edit]) -> None:
        """Judge a file's final state. An objection fails every edit that led to it."""
        numbers = self._edits_of.get(change.path)
        if change.after is None or not numbers or (objection := self._objection(change)) is None:
            return
        *others, last = numbers
        self._failures += [Failure(edits[n - 1], "released", number=n) for n in others]
        self._failures.append(Failure(edits[last - 1], "check", number=last, detail=objection))

    def _objection(self, change: FileChange) -> str | None:
        if len(change.after or b"") > self._files.file_bytes:
            return f"The file would be over the limit of {self._files.file_bytes} bytes."
        # A file with a failed edit is half done, and would be blamed for that.
        failed = {posixpath.normpath(failure.path) for failure in self._failures}
        content = self._overlay.get(change.path)
        if not self._settings.checks or content is None or failed & {change.path, content.source}:
            return None
        try:
            old = None if content.source is None else decode(content.data, content.encoding)[0]
        except TargetError:
            return None  # A binary file that was only moved.
        new = content.document.text.to_str()
        return next(
            filter(None, (check(change.path, old, new) for check in self._settings.checks)), None
        )


def _appends(hunk: Hunk) -> bool:
    return not (hunk.search or hunk.anchors or hunk.line or hunk.divider)


def _changes_nothing(hunk: Hunk) -> bool:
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
