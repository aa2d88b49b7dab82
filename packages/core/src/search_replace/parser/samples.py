"""Code outside the edits is a command, a quote, a summary or a sample, or was meant as a file.

    Create `util.py`:               Then run:
    ```python                       ```sh
    LIMIT = 3      is refused       pytest        is passed over
    ```                             ```

Its place and its text decide. A word such as "create" can add a refusal, and no word lifts one.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..checks.structure import is_version_of
from ..text.lines import nonblank_lines
from .names import files_named, may_be_new, name_above, name_heading, others, read_name
from .project import Project, Unknown
from .scanner import SHELLS

_ORDERS = r"(?i)\b(?:creat(?:e|ing)|a new|new file|save|put|need a|add th(?:is|e following))\b"
_ORDERS_A_CHANGE = r"(?i)\b(?:(?:add|append|insert) (?:this|these|the following)|replace)\b"
_LINES_ABOVE = 3
_SUFFIXES = {"python": "py", "javascript": "js", "typescript": "ts", "rust": "rs", "ruby": "rb"}


class Sample(NamedTuple):
    above: Sequence[str]
    """The prose since the last edit or fence."""
    fence: str
    """Its opening line, if it has a fence."""
    code: str

    @property
    def language(self) -> str:
        return self.fence.strip().lstrip("`~").lower()

    @property
    def is_command(self) -> bool:
        return self.language in (*SHELLS, "console") and not re.match(r"(?:#.*\n)?#!", self.code)

    @property
    def lead_in(self) -> list[str]:
        """The last paragraph, and the heading above it."""
        *earlier, last = "\n".join(self.above[-4 * _LINES_ABOVE :]).strip().split("\n\n")
        lines = last.split("\n")[-_LINES_ABOVE:]
        headings = [
            line for line in nonblank_lines("\n".join(earlier)) if line.startswith(("#", "**"))
        ]
        return [*headings[-1:], *lines]


def is_meant_as_a_file(sample: Sample, edited: Collection[str], project: Project) -> bool:
    """Whether a file's name introduces it, and it neither quotes that file nor sums up edits."""
    if sample.is_command:
        return False
    titles = [name_above([sample.fence]), *map(read_name, sample.lead_in[-1:])]
    titles = [title for title in titles if title and _is_file(title, sample.code)]
    if not edited:  # An answer may well show code, under anything but a bare name.
        return any(not _is_quote(name, sample.code, project) for name in titles if name)
    named = files_named(sample.lead_in, edited, project)
    if not name_heading(sample.code.partition("\n")[2]):  # That would be a list of files.
        named += filter(None, [name_heading(sample.code)])
    lead_in = "\n".join(sample.lead_in)
    for name in others([*filter(None, titles), *named], edited):
        if not _is_file(name, sample.code):
            continue
        if _is_quote(name, sample.code, project):
            if re.search(r"(?i)\breplace\b", lead_in):
                return True  # It is the old text of an edit in the model's own format.
        elif name in titles or _is_for(name, sample, lead_in, project):
            return True
    return False


def _is_file(name: str, code: str) -> bool:
    is_used = f"{name}(" in code or f" > {name}" in code
    has_form = ("." in name or name.endswith("file")) and ":" not in name and name[0] != "/"
    return has_form and not is_used and may_be_new(name, "")


def _is_quote(name: str, code: str, project: Project) -> bool:
    below_name = code.partition("\n")[2] if name_heading(code) else code
    return "\n" in code and bool(project.places(name, below_name))


def _is_for(name: str, sample: Sample, lead_in: str, project: Project) -> bool:
    if project.has(name):
        old = project.text(name) or ""
        return bool(re.search(_ORDERS_A_CHANGE, lead_in)) or is_version_of(old, sample.code)
    if project.has_namesake(name):
        return False
    is_its_language = name.endswith("." + _SUFFIXES.get(sample.language, sample.language))
    is_its_heading = name == name_heading(sample.code) or name in map(read_name, sample.lead_in)
    # Only a caller who has the files can tell a new one from one that is being quoted.
    is_new = (is_its_language or is_its_heading) and not isinstance(project, Unknown)
    return is_new or bool(re.search(_ORDERS, lead_in))
