"""The known ways in which text is damaged between a model and the kit, one row for each.

If SEARCH matches only once a damage is undone, the same damage is undone in the new text:

    SEARCH  if (a &lt; b)       matches  if (a < b)
    REPLACE if (a &lt;= b)      becomes  if (a <= b)

If only the new text shows it, nothing proves what was meant, so it is never undone. Plain evidence
refuses the edit. A mere sign has the file parsed, and refuses the edit if that fails.
"""

import html
import re
from collections.abc import Callable
from enum import IntEnum
from functools import cache, partial
from typing import NamedTuple

from ..text.lexing import code_of, is_prose, without_strings
from ..text.lines import indent_of, nonblank_lines, normalized_lines, split
from . import gutter

_ENTITY = r"&(?:lt|gt|amp|quot|apos|#39|#x27|#34);"
_MARKDOWN_ESCAPE = r"\\([_*#<>\[\]`|~=+!().{}-])"
_JSON_ESCAPE = r'\\(u[0-9a-fA-F]{4}|[nrt"\\/])'
_ODD_INDENT = r"(?m)^ (?:  )*+[^\s*]"
_MANY_LINES = 10
_FENCE = r"`{3,}[\w+#-]*"
_CALL_TAGS = (
    r"(?:\w+:|\uff5c\w+\uff5c)?(?:parameter|invoke|function(?:_calls?)?|tool_(?:call|use)|content"
    r"|file(?:_text)?|diff|arg_value|new_str(?:ing)?|replace|write_to_file|replace_in_file)"
)
# What ends a call, a turn or an edit, and what must have opened it if it is content.
_ENDINGS = (
    (r"(?m:^)<system-reminder>(?s:.*)", "(?!)"),
    (rf"</({_CALL_TAGS})>", r"<\1"),
    (r"(?m:^)EOF", "<<-? ?.?EOF"),
    (r"<[|\uff5c][\w\u2581]+[|\uff5c]>|<end_of_turn>", "<[|\uff5cs].*<[|\uff5ce]"),
    (r"(?m:^)\*\*\* End (?:Patch|of File)", "Begin Patch"),
    (r"(?m:^)>{7} REPLACE", "<{7} SEARCH"),
    (r"(?m:^)\\ No newline at end of file", "@@"),
)
_HAS_UNQUOTED_STRINGS = r"\.(?:properties|ini|cfg|conf|env(?:\.\w+)?|xml|resx|csv|tsv)$"
# A rule or one of its commands, and then a line that is no assignment, directive or comment.
_RECIPE_WITH_SPACES = (
    r"(?m)^(?:\t|[^\s#:=][^:=\n]*::?(?!=))(?:.*[^\\\n])?\n"
    r"( ++(?!#|if|else|endif|-?include|define|export|override|\$\(|\S+ *[:+?!]*=)\S.*)"
)
# What JSON makes of a `\b` or an `\f` whose backslash was not doubled.
_CONTROL = r"\x08|\x0c\w"
_SAMPLE = (
    r"(?i)\A\s*+(?:(?-i:REPLACE):?\n(?s:.*)|(?:every|each) line of the (?:new )?file"
    r"|lines to put in their place"
    r"|[(<](?:empty|(?:delete|remove) (?:this|these) lines?)[)>])\s*\Z"
)
_OF_A_PATCH = r"(?m)^\*\*\* (?:Add|Update|Delete) File: |\A@@$"
_PAGING_NOTICE = (
    r"(?im)^(?:[\[(<.][\[(<. ]*(?:showing (?:lines|first)\b|(?:output|file|content|response) "
    r"(?:has more lines|(?:was |is )?(?:truncated|clipped))|end of file - total"
    r"|\d+ (?:more |additional )?(?:lines|characters) (?:truncated|omitted|hidden|in file|below"
    r"|above|not shown)|truncated \d+|\d+ more lines)|Lines \d+-\d+ of \d+\.)"
)


class Evidence(IntEnum):
    NONE = 0
    SIGN = 1
    PLAIN = 2


class NewText(NamedTuple):
    """What an edit would write over `old`, in a file that holds `file`."""

    path: str
    file: str
    old: str
    new: str

    def added_with(self, pattern: str) -> list[str]:
        """The lines that hold `pattern` and are not kept from `old`."""
        kept = set(split(self.old))
        return [x for x in split(self.new) if x not in kept and re.search(pattern, x)]

    def file_lacks(self, pattern: str) -> bool:
        return re.search(pattern, self.file) is None


