"""What a run has done so far, as plain data that outlives a pause."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Written(NamedTuple):
    """A file's fingerprints before the run and after its last write."""

    before: str
    after: str
    moved_from: str | None = None


@dataclass(frozen=True, slots=True)
class Summary:
    root: str | None = None
    files: Mapping[str, Written] = field(default_factory=dict, hash=False)
    diff: str = ""
    notes: tuple[str, ...] = ()
    verified: bool | None = None
    verify_output: str = ""
    is_rejected: bool = False
    """Whether the last edits were."""
    reason: str = ""
    rejected_diff: str = ""
    asked_to_mend: tuple[str, ...] = ()
    """A fingerprint of the broken files, for each time that the model was asked to mend them."""
