"""Tell code from strings and comments, roughly and in any language, without a grammar.

What it says is only ever a reason to doubt an edit, never a reason to make one.
"""

import re

_PROSE_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc", ".tex", ".org")
# An apostrophe inside a word starts no string, unless the word is a prefix such as Python's `f`.
STRING = (
    r""""(?:[^"\\\n]|\\.)*+"|`(?:[^`\\\n]|\\.)*+`"""
    r"|(?:(?<!\w)|(?<=\b[bfru])|(?<=\b[bfr]{2}))'(?:[^'\\\n]|\\.)*+'"
)
LONG_STRING = (
    r"""(?s:\"\"\".*?\"\"\"|'''.*?'''|`[^`]*`"""
    r"""|<<[-~]?['"]?(?P<tag>[A-Z]{2,})\b(?:[^\n]*+\n){1,200}?[ \t]*(?P=tag)\b)"""
)
COMMENT = r"(?<!\S)(?:#(?![\w\[!{(])|//|-- ).*|/\*.*?(?:\*/|$)|<!--.*?(?:-->|$)"
_PASSAGE = r"""(?s)\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)|/\*(?<!\S..).*?(?:\*/|\Z)"""
_LONGEST_LINE = 2000
_LOOK_BACK = 20_000


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE_SUFFIXES)


def is_makefile(path: str) -> bool:
    return path.lower().endswith(("makefile", ".mk"))


def without_strings(line: str) -> str:
    return re.sub(rf"(\\.)|{STRING}", lambda found: found[1] or '""', line[:_LONGEST_LINE])


def code_of(line: str) -> str:
    """`line` with its strings emptied and without its comment."""
    return re.sub(rf"^\s+\* .*|{COMMENT}", "", without_strings(line))


def long_passages(text: str) -> list[tuple[int, int]]:
    """The spans of the strings and comments that `in_string_or_comment` follows across lines."""
    return [found.span() for found in re.finditer(_PASSAGE, text)]


def in_string_or_comment(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` begins inside one."""
    above, _, before = text[max(0, start - _LOOK_BACK) : start].rpartition("\n")
    before = before[-_LONGEST_LINE:]
    line = before + text[start : end + _LONGEST_LINE].partition("\n")[0][: 2 * _LONGEST_LINE]
    tokens = re.finditer(f"{STRING}|{COMMENT}", line)
    return (
        any(token.start() < len(before) < token.end() for token in tokens)
        or above.rfind("/*") > max(above.rfind("*/"), above.rfind('"'), above.rfind("'"))
        or any(text.count(quotes, 0, start) % 2 for quotes in ('"""', "'''"))
    )
