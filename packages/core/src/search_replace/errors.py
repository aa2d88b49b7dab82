"""The error family. `retryable` tells the model's mistakes from the caller's and the disk's."""

from collections.abc import Sequence
from typing import Any, ClassVar

from .types import ApplyResult, Cause, EditBlock, Failure, Outcome

__all__ = [
    "ApplyError",
    "EditsUnresolvedError",
    "LimitError",
    "MissingFilenameError",
    "ParseError",
    "PathDeniedError",
    "PathEscapeError",
    "SearchReplaceError",
    "StaleFileError",
    "StorageError",
    "TargetError",
    "UsageError",
]


class SearchReplaceError(ValueError):
    """The base of every error that the kit raises. `failures` lists the edits that did not fit."""

    retryable: ClassVar[bool] = False
    """True if the model can mend it, in which case `str(error)` is the feedback to send."""

    failures: tuple[Failure, ...] = ()
    rule: str = ""
    """The id of the rule that refused the reply as a whole, if one did."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Bypasses __init__, whose arguments differ from `args` in some subclasses.
        return type(self).__new__, (type(self), *self.args), self.__dict__


class ParseError(SearchReplaceError):
    """The reply is malformed or cut off, so none of it was applied."""

    retryable = True
    line: int | None = None
    """The line of the reply at which it goes wrong, from 1, if there is one."""
    incomplete: bool = False
    """True if the reply only stops too early, so that more text could make it valid."""

    def __init__(self, *args: object, line: int | None = None, incomplete: bool = False) -> None:
        super().__init__(*((f"Line {line}: {args[0]}", *args[1:]) if line and args else args))
        self.line, self.incomplete = line, incomplete
        self.rule = getattr(args[0], "id", "") if args else ""


class MissingFilenameError(ParseError):
    """An edit names no file."""


class LimitError(ParseError):
    """The reply is larger than `Limits` allows, or would take too long to read."""


class PathEscapeError(SearchReplaceError):
    """A path leads out of the root, or into a version control folder."""

    retryable = True


class PathDeniedError(PathEscapeError):
    """A path is ruled out by `allow` or `deny`."""


class ApplyError(SearchReplaceError):
    """Some edits did not fit. Nothing was written, unless `result` says what was."""

    retryable = True

    def __init__(
        self,
        message: str,
        failed: list[EditBlock],
        passed: list[EditBlock],
        updated_edits: list[EditBlock],
        *,
        failures: Sequence[Failure] = (),
        result: ApplyResult | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.failed = failed
        self.passed = passed
        self.updated_edits = updated_edits
        self.failures = tuple(failures)
        self.result = result


class EditsUnresolvedError(SearchReplaceError):
    """A retry loop ended with edits that never fitted. None of that reply was written."""

    reply: str | None = None
    """The model's last reply, which may be a question for the user."""
    messages: Sequence[Any] = ()
    """The conversation so far, in the host's own form, where the host has it."""
    outcome: Outcome | None = None
    """What the run had written before."""

    def __init__(self, message: str, *, failures: Sequence[Failure] = ()) -> None:
        super().__init__(message)
        self.failures = tuple(failures)


class StaleFileError(SearchReplaceError):
    """A file changed after it was read for this plan, or after the commit being undone."""


class StorageError(SearchReplaceError):
    """The disk or store failed, or its lock or journal is in the way."""


class UsageError(SearchReplaceError):
    """The caller passed something that the kit cannot use."""


class TargetError(SearchReplaceError):
    """A file cannot be read or written as asked. A store raises it, and the model is told why."""

    retryable = True

    def __init__(self, message: str, cause: Cause = "bad_target") -> None:
        super().__init__(message)
        self.cause, self.rule = cause, getattr(message, "id", "")
