"""Run a language's tree-sitter query, which finds the definitions for the map and for symbols.

A pattern in `patterns/` captures a definition's `@name`, and the whole of it as one of:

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
from functools import cache, cached_property
from importlib import resources
from typing import TYPE_CHECKING, NamedTuple

from .languages import Language, load_grammar

if TYPE_CHECKING:
    from tree_sitter import Node, Query

LONGEST_NAME = 100
_KINDS = frozenset({"type", "block", "function", "value", "suite", "test", "export"})
_PADDING = re.compile(r"(?<=[(\[]) |,? (?=[)\]])")


class Captured(NamedTuple):
    node: "Node"
    kind: str
    name: "Node"
    body: "Node | None"


@cache
def query_for(language: Language) -> "DefinitionQuery":
    """Raises ImportError if the wheel is missing, and ValueError if the binding rejects it."""
    return DefinitionQuery(language)


class DefinitionQuery:
    def __init__(self, language: Language) -> None:
        self._grammar, self._depth = load_grammar(language), language.depth
        folder = resources.files(__package__) / "patterns"
        self._patterns = "".join(
            (folder / f"{name}.scm").read_text("utf-8") for name in language.queries.split()
        )
        shape = self._grammar.semantic_version, self._grammar.parse_state_count, self._patterns
        self.fingerprint = zlib.crc32(repr(shape).encode())

    @cached_property
    def _query(self) -> "Query":
        from tree_sitter import Query

        return Query(self._grammar, self._patterns)

    def parse(self, source: bytes) -> "Node":
        from tree_sitter import Parser

        return Parser(self._grammar).parse(source).root_node

    def nested(self, root: "Node") -> Iterator[tuple[Captured, int]]:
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

    def _matches(self, root: "Node") -> list[Captured]:
        from tree_sitter import QueryCursor

        cursor = QueryCursor(self._query)
        cursor.set_max_start_depth(self._depth)
        found = cursor.matches(root)
        matches: dict[tuple[int, int], Captured] = {}
        for _, captures in sorted(found, key=lambda match: (match[0], "body" not in match[1])):
            (kind,) = _KINDS.intersection(captures)
            node = captures[kind][0]
            body = captures["body"][0] if "body" in captures else node.child_by_field_name("body")
            place = node.start_byte, -node.end_byte
            matches.setdefault(place, Captured(node, kind, captures["name"][0], body))
        return [matches[place] for place in sorted(matches)]


def _has_members(match: Captured) -> bool:
    if match.kind == "value":
        return match.body is not None and match.body.type == "object"
    return match.kind in ("type", "block", "suite")


def name_of(node: "Node", source: bytes) -> str:
    if node.type == "identifier":
        return source[node.start_byte : node.end_byte].decode(errors="replace")[:LONGEST_NAME]
    # C and C++ wrap a name in its pointers, parameters and scopes.
    while node.type.endswith(("_declarator", "qualified_identifier")) and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return one_line(source[node.start_byte : node.end_byte])[:LONGEST_NAME]


def one_line(source: bytes) -> str:
    line = " ".join(source.decode(errors="replace").split())
    return _PADDING.sub("", line) if b"\n" in source.rstrip() else line
