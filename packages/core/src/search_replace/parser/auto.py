"""Recognise which format a reply uses. A whole-file listing is never guessed."""

import re

from ..errors import ParseError
from ..text.lines import split, with_lf
from ..types import DEFAULT_FENCE, Fence, Parsed
from ..words import say
from . import editblock, patch, udiff
from .diff_lines import marked_lines
from .project import UNKNOWN, Project
from .reasoning import without_reasoning


def parse(reply: str, project: Project = UNKNOWN, fence: Fence = DEFAULT_FENCE) -> Parsed:
    lines = without_reasoning(
        split(with_lf(reply)), lambda lines: editblock.block_lines(lines) | marked_lines(lines)
    )
    # The content of one format may look like another, so only what stands outside it counts.
    in_blocks = editblock.block_lines(lines)
    outside = "\n".join(line for index, line in enumerate(lines) if index not in in_blocks)
    has_patch = re.search(rf"(?m)^{re.escape(patch.BEGIN)}", outside)
    has_diff = re.search(r"(?m)^(diff --git |--- .*\n\+\+\+ )", outside)
    has_blocks = re.search(r"(?m)^(<{3,}|-{7}) ?SEARCH>?[ \t]*$", "\n".join(lines))
    if has_blocks and (has_patch or has_diff):
        raise ParseError(say("formats_mixed"))
    if not (has_blocks or has_patch or has_diff):
        has_patch = re.search(rf"(?m)^[ \t]+{re.escape(patch.BEGIN)}", outside)
        has_diff = re.search(r"(?m)^[ \t]*```diff\s+(--- |diff |@@)", outside)
    if has_patch:
        if re.search(r"(?m)^(diff --git |--- .*\n\+\+\+ .*\n@@ -\d)", outside):
            raise ParseError(say("formats_mixed"))
        return patch.parse(reply)
    return udiff.parse(reply, project) if has_diff else editblock.parse(reply, project, fence)
