"""Takes out of Python source what an outline does not need, because parsing it is slow."""

import re

# A string that is never closed still matches, so that no stretch of text is searched twice.
_STRING = "|".join(
    pattern.replace("Q", quote)
    for pattern in (r"QQQ(?:[^Q\\]++|\\.?|Q(?!QQ))*+(?:QQQ)?", r"Q(?:[^Q\\\n]++|\\.?)*+Q?")
    for quote in "\"'"
)
_COMMENT = r"\#[^\n]*+"
_OPAQUE = rf"{_STRING}|{_COMMENT}|\\.?"
_REST_OF_LINE = rf"""(?:[^\n"'\#\\]++|{_OPAQUE})*+"""
_SPARE_PART = re.compile(
    rf"""
    (?P<header>
        \n (?P<indent>[ \t]*+)
        (?: (?:async[ ])? def[ ]
            (?: [^\n"'\#\\:]++ | {_OPAQUE} | :(?![ \t]*+[\#\n]) | \n(?=(?P=indent)[ \t)]) )*+ :
          | \w++ [ ]=(?=[ ])
        )
    )
    {_REST_OF_LINE}
    (?: \n (?P=indent)[ \t)\]}}] {_REST_OF_LINE} | \n [ \t]*+ (?:{_COMMENT})? (?=\n) )*+
    | \n (?: from[ ]\w[\w.]*+[ ] )? import[ ] [\w., ]++ (?=\n)
    | {_OPAQUE}
    """.encode(),
    re.VERBOSE | re.DOTALL,
)
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}".encode(), re.DOTALL)
_HARMLESS_COMMENTS = 100


def without_bodies(source: bytes) -> bytes:
    """Functions lose their bodies, and names their values.

    It goes by indentation, so a bracket that closes left of its `def` leaves a syntax error.
    """
    return _SPARE_PART.sub(_shortened, b"\n" + source)


def _shortened(found: re.Match[bytes]) -> bytes:
    if header := found["header"]:
        return header + b" ..."
    text = found[0]
    if text.startswith((b"#", b"\n")):  # A comment, or an import that is no export.
        return b""
    return b'""' if text.startswith((b'"""', b"'''")) else text


def without_many_comments(source: bytes) -> bytes:
    """The grammar takes quadratic time over a run of comments. Every line keeps its number."""
    if source.count(b"#") <= _HARMLESS_COMMENTS:
        return source
    return _STRING_OR_COMMENT.sub(rb"\1", source)