class Damage(NamedTuple):
    name: str
    """Completes "The new text holds ..." and "matched without ..."."""
    trace: str
    """A pattern that any text with this damage holds, so that most text needs no closer look.

    It is sought with a line break before the text. One that starts with plain characters is fast.
    """
    evidence: Callable[[NewText], Evidence]
    undo: Callable[[str, str], str | None] | None = None
    """From a text, and the SEARCH that witnesses the damage, to the text as meant, or None."""
    only_if_foreign: bool = False
    """It is undone only for a file that has none like it."""

    @property
    def objection(self) -> str:
        return f"The new text holds {self.name}. Send it as the file should have it."

    def undone_by_line(self, text: str) -> str:
        """A rough undoing, with no witness. It is for comparing, and is never written."""
        lines = text.split("\n")
        return "\n".join((self.undo and self.undo(line, line)) or line for line in lines)


def _undo_json_escapes(text: str, witness: str) -> str | None:
    def on_one_line(side: str) -> bool:
        return "\n" not in side.removesuffix("\n")

    def decoded(found: re.Match[str]) -> str:
        plain = {"n": "\n", "t": "\t", "r": ""}.get(found[1], found[1])
        return chr(int(plain[1:], 16)) if len(plain) == 5 else plain

    if not on_one_line(witness) or "\\" not in text:
        return text
    plain = re.sub(_JSON_ESCAPE, decoded, text.removesuffix("\n"))
    # A line break inside quotes was the code's own `\n`.
    splits_string = not on_one_line(plain) and any(
        re.search(r"\"|(?<!\w)'", code_of(line).replace('""', "").replace("'''", ""))
        for line in split(plain.replace('"""', ""))
    )
    if not on_one_line(text) or splits_string or re.search("[\0\ud800-\udfff]", plain):
        return None
    return plain + "\n" * (text.endswith("\n") and not plain.endswith("\n"))


def _json_escapes(text: NewText) -> Evidence:
    lines = [line for line in text.added_with(r"\\n") if "\\n" in without_strings(line)]
    if not lines:
        return Evidence(any("\\u" in code_of(line) for line in text.added_with(r"\\u")))
    bare = without_strings(lines[0]).replace("\\\\", "")
    pieces = [piece.strip() for piece in lines[0].split("\\n")]
    laid_out = re.search(r"\\n(?:  |\\t|\\n.*\\n)", bare) or (
        bare.count("\\n") > 1 and lines[0].endswith("\\n")
    )
    keeps_old_line = not set(normalized_lines(text.old)).isdisjoint(pieces) and all(pieces[1:2])
    one_line = len(text.added_with(r"\S")) == 1
    in_pattern = re.search(r"/.*\\n.*/[a-z]*\s*(?:[,;).]|$)", bare) and not keeps_old_line
    if re.search(_HAS_UNQUOTED_STRINGS, text.path) and not re.search("[=<,\t]", pieces[1]):
        return Evidence.SIGN  # The value goes on, and no other entry starts.
    if one_line and (laid_out or keeps_old_line) and not in_pattern and text.file_lacks(r"\\n"):
        return Evidence.PLAIN
    return Evidence.SIGN


def _undo_escaped_quotes(text: str, witness: str) -> str | None:
    for quote in "\"'":
        if "\\" + quote in witness and "\\" + quote in text:
            if re.search(rf"(?<!\\){quote}|\\\\", text):
                return None
            text = text.replace("\\" + quote, quote)
    return text


def _spoils_a_kept_line(text: NewText, undone: str | None) -> bool:
    """Beside its real change, the edit has a line of the file back with only this damage added."""
    old, new, meant = (set(normalized_lines(x)) for x in (text.old, text.new, undone or text.new))
    return not is_prose(text.path) and bool((meant & old) - new) and bool(meant - old)


def _escaped_quotes(text: NewText) -> Evidence:
    if _spoils_a_kept_line(text, _undo_escaped_quotes(text.new, '\\"')):
        return Evidence.PLAIN
    return Evidence(any(re.search(r"\\[\"']", code_of(x)) for x in text.added_with(r"\\[\"']")))


def _undo_entities(text: str, witness: str) -> str | None:
    encoded = set(map(html.unescape, re.findall(_ENTITY, witness)))
    if re.search(_ENTITY, text) and not encoded.isdisjoint(re.sub(_ENTITY, "", text)):
        return None  # It has both forms, so its entities may be meant.
    return re.sub(_ENTITY, lambda found: html.unescape(found[0]), text)


def _entities(text: NewText) -> Evidence:
    code = "\n".join(map(code_of, text.added_with(_ENTITY)))
    if not re.search(_ENTITY, code):
        return Evidence.NONE
    is_markup = is_prose(text.path) or re.search(r"</\w|/>", text.new + text.file)
    operator = re.search(r"&amp;&amp;|[=-]&gt;|&[lg]t;=| &[lg]t; |&quot;.*&quot;", code)
    plain = operator and not is_markup and text.file_lacks(_ENTITY)
    return Evidence.PLAIN if plain else Evidence.SIGN


