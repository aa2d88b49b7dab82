"""What a reply, a call or a viewer leaves in text: fences, marks, notices and wrong blanks."""

import re

from ...text.lexing import in_string_or_comment, is_makefile, is_prose, without_strings
from ...text.lines import indent_of, nonblank_lines, normalized_lines, split, squeeze
from .evidence import Evidence, NewText

_ODD_INDENT = r"(?m)^ (?:  )*+[^\s*]"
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
    (r'(?m:^)[^"\n]*"\}\]\}', r'\[\s*\{\s*"'),
)
LAST_WORD = "|".join(
    rf"{word}\s*\Z" for word in (">", "Patch", "REPLACE", "file", "File", "EOF", r"\]\}")
)
# A rule or one of its commands, and then a line that is no assignment, directive or comment.
_RECIPE_WITH_SPACES = (
    r"(?m)^(?:\t|[^\s#:=][^:=\n]*::?(?!=))(?:.*[^\\\n])?\n"
    r"( ++(?!#|if|else|endif|-?include|define|export|override|\$\(|\S+ *[:+?!]*=)\S.*)"
)
# What JSON makes of a `\b` or an `\f` whose backslash was not doubled.
CONTROL = r"\x08|\x0c\w"
SAMPLE = (
    r"\A\s*+(?:REPLACE:?\n(?s:.*)|(?i:(?:every|each) line of the (?:new )?file"
    r"|lines to put in their place"
    r"|[(<](?:empty|(?:delete|remove) (?:this|these) lines?)[)>]))\s*\Z"
)
_OF_A_PATCH = r"(?m)^\*\*\* (?:Add|Update|Delete) File: |\A@@$"
_PAGING_NOTICE = (
    r"(?im)^(?:[\[(<.][\[(<. ]*(?:showing (?:lines|first)\b|(?:output|file|content|response) "
    r"(?:has more lines|(?:was |is )?(?:truncated|clipped))|end of file - total"
    r"|\d+ (?:more |additional )?(?:lines|characters) (?:truncated|omitted|hidden|in file|below"
    r"|above|not shown)|truncated \d+|\d+ more lines)|Lines \d+-\d+ of \d+\.)"
)
_TRUNCATED = (
    r"(?m)(?:(?:\.{3}|\u2026) ?[\[(<]?|[\[<](?:\.{3} ?)?)(?:\d[\d,]* \w+ )?truncated"
    r"(?: [\w ,]{1,40})?(?: ?(?:\.{3}|\u2026|[\])>]))+$"
)


def undo_fence(text: str, search: str) -> str | None:
    lines, shown = split(text), split(search)
    for edge in (0, -1):
        if lines and shown and re.fullmatch(_FENCE, shown[edge]):
            if lines[edge] != shown[edge]:
                return None
            del lines[edge]
    return "\n".join(lines) + "\n" * (text.endswith("\n") and bool(lines))


def fence(text: NewText) -> Evidence:
    if is_prose(text.path) or not text.added_with(f"^{_FENCE}$") or "```" in text.file:
        return Evidence.NONE
    lines = nonblank_lines(text.new)
    wrapped = len(lines) > 1 and all(re.fullmatch(_FENCE, lines[edge]) for edge in (0, -1))
    dangles = text.new.count("```") == 1 and lines[-1] == "```" and "." in text.path
    at = text.file.find(text.old)
    in_code = text.old == text.file or (text.old and not in_string_or_comment(text.file, at, at))
    in_code = in_code or text.file_lacks("\"\"\"|'''|`|<<|/\\*|: [|>]")
    return Evidence.PROOF if dangles or (wrapped and in_code) else Evidence.SIGN


def call_ending(text: NewText) -> Evidence:
    tail = text.new[-300:].rstrip()
    for ending, opening in _ENDINGS:
        if (found := re.search(rf"(?:{ending})\Z", tail)) and found[0] not in text.file:
            pattern = opening.replace(r"\1", re.escape(found[found.lastindex or 0]))
            opened = re.search(pattern, text.new + text.file, re.DOTALL)
            return Evidence.NONE if opened else Evidence.PROOF
    return Evidence.NONE


