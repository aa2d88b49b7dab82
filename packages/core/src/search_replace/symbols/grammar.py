"""The definitions of a language that tree-sitter parses: those that the map prints."""

import re
from bisect import bisect_left
from itertools import accumulate
from typing import TYPE_CHECKING

from .languages import BINDING, Language, install_advice
from .queries import Captured, name_of, one_line, query_for
from .symbol import Symbol, SymbolError

if TYPE_CHECKING:
    from tree_sitter import Node

# A grammar may put a decorator or a modifier in a node around its definition, on a line above it.
_WRAPPERS = frozenset(
    {
        "template_declaration",
        "export_statement",
        "field_declaration",
        "const_declaration",
        "linkage_specification",
    }
)
_ABOVE = re.compile(r".*comment|decorator|attribute_item|attribute_list|annotation")
_QUALIFIED = re.compile(
    r"member_expression|\w+_index_expression|qualified_identifier|scope_resolution"
)
_REST_OF_LINE = re.compile(rb"[ \t;,]*+(?:(?://|#|--).*|/\*.*\*/[ \t]*)?$", re.MULTILINE)


def symbols(language: Language, text: str) -> list[Symbol]:
    try:
        query = query_for(language)
    except (ImportError, ValueError):
        advice = install_advice(language.extra, [BINDING, language.wheel])
        raise SymbolError("grammar_missing", language.name, advice) from None
    source = text.encode(errors="replace")
    root = query.parse(source)
    nested = list(query.nested(root))
    names = sorted(match.name.start_byte for match, _ in nested)
    offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    found, paths = list[Symbol](), list[tuple[str, ...]]()
    for match, holder in nested:
        above = paths[holder] if holder >= 0 else ()
        paths.append((*above, *_path(match, source)))
        if match.kind == "export":
            continue
        node = _statement(match.node, names)
        first = _with_what_is_above(root, node, source)
        last = _heredoc_below(root, node, source) or _last_code(node)
        row, column = last.end_point
        end = last.end_byte - (column == 0)  # A C macro takes in its line break.
        has_own_lines = _starts_line(first, source) and bool(_REST_OF_LINE.match(source, end))
        path = (*above, _title(match, source)) if match.node.type == "impl_item" else paths[-1]
        lines = offsets[first.start_point[0]], min(len(text), offsets[row + (column > 0)])
        found.append(Symbol(path, match.kind, *lines, has_own_lines))
    return found


def _path(match: Captured, source: bytes) -> list[str]:
    """A method that is defined outside its type, as in Go, C++ or Lua, is named with that type."""
    name, node = name_of(match.name, source), match.name
    if match.kind in ("suite", "test"):
        return [name.strip("\"'`")]
    if receiver := match.node.child_by_field_name("receiver"):
        return [*re.findall(r"(\w+)(?:\[.*\])?\s*\)$", _text(receiver, source)), name]
    while node.type.endswith("_declarator") and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    node = node.parent if node.parent and _QUALIFIED.fullmatch(node.parent.type) else node
    if _QUALIFIED.fullmatch(node.type):
        *holders, _ = re.split(r"::?|\.", re.sub(r"<[^<>]*>", "", _text(node, source)))
        return [*(holder for holder in holders if holder not in ("", "prototype")), name]
    return [name.partition("<")[0] if match.kind == "block" else name]


def _title(match: Captured, source: bytes) -> str:
    """Rust's `impl Show for Cart`, which `Cart` alone would confuse with the type."""
    trait = match.node.child_by_field_name("trait")
    return " ".join(
        ["impl", *([_text(trait, source), "for"] if trait else []), *_path(match, source)]
    )


def _text(node: "Node", source: bytes) -> str:
    return one_line(source[node.start_byte : node.end_byte])


def _statement(node: "Node", names: list[int]) -> "Node":
    """The node with its `export const` and the like, unless that declares something else too."""

    def names_in(each: "Node") -> int:
        return bisect_left(names, each.end_byte) - bisect_left(names, each.start_byte)

    while (parent := node.parent) and parent.parent and names_in(parent) == names_in(node):
        starts_with_it = parent.start_point[0] == node.start_point[0] or parent.type in _WRAPPERS
        if not starts_with_it or parent.end_point[0] != node.end_point[0]:
            break
        if sum(child.type == node.type for child in parent.named_children) > 1:
            break
        node = parent
    return node


def _heredoc_below(root: "Node", node: "Node", source: bytes) -> "Node | None":
    """Ruby's grammar puts the text of `USAGE = <<~END` after the statement, and not in it."""
    rest = _REST_OF_LINE.match(source, node.end_byte)
    below = root.descendant_for_byte_range(rest.end(), rest.end() + 1) if rest else None
    while below and below.type.startswith("heredoc_") and below.type != "heredoc_body":
        below = below.parent
    return below if below and below.type == "heredoc_body" else None


def _last_code(node: "Node") -> "Node":
    """A body that ends by indentation, as in Scala, takes in the next definition's comment."""
    while code := [child for child in node.children if not child.type.endswith("comment")]:
        if code[-1].end_byte < node.end_byte and not node.type.startswith("indented_"):
            break
        node = code[-1]
    return node


def _with_what_is_above(root: "Node", first: "Node", source: bytes) -> "Node":
    """The first of the decorators and comments right above a node, with no blank line between."""
    while True:
        end = first.start_byte
        while end and source[end - 1 : end].isspace():
            end -= 1
        above = root.descendant_for_byte_range(end - 1, end) if end else None
        leading = None
        while above and above.start_byte < end and above.end_byte <= first.start_byte:
            leading = above if _ABOVE.fullmatch(above.type) else leading
            above = above.parent
        if leading is None or source.count(b"\n", end, first.start_byte) > 1:
            return first
        is_about_the_file = source.startswith((b"#!", b"//!", b"/*!"), leading.start_byte)
        if is_about_the_file or not _starts_line(leading, source):
            return first
        first = leading


def _starts_line(node: "Node", source: bytes) -> bool:
    column = node.start_point[1]
    return column < 200 and not source[node.start_byte - column : node.start_byte].strip()
