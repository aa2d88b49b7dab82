"""Set aside a model's reasoning, where it drafts edits that it does not mean."""

import re
from collections.abc import Callable, Container

_TAG = "(think|thinking|reasoning|thought)"


def without_reasoning(lines: list[str], bodies: Callable[[list[str]], Container[int]]) -> list[str]:
    """`lines` with the reasoning blanked, so that line numbers stay true.

    `bodies` gives the indexes of the lines that lie inside edits, where a tag is only content.
    """
    text = "\n".join(lines)
    if leading := re.match(rf"\s*<{_TAG}>", text):
        thought, _, rest = text.partition(f"</{leading[1]}>")
        text = "\n" * thought.count("\n") + rest
        lines = text.split("\n")
    if not re.search(f"</{_TAG}>", text):
        return lines
    content = bodies(lines)
    lines = list(lines)
    start, opened = 0, False
    for index, line in enumerate(lines):
        if index in content:
            continue
        if re.match(rf"\s*<{_TAG}>", line):
            start, opened = index, True
        # A tag after a word and a space, in quotes, or alone in a fence is being talked about.
        closing = re.search(rf"(?:^\s*|[.!?:] +|(?<![\s`'\"(]))</{_TAG}>", line)
        beside = [x[:3] for x in lines[max(0, index - 1) : index + 2 : 2]]
        in_sample = beside == ["```", "```"] and index - 3 not in content
        if closing and (opened or not (in_sample or re.search(f"<{_TAG}>", line))):
            lines[start : index + 1] = [""] * (index - start) + [line[closing.end() :]]
            start, opened = index + 1, False
    return lines
