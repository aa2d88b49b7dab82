"""Tell code from strings and comments, roughly and in any language, without a grammar.

What it says is only ever a reason to doubt an edit, never a reason to make one.
"""

import re

_PROSE_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc", ".tex", ".org")
_OF_C = ("//", "/*", "* ", "*/", "{/*")
_COMMENT_MARKS = {
    "c h cc cpp cxx hpp cs java kt scala swift go rs js jsx mjs cjs ts tsx css scss json": _OF_C,
    "py pyi rb sh bash pl r yml yaml toml": ("#",),
    "html xml svg vue svelte": ("<!--", "{#", "<%#", *_OF_C),
    "sql lua hs": ("--", "{-", *_OF_C),
    "ini cfg clj el lisp scm asm": (";", "#"),
    "tex erl m": ("%", *_OF_C),
    "rst": (".. ",),
    "bat cmd": ("REM ", "::"),
    "vb bas vim": ("'", '" '),
    "f90": ("!",),
    "ml fs cshtml": ("(*", "@*", *_OF_C),
}
"""What starts a comment's line, by the file's suffix."""
_ANY_MARK = ("#", "-- ", "; ", "<!--", "{#", "<%#", *_OF_C)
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
_LONGEST_LINE = 2000
_LOOK_BACK = 20_000


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE_SUFFIXES)


def is_comment(path: str, line: str) -> bool:
    """Whether a trimmed line is nothing but a comment, or a line of one."""
    suffix = path.rpartition(".")[2].lower()
    marks = next(
        (marks for known, marks in _COMMENT_MARKS.items() if suffix in known.split()), None
    )
    return line.startswith(marks or (("<!--",) if is_prose(path) else _ANY_MARK))


def name_joiners(path: str) -> str:
    """What else than letters, digits and `_` is part of a name. Elsewhere `$x` is a use of `x`."""
    if re.search(r"\.(?:[cm]?[jt]sx?|vue|html|java)$", path):
        return "$"
    return "-" if path.endswith((".clj", ".cljs", ".cljc", ".el", ".lisp", ".scm", ".rkt")) else ""


def is_makefile(path: str) -> bool:
    return path.lower().endswith(("makefile", ".mk"))


def without_strings(line: str) -> str:
    return re.sub(rf"(\\.)|{STRING}", lambda found: found[1] or '""', line[:_LONGEST_LINE])


def code_of(line: str) -> str:
    """`line` with its strings emptied and without its comment."""
    return re.sub(rf"^\s+\* .*|{COMMENT}", "", without_strings(line))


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


def long_strings(path: str, text: str) -> list[tuple[int, int]]:
    """The spans of the strings of several lines, in a text that starts outside any."""
    tokens = re.finditer(rf"{LONG_STRING}|{STRING}|(?s:/\*.*?\*/)|{COMMENT}", text)
    spans = (token.span() for token in tokens if "\n" in token[0] and token[0][0] != "/")
    return [] if is_prose(path) else list(spans)
