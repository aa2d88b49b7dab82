"""Bytes to text and back, so that every byte an edit does not name survives."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from ..errors import TargetError

# UTF-32 LE stands before UTF-16 LE, whose mark it starts with.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_UNKNOWN = "ascii"
# As XML, Python, Ruby, CSS and HTML say at their top how they must be read.
_DECLARATION = re.compile(
    r"""\A<\?xml[^>]*encoding=["']([\w.-]+)|\A(?:#.*\n)?#.*coding[:=] ?([\w.-]+)"""
    r"""|\A@charset "([\w.-]+)"""
    r"""|(?i:\A\s*<(?:!doctype|html)(?s:.*?)<meta[^>]*charset=["']?([\w.-]+))"""
)
_DECLARED_WITHIN = 1024


class Codec(NamedTuple):
    name: str = "utf-8"
    bom: bytes = b""

    @property
    def is_unknown(self) -> bool:
        return self.name == _UNKNOWN

    @property
    def _errors(self) -> str:
        # An unknown encoding is read as ASCII, with each other byte carried as a surrogate.
        return "surrogateescape" if self.is_unknown else "strict"

    def encode(self, text: str) -> bytes:
        try:
            return self.bom + text.encode(self.name, self._errors)
        except UnicodeEncodeError as error:
            character = f"U+{ord(error.object[error.start]):04X}"
            reason = (
                "it is not UTF-8 and its encoding is unknown, so only ASCII can be written to it"
                if self.is_unknown
                else f"its encoding is {self.name}"
            )
            raise TargetError(f"{reason}; it cannot hold {character}", "encoding") from None

    def decode(self, data: bytes) -> str:
        return data[len(self.bom) :].decode(self.name, self._errors)


def decode(data: bytes, encoding: str | None = None) -> tuple[str, Codec]:
    """The text of `data`, and the codec that gives the same bytes back.

    A byte order mark decides first, then valid UTF-8 beyond ASCII, then what the file declares,
    then `encoding`.
    """
    encoding = declared(data[:_DECLARED_WITHIN].decode("latin-1")) or encoding
    marked = next((Codec(name, bom) for bom, name in _MARKS if data.startswith(bom)), None)
    if marked:
        choices = [marked]
    elif encoding is None:
        choices = [Codec(), Codec(_UNKNOWN)]
    elif data.isascii():
        choices = [Codec(encoding)]
    else:
        choices = [Codec(), Codec(encoding), Codec(_UNKNOWN)]
    for codec in choices:
        try:
            text = codec.decode(data)
            faithful = codec.name != encoding or codec.encode(text) == data
        except (UnicodeError, TargetError):
            continue
        if "\0" in text:
            raise TargetError("it is binary, or UTF-16 without a byte order mark")
        if faithful:
            return text, codec
    raise TargetError(f"it is not valid {choices[0].name}", "encoding")


def declared(text: str) -> str | None:
    """The encoding that a file names for itself, if it can be one in which that name was read."""
    if found := _DECLARATION.search(text[:_DECLARED_WITHIN]):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(found[found.lastindex or 0]).name
            return name if "<#".encode(name) == b"<#" and name != _UNKNOWN else None
    return None


def fingerprint(data: bytes | None) -> str:
    """A short name for a file's bytes, and an empty one for no file."""
    import hashlib

    return "" if data is None else hashlib.sha256(data).hexdigest()[:16]


def has_git_id(data: bytes, prefix: str | None) -> bool:
    """Whether git's name for these bytes starts with `prefix`."""
    if not prefix:
        return False
    import hashlib

    blob = b"blob %d\0%b" % (len(data), data)
    digests = (hashlib.new(name, blob, usedforsecurity=False) for name in ("sha1", "sha256"))
    return any(digest.hexdigest().startswith(prefix) for digest in digests)
