"""How the work on one edit ends when it cannot be done."""

from typing import TypedDict, Unpack

from ..types import Cause, Excerpt


class Findings(TypedDict, total=False):
    """The fields of a `Failure` that say more than its cause."""

    detail: str
    lines: tuple[int, ...]
    excerpts: tuple[Excerpt, ...]
    difference: tuple[str, str] | None
    earlier: int
    other_paths: tuple[str, ...]


class Refusal(Exception):
    """The planner makes a `Failure` of it."""

    def __init__(self, cause: Cause, **findings: Unpack[Findings]) -> None:
        self.cause, self.findings = cause, findings
