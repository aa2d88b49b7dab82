"""Read a tool call's arguments in any shape that has only one possible meaning.

    {"path": "a.py", "edits": "[{\\"oldText\\": \\"1\\", \\"newText\\": \\"2\\"}]"}

That is a list sent as JSON text, with the path at the top and another tool's names for the fields.
Each such leniency is noted. JSON that is cut off is never mended, and an argument that is not
understood is an error, since it may hold the very text that was meant.
"""

import dataclasses
import json
import re
from collections.abc import Collection, Mapping

from ..errors import ParseError
from ..words import say
from .names import bare_path, forward_slashes

_OWN_NAMES = (
    *("delete", "command", "type", "diff", "insert_line", "symbol", "through", "whole_word"),
    *("insert_before", "insert_after", "indent", "rewrite"),
)
# Other tools' names for each field, in lower case and without underscores.
_ALIASES = {
    "path": "path filepath file filename targetfile relativepath",
    "search": "search oldstr oldstring oldtext old find searchtext oldcontent original",
    "replace": "replace newstr newstring newtext new replacement replacetext newcontent updated "
    "inserttext",
    "replace_all": "replaceall all",
    "content": "content contents filetext",
    "move_to": "moveto newpath renameto destination",
    "edits": "edits edit changes replacements",
    "input": "input patch",
    "start_line": "startline line linenumber",
    "end_line": "endline",
    **{name: name.replace("_", "") for name in _OWN_NAMES},
}
_FIELDS = {alias: field for field, aliases in _ALIASES.items() for alias in aliases.split()}
# These explain an edit or belong to its transport, and cannot change what it means.
_HARMLESS = re.compile(
    r"explan|reason|descri|instruct|comment|thought|title|summary|why|intent|purpose|note|rationale"
    r"|justif|message|label|goal|^(call)?id$|^ctx|^status$"
)
_TOLERATED = ("start_line", "end_line")
_MAY_BE_THE_TEXT = ("new", "old", "updated", "replace", "insert")
_DEFAULTS = ("replace", "str_replace", "edit", "update", "modify", "utf-8", "utf8")


class Arguments:
    """One object's fields under the kit's names, without those that are null."""

    def __init__(self, given: object, own: Collection[str], notes: list[str]) -> None:
        """`own` are the names that this tool declares. `notes` gains each leniency."""
        self.notes, self._values, self._names = notes, dict[str, object](), dict[str, str]()
        self._own = {_FIELDS.get(_plain(name), name): name for name in reversed(list(own))}
        for name, value in _mapping(self.decoded(given)).items():
            field = _FIELDS.get(_plain(name), name)
            if value is None or (field not in self._own and self._is_spare(name, value)):
                continue
            if field not in self._own:
                known = ", ".join(
                    f"`{each}`" for each in own if each not in _TOLERATED or "search" not in own
                )
                raise ParseError(say("unknown_argument", name[:40], known))
            if field in self._values and value in ("", self._values[field]):
                continue
            if self._values.get(field, "") != "":
                raise ParseError(say("arguments_disagree", self._names[field], name))
            self._values[field], self._names[field] = value, name
            if name not in own:
                notes.append(say("read_as", name, self._own[field]))

    def _is_spare(self, name: str, value: object) -> bool:
        """`language` says nothing about an edit, but would narrow a search."""
        explains = _HARMLESS.search(_plain(name)) and not _plain(name).startswith(_MAY_BE_THE_TEXT)
        is_label = (
            "language" in _plain(name) and "pattern" not in self._own and "glob" not in self._own
        )
        return not value or value in _DEFAULTS or bool(explains) or is_label

    def __contains__(self, field: str) -> bool:
        return field in self._values

    def get(self, field: str) -> object:
        return self._values.get(field)

    def decoded(self, value: object) -> object:
        """`value`, or what it says if it is JSON text for a list or an object."""
        if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
            return value
        try:
            decoded = json.loads(value, strict=False, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise ParseError(say("invalid_json", error)) from error
        self.notes.append(say("json_decoded"))
        return decoded

    def string(self, field: str) -> str:
        value = self._values.get(field)
        if not isinstance(value, str):
            raise ParseError(say("string_expected", self._own[field]))
        return value

    def text(self, field: str) -> str:
        """A string that may be left out."""
        return self.string(field) if field in self else ""

    def choice(self, field: str) -> bool | None:
        """A flag for which no answer is an answer of its own."""
        return None if self.get(field) in (None, "") else self.flag(field)

    def number(self, field: str) -> int:
        text = str(self.get(field) or 0).removesuffix(".0")  # Gemini sends no other kind.
        if not re.fullmatch(r"[-+]?[0-9]{1,9}", text):
            raise ParseError(say("whole_number_expected", self._own[field]))
        return int(text)

    def path(self, field: str = "path") -> str:
        given = self.string(field)
        path = bare_path(given)
        if path != forward_slashes(given):
            self.notes.append(say("path_without_marks", path))
        return path

    def flag(self, field: str) -> bool:
        value = self._values.get(field) or False
        if isinstance(value, str) and value.lower() in ("true", "false"):
            self.notes.append(say("text_read_as", self._own[field], value))
            return value.lower() == "true"
        if value not in (True, False):
            raise ParseError(say("flag_expected", self._own[field]))
        return bool(value)

    def count(self, field: str) -> int:
        value = self._values.get(field)
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}", value):
            self.notes.append(say("text_read_as", self._own[field], value))
            return int(value)
        if isinstance(value, float) and value.is_integer():
            value = int(value)  # Gemini's arguments have no other kind of number.
        if type(value) is not int or value < 0:
            raise ParseError(say("line_number_expected", self._own[field]))
        return value


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if any(fields[name] != value for name, value in pairs):
        raise ValueError("an object has one key twice")
    return fields


def _plain(name: str) -> str:
    return re.sub(r"[_\s-]", "", name.lower())


def _mapping(value: object) -> Mapping[str, object]:
    # The vendors' SDKs hand over Pydantic models and dataclasses.
    if dump := getattr(value, "model_dump", None):
        value = dump()
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if not isinstance(value, Mapping):
        raise ParseError(say("object_expected", type(value).__name__))
    return {str(name): each for name, each in value.items()}
