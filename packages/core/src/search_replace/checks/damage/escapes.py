"""Characters that were escaped on the way: for JSON, for HTML or for Markdown."""

import html
import re

from ...text.lexing import LONG_STRING, code_of, is_prose, without_strings
from ...text.lines import normalized_lines, split
from .evidence import Evidence, NewText

ENTITY = r"&(?:lt|gt|amp|quot|apos|#39|#x27|#34);"
MARKDOWN_ESCAPE = r"\\([_*#<>\[\]`|~=+!().{}-])"
JSON_ESCAPE = r'\\(u[0-9a-fA-F]{4}|[nrt"\\/])'
# What JSON makes of `\times` or `\right`, if the backslash was not doubled.
LOST_TEX = r"\t(?:imes|heta|ilde|ext[a-z]{0,2}\{|frac\{|au\b)|\r(?:ight|angle|ho\b|ef\{)"
_TEX = (".tex", ".sty", ".cls")
# As in `<p class=\"lead\">` and `image: \"nginx\"`.
_OPENS_A_VALUE = r"""^\s*+(?:<\w+ [^"'<>]*=|(?:- )?[\w-]+: )\\"[^"]*\\\""""
_HAS_UNQUOTED_STRINGS = r"\.(?:properties|ini|cfg|conf|env(?:\.\w+)?|xml|resx|csv|tsv)$"


def undo_json_escapes(text: str, search: str) -> str | None:
    def on_one_line(side: str) -> bool:
        return "\n" not in side.removesuffix("\n")

    def decoded(found: re.Match[str]) -> str:
        plain = {"n": "\n", "t": "\t", "r": ""}.get(found[1], found[1])
        return chr(int(plain[1:], 16)) if len(plain) == 5 else plain

    if not on_one_line(search) or "\\" not in text:
        return text
    plain = re.sub(JSON_ESCAPE, decoded, text.removesuffix("\n"))
    # A line break inside quotes was the code's own `\n`.
    splits_string = not on_one_line(plain) and any(
        re.search(r"\"|(?<!\w)'", code_of(line).replace('""', "").replace("'''", ""))
        for line in split(plain.replace('"""', ""))
    )
    if not on_one_line(text) or splits_string or re.search("[\0\ud800-\udfff]", plain):
        return None
    return plain + "\n" * (text.endswith("\n") and not plain.endswith("\n"))


def json_escapes(text: NewText) -> Evidence:
    lines = [line for line in text.added_with(r"\\n") if "\\n" in without_strings(line)]
    if _escapes_layout(text):
        return Evidence.PROOF
    if not lines or text.path.endswith(_TEX):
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
        return Evidence.PROOF
    return Evidence.SIGN


def _escapes_layout(text: NewText) -> bool:
    """A line starts with `\\t` where the file has tabs, or a tag has `\\u003c` for its bracket."""
    if text.path.endswith(_TEX) or not text.file_lacks(r"\\[tu]"):
        return False
    if is_prose(text.path):  # Outside a sample, no one writes a word in escapes.
        prose = map(without_strings, text.added_with(r"\\u"))
        return "```" not in text.new and any(
            re.search(r"(?:\\u[0-9a-fA-F]{4}){2}", x) for x in prose
        )
    tags = [code_of(line) for line in text.added_with(r"\\u003c")]
    has_tabs = re.search(r"(?m)^\t|\A\Z", text.file)
    is_indent = has_tabs and text.added_with(r"^\\t") and not re.search(LONG_STRING, text.new)
    return bool(is_indent) or any(re.match(r"\s*\\u003c.*\\u003e", line) for line in tags)


def lost_tex(text: NewText) -> Evidence:
    is_tex = text.path.endswith(_TEX) or re.search(r"[$\\]", text.new)
    is_indent = not is_prose(text.path) and not text.added_with(rf"[^\t](?:{LOST_TEX})")
    is_lost = is_tex and not is_indent and text.added_with(LOST_TEX)
    return Evidence.PROOF if is_lost and text.file_lacks(LOST_TEX) else Evidence.NONE


def undo_escaped_quotes(text: str, search: str) -> str | None:
    for quote in "\"'":
        if "\\" + quote in search and "\\" + quote in text:
            if re.search(rf"(?<!\\){quote}|\\\\|\\u", text):
                return None
            text = text.replace("\\" + quote, quote)
    return text


def escaped_quotes(text: NewText) -> Evidence:
    if _spoils_a_kept_line(text, undo_escaped_quotes(text.new, '\\"')):
        return Evidence.PROOF
    is_markup = re.search(r"\.(?:html?|xml|svg|vue|s?css|ya?ml)$", text.path)
    if is_markup and text.added_with(_OPENS_A_VALUE) and text.file_lacks(r'\\"'):
        return Evidence.PROOF
    return Evidence(any(re.search(r"\\[\"']", code_of(x)) for x in text.added_with(r"\\[\"']")))


def undo_entities(text: str, search: str) -> str | None:
    encoded = set(map(html.unescape, re.findall(ENTITY, search)))
    if re.search(ENTITY, text) and not encoded.isdisjoint(re.sub(ENTITY, "", text)):
        return None  # It has both forms, so its entities may be meant.
    return re.sub(ENTITY, lambda found: html.unescape(found[0]), text)


def entities(text: NewText) -> Evidence:
    code = "\n".join(map(code_of, text.added_with(ENTITY)))
    if not re.search(ENTITY, code):
        return Evidence.NONE
    if _escapes_every_tag(text):
        return Evidence.PROOF
    is_markup = is_prose(text.path) or re.search(r"</\w|/>", text.new + text.file)
    operator = re.search(r"&amp;&amp;|[=-]&gt;|&[lg]t;=| &[lg]t; |&quot;.*&quot;", code)
    plain = operator and not is_markup and text.file_lacks(ENTITY)
    return Evidence.PROOF if plain else Evidence.SIGN


def _escapes_every_tag(text: NewText) -> bool:
    """A tag comes back escaped beside another change, or a whole file starts with one."""
    tag = re.match(r"\s*&lt;([?!]?\w+)", text.new)
    if tag is None or "<" in text.new or is_prose(text.path):
        return False
    is_changed = normalized_lines(html.unescape(text.new)) != normalized_lines(text.old)
    return text.old == text.file or (f"<{tag[1]}" in text.old and is_changed)


def undo_markdown(text: str, search: str) -> str | None:
    if not set(re.findall(MARKDOWN_ESCAPE, text)) <= set(re.findall(MARKDOWN_ESCAPE, search)):
        return None  # An escape that SEARCH does not show may be a regular expression's.
    return re.sub(MARKDOWN_ESCAPE, r"\1", text)


def markdown(text: NewText) -> Evidence:
    if "\\" not in text.file and _spoils_a_kept_line(text, text.new.replace("\\_", "_")):
        return Evidence.PROOF
    code = "\n".join(map(code_of, text.added_with(r"\\[_*\[#]")))
    if "\\" not in code or is_prose(text.path):
        return Evidence.NONE
    names = re.findall(r"(?<![\w\\])[^\W_]*+(?:\\_[^\W_]*+)++", code)[:20]
    known = any(len(name) > 3 and name.replace("\\", "") in text.file for name in names)
    return Evidence.PROOF if known and text.file_lacks(r"\\_") else Evidence.SIGN


def _spoils_a_kept_line(text: NewText, undone: str | None) -> bool:
    """Beside its real change, the edit has a line of the file back with only this damage added."""
    old, new, meant = (set(normalized_lines(x)) for x in (text.old, text.new, undone or text.new))
    return not is_prose(text.path) and bool((meant & old) - new) and bool(meant - old)
