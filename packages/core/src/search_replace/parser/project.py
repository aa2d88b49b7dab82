"""What a parser may ask about the files, when the reply alone cannot show that a name is one."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Project(Protocol):
    @property
    def shown(self) -> Sequence[str]:
        """The files that the model was shown."""

    def has(self, path: str) -> bool:
        """Whether a file or a folder is at this path."""

    def has_namesake(self, name: str) -> bool:
        """Whether a file in any folder has this name."""

    def text(self, path: str) -> str | None: ...

    def places(self, path: str, search: str) -> int:
        """How often these lines stand in the file: 0, 1, or 2 for more."""


class Unknown(NamedTuple):
    """The project of a caller who only parses."""

    shown: Sequence[str] = ()

    def has(self, path: str) -> bool:
        return path in self.shown

    def has_namesake(self, name: str) -> bool:
        return any(f"/{path}".endswith(f"/{name}") for path in self.shown)

    def text(self, path: str) -> str | None:
        return None

    def places(self, path: str, search: str) -> int:
        return 0


UNKNOWN = Unknown()