def wrapping(text: NewText) -> Evidence:
    """Code does not start so. In a language that can, it parses, and the sign is passed over."""
    is_quoted = re.fullmatch(r'"(?:[^"\\\n]|\\.)*+"\n?', text.new) and text.new.count("\\n") > 1
    whole_file = text.old == text.file and not text.path.endswith(".json")
    marked = all(line[0] in "+-" for line in nonblank_lines(text.new))
    keeps_old = marked and f"-{text.old}+" in text.new and text.old.strip()
    in_cdata = re.fullmatch(r"(?s)<!\[CDATA\[.*\]\]>\s*", text.new) and "<![CDATA[" not in text.file
    plain = keeps_old or (whole_file and (is_quoted or in_cdata))
    return Evidence.PROOF if plain else Evidence(marked or text.new.startswith("<![CDATA["))


def diff_marks(text: NewText) -> Evidence:
    """Every added line has a `+`, or the space after one, and no line of the file starts so."""
    added = text.added_with(r"\S")
    if not added or is_prose(text.path) or text.path.endswith((".diff", ".patch")):
        return Evidence.NONE
    at_margin = {f" {line}" for line in split(text.old) if line[:1].strip()}
    marks = {line[0] for line in added}
    if marks <= set(" +-") and len(marks) > 1 and not at_margin.isdisjoint(added):
        return Evidence.PROOF  # The file's own lines have the space of a diff's context.
    gone = set(normalized_lines(text.old)) - set(normalized_lines(text.new))
    if marks == {"+", "-"} and any(x[0] == "-" and squeeze(x[1:])[:-1] in gone for x in added):
        return Evidence.PROOF
    if all(line[0] == "+" for line in added) and text.file_lacks(r"(?m)^\+"):
        fits = indent_of(added[0][1:]) in map(indent_of, nonblank_lines(text.old or text.file))
        is_mixin = text.path.endswith((".pug", ".sass"))
        is_code = re.match(r"\+\s*[A-Za-z]", added[0]) and not is_mixin
        return Evidence.PROOF if fits and is_code else Evidence.SIGN
    return Evidence(all(re.match(_ODD_INDENT, x) for x in added) and text.file_lacks(_ODD_INDENT))


def patch_lines(text: NewText) -> Evidence:
    is_about_patches = is_prose(text.path) or re.search("Patch|patch", text.new + text.path)
    is_absent = not re.search(_OF_A_PATCH, text.new)
    return Evidence.NONE if is_absent or is_about_patches else _foreign(_OF_A_PATCH, text)


def paging_notice(text: NewText) -> Evidence:
    notices = text.added_with(_PAGING_NOTICE)
    ends_text = notices and notices[-1] in nonblank_lines(text.new)[-1:]
    shrinks = text.new.count("\n") < text.old.count("\n")
    plain = (ends_text or shrinks) and notices and text.file_lacks(_PAGING_NOTICE)
    return Evidence.PROOF if plain else Evidence(bool(notices))


def truncation_mark(text: NewText) -> Evidence:
    """In a string, it is a program's own message."""
    lines = map(without_strings, text.added_with(_TRUNCATED))
    is_bare = any(re.search(_TRUNCATED, line) for line in lines)
    return _foreign(_TRUNCATED, text) if is_bare else Evidence.NONE


def replacement_character(text: NewText) -> Evidence:
    """Alone, as in a test of a decoder, it may be meant."""
    in_a_word = text.added_with(r"\w\ufffd|\ufffd\w|\ufffd{2}")
    return _foreign("\ufffd", text) if in_a_word else Evidence.NONE


def own_name(text: NewText) -> Evidence:
    """It is harmless where there are comments, and JSON has none."""
    first, name = text.new.partition("\n")[0], text.path.rpartition("/")[2]
    return Evidence(name.endswith(".json") and name in first)


def no_break_indents(text: NewText) -> Evidence:
    foreign = not is_prose(text.path) and text.file_lacks("(?m)^[ \t]*\xa0")
    return Evidence.PROOF if foreign and text.added_with("^[ \t]*\xa0") else Evidence.NONE


def spaces_in_a_recipe(text: NewText) -> Evidence:
    uses_tabs = is_makefile(text.path) and not re.search(
        "RECIPEPREFIX|define ", text.file + text.new
    )
    lines = re.findall(_RECIPE_WITH_SPACES, text.new) if uses_tabs else ()
    return Evidence.PROOF if any(line not in text.old for line in lines) else Evidence.NONE


def control_character(text: NewText) -> Evidence:
    return _foreign(CONTROL, text)


def _foreign(pattern: str, text: NewText) -> Evidence:
    return Evidence.PROOF if text.file_lacks(pattern) else Evidence.NONE
