"""Account for everything: what a parser passed over as prose must not look like an edit.

Each row is something that a model writes when it means an edit, and that no parser applied. To pass
over it would report a success for work that was left undone.
"""

import re
from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..errors import ParseError
from ..text.lines import has_word, join, normalized_lines
from ..types import Edit, as_block
from ..words import say
from .diff_lines import without_margin
from .names import may_be_new, others, read_name
from .project import Project
from .samples import Sample, is_meant_as_a_file
from .segments import code_of, segments

_IN_AN_EDIT = "\0"
_LESS, _MORE = r"(?:\\?<|&lt;)", r"(?:\\?>|&gt;)"
_OPENER, _CLOSER = rf"{_LESS}{{4,9}} ?", rf"{_MORE}{{4,9}} ?"
_TOOL = "(?:apply_edits|request_edits|apply_patch|str_replace_based_edit_tool|str_replace_editor)"
_OLD_FIELD = r"(?:search|old_?(?:str|string|text))"


class _Sign(NamedTuple):
    pattern: str
    rule: str


_SIGNS = (
    _Sign(
        rf"(?i:^[ \t`*>]*?(?:{_OPENER}(?:search|original|find)|{_CLOSER}(?:replace|updated)))"
        rf"|^[ \t]*<{{7}}[ \t]*$|{_OPENER}SEARCH(?:[ \t*]*$|\\n)|^-{{7}} SEARCH$"
        r"|^[<\uff1c]{7}\s(?!HEAD|OURS|LOCAL|BASE)(?:[A-Z]+|[^\x00-\x7f]+)$"
        r"|^SEARCH:\n(?:.*\n){1,200}?REPLACE:$|^<search>(?s:.{1,9000}?)</search>\s*<replace>",
        "stray_marker",
    ),
    _Sign(
        r"^[ \t\">]*\\?\*\\?\*\\?\* ?(?:Begin Patch|(?:Add|Update|Delete) File:)|^\*\* Begin Patch$"
        r"|^(?:deleted file mode \d+|rename from .+\nrename to .+|--- .+\n\+\+\+ /dev/null)$",
        "stray_patch_line",
    ),
    _Sign(
        r"^\*\*\* \d+(?:,\d+)? \*{4}$|^\d+(?:,\d+)?[acd]\d+(?:,\d+)?\n[<>] |^\x1b\[\d+m@@ -\d"
        r"|^\+\+\+ .*\n@@.*+\s*+\Z|^@@ -0,0 .*+\n[^+]"
        r"|^[-=]{3,9} ?(?:START|BEGIN)(?: OF)? FILE\b",
        "unknown_diff_form",
    ),
    _Sign(
        rf"\"(?:name|tool|function)\": ?\"{_TOOL}\"|<(?:function=|invoke name=\"){_TOOL}"
        rf"|(?:to=functions\.|<tool_call>\s*|\[TOOL_CALLS\]){_TOOL}"
        rf"|\b{_TOOL}\(\s*(?:[{{\[]|edits ?=)"
        rf"|\"(?:file_)?path\": ?\"[^\"\n]+\",\s*\"{_OLD_FIELD}\": ?\"|^<write_to_file>"
        r"|\"edits\": ?\[\s*\{\s*\"path\": ?\""
        rf"|<parameter(?:=| name=\"){_OLD_FIELD}\"?>",
        "call_in_text",
    ),
)
_TELLTALES = (
    *("<<", ">>", "\\<", "&lt;", "\uff1c", "SEARCH", "search", "* ", "*Begin", "_", "\n+", "\n-"),
    *("\nrename ", "\ndeleted ", '"edits"', "\n< ", "\n> ", "\x1b", " FILE"),
)
_DIFF = (
    r"(?m)^(?:@@ (?:-\d|\.\.\. @@).*|```diff|\+\+\+ .*)\n(?:(?:@@|--- |\+\+\+ ).*\n){0,9}+"
    r"(?:(?!```$)(?:[^-+\n\0].*)?\n){0,50}+((?:[-+].*(?:\n|\Z))(?:[-+ ].*(?:\n|\Z))*+)"
)
_TEST_REPORT = r"(?i)\+\+\+ (?:actual|received|got|expected|want)\s"
_MARKED_CODE = r"(?m)^```\w*\n(?:@@.*\n)?((?:(?:[-+ ].*)?\n)++)```$"
_TAGGED = r"(?m)^(<file (?:path|name)=.+>)\n((?:(?!</?file\b).*\n)++)</file>$"
_UNFENCED = (
    r"(?m)^(.*:|\S+\.\w+)\n\n?"
    r"((?:(?<=\n\n)(?: {4}|\t)\w|#!|'''|(?:import|from|package|def|class|const|export) \w).*)"
)
_UNDER_A_NAME = r"(?m)^([\w./-]++)\n\n?(?=([^`~\n\0].*\n))"
_MOST_FILES = 20


