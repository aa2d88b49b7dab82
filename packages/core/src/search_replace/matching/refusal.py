from typing import Any

from ..types import Cause


class Refusal(Exception):
    """Ends the work on one edit. The planner makes a `Failure` of it, with these fields."""

    def __init__(self, cause: Cause, **fields: Any) -> None:
        self.cause, self.fields = cause, fields
