"""Account for everything: what a parser passed over as prose must not look like an edit.

Each row is something that a model writes when it means an edit, and that no parser applied. To pass
over it would report a success for work that was left undone.
"""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ..errors import ParseError
from ..text.lines import has_word, normalized_lines
from ..types import Edit, as_block
from .diff_lines import without_margin
from .names import files_named, may_be_new, name_above, name_heading, others, read_name
from .project import Project
from .scanner import SHELLS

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
        r"^[ \t\"]*\\?\*\\?\*\\?\* ?(?:Begin Patch|(?:Add|Update|Delete) File:)|^\*\* Begin Patch$",
        "`{line}` is not part of a well-formed edit.",
    ),
    _Sign(
        rf"\"(?:name|tool|function)\": ?\"{_TOOL}\"|<(?:function=|invoke name=\"){_TOOL}"
        rf"|(?:to=functions\.|<tool_call>\s*|\[TOOL_CALLS\]){_TOOL}"
        rf"|\b{_TOOL}\(\s*(?:[{{\[]|edits ?=)"
        rf"|\"(?:file_)?path\": ?\"[^\"\n]+\",\s*\"{_OLD_FIELD}\": ?\"|^<write_to_file>"
        rf"|<parameter(?:=| name=\"){_OLD_FIELD}\"?>",
        "a tool call is written out as text here, so nothing ran it.",
    ),
)
_TELLTALES = (
    *("<<", ">>", "\\<", "&lt;", "\uff1c", "SEARCH", "search", "* ", "*Begin", "_", "\n+", "\n-"),
)
_DIFF = (
    r"(?m)^(?:@@ -\d.*|```diff|\+\+\+ .*)\n(?:(?:@@|--- |\+\+\+ ).*\n)*+((?:[-+ ].*(?:\n|\Z))++)"
)
# "You could create" is advice, and is not meant to be written.
_ORDER = (
    r"(?i)^(?!.*\b(?:you|if|optional\w*|example)\b)"
    r".*?\b(?:(replace)|creat(?:e|ing)|new file|save)\b"
    # In any language, a word or two before a file's name are its label.
    r"|^\W*+(?!(?:in|from|see)\b)(?:[^\W\d]{1,12}[:\uff1a]? ?){1,2}`[^`]+`[*:\uff1a]*$"
)
# A bare fence with no line above it closes the edit before.
_LISTING = r"(?m)^(?:(.+)\n\n?|(?=.{3,}\w))(`{3,}+|~{3,}+)(.*)\n((?:(?!\2).*\n)++)\2$"
_TAGGED_LISTING = r"(?m)^(<file (?:path|name)=.+>)()()\n((?:(?!</file>).*\n)++)</file>$"
LEADS_TO_A_SAMPLE = r"(?i)\b(?:output|prints|usage|using|use|example|run|like|e\.g)\b"


def refuse_unread(
    lines: Sequence[str], offset: int, edits: Sequence[Edit], project: Project
) -> None:
    """`lines` are prose that starts at index `offset` of a reply which makes these edits."""
    text = "\n".join(lines)
    if any(
        mark in text for mark in (" ```", "\t```", "\n>")
    ):  # It may stand in a list item or a quotation.
        unquoted = [re.sub(r"^ *> (?:> )*|^ *>$", "", line) for line in lines]
        text = "\n".join(without_margin(unquoted, "```", "```"))
    found = _first_sign(text, edits) if any(map(text.__contains__, _TELLTALES)) else None
    found = found or (_first_listing(text, edits, project) if _has_listing(text) else None)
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


def _first_sign(text: str, edits: Sequence[Edit]) -> tuple[int, str] | None:
    # What stands between backticks on one line is being talked about.
    bare = re.sub(r"(?<!`)`[^`\n]+`(?!`)", "'\u2026'", text)
    for pattern, complaint in _SIGNS:
        if found := re.search(pattern, bare, re.MULTILINE):
            return bare.count("\n", 0, found.start()), complaint
    diffs = list(re.finditer(_DIFF, text))
    blocks = map(as_block, edits if diffs else ())
    known = {line for b in blocks for line in normalized_lines(f"{b.original}\n{b.updated}")}
    for found in diffs:
        changed = "\n".join(line[1:] for line in found[1].split("\n") if line[:1] in ("+", "-"))
        # A diff that only shows the reply's own edits again is a summary.
        header = re.search(r"(?m)^\+\+\+ (?:b/)?(\S+\.\w+)$", found[0])
        elsewhere = header and others([header[1]], [edit.path for edit in edits])
        if elsewhere or any(has_word(x) and x not in known for x in normalized_lines(changed)):
            complaint = "a diff starts here, but it is not part of a well-formed edit."
            return text.count("\n", 0, found.start()), complaint
    return None


def _has_listing(text: str) -> bool:
    return text.count("```") > 1 or "~~~" in text or "</file>" in text


def _first_listing(text: str, edits: Sequence[Edit], project: Project) -> tuple[int, str] | None:
    """A file's name and then code, which is neither a quote from it nor a summary of its edits."""
    for found in chain(re.finditer(_LISTING, text), re.finditer(_TAGGED_LISTING, text)):
        lead_in, fence, info, code = found.groups("")
        name = name_above([fence + info]) or read_name(lead_in)
        name = name or _file_to_write(lead_in, code, edits, project)
        if not name and edits and not re.search(LEADS_TO_A_SAMPLE, lead_in):
            inside = name_heading(code)
            name = inside if inside and not project.has(inside) else None
        is_file = name and ("." in name or name.endswith("file")) and ":" not in name
        if not (name and is_file and may_be_new(name, "")) or info in SHELLS:
            continue
        is_old_text = re.match(r"\s*(?:with|by|to):?\s*```", text[found.end() : found.end() + 20])
        is_quote = project.places(name, found[4]) and not is_old_text
        if all(edit.path != name for edit in edits) and not is_quote:
            complaint = "the code under `{line}` is in no edit, so it would not be written."
            return text.count("\n", 0, found.start()), complaint
    return None


def _file_to_write(lead_in: str, code: str, edits: Sequence[Edit], project: Project) -> str | None:
    """Beside real edits, the file of a sentence such as "Create `a.py`:"."""
    is_sample = re.match(LEADS_TO_A_SAMPLE, lead_in.lstrip("#* "))
    verb = re.search(_ORDER, lead_in[:300]) if edits and not is_sample else None
    named = files_named([lead_in], [edit.path for edit in edits], project) if verb else []
    if not verb or len(named) != 1 or others(named, [edit.path for edit in edits]) != named:
        return None
    exists = project.has(named[0]) or project.has_namesake(named[0])
    fits = project.places(named[0], code) if verb[1] else not exists
    return named[0] if fits else None
