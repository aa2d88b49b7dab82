"""An agent's options bound to its files, and from those, all that its model is given."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import takewhile
from typing import Any, Literal, Self, TypeAlias, Unpack

from ..editor.editor import Editor, engine_of, path_list
from ..errors import UsageError
from ..formats.registry import for_editor_model, get_format
from ..prompts import templates
from .options import ChatOptions, Config, Root
from .tools import specs
from .tools.reading import Reader
from .tools.specs import Exchange, ToolSpec

Message: TypeAlias = dict[str, Any]


class Setup:
    def __init__(
        self, root: Root, *, mode: Literal["text", "tool"] = "text", **options: Unpack[ChatOptions]
    ) -> None:
        config = Config(mode=mode, **options)
        examples = None if config.examples is None else tuple(config.examples)
        self._shown = path_list(config.files)
        self._config = replace(config, examples=examples)
        engine = engine_of(root if isinstance(root, Editor) else Editor(root))
        named = None if callable(config.format) else config.format
        self._engine = engine._replace(
            files=engine.files._replace(rules=engine.files.rules.also_denying(config.deny)),
            format=get_format(named or engine.format),
            chat_files=(*engine.chat_files, *self._shown),
        )
        self._reader = Reader(self._engine, config.map_tokens)
        if config.repo_map:
            _ = self._reader.repo_map  # So that a missing extra is reported now.

    def check(
        self, *, has_editor: bool = False, can_pause: bool = False, has_tools: bool = True
    ) -> None:
        """Refuse the options that the calling adapter cannot honour."""
        if has_editor != (self._config.chat_mode == "architect"):
            raise UsageError('chat_mode="architect" and editor_model go together.')
        if self.pauses and not can_pause:
            raise UsageError('approve="pause" is not possible here. Pass a function.')
        if not has_tools and (self.read_tools or self.edit_tool):
            raise UsageError("Tools need an agent to run them, and there is none here.")

    @property
    def pauses(self) -> bool:
        return self._config.approve == "pause"

    @property
    def max_retries(self) -> int:
        return self._config.max_retries

    def for_model(self, name: str | None) -> Self:
        """A copy whose format is settled, if that depends on the model which writes the edits."""
        if not callable(choose := self._config.format):
            return self
        if name is None:
            raise UsageError("The model's name is not known here. Pass format_for(name) instead.")
        settled = copy(self)
        settled._engine = self._engine._replace(format=get_format(choose(name)))
        return settled

    def _for_editor(self, description: str) -> Self:
        """The editor model's setup: the files that the architect names, and no other context."""
        editor, config = copy(self), self._config
        editor._shown = (*self._shown, *self._reader.named_in(description))
        format = for_editor_model(self._engine.format)
        editor._engine = self._engine._replace(format=format, chat_files=editor._shown)
        editor._config = Config(
            examples=config.examples,
            max_retries=config.editor_retries,
            on_failure=config.on_failure,
        )
        return editor

    @property
    def instructions(self) -> str:
        return specs.instructions(self._config.chat_mode, self.edit_tool, self._engine.format)

    def after(self, system: str | list[Any]) -> str | list[Any]:
        """The content of the user's system message, followed by the instructions."""
        if isinstance(system, list):
            return [*system, {"type": "text", "text": self.instructions}]
        return f"{system}\n\n{self.instructions}" if system else self.instructions

    @property
    def examples(self) -> list[Exchange]:
        """They never change, so they go first, where a prompt cache can reuse them."""
        format, given = self._engine.format, self._config.examples
        if self._config.chat_mode != "code":
            return []
        return specs.exchanges(format.examples if given is None else given, self.edit_tool, format)

    @property
    def shows_code(self) -> bool:
        return bool(self._shown) or self._config.repo_map == "prompt"

    def code(self, request: str) -> list[Exchange]:
        """The repository map for `request`, and the files as they are now."""
        shown = []
        if self._config.repo_map == "prompt" and (
            outline := self._reader.map({"request": request})
        ):
            shown.append(Exchange(templates.SHOW_MAP + outline, templates.SEEN))
        if self._shown:
            shown.append(
                Exchange(templates.SHOW_FILES + self._reader.listing(self._shown), templates.SEEN)
            )
        return shown

    def _taught(self, messages: Sequence[Message]) -> list[Message]:
        """`messages` with the rules, examples and code put in after the caller's system prompt."""
        system = list(takewhile(lambda m: m.get("role") in ("system", "developer"), messages))
        rest, taught = messages[len(system) :], self.instructions
        asked = [str(m.get("content")) for m in rest if m.get("role") == "user"]
        exchanges = self.code("".join(asked[-1:]))
        if not any(taught.strip() in str(message.get("content")) for message in system):
            exchanges = self.examples + exchanges
            # Some providers take one system message only.
            last = system.pop() if system else {"role": "system", "content": ""}
            system.append({**last, "content": self.after(last["content"])})
        turns = [(("user", e.request), ("assistant", e.reply)) for e in exchanges]
        return [
            *system,
            *({"role": r, "content": text} for turn in turns for r, text in turn),
            *rest,
        ]

    @property
    def edit_tool(self) -> ToolSpec | None:
        if self._config.mode == "text" or self._config.chat_mode == "ask":
            return None
        if self._config.chat_mode == "architect":
            return specs.REQUEST_EDITS
        if self._config.format is None and self._engine.format == get_format():
            return specs.APPLY_EDITS
        return specs.APPLY_TEXT

    @property
    def reads_text(self) -> bool:
        return self._config.mode == "text" and self._config.chat_mode != "ask"

    @property
    def read_tools(self) -> list[tuple[ToolSpec, Callable[[Mapping[str, Any]], str]]]:
        """The tools that only read, each with the function from its arguments to its result."""
        offered = (
            (specs.VIEW_FILE, self._reader.page, self._config.view_file),
            (specs.MAP_REPO, self._reader.map, self._config.repo_map == "tool"),
        )
        return [(spec, function) for spec, function, wanted in offered if wanted]
