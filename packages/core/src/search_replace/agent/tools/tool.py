"""A tool as one value, and the set of them that an agent's options ask for."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from ...editor.engine import Engine
from ...errors import ParseError
from ...formats import get_format
from ...parser import edits_from_anthropic, edits_from_openai, edits_from_tool
from ...types import Edit
from ..options import Config
from ..seen import Shown, complaint
from . import searching, specs
from .reading import Reader
from .specs import ToolSpec

Arguments: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Tool:
    """A tool to offer the model.

    For each call, ask `is_edit(arguments)`. Answer a call that is none with `function(arguments)`,
    which only reads and never raises for the model's mistakes. Gather the edit calls of one reply,
    and hand them to the flow together, as `Calls`.
    """

    name: str
    description: str
    schema: dict[str, Any]
    function: Callable[[Arguments], Shown]
    writes: bool = False
    """Whether any call of it can be an edit."""

    def is_edit(self, arguments: object) -> bool:
        """Whether this call changes files. Anthropic's editor also has a command that reads."""
        views = isinstance(arguments, Mapping) and arguments.get("command") == "view"
        return self.writes and not (views and self.name == specs.TEXT_EDITOR.name)

    def native(self, provider: str) -> dict[str, Any] | None:
        """The declaration by which "anthropic" or "openai" knows this tool, if it has one."""
        return specs.NATIVE.get(self.name, {}).get(provider)


class Tools:
    """The tools of one agent, for one model."""

    def __init__(self, config: Config, engine: Engine, reader: Reader) -> None:
        self.edit_spec = _edit_spec(config, engine)
        offered: list[tuple[ToolSpec, Callable[[Arguments], Shown], bool]] = [
            (specs.VIEW_FILE, reader.page, config.view_file or config.explore),
            (specs.SEARCH_FILES, partial(searching.search, reader), config.explore),
            (specs.LIST_FILES, partial(searching.listing, reader), config.explore),
            (specs.MAP_REPO, lambda given: Shown(reader.map(given)), config.repo_map == "tool"),
        ]
        self.readers = [Tool(*spec, function) for spec, function, wanted in offered if wanted]
        view = partial(_view, reader)
        self.editor = self.edit_spec and Tool(*self.edit_spec, view, writes=True)

    @property
    def dialect(self) -> str:
        """Whose terms the feedback on a call speaks in."""
        by_name = {specs.TEXT_EDITOR.name: "text editor", specs.APPLY_PATCH.name: "patch"}
        return by_name.get(self.edit_spec.name if self.edit_spec else "", "tool")

    @property
    def takes_text(self) -> bool:
        return self.edit_spec in (specs.APPLY_TEXT, specs.REQUEST_EDITS)

    def edits_of(self, arguments: object) -> list[Edit]:
        readers = {"text editor": edits_from_anthropic, "patch": edits_from_openai}
        if self.dialect == "patch" and isinstance(arguments, str) and "{" not in arguments[:1]:
            arguments = {"input": arguments}  # A custom tool's input is the patch itself.
        return readers.get(self.dialect, edits_from_tool)(arguments)


def decoded(arguments: Arguments | str) -> Arguments | str:
    """A call's arguments as an object. Text that is no JSON object stays as it is."""
    with suppress(ValueError, RecursionError):
        if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
            return dict(json.loads(arguments, strict=False))
    return arguments


def text_of(arguments: Arguments | str) -> str:
    arguments = decoded(arguments)
    text = arguments.get("text") if isinstance(arguments, Mapping) else None
    if not isinstance(text, str) or not text.strip():
        raise ParseError("`text` is required, and must be a string.")
    return text


def _edit_spec(config: Config, engine: Engine) -> ToolSpec | None:
    if config.mode == "text" or config.chat_mode == "ask":
        return None
    if config.chat_mode == "architect":
        return specs.REQUEST_EDITS
    vendors = {"str_replace": specs.TEXT_EDITOR, "apply_patch": specs.APPLY_PATCH}
    plain = config.format is None and engine.format == get_format()
    return vendors.get(config.edit_tool, specs.APPLY_EDITS if plain else specs.APPLY_TEXT)


def _view(reader: Reader, arguments: Arguments) -> Shown:
    """The text editor's `view`: numbered lines of a file, or the files of a folder."""
    path, lines = arguments.get("path"), arguments.get("view_range") or [1, -1]
    if not isinstance(lines, list | tuple) or len(lines) != 2:
        return complaint("`view_range` must be two line numbers.")
    if isinstance(path, str) and reader.is_folder(path):
        return searching.listing(reader, {"path": path})
    last = None if lines[1] == -1 else lines[1]
    return reader.page({"path": path, "start_line": lines[0], "end_line": last}, numbered=True)
