"""What the model is given before the conversation: its instructions and the examples.

Neither ever changes within a conversation, so providers can cache them.
"""

from typing import Any, NamedTuple, TypeAlias

from ..formats import Format, writes
from ..prompts import templates
from ..prompts.examples import SCENES
from ..types import EditBlock, Parsed, as_block
from .options import Config
from .tools import specs
from .tools.tool import Tools

Message: TypeAlias = dict[str, Any]


class Call(NamedTuple):
    """A tool call in an example, with its result."""

    id: str
    name: str
    arguments: dict[str, Any]
    result: str


class Exchange(NamedTuple):
    """A user's turn and the model's, which may call a tool before it replies."""

    request: str
    reply: str
    call: Call | None = None


class PromptBuilder(NamedTuple):
    config: Config
    format: Format
    tools: Tools

    @property
    def instructions(self) -> str:
        readers = ", ".join(f"`{tool.name}`" for tool in self.tools.readers)
        return self._task + (templates.READ_FIRST.format(tools=readers) if readers else "")

    @property
    def _task(self) -> str:
        tool = self.tools.edit_spec
        if self.config.chat_mode == "ask":
            return templates.ASK
        if self.config.chat_mode == "architect":
            return templates.ARCHITECT_TOOL if tool else templates.ARCHITECT
        for spec, text in (
            (specs.APPLY_EDITS, templates.TOOL),
            (specs.TEXT_EDITOR, templates.TEXT_EDITOR),
            (specs.APPLY_PATCH, templates.PATCH_TOOL),
            (specs.APPLY_TEXT, f"{self.format.instructions}\n{templates.TEXT_IN_TOOL}"),
        ):
            if tool is spec:
                return text
        return self.format.instructions

    def system_prompt(self, own: str | list[Any]) -> str | list[Any]:
        if isinstance(own, list):
            return [*own, {"type": "text", "text": self.instructions}]
        return f"{own}\n\n{self.instructions}" if own else self.instructions

    @property
    def examples(self) -> list[Exchange]:
        """A model that was trained on its tool needs none."""
        if self.config.chat_mode != "code" or self.tools.dialect != "tool":
            return []
        given = self.format.examples if self.config.examples is None else self.config.examples
        found = []
        for number, (request, reply) in enumerate(given, 1):
            # Nine letters and digits: the one form of id that every provider takes.
            call = self._call(f"example{number:02}", reply)
            found.append(Exchange(request, "Done." if call else reply, call))
        return found

    def _call(self, id: str, reply: str) -> Call | None:
        tool = self.tools.edit_spec
        parsed = self.format.parse(reply) if tool else []
        edits = parsed.edits if isinstance(parsed, Parsed) else parsed
        if not (tool and edits):
            return None
        result = writes.changed(list(dict.fromkeys(edit.path for edit in edits)))
        if self.tools.takes_text:
            return Call(id, tool.name, {"text": reply}, result)
        blocks = [edit if isinstance(edit, EditBlock) else as_block(edit) for edit in edits]
        items = [{"path": b.path, "search": b.original, "replace": b.updated} for b in blocks]
        pointing = (s.pointing for s in SCENES if s.pointing and list(s.edits) == blocks)
        return Call(id, tool.name, {"edits": list(next(pointing, items))}, result)
