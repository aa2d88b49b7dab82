"""Source text to definitions, with tree-sitter.

A pattern in `queries/` captures a definition's `@name`, and the whole of it as one of:

    @type       a class or the like; what it holds is listed under it
    @block      the same, but of no interest without a member, as is a Rust `impl`
    @function   what it holds is local, and left out
    @value      a constant or variable
    @suite      a group of tests, declared by a call
    @test       a test, declared by a call
    @export     a name passed on from another file; listed only if the file defines nothing

The signature ends at `@body`, or else at the node's `body` field. Where two patterns capture one
node, the first wins.
"""

import re
import zlib
from collections.abc import Iterator
from functools import cached_property
from importlib import resources
from typing import TYPE_CHECKING, NamedTuple

from ..checks.languages import Language, load_grammar
from .python_text import without_bodies, without_many_comments

if TYPE_CHECKING:
    from tree_sitter import Node, Query

_SIGNATURE_LENGTH = 100
_KINDS = frozenset({"type", "block", "function", "value", "suite", "test", "export"})
_LEADING_KEYWORDS = re.compile(rb"\b(?:[a-z]+ )+\Z")
_MAY_HOLD_NOISE = re.compile(rb"[@{#]|/[*/]|--|^\[")
_NOISE = re.compile(r".*comment|(marker_)?annotation|decorator|attribute_list")
# Grammars put a decorator inside its definition, in a node around it, or beside it.
_WRAPPERS = frozenset({"decorated_definition", "template_declaration"})
_DECORATORS = frozenset({"decorator", "attribute_item"})
_PADDING = re.compile(r"(?<=[(\[]) |,? (?=[)\]])")


class Definition(NamedTuple):
    name: str
    kind: str
    signature: str
    parent: int
    """The index of the definition that holds this one, or -1."""


class _Match(NamedTuple):
    node: "Node"
    kind: str
    name: "Node"
    body: "Node | None"


