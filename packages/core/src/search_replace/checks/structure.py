"""Results that are wrong in any language, such as a file appended to itself or half a conflict."""

import re
from contextlib import suppress

from ..symbols import SymbolError, symbols_of
from ..text.document import Document
from ..text.lexing import is_prose
from ..text.lines import has_word, nonblank_lines, normalized_lines, similarity

_DEFINITION = r"(?:[a-z]+ )*(?:def|class|function|func|fn|interface|struct) "
_MARKERS = ("<{7} (?!SEARCH)", ">{7} (?!REPLACE)", "={7}$")
_MOST_OF_THE_FILE = 0.6
_MUCH_ALIKE, _NEARLY_EQUAL = 0.75, 0.9
_NAME_IN_COMMENT = r"(?:#|//|--|/\*|<!--) ?(?i:file: )?([\w./-]+\.\w+) ?(?:\*/|-->)?\n"
_OFFICE = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".doc", ".xls", ".ppt")
_LAST_DEFINITION_WINS = (".py", ".js", ".mjs", ".cjs", ".sh", ".lua", ".php")


def repeats_file(file: str, appended: str) -> bool:
    """Whether `appended` is a new version of the file, and no addition to it."""
    if file.strip() and appended.startswith("#!/"):
        return True
    first = file.lstrip("\n").partition("\n")[0].rstrip()
    if re.fullmatch(r"[a-z][\w-]*:", first) and appended.lstrip("\n").startswith(first + "\n "):
        return True
    if len(appended) < len(file) / 4 or not file.strip():
        return False
    lines = {line.rstrip() for line in nonblank_lines(file) if has_word(line)}
    again = lines.intersection(map(str.rstrip, nonblank_lines(appended)))
    at_margin = [line for line in again if line[0] not in " \t@["]
    starts_alike = first in at_margin and appended.lstrip("\n").startswith(first + "\n")
    name = re.match(r"(\w+(?= ?=)|[a-z]\w*(?=: ))[ :=]+", first)
    assigns_again = name and re.match(rf"{name[0]}(?!.*{name[1]})", appended.lstrip("\n"))
    if starts_alike or assigns_again or any(re.match(_DEFINITION, line) for line in at_margin):
        return True
    new_document = appended.lstrip().startswith(("---", "[["))
    opens_alike = file.lstrip()[:1] == appended.lstrip()[:1] == "{" and file.count("\n{") == 0
    is_alike = (
        len(again) >= _MOST_OF_THE_FILE * len(lines) or similarity(file, appended) > _NEARLY_EQUAL
    )
    enough = len(again) > 1 and is_alike
    return enough and bool(at_margin or opens_alike) and not new_document


def defined_again(path: str, file: str, appended: str) -> str | None:
    """A function or a class that `appended` would define a second time, hiding the first."""
    if not path.endswith(_LAST_DEFINITION_WINS):
        return None
    with suppress(SymbolError):
        new = [s for s in symbols_of(path, appended) if s.kind in ("function", "type")]
        names = {s.name for s in new if len(s.path) == 1 and appended[s.start] not in " \t@"}
        old = symbols_of(path, file) if any(name in file for name in names) else []
        return next((symbol.name for symbol in old if symbol.name in names), None)
    return None


def holds_two_files(path: str, file: str, text: str) -> bool:
    """Whether a comment with this file's name heads `text`, and one with another name follows."""
    first = re.match(_NAME_IN_COMMENT, text)
    if not first or not f"/{path}".endswith(f"/{first[1]}") or is_prose(path):
        return False
    return any(later[0] not in file for later in re.finditer(f"\n\n{_NAME_IN_COMMENT}", text))


def is_version_of(file: str, text: str) -> bool:
    """Whether `text` keeps half of the file's lines, or reads much like it."""
    sent, lines = set(normalized_lines(text)), set(filter(has_word, normalized_lines(file)))
    keeps_half = 2 * len(lines & sent) >= len(lines)
    return bool(lines) and (keeps_half or similarity(file, text) >= _MUCH_ALIKE)


def is_text_as_document(path: str, document: Document) -> bool:
    """Whether a PDF or an Office file would become, or be made as, something that is none."""
    old, new = document.original.body, document.text.body
    if path.lower().endswith(".pdf"):
        return not new.startswith("%PDF-") and (not old or old.startswith("%PDF-"))
    return path.lower().endswith(_OFFICE) and not old


def leaves_half_a_conflict(document: Document) -> bool:
    """Whether the edits took away, or put in, some of a conflict's markers and not the others."""
    before, after = document.original.body, document.text.body
    changed = "".join(
        before[r.old_start : r.old_end] + after[r.start : r.end] for r in document.regions
    )
    if "<<<<<<< " not in changed and ">>>>>>> " not in changed:
        return False
    old, new = _markers(before), _markers(after)
    opened, closed, divided = (now - was for was, now in zip(old, new, strict=True))
    was_whole = old[0] == old[1]
    return was_whole and bool(before) and (opened != closed or opened < min(0, divided))


def _markers(text: str) -> list[int]:
    return [len(re.findall(f"(?m)^{row}", text)) for row in _MARKERS]
