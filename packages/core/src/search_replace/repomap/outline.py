"""Source text to the definitions that the map lists, each with its signature."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..symbols.languages import Language
from ..symbols.queries import Captured, name_of, one_line, query_for
from .python_text import without_bodies, without_many_comments

if TYPE_CHECKING:
    from tree_sitter import Node

LONG_LINE = 250
_SIGNATURE_LENGTH = 100
_LEADING_KEYWORDS = re.compile(rb"\b(?:[a-z]+ )+\Z")
_MAY_HOLD_NOISE = re.compile(rb"[@{#]|/[*/]|--|^\[")
_NOISE = re.compile(r".*comment|(marker_)?annotation|decorator|attribute_list")


class Definition(NamedTuple):
    name: str
    kind: str
    signature: str
    parent: int
    """The index of the definition that holds this one, or -1."""


class Grammar:
    """Raises ImportError if the wheel is missing, and ValueError if the binding rejects it."""

    def __init__(self, language: Language) -> None:
        self._query, self._is_python = query_for(language), language.module == "python"
        self.fingerprint = self._query.fingerprint

    def outline(self, text: str) -> tuple[Definition, ...] | None:
        """The definitions in `text`, in source order. None if they are packed as in a bundle."""
        whole = text.encode(errors="replace")
        source, root = self._parse(without_bodies(whole) if self._is_python else whole)
        if self._is_python and root.has_error:
            source, root = self._parse(whole)
        matches = list(self._query.nested(root))
        if 2 * sum(match.node.start_point[1] > LONG_LINE for match, _ in matches) > len(matches):
            return None
        definitions = [
            Definition(name_of(match.name, source), match.kind, _signature(match, source), parent)
            for match, parent in matches
        ]
        return _without_exports(definitions) or tuple(definitions)

    def _parse(self, source: bytes) -> tuple[bytes, "Node"]:
        if self._is_python:
            source = without_many_comments(source)
        return source, self._query.parse(source)


def _without_exports(definitions: list[Definition]) -> tuple[Definition, ...]:
    kept = [index for index, each in enumerate(definitions) if each.kind != "export"]
    if len(kept) == len(definitions):
        return tuple(definitions)
    moved = {old: new for new, old in enumerate(kept)}
    return tuple(
        definitions[old]._replace(parent=moved.get(definitions[old].parent, -1)) for old in kept
    )


def _signature(match: Captured, source: bytes) -> str:
    start = match.node.start_byte
    if match.kind in ("suite", "test"):
        call = one_line(source[start : match.name.end_byte])
        return _clipped(call + ")" * (call.count("(") > call.count(")")))
    end = match.body.start_byte if match.body else match.node.end_byte
    header = source[start:end]
    if _MAY_HOLD_NOISE.search(header):
        header = b"".join(_without_noise(match, source, end))
    # Words such as `export const` belong to the node above.
    before = source[max(start - 40, 0) : start].rpartition(b"\n")[2].lstrip()
    keywords = _LEADING_KEYWORDS.search(before) if before else None
    signature = one_line(keywords[0] + header if keywords else header)
    # An empty body in Ruby or Lua is no node, so its `end` is still there.
    signature = (signature if match.body else signature.removesuffix(" end")).rstrip(" ;{\\")
    if signature.endswith("="):
        signature = signature[:-1].rstrip() if match.kind == "function" else signature + " ..."
    return _clipped(signature)


def _without_noise(match: Captured, source: bytes, end: int) -> Iterator[bytes]:
    """The source from the node's start to `end`, less comments, annotations and field lists."""
    position = match.node.start_byte
    pending = [match.node]
    while pending and (node := pending.pop()).start_byte < end:
        is_list = node.type in ("field_declaration_list", "enumerator_list")
        if is_list or _NOISE.fullmatch(node.type):
            yield source[position : node.start_byte] + (b"{...}" if is_list else b"")
            position = node.end_byte
        else:
            pending.extend(reversed(node.named_children))
    yield source[position:end]


def _clipped(signature: str) -> str:
    if len(signature) <= _SIGNATURE_LENGTH:
        return signature
    head = signature[: _SIGNATURE_LENGTH - 3]
    parameters, comma, _ = head.rpartition(", ")
    return (parameters + comma or head) + "..."
