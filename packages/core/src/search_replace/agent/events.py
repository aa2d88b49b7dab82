"""What can happen in a run. A host turns its own hooks into these, for `Flow.handle`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..plan.plan import Plan, edit_from_dict, edit_to_dict
from ..types import Edit
from .options import Verdict


@dataclass(frozen=True)
class Event:
    """The base of the events. Each is plain data, which a durable engine can record."""

    def to_json(self) -> str:
        """The event as JSON text."""
        return json.dumps({"event": type(self).__name__, **vars(self)}, default=_plain)

    @staticmethod
    def from_json(text: str) -> "Event":
        """The event that `to_json` wrote."""
        fields = json.loads(text)
        if "edits" in fields:
            fields["edits"] = [edit_from_dict(edit) for edit in fields["edits"]]
        if isinstance(verdict := fields.get("verdict"), dict) and "saved_plan" in verdict:
            fields["verdict"] = Plan.from_json(verdict["saved_plan"])
        return _EVENTS[fields.pop("event")](**fields)


@dataclass(frozen=True)
class Reply(Event):
    """A reply with no edit call. With no text, it only says that the model has stopped."""

    text: str = ""
    final: bool = True
    """It calls no tool, so the model's turn would end here."""
    cut_off: bool = False
    can_ask: bool = True
    """The host can send the model back. If not, a file that it has broken only gets its note."""


@dataclass(frozen=True)
class Calls(Event):
    """The edit calls of one reply, which apply as one. A host can gather them with `plus`."""

    arguments: Sequence[Mapping[str, Any] | str] = ()
    """Those of each call that reached the tool. They may be raw JSON text."""
    text: str = ""
    """What the reply says beside its calls."""
    cut_off: bool = False
    expected: int = 0
    """How many edit calls the reply has. If the host stopped one, none of them is written."""

    def plus(self, arguments: Mapping[str, Any] | str) -> "Calls":
        """The same reply, with one more call that has arrived."""
        return replace(self, arguments=[*self.arguments, arguments])

    @property
    def is_complete(self) -> bool:
        """Whether every call of the reply has arrived."""
        return len(self.arguments) >= self.expected


@dataclass(frozen=True)
class Edits(Event):
    """A final reply that is parsed already."""

    edits: Sequence[Edit]


@dataclass(frozen=True)
class Unapplied(Event):
    """A reply whose text the host could not apply. If it has edits, the model is told so."""

    text: str
    why: Literal["beside_tool_calls", "output_rejected"]


@dataclass(frozen=True)
class Decision(Event):
    """The user's answer to a proposal. What is written is that plan, a part, or nothing."""

    verdict: Verdict
    """True, a reason to refuse, a part of the plan, or `{"only": [...]}` for `Plan.only`."""
    final: bool = False
    """The proposal came from a reply that ends the model's turn."""


@dataclass(frozen=True)
class End(Event):
    """The run ends, and the model cannot be asked again."""

    lost: bool = False
    """The last reply had edits that never reached the flow."""


_EVENTS = {kind.__name__: kind for kind in (Reply, Calls, Edits, Unapplied, Decision, End)}


def _plain(value: Any) -> dict[str, Any]:
    if isinstance(value, Plan):
        return {"saved_plan": value.to_json()}
    return edit_to_dict(value) if isinstance(value, Edit) else dict(value)
