"""A format pairs a parser with the prompt that teaches it."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache, partial

from ..errors import UsageError
from ..parser import auto, editblock, patch, udiff, whole
from ..parser.project import UNKNOWN, Project
from ..parser.reasoning import is_all_reasoning
from ..prompts import examples, templates
from ..prompts.examples import Example
from ..types import DEFAULT_FENCE, Edit, EditBlock, Fence, Parsed
from ..words import say

__all__ = ["Format", "get_format"]

_ALIASES = {"editblock": "diff-fenced"}
_EDITOR_FORMATS = ("diff", "diff-fenced", "whole", "udiff", "patch")
NAMES = (
    *("editblock", "diff", "diff-fenced", "udiff", "udiff-simple", "patch", "whole", "auto"),
    *(f"editor-{name}" for name in _EDITOR_FORMATS),
)


@dataclass(frozen=True, slots=True)
class Format:
    """An edit format: its parser, the rules that teach it, and example exchanges.

    Pass one of your own wherever a format's name goes.
    """

    name: str
    _: KW_ONLY
    parse: Callable[[str], Sequence[Edit | EditBlock] | Parsed]
    """From a reply to its edits, if any. Raises `ParseError` for a malformed one."""
    instructions: str = ""
    examples: Sequence[Example] = ()


def get_format(name: str | Format = "editblock", *, fence: Fence = DEFAULT_FENCE) -> Format:
    """The built-in format of this name. A `Format` is returned as it is."""
    if isinstance(name, Format):
        return name
    if not isinstance(name, str) or name not in NAMES:
        raise UsageError(f"Unknown format {name!r}. Choose one of: {', '.join(NAMES)}.")
    return _built_in(name, (fence[0], fence[1]))


def for_editor_model(format: Format) -> Format:
    """The variant of a built-in format for a model that only carries out a design."""
    name = f"editor-{_ALIASES.get(format.name, format.name)}"
    built_in = name in NAMES and format == get_format(format.name)
    return get_format(name) if built_in else format


@dataclass(frozen=True)
class _BuiltInParser:
    """Called as any format's parser is, but can also ask about the project's files."""

    parse: Callable[[str, Project], Parsed]
    sample: Callable[[str], str]
    """From a path to the outline of a well-formed edit of that file."""

    def __call__(self, reply: str) -> Parsed:
        return self.parse(reply, UNKNOWN)


def sample(format: Format, path: str) -> str | None:
    return format.parse.sample(path) if isinstance(format.parse, _BuiltInParser) else None


def read_reply(format: Format, reply: str, project: Project) -> Sequence[Edit | EditBlock] | Parsed:
    parse = format.parse
    if not isinstance(parse, _BuiltInParser):
        return parse(reply)
    parsed = parse.parse(reply, project)
    if not parsed.edits and is_all_reasoning(reply):
        return parsed._replace(notes=(*parsed.notes, say("all_reasoning")))
    return parsed


@lru_cache
def _built_in(name: str, fence: Fence) -> Format:
    base = _ALIASES.get(name, name)
    for_editor = base.startswith("editor-")
    blocks = partial(editblock.parse, fence=fence)
    table: dict[str, tuple[Callable[[str, Project], Parsed], str, examples.Writer | None]] = {
        "diff": (blocks, templates.DIFF, examples.diff),
        "diff-fenced": (blocks, templates.DIFF_FENCED, examples.diff_fenced),
        "udiff": (udiff.parse, templates.UDIFF, examples.udiff),
        "udiff-simple": (udiff.parse, templates.UDIFF_SIMPLE, None),
        "patch": (patch.parse, templates.PATCH, examples.patch),
        "whole": (partial(whole.parse, fence=fence), templates.WHOLE, examples.whole),
        "auto": (partial(auto.parse, fence=fence), templates.DIFF_FENCED, examples.diff_fenced),
    }
    parse, template, write = table[base.removeprefix("editor-")]
    role = templates.EDITOR if for_editor else templates.CODER
    return Format(
        name,
        parse=_BuiltInParser(parse, partial(examples.outline, write or examples.udiff, fence)),
        instructions=f"{role}\n{template.format(fence=fence)}",
        examples=examples.written_in(write, fence) if write and not for_editor else (),
    )
