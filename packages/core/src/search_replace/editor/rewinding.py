"""Carry out a rewind or a redo, all or nothing."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import SearchReplaceError, StaleFileError
from ..types import ApplyResult
from .engine import Engine

if TYPE_CHECKING:
    from ..files.history.history import History
    from ..files.history.reversal import Reversal


def take_back(
    engine: Engine, history: "History", choose: Callable[["History"], list["Reversal"]], label: str
) -> ApplyResult:
    """The records are chosen under the same lock as the write, so no other write comes between."""
    engine = engine._replace(history=history, label=label, step=os.urandom(4).hex())
    with engine.locked() as recovered:
        first, *rest = choose(history)
        results = [_write(engine, first)]
        try:
            results += [_write(engine, reversal) for reversal in rest]
        except SearchReplaceError:
            for reversal in history.redo() if label == "rewind" else ():
                _write(engine._replace(label="redo"), reversal)
            raise
    return replace(
        results[-1],
        changes=tuple(change for result in results for change in result.changes),
        diff="".join(result.diff for result in results),
        notes=(*recovered, *(note for result in results for note in result.notes)),
    )


def _write(engine: Engine, reversal: "Reversal") -> ApplyResult:
    changes, undoing, ids = reversal
    try:
        engine.confirm(changes)
    except StaleFileError as error:
        raise StaleFileError(f"Later work would be lost. {error}") from error
    return engine.write(engine.plan_of(changes), undoing, recovered=(), takes_back=ids)
