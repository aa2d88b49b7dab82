"""The tools for a host that sees one call at a time, and neither the reply nor the conversation."""

import threading
from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, Self, Unpack

from ..errors import UsageError
from .events import Calls
from .flow import Flow
from .host import Host
from .options import ChatOptions, Root
from .retry.state import RunState
from .step import Report
from .tools.tool import Tool, decoded

_HOST = Host(sees_run=False, can_send_back=False, writes_prompt=False, sees_stream=False)
_PAGE_BYTES = 11_000
_MOST_MARKS = 5000


class Toolbox:
    """Offer `tools`, and answer each call with `call`. Safe to share between threads.

    Each edit call stands alone: it applies whole or not at all, and nothing is held for the next.
    The toolbox remembers what it has shown, so use one for each conversation. `model` is the name
    by which `edit_tool="auto"` chooses.
    """

    def __init__(
        self, root: Root, *, model: str | None = None, **options: Unpack[ChatOptions]
    ) -> None:
        if of_flow := {"mode", "commit", "hold", "chat_mode"}.intersection(options):
            raise UsageError(f"There is no option {min(of_flow)!r} here. Flow has it.")
        # Codex cuts the middle out of a result of over 12,000 bytes, and does not tell its server.
        options = {"page_bytes": _PAGE_BYTES, **options}
        self._flow = Flow(root, mode="tool", hold=False, **options).for_model(model)
        self._flow.refuse_unsupported(_HOST)
        self._model = model
        self._marks: list[str] = []
        self._lock = threading.Lock()

    def fresh(self, context: object = None) -> Self:
        """A toolbox for another conversation. A root that is a function is given `context`."""
        other = copy(self)
        other._flow = self._flow.for_context(context).for_model(self._model)
        other._marks, other._lock = [], threading.Lock()
        return other

    @property
    def instructions(self) -> str:
        """What the system prompt should say about the tools."""
        return self._flow.instructions

    @property
    def tools(self) -> list[Tool]:
        """The tools to offer, with the edit tool last."""
        return self._flow.tools

    def call(
        self,
        name: str,
        arguments: Mapping[str, Any] | str,
        *,
        dry_run: bool = False,
        label: str = "",
        texts: Iterable[str] | None = None,
    ) -> Report:
        """Run one call. Send the report's `message` back, as an error result if `is_error`.

        With `dry_run` an edit is only planned, and its diff is in the report's `account`. `label`
        names the write in the history. `texts` are what the model has read through other tools.
        """
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if tool is None:
            raise UsageError(f"There is no tool {name!r}.")
        if tool.is_edit(read := decoded(arguments)):
            flow = (self._flow.planning_only() if dry_run else self._flow).for_run(label)
            report = flow.handle(
                RunState(), Calls([arguments]), marks=self._marks, texts=texts
            ).report()
        else:
            shown = tool.function(read if isinstance(read, Mapping) else {})
            problem = str(shown) if shown.is_error else None
            report = Report("", problem, str(shown), None, shown.mark)
        if mark := report.mark:
            with self._lock:
                earlier = [each for each in self._marks[-_MOST_MARKS:] if each != mark]
                self._marks = [*earlier, mark]
        return report
