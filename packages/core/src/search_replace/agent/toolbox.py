"""The tools for a host that sees one call at a time, and neither the reply nor the conversation."""

import threading
from collections.abc import Iterator, Mapping
from typing import Any, Unpack, cast

from ..errors import UsageError
from .flow import Flow
from .options import ChatOptions, Root
from .retry.state import RunState
from .step import Report
from .tools.tool import Tool, decoded

_NEED_A_RUN = (
    *("max_retries", "require_edits", "on_unresolved", "verify", "verify_rounds", "verify_timeout"),
    *("chat_mode", "examples", "files", "editor_retries", "on_preview", "mode", "hold", "commit"),
)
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
        if unsupported := [name for name in _NEED_A_RUN if name in options]:
            raise UsageError(f"{unsupported[0]} needs a host that can see the whole run.")
        if options.get("repo_map") == "prompt":
            raise UsageError('A toolbox writes no prompt. Use repo_map="tool".')
        # Both flows read each list, which may have come as a generator.
        options = cast(
            ChatOptions, {k: list(v) if isinstance(v, Iterator) else v for k, v in options.items()}
        )
        self._flow = Flow(root, mode="tool", hold=False, **options).for_model(model)
        self._flow.refuse_unsupported()
        self._dry = Flow(root, mode="tool", hold=False, commit=False, **options).for_model(model)
        self._marks: list[str] = []
        self._lock = threading.Lock()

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
    ) -> Report:
        """Run one call. Send the report's `message` back, as an error result if `is_error`.

        With `dry_run` an edit is only planned, and its diff is in the report's `account`. `label`
        names the write in the history.
        """
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if tool is None:
            raise UsageError(f"There is no tool {name!r}.")
        if tool.is_edit(read := decoded(arguments)):
            flow = (self._dry if dry_run else self._flow).for_run(label)
            report = flow.on_calls(RunState(), [arguments], marks=list(self._marks)).report()
        else:
            shown = tool.function(read if isinstance(read, Mapping) else {})
            problem = str(shown) if shown.is_error else None
            report = Report(RunState(mark=shown.mark).to_json(), problem, str(shown), None)
        if mark := report.mark:
            with self._lock:
                self._marks = [*self._marks[-_MOST_MARKS:], mark]
        return report