def _undo_markdown(text: str, witness: str) -> str | None:
    if not set(re.findall(_MARKDOWN_ESCAPE, text)) <= set(re.findall(_MARKDOWN_ESCAPE, witness)):
        return None  # An escape that SEARCH does not show may be a regular expression's.
    return re.sub(_MARKDOWN_ESCAPE, r"\1", text)


def _markdown(text: NewText) -> Evidence:
    if "\\" not in text.file and _spoils_a_kept_line(text, text.new.replace("\\_", "_")):
        return Evidence.PLAIN
    code = "\n".join(map(code_of, text.added_with(r"\\[_*\[#]")))
    if "\\" not in code or is_prose(text.path):
        return Evidence.NONE
    names = re.findall(r"(?<![\w\\])[^\W_]*+(?:\\_[^\W_]*+)++", code)[:20]
    known = any(len(name) > 3 and name.replace("\\", "") in text.file for name in names)
    return Evidence.PLAIN if known and text.file_lacks(r"\\_") else Evidence.SIGN


def _line_numbers(text: NewText) -> Evidence:
    if not gutter.forms(text.new):
        return Evidence.NONE
    undone = gutter.undo(text.new, text.new) or ""
    bare = normalized_lines(undone)
    numbers_many = len(set(normalized_lines(text.old)).intersection(bare)) >= _MANY_LINES
    if not numbers_many and re.search(r"(?m)^ *\d+(?:[\t|:\u2192]| \S)", text.file):
        return Evidence.NONE
    keeps_old_lines = len(bare) > 1 and not set(normalized_lines(text.old)).isdisjoint(bare)
    of_a_viewer = re.match(r" *\d+ ?[\u2192\u2502]| {2,}\d+\t|0000\d\|", text.new)
    barred = re.match(r" *\d+ \|", text.new) and text.file and "|" not in text.file
    if indent_of(text.old) and re.match(rf"{indent_of(text.old)}\d+:", text.new):
        return Evidence.SIGN  # Numbers at the depth of the code are keys.
    nests = re.search(r"(?m)^\S.*[:{(\[>]\n(?:  |\t)\s*\S", undone)
    return Evidence.PLAIN if keeps_old_lines or of_a_viewer or barred or nests else Evidence.SIGN


def _no_break_indents(text: NewText) -> Evidence:
    foreign = not is_prose(text.path) and text.file_lacks("(?m)^[ \t]*\xa0")
    return Evidence.PLAIN if foreign and text.added_with("^[ \t]*\xa0") else Evidence.NONE


def _foreign(pattern: str, text: NewText) -> Evidence:
    return Evidence.PLAIN if text.file_lacks(pattern) else Evidence.NONE


def _patch_lines(text: NewText) -> Evidence:
    is_about_patches = is_prose(text.path) or re.search("Patch|patch", text.new + text.path)
    is_absent = not re.search(_OF_A_PATCH, text.new)
    return Evidence.NONE if is_absent or is_about_patches else _foreign(_OF_A_PATCH, text)


def _call_ending(text: NewText) -> Evidence:
    tail = text.new[-300:].rstrip()
    for ending, opening in _ENDINGS:
        if (found := re.search(rf"(?:{ending})\Z", tail)) and found[0] not in text.file:
            pattern = opening.replace(r"\1", re.escape(found[found.lastindex or 0]))
            opened = re.search(pattern, text.new + text.file, re.DOTALL)
            return Evidence.NONE if opened else Evidence.PLAIN
    return Evidence.NONE


def _wrapping(text: NewText) -> Evidence:
    """Code does not start so. In a language that can, it parses, and the sign is passed over."""
    is_quoted = re.fullmatch(r'"(?:[^"\\\n]|\\.)*+"\n?', text.new) and text.new.count("\\n") > 1
    whole_file = text.old == text.file and not text.path.endswith(".json")
    marked = all(line[0] in "+-" for line in nonblank_lines(text.new))
    keeps_old = marked and f"-{text.old}+" in text.new and text.old.strip()
    in_cdata = re.fullmatch(r"(?s)<!\[CDATA\[.*\]\]>\s*", text.new) and "<![CDATA[" not in text.file
    plain = keeps_old or (whole_file and (is_quoted or in_cdata))
    return Evidence.PLAIN if plain else Evidence(marked or text.new.startswith("<![CDATA["))