class Grammar:
    """Raises ImportError if the wheel is missing, and ValueError if the binding rejects it."""

    def __init__(self, language: Language) -> None:
        import tree_sitter

        self._grammar = load_grammar(language)
        self._parser = tree_sitter.Parser(self._grammar)
        self._depth = language.depth
        self._is_python = language.module == "python"
        folder = resources.files(__package__) / "queries"
        self._patterns = "".join(
            (folder / f"{name}.scm").read_text("utf-8") for name in language.queries.split()
        )
        shape = self._grammar.semantic_version, self._grammar.parse_state_count, self._patterns
        self.fingerprint = zlib.crc32(repr(shape).encode())

    @cached_property
    def _query(self) -> "Query":
        from tree_sitter import Query

        return Query(self._grammar, self._patterns)

    def outline(self, text: str) -> tuple[Definition, ...]:
        """The definitions in `text`, in source order. Not for two threads at once."""
        whole = text.encode(errors="replace")
        source, root = self._parse(without_bodies(whole) if self._is_python else whole)
        if self._is_python and root.has_error:
            source, root = self._parse(whole)
        definitions = [
            Definition(_name(match.name, source), match.kind, _signature(match, source), parent)
            for match, parent in self._nested(root)
        ]
        return _without_exports(definitions) or tuple(definitions)

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each definition's dotted name, first line and last line, in source order.

        Lines count from 1, end at "\\n", and include decorators. Not for two threads at once.
        """
        source, root = self._parse(text.encode(errors="replace"))
        names: list[str] = []
        spans = []
        for match, parent in self._nested(root):
            name = _name(match.name, source)
            names.append(f"{names[parent]}.{name}" if parent >= 0 else name)
            if match.kind != "export":
                spans.append((names[-1], *_lines(match.node)))
        return spans

    def _parse(self, source: bytes) -> tuple[bytes, "Node"]:
        if self._is_python:
            source = without_many_comments(source)
        return source, self._parser.parse(source).root_node

    def _nested(self, root: "Node") -> Iterator[tuple[_Match, int]]:
        """The matches that are not local, each with the index of the one that holds it, or -1."""
        holders: list[tuple[int, int]] = []  # the end and the index of each open definition
        listed = listed_to = 0
        for match in self._matches(root):
            if match.node.start_byte < listed_to:
                continue
            while holders and holders[-1][0] <= match.node.start_byte:
                holders.pop()
            yield match, holders[-1][1] if holders else -1
            if _has_members(match):
                holders.append((match.node.end_byte, listed))
                listed_to = (match.body or match.name).start_byte
            else:
                listed_to = match.node.end_byte
            listed += 1

    def _matches(self, root: "Node") -> list[_Match]:
        from tree_sitter import QueryCursor

        cursor = QueryCursor(self._query)
        cursor.set_max_start_depth(self._depth)
        found = cursor.matches(root)
        matches: dict[tuple[int, int], _Match] = {}
        for _, captures in sorted(found, key=lambda match: (match[0], "body" not in match[1])):
            (kind,) = _KINDS.intersection(captures)
            node = captures[kind][0]
            body = captures["body"][0] if "body" in captures else node.child_by_field_name("body")
            place = node.start_byte, -node.end_byte
            matches.setdefault(place, _Match(node, kind, captures["name"][0], body))
        return [matches[place] for place in sorted(matches)]


def _has_members(match: _Match) -> bool:
    if match.kind == "value":
        return match.body is not None and match.body.type == "object"
    return match.kind in ("type", "block", "suite")


def _lines(node: "Node") -> tuple[int, int]:
    while node.parent and node.parent.type in _WRAPPERS:
        node = node.parent
    first = node
    while (before := first.prev_named_sibling) and before.type in _DECORATORS:
        first = before
    row, column = node.end_point
    return first.start_point[0] + 1, row + (column > 0)  # a C macro takes in its line break


def _without_exports(definitions: list[Definition]) -> tuple[Definition, ...]:
    kept = [index for index, each in enumerate(definitions) if each.kind != "export"]
    if len(kept) == len(definitions):
        return tuple(definitions)
    moved = {old: new for new, old in enumerate(kept)}
    return tuple(
        definitions[old]._replace(parent=moved.get(definitions[old].parent, -1)) for old in kept
    )


def _name(node: "Node", source: bytes) -> str:
    if node.type == "identifier":
        return source[node.start_byte : node.end_byte].decode(errors="replace")[:_SIGNATURE_LENGTH]
    # C and C++ wrap a name in its pointers, parameters and scopes.
    while node.type.endswith(("_declarator", "qualified_identifier")) and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return _one_line(source[node.start_byte : node.end_byte])[:_SIGNATURE_LENGTH]


def _signature(match: _Match, source: bytes) -> str:
    start = match.node.start_byte
    if match.kind in ("suite", "test"):
        call = _one_line(source[start : match.name.end_byte])
        return _clipped(call + ")" * (call.count("(") > call.count(")")))
    end = match.body.start_byte if match.body else match.node.end_byte
    header = source[start:end]
    if _MAY_HOLD_NOISE.search(header):
        header = b"".join(_without_noise(match, source, end))
    # Words such as `export const` belong to the node above.
    before = source[max(start - 40, 0) : start].rpartition(b"\n")[2].lstrip()
    keywords = _LEADING_KEYWORDS.search(before) if before else None
    signature = _one_line(keywords[0] + header if keywords else header)
    # An empty body in Ruby or Lua is no node, so its `end` is still there.
    signature = (signature if match.body else signature.removesuffix(" end")).rstrip(" ;{\\")
    if signature.endswith("="):
        signature = signature[:-1].rstrip() if match.kind == "function" else signature + " ..."
    return _clipped(signature)


def _without_noise(match: _Match, source: bytes, end: int) -> Iterator[bytes]:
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


def _one_line(source: bytes) -> str:
    line = " ".join(source.decode(errors="replace").split())
    return _PADDING.sub("", line) if b"\n" in source.rstrip() else line


def _clipped(signature: str) -> str:
    if len(signature) <= _SIGNATURE_LENGTH:
        return signature
    head = signature[: _SIGNATURE_LENGTH - 3]
    parameters, comma, _ = head.rpartition(", ")
    return (parameters + comma or head) + "..."
