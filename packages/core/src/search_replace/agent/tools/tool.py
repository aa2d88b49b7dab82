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
from ...parser.arguments import Arguments as Fields
from ...parser.names import bare_path
from ...types import Edit
from ...words import say
from ..options import Config
from ..seen import Shown, complaint
from . import specs
from .listing import listing
from .reading import Reader
from .searching import search
from .specs import ToolSpec
from .viewing import Viewer

Arguments: TypeAlias = Mapping[str, Any]
_Read: TypeAlias = Callable[[Fields], Shown]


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
        viewer = Viewer(reader, config.page_bytes)
        offered: list[tuple[ToolSpec, _Read, bool]] = [
            (specs.VIEW_FILE, viewer.view, config.view_file or config.explore),
            (
                specs.SEARCH_FILES,
                partial(search, reader, config.page_bytes * 3 // 4),
                config.explore,
            ),
            (specs.LIST_FILES, partial(listing, reader), config.explore),
            (specs.MAP_REPO, partial(_map, reader), config.repo_map == "tool"),
        ]
        self.readers = [
            Tool(*spec, partial(_answer, spec, read)) for spec, read, wanted in offered if wanted
        ]
        # Its lines have numbers, which take room too.
        view = partial(_view, Viewer(reader, config.page_bytes * 3 // 4, numbered=True))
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


def _answer(spec: ToolSpec, read: _Read, arguments: Arguments) -> Shown:
    """An argument is honoured or refused, so that a tool never answers another question."""
    try:
        return read(Fields(arguments, list(spec.schema["properties"]), []))
    except ParseError as error:
        return complaint(str(error))


def _map(reader: Reader, given: Fields) -> Shown:
    focus = given.decoded(given.get("focus")) or []
    if not isinstance(focus, list):
        raise ParseError(say("focus_expected"))
    return Shown(reader.map(given.text("request"), [bare_path(str(path)) for path in focus]))


def _view(viewer: Viewer, arguments: Arguments) -> Shown:
    """The text editor's `view`: numbered lines of a file, or the files of a folder."""
    rest = {
        name: value for name, value in arguments.items() if name not in ("command", "view_range")
    }
    path, lines = arguments.get("path"), arguments.get("view_range") or [None, None]
    if not isinstance(lines, list | tuple) or len(lines) != 2:
        return complaint(say("view_range_expected"))
    if isinstance(path, str) and viewer.reader.is_folder(path):
        return _answer(specs.LIST_FILES, partial(listing, viewer.reader), rest)
    return _answer(
        specs.VIEW_FILE, viewer.view, {"start_line": lines[0], "end_line": lines[1], **rest}
    )