def refuse_leftovers(
    lines: Sequence[str], in_edits: Container[int], edits: Sequence[Edit], project: Project
) -> None:
    """`in_edits` has the indexes of the lines that the format has read as these `edits`."""
    rest = [_IN_AN_EDIT if at in in_edits else line for at, line in enumerate(lines)]
    text, paths = _unindented(rest), dict.fromkeys(edit.path for edit in edits)
    if any(map(text.__contains__, _TELLTALES)) and (found := _first_sign(text, edits, project)):
        at, rule = found
        raise ParseError(say(rule, lines[at].strip()[:80]), line=at + 1)
    for at, sample in _samples(text, in_edits, project):
        if is_meant_as_a_file(sample, paths, project):
            lead_in = "".join(sample.lead_in[-1:]) or sample.fence
            raise ParseError(say("stray_listing", lead_in.strip()[:80]), line=at + 1)


def _unindented(lines: list[str]) -> str:
    """An edit may stand in a list item or a quotation."""
    text = "\n".join(lines)
    if any(mark in text for mark in (" ```", "\t```", "\n>")):
        unquoted = [re.sub(r"^ *> (?:> )*|^ *>$", "", line) for line in lines]
        text = "\n".join(without_margin(unquoted, "```", "```"))
    margin = re.search(r"(?m)^([ \t>]{1,20})(?:@@ .*@@|\+\+\+ \S)", text)
    return re.sub(f"(?m)^{margin[1]}", "", text) if margin else text


def _samples(text: str, in_edits: Container[int], project: Project) -> Iterator[tuple[int, Sample]]:
    """The code that is in no edit, with the index of the line at which each piece starts."""
    lines, above = text.split("\n"), list[str]()
    for segment in segments(lines, in_edits):
        own = lines[segment.start : segment.end]
        if segment.kind == "fence" and segment.is_closed:
            yield segment.start, Sample(above, own[0], join(code_of(lines, segment)))
        above = own if segment.kind == "prose" else []
    text_of = cache(project.text)
    for pattern in (_TAGGED, _UNFENCED, _UNDER_A_NAME):
        for found in re.finditer(pattern, text):
            if pattern != _UNDER_A_NAME or (text_of(found[1]) or "").startswith(found[2]):
                code = found[2] if pattern == _TAGGED else found[2].rstrip()
                yield text.count("\n", 0, found.start()), Sample([found[1]], "", code)


def refuse_cut_at_name(tail: Sequence[str], line: int, edits: Sequence[Edit]) -> None:
    """Catch a reply that stops after the name of its next file. `tail` follows its last edit."""
    rest = [text for text in map(str.strip, tail) if text and not re.fullmatch("`{3,}", text)]
    in_fence = rest[-1:] in (["`"], ["``"])
    name = read_name(rest[-1 - in_fence]) if edits and len(rest) > in_fence else None
    is_next = name and len(rest) == 1 and others([name], [edit.path for edit in edits])
    if name and (in_fence or (is_next and "." in name and may_be_new(name, ""))):
        raise ParseError(say("cut_off_after_name"), line=line, incomplete=True)


def _first_sign(text: str, edits: Sequence[Edit], project: Project) -> tuple[int, str] | None:
    # What stands between backticks on one line is being talked about.
    bare = re.sub(r"(?<!`)`[^`\n]+`(?!`)", "'\u2026'", text)
    for pattern, rule in _SIGNS:
        if found := re.search(pattern, bare, re.MULTILINE):
            return bare.count("\n", 0, found.start()), rule
    paths = list(dict.fromkeys(edit.path for edit in edits))
    diffs = [found for found in re.finditer(_DIFF, text) if not re.match(_TEST_REPORT, found[0])]
    diffs += [x for x in re.finditer(_MARKED_CODE, text) if _changes_a_file(x[1], paths, project)]
    sides = (
        f"{block.original}\n{block.updated}" for block in map(as_block, edits if diffs else ())
    )
    edited = {line for side in sides for line in normalized_lines(side)}
    for found in diffs:
        changed = "\n".join(line[1:] for line in found[1].split("\n") if line[:1] in ("+", "-"))
        # A diff that only shows the reply's own edits again is a summary.
        header = re.findall(r"(?m)^\+\+\+ (?:b/)?(\S+\.\w+)$", found[0])
        if others(header[:1], paths) or any(map(has_word, set(normalized_lines(changed)) - edited)):
            return text.count("\n", 0, found.start()), "stray_diff"
    return None


def _changes_a_file(body: str, paths: Sequence[str], project: Project) -> bool:
    """Its `-` lines are an edited file's and it has `+` lines, so it is no list or test report."""
    removed, adds = re.search(r"(?m)^-(.*\w.*\n)", body), re.search(r"(?m)^\+", body)
    return bool(
        removed and adds and any(project.places(p, removed[1]) for p in paths[:_MOST_FILES])
    )
