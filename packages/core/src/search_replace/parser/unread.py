"""Account for everything: what a parser passed over as prose must not look like an edit.

Each row is something that a model writes when it means an edit, and that no parser applied. To pass
over it would report a success for work that was left undone.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..errors import ParseError

_LESS, _MORE = r"(?:\\?<|&lt;)", r"(?:\\?>|&gt;)"
_OPENER, _CLOSER = rf"{_LESS}{{4,9}} ?", rf"{_MORE}{{4,9}} ?"
_TOOL = "(?:apply_edits|request_edits|apply_patch|str_replace_based_edit_tool|str_replace_editor)"
_OLD_FIELD = r"(?:search|old_?(?:str|string|text))"


class _Sign(NamedTuple):
    pattern: str
    """With a group `path`, it is harmless if the reply edits that file: it only shows the edit."""
    complaint: str


_SIGNS = (
    _Sign(
        rf"(?i:^[ \t`*>]*?(?:{_OPENER}(?:search|original|find)|{_CLOSER}(?:replace|updated)))"
        rf"|^[ \t]*<{{7}}[ \t]*$|{_OPENER}SEARCH(?:[ \t*]*$|\\n)|^-{{7}} SEARCH$",
        "`{line}` is not part of a well-formed edit. Each marker stands alone on its line, "
        "with nothing escaped.",
    ),
    _Sign(
        r"^[ \t\"]*\\?\*\\?\*\\?\* ?(?:Begin Patch|(?:Add|Update|Delete) File:)",
        "`{line}` is not part of a well-formed edit.",
    ),
    _Sign(
        r"^--- .+\n\+\+\+ (?:b/)?(?P<path>[^\t\n]+).*\n(?:@@.*\n)?(?: .*\n)*+[-+]",
        "a diff starts here, which is not the format to use.",
    ),
    _Sign(
        rf"\"(?:name|tool|function)\": ?\"{_TOOL}\"|<(?:function=|invoke name=\"){_TOOL}"
        rf"|(?:to=functions\.|<tool_call>\s*|\[TOOL_CALLS\]){_TOOL}"
        rf"|\b{_TOOL}\(\s*(?:[{{\[]|edits ?=)"
        rf"|\"(?:file_)?path\": ?\"[^\"\n]+\",\s*\"{_OLD_FIELD}\": ?\"|^<write_to_file>",
        "a tool call is written out as text here, so nothing ran it.",
    ),
)
_TELLTALES = ("<<", ">>", "\\<", "&lt;", "SEARCH", "* ", "*Begin", "+++ ", "_", '"search"')


def refuse_unread(lines: Sequence[str], offset: int, edited: Collection[str]) -> None:
    """`lines` are prose that starts at index `offset` of a reply which edits these files."""
    text = "\n".join(lines)
    if not any(map(text.__contains__, _TELLTALES)):
        return
    # What stands between backticks on one line is being talked about.
    bare = re.sub(r"(?<!`)`[^`\n]+`(?!`)", "'…'", text)
    for pattern, complaint in _SIGNS:
        for found in re.finditer(pattern, bare, re.MULTILINE):
            if found.groupdict().get("path") not in edited:
                index = bare.count("\n", 0, found.start())
                message = complaint.format(line=lines[index].strip()[:80])
                raise ParseError(message, line=offset + index + 1)
