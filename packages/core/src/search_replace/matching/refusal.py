"""How the work on one edit ends when it cannot be done."""

from typing import TypedDict, Unpack

from ..types import Edit, Excerpt, Failure
from ..words import cause_of, say


class Findings(TypedDict, total=False):
    """The fields of a `Failure` that say more than its rule."""

    lines: tuple[int, ...]
    excerpts: tuple[Excerpt, ...]
    difference: tuple[str, str] | None
    earlier: int
    other_paths: tuple[str, ...]


class Refusal(Exception):
    """Raised with the id of a rule, and the values for its sentence. It becomes a `Failure`."""

    def __init__(self, rule: str, *values: object, **findings: Unpack[Findings]) -> None:
        self.fact, self.findings = say(rule, *values), findings

    def failure(self, edit: Edit, number: int) -> Failure:
        rule, detail = self.fact.id, str(self.fact)
        return Failure(
            edit, cause_of(rule), number=number, rule=rule, detail=detail, **self.findings
        )
