"""Account for everything: what a parser passed over as prose must not look like an edit.

Each row is something that a model writes when it means an edit, and that no parser applied. To pass
over it would report a success for work that was left undone.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import ParseError
from ..text.lines import has_word, normalized_lines
from ..types import Edit
from .diff_lines import without_margin
from .names import may_be_new, others, read_name
from .project import Project
from .read_edits import ReadEdits
from .stray_listings import first_stray_listing

_LESS, _MORE = r"(?:\\?<|&lt;)", r"(?:\\?>|&gt;)"
_OPENER, _CLOSER = rf"{_LESS}{{4,9}} ?", rf"{_MORE}{{4,9}} ?"
_TOOL = "(?:apply_edits|request_edits|apply_patch|str_replace_based_edit_tool|str_replace_editor)"
_OLD_FIELD = r"(?:search|old_?(?:str|string|text))"


class _Sign(NamedTuple):
    pattern: str
    complaint: str


_SIGNS = (
    _Sign(
        rf"(?i:^[ \t`*>]*?(?:{_OPENER}(?:search|original|find)|{_CLOSER}(?:replace|updated)))"
        rf"|^[ \t]*<{{7}}[ \t]*$|{_OPENER}SEARCH(?:[ \t*]*$|\\n)|^-{{7}} SEARCH$"
        r"|^[<\uff1c]{7}\s(?!HEAD|OURS|LOCAL|BASE)(?:[A-Z]+|[^\x00-\x7f]+)$"
        r"|^SEARCH:\n(?:.*\n){1,200}?REPLACE:$|^<search>(?s:.{1,9000}?)</search>\s*<replace>",
        "`{line}` is not part of a well-formed edit in the format that was asked for. "
        "Each marker stands alone on its line, with nothing escaped.",
    ),
    _Sign(
        r"^[ \t\">]*\\?\*\\?\*\\?\* ?(?:Begin Patch|(?:Add|Update|Delete) File:)|^\*\* Begin Patch$"
        r"|^(?:deleted file mode \d+|rename from .+\nrename to .+|--- .+\n\+\+\+ /dev/null)$",
        "`{line}` is not part of a well-formed edit.",
    ),
    _Sign(
        r"^\*\*\* \d+(?:,\d+)? \*{4}$|^\d+(?:,\d+)?[acd]\d+(?:,\d+)?\n[<>] |^\x1b\[\d+m@@ -\d"
        r"|^\+\+\+ .*\n@@.*+\s*+\Z|^@@ -0,0 .*+\n[^+]"
        r"|^[-=]{3,9} ?(?:START|BEGIN)(?: OF)? FILE\b",
        "`{line}` starts a diff or a listing in a form that is not read.",
    ),
    _Sign(
        rf"\"(?:name|tool|function)\": ?\"{_TOOL}\"|<(?:function=|invoke name=\"){_TOOL}"
        rf"|(?:to=functions\.|<tool_call>\s*|\[TOOL_CALLS\]){_TOOL}"
        rf"|\b{_TOOL}\(\s*(?:[{{\[]|edits ?=)"
        rf"|\"(?:file_)?path\": ?\"[^\"\n]+\",\s*\"{_OLD_FIELD}\": ?\"|^<write_to_file>"
        r"|\"edits\": ?\[\s*\{\s*\"path\": ?\""
        rf"|<parameter(?:=| name=\"){_OLD_FIELD}\"?>",
        "a tool call is written out as text here, so nothing ran it.",
    ),
)
_TELLTALES = (
    *("<<", ">>", "\\<", "&lt;", "\uff1c", "SEARCH", "search", "* ", "*Begin", "_", "\n+", "\n-"),
    *("\nrename ", "\ndeleted ", '"edits"', "\n< ", "\n> ", "\x1b", " FILE"),
)
_DIFF = (
    r"(?m)^(?:@@ (?:-\d|\.\.\. @@).*|```diff|\+\+\+ .*)\n(?:(?:@@|--- |\+\+\+ ).*\n){0,9}+"
    r"(?:(?!```$)(?:[^-+\n].*)?\n){0,50}+((?:[-+].*(?:\n|\Z))(?:[-+ ].*(?:\n|\Z))*+)"
)
_TEST_REPORT = r"(?i)\+\+\+ (?:actual|received|got|expected|want)\s"
_MARKED_CODE = r"(?m)^```\w*\n(?:@@.*\n)?((?:(?:[-+ ].*)?\n)++)```$"
_MOST_FILES = 20


def refuse_unread(lines: Sequence[str], offset: int, edits: ReadEdits, project: Project) -> None:
    """`lines` are prose that starts at index `offset` of a reply which makes these edits."""
    text = "\n".join(lines)
    if any(
        mark in text for mark in (" ```", "\t```", "\n>")
    ):  # It may stand in a list item or a quotation.
        unquoted = [re.sub(r"^ *> (?:> )*|^ *>$", "", line) for line in lines]
        text = "\n".join(without_margin(unquoted, "```", "```"))
    if ("@@" in text or "+++" in text) and (
        margin := re.search(r"(?m)^([ \t>]{1,20})(?:@@ .*@@|\+\+\+ \S)", text)
    ):
        text = re.sub(f"(?m)^{margin[1]}", "", text)
    found = _first_sign(text, edits, project) if any(map(text.__contains__, _TELLTALES)) else None
    found = found or first_stray_listing(text, edits, project)
    if found:
        index, complaint = found
        raise ParseError(complaint.format(line=lines[index].strip()[:80]), line=offset + index + 1)


def refuse_cut_at_name(tail: Sequence[str], line: int, edits: Sequence[Edit]) -> None:
    """Catch a reply that stops after the name of its next file. `tail` follows its last edit."""
    rest = [text for text in map(str.strip, tail) if text and not re.fullmatch("`{3,}", text)]
    in_fence = rest[-1:] in (["`"], ["``"])
    name = read_name(rest[-1 - in_fence]) if edits and len(rest) > in_fence else None
    is_next = name and len(rest) == 1 and others([name], [edit.path for edit in edits])
    if name and (in_fence or (is_next and "." in name and may_be_new(name, ""))):
        raise ParseError("the reply is cut off after this name.", line=line, incomplete=True)


def _first_sign(text: str, edits: ReadEdits, project: Project) -> tuple[int, str] | None:
    # What stands between backticks on one line is being talked about.
    bare = re.sub(r"(?<!`)`[^`\n]+`(?!`)", "'\u2026'", text)
    for pattern, complaint in _SIGNS:
        if found := re.search(pattern, bare, re.MULTILINE):
            return bare.count("\n", 0, found.start()), complaint
    diffs = list(re.finditer(_DIFF, text))
    diffs += [x for x in re.finditer(_MARKED_CODE, text) if _changes_a_file(x[1], edits, project)]
    for found in diffs:
        if re.match(_TEST_REPORT, found[0]):
            continue
        changed = "\n".join(line[1:] for line in found[1].split("\n") if line[:1] in ("+", "-"))
        # A diff that only shows the reply's own edits again is a summary.
        header = re.search(r"(?m)^\+\+\+ (?:b/)?(\S+\.\w+)$", found[0])
        elsewhere = header and not edits.has_file(header[1])
        if elsewhere or any(map(has_word, set(normalized_lines(changed)) - edits.lines)):
            complaint = "a diff starts here, but it is not part of a well-formed edit."
            return text.count("\n", 0, found.start()), complaint
    return None


def _changes_a_file(body: str, edits: ReadEdits, project: Project) -> bool:
    """Its `-` lines are an edited file's and it has `+` lines, so it is no list or test report."""
    removed = re.search(r"(?m)^-(.*\w.*\n)", body)
    paths = edits.paths[:_MOST_FILES]
    adds = re.search(r"(?m)^\+", body)
    return bool(removed and adds and any(project.places(path, removed[1]) for path in paths))