def _diff_marks(text: NewText) -> Evidence:
    """Every added line has a `+`, or the space after one, and no line of the file starts so."""
    added = text.added_with(r"\S")
    if not added or is_prose(text.path) or text.path.endswith((".diff", ".patch")):
        return Evidence.NONE
    if all(line[0] == "+" for line in added) and text.file_lacks(r"(?m)^\+"):
        depths = set(map(indent_of, nonblank_lines(text.old))) - {""}
        return Evidence.PLAIN if indent_of(added[0][1:]) in depths else Evidence.SIGN
    return Evidence(all(re.match(_ODD_INDENT, x) for x in added) and text.file_lacks(_ODD_INDENT))


def _spaces_in_a_recipe(text: NewText) -> Evidence:
    if not text.path.lower().endswith(("makefile", ".mk")):
        return Evidence.NONE
    is_plain = not re.search("RECIPEPREFIX|define ", text.file + text.new)
    lines = re.findall(_RECIPE_WITH_SPACES, text.new) if is_plain else ()
    return Evidence.PLAIN if any(line not in text.old for line in lines) else Evidence.NONE


def _paging_notice(text: NewText) -> Evidence:
    notices = text.added_with(_PAGING_NOTICE)
    ends_text = notices and notices[-1] in nonblank_lines(text.new)[-1:]
    shrinks = text.new.count("\n") < text.old.count("\n")
    plain = (ends_text or shrinks) and notices and text.file_lacks(_PAGING_NOTICE)
    return Evidence.PLAIN if plain else Evidence(bool(notices))


def _undo_fence(text: str, witness: str) -> str | None:
    lines, shown = split(text), split(witness)
    for edge in (0, -1):
        if lines and shown and re.fullmatch(_FENCE, shown[edge]):
            if lines[edge] != shown[edge]:
                return None
            del lines[edge]
    return "\n".join(lines) + "\n" * (text.endswith("\n") and bool(lines))


def _fence(text: NewText) -> Evidence:
    if is_prose(text.path) or not text.added_with(f"^{_FENCE}$") or "```" in text.file:
        return Evidence.NONE
    lines = nonblank_lines(text.new)
    wrapped = len(lines) > 1 and all(re.fullmatch(_FENCE, lines[edge]) for edge in (0, -1))
    dangles = text.new.count("```") == 1 and lines[-1] == "```" and "." in text.path
    return Evidence.PLAIN if dangles or (wrapped and text.old == text.file) else Evidence.SIGN


DAMAGES = (
    Damage("line numbers", r"\A\s*L?\d", _line_numbers, gutter.undo),
    Damage("escaped quotes", r"\\[\"']", _escaped_quotes, _undo_escaped_quotes),
    Damage("JSON escapes", _JSON_ESCAPE, _json_escapes, _undo_json_escapes),
    Damage("HTML entities", _ENTITY, _entities, _undo_entities),
    Damage("Markdown escapes", _MARKDOWN_ESCAPE, _markdown, _undo_markdown),
    Damage("a code fence", "```", _fence, _undo_fence, only_if_foreign=True),
    # The whitespace strategy reads these in SEARCH, so they need no undoing here.
    Damage("no-break spaces as indentation", "\xa0", _no_break_indents),
    Damage(
        "the end mark of a call or an edit", r"(?:>|Patch|REPLACE|file|File|EOF)\s*\Z", _call_ending
    ),
    Damage("quotes or a diff's marks around it", r'\A\n(?:["+-]|<!\[CDATA)', _wrapping),
    Damage("a diff's marks", r"\n(?:\+| (?:  )*+[^\s*])", _diff_marks),
    Damage("spaces where a recipe needs a tab", "\n ", _spaces_in_a_recipe),
    Damage("a file reader's paging notice", r"\n[\[(<.Ll]", _paging_notice),
    Damage(
        "a control character, where a backslash was meant", _CONTROL, partial(_foreign, _CONTROL)
    ),
    Damage("a description in the place of the lines", _SAMPLE, lambda _: Evidence.PLAIN),
    Damage("a patch's own lines", r"\*\*\* |@@", _patch_lines),
)


@cache
def _traces() -> list[tuple[Damage, Callable[[str], object]]]:
    return [(damage, re.compile(damage.trace).search) for damage in DAMAGES]


def worst_damage(text: NewText) -> tuple[Evidence, Damage | None]:
    """How strongly the new text shows a damage, and which one."""
    strongest, worst, new = Evidence.NONE, None, "\n" + text.new
    for damage, has_trace in _traces():
        if has_trace(new) and (evidence := damage.evidence(text)) > strongest:
            strongest, worst = evidence, damage
    return strongest, worst
