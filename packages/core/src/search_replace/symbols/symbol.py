"""One definition, heading or key of a file."""

from typing import NamedTuple


class Symbol(NamedTuple):
    path: tuple[str, ...]
    """Its name, after those of what holds it: `("Cart", "total")`."""
    kind: str
    """Such as "type", "function", "value", "local", "heading" or "key"."""
    start: int
    end: int
    """The offsets of its whole lines, with its decorators and the comment right above it."""
    has_own_lines: bool = True
    """No other code stands on its first or its last line."""

    @property
    def name(self) -> str:
        return ".".join(self.path)


class SymbolError(Exception):
    """The id of the rule that refuses a name, and the values for its sentence."""

    def __init__(self, rule: str, *values: object) -> None:
        self.rule, self.values = rule, values
