"""Code under a file's name, in a format that has no listings. It was meant to be written.

Here is the new `util.py`:          You can use it like this in `demo.py`:
```python                           ```python
LIMIT = 3      is refused           import util      is passed over
```                                 ```
"""

import re
from collections.abc import Iterator
from itertools import islice

from ..checks.structure import is_version_of
from ..text.lines import nonblank_lines
from .names import files_named, may_be_new, name_above, name_heading, read_name
from .project import Project, Unknown
from .read_edits import ReadEdits
from .scanner import SHELLS

LEADS_TO_A_SAMPLE = (
    r"(?i)\b(?:output|prints|usage|using|use|example|sample|run|like|e\.g|(?:re)?install"
    r"|(?:file|folder|project|directory) (?:structure|layout|tree)"
    r"|(?:this|it) (?:will write|creates)|your `?\.env)\b"
)
_IS_ADVICE = (
    r"(?i)\b(?:you (?:could|can|may|might)|if|optional\w*|example|(?:this|it) will|your `?\.env)\b"
)
_ORDERS = r"\b(?i:creat(?:e|ing)|a new|new file|save|put|add th(?:is|e following)|need a)\b"
_ORDERS_AN_ADDITION = r"(?i)\b(?:add|append|insert) (?:this|these|the following)\b"
_QUOTES = r"(?i)\b(?:in|from|of|see|to|generat\w+|produc\w+|writes)\b"
# A bare fence with no line above it closes the edit before.
_FENCED = (
    r"(?m)^(?:(?P<lead_in>.+)\n\n?|(?=.{3,}\w))(?P<fence>`{3,}+|~{3,}+)(?P<info>.*)\n"
    r"(?P<code>(?:(?!\2).*\n)*+)\2$"
)
_TAGGED = r"(?m)^(?P<lead_in><file (?:path|name)=.+>)\n(?P<code>(?:(?!</?file\b).*\n)++)</file>$"
_UNFENCED = (
    rf"(?m)^(?P<lead_in>(?=.*?{_ORDERS}).*:|\S+\.\w+)\n\n?(?P<code>"
    r"(?:(?<=\n\n)(?: {4}|\t)\w|#!|'''|(?:import|from|package|def|class|const|export) \w).*)"
)
_UNDER_A_NAME = r"(?m)^(?P<lead_in>[\w./-]++)\n\n?(?=(?P<code>[^`~\n].*))"
_COMPLAINT = "the code under `{line}` is in no edit, so it would not be written."
_NEAR = 300
_MOST_SAMPLES = 20


def first_stray_listing(text: str, edits: ReadEdits, project: Project) -> tuple[int, str] | None:
    """The line of a listing that is neither a quote from its file nor a summary of its edits."""
    for found in _code_blocks(text, project):
        lead_in, code = found["lead_in"] or "", found["code"]
        fence, info = (found.groupdict().get(part, "") for part in ("fence", "info"))
        name = name_above([fence + info]) or read_name(lead_in)
        is_sentence = name and lead_in.endswith((":", "\uff1a")) and not may_be_new(name, "")
        if edits.paths and (is_sentence or not name):
            above = nonblank_lines(text[max(0, found.start() - _NEAR) : found.start()])[-1:]
            samples = edits.paths[:_MOST_SAMPLES]
            name = _announced(lead_in[:_NEAR], "".join(above), code, samples, project)
        is_file = name and ("." in name or name.endswith("file")) and ":" not in name
        is_file = is_file and f"{name}(" not in code and f" > {name}" not in code
        is_command = info in SHELLS and not code.startswith("#!")
        if not (name and is_file and may_be_new(name, "")) or is_command:
            continue
        is_old_text = re.match(r"\s*(?:with|by|to):?\s*```", text[found.end() : found.end() + 20])
        is_quote = project.places(name, code) and not is_old_text and "\n" in code
        if not (is_quote or edits.has_file(name)):
            return text.count("\n", 0, found.start()), _COMPLAINT
    return None


def _code_blocks(text: str, project: Project) -> Iterator[re.Match[str]]:
    if text.count("```") > 1 or "~~~" in text or "</file>" in text:
        yield from re.finditer(_FENCED, text)
        yield from re.finditer(_TAGGED, text)
    if "\n" in text.strip():
        yield from islice(re.finditer(_UNFENCED, text), _MOST_SAMPLES)
        for found in islice(re.finditer(_UNDER_A_NAME, text), _MOST_SAMPLES):
            if (project.text(found["lead_in"]) or "").startswith(found["code"] + "\n"):
                yield found


def _announced(
    lead_in: str, above: str, code: str, paths: list[str], project: Project
) -> str | None:
    """Beside real edits, the file that a sentence, a heading or the code's first line names."""
    is_order = re.search(_ORDERS, lead_in)
    if re.search(_IS_ADVICE, lead_in) or (re.search(LEADS_TO_A_SAMPLE, lead_in) and not is_order):
        return None
    named = [name for name in files_named([lead_in], paths, project) if name[0] != "/"]
    if len(named) > 1:
        return None
    heading = read_name(above) if above.startswith(("#", "**")) else None
    lists_names = name_heading(code.partition("\n")[2])
    name = next(filter(None, [*named, None if lists_names else name_heading(code), heading]), None)
    if name and (old := project.text(name)) and is_version_of(old, code):
        is_quote = not named and project.places(name, code.partition("\n")[2])  # Below its name.
        return None if is_quote else name
    if named and project.has(named[0]) and re.search(_ORDERS_AN_ADDITION, lead_in):
        return named[0]
    if named and re.search(r"(?i)\breplace\b", lead_in):
        return named[0] if project.places(named[0], code) else None
    # Only a caller who has the files can tell a new one from one that is being quoted.
    if not is_order and (isinstance(project, Unknown) or (named and re.search(_QUOTES, lead_in))):
        return None
    return name if name and not (project.has(name) or project.has_namesake(name)) else None
