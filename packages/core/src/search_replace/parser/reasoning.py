"""Set aside a model's reasoning, where it drafts edits that it does not mean.

    <think>Perhaps this: ...a block...  No.</think>  ...the block that is meant...

A chat template may open the reasoning itself, so a closing mark counts without an opening one. A
mark inside an edit is content, and one in quotes or alone in a fence is being talked about.
"""

import re
from collections.abc import Callable, Container

from ..errors import ParseError
from ..words import say

_TAG = (
    r"(?i:(?:\w{1,20}[:_])?(?:think|thinking|reasoning|thought|scratchpad|monologue|analysis)"
    r"(?:-[\w-]+)?)"
)
# What opens the reasoning, and what closes it.
_MARKS = (
    (f"<{_TAG}>", f"</{_TAG}>"),
    (f"&lt;{_TAG}&gt;", f"&lt;/{_TAG}&gt;"),
    (r"<\|(?:inner_prefix|think)\|>", r"<\|inner_suffix\|>|(?m:^<\|end\|>$)"),
    (r"Here is my thought process:", r"(?m:^)Here is my response:"),
    (r"\[THINK\]", r"\[/THINK\]"),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<\|(?:begin_of_thought|START_THINKING)\|>", r"<\|(?:end_of_thought|END_THINKING)\|>"),
    (r"(?:<\|start\|>assistant)?<\|channel\|>analysis", r"<\|channel\|>final<\|message\|>"),
    # The same, from a server that strips special tokens.
    (r"analysis(?=[A-Z])", "assistantfinal"),
    (r"Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),
    (r"Thinking\.\.\.\n(?=(?s:.*)\n\.\.\.done thinking)", r"(?m:^)\.\.\.done thinking\."),
)
# Its closing mark is too common to count without the opening one.
_ONLY_LEADING = ((r'<details type="reasoning"', "</details>"),)
_OPENS, _CLOSES = ("|".join(column) for column in zip(*_MARKS, strict=True))
_TELLTALES = (
    "think",
    "reasoning",
    "thought",
    "scratchpad",
    "monologue",
    "channel",
    "analysis",
    "final",
    "inner_",
)
# As in "<think> tags are stripped", where nothing closes it.
_MENTION = rf"\s*(?:{_OPENS}) [a-z]"
_END_OF_TURN = r"<\|(?:return|end|im_end|eot_id|endoftext)\|>\s*\Z"


def without_reasoning(lines: list[str], bodies: Callable[[list[str]], Container[int]]) -> list[str]:
    """`lines` with the reasoning blanked, so that line numbers stay true.

    `bodies` gives the indexes of the lines that lie inside edits.
    """
    text = "\n".join(lines)
    if not any(map(text.lower().__contains__, _TELLTALES)):
        return lines
    lines = re.sub(_END_OF_TURN, "", without_leading_reasoning(text)).split("\n")
    if not re.search(f"{_OPENS}|{_CLOSES}", text):
        return lines
    content = bodies(lines)
    shown = _fenced_prose(lines, content)
    start, opened = 0, False
    for index, line in enumerate(lines):
        if index in content or _is_sample(lines, index, content) or (not opened and index in shown):
            continue
        if re.match(rf"\s*(?:{_OPENS})", line) and not re.match(_MENTION, line):
            start, opened = index, True
        if (end := _end_of_reasoning(line, opened=opened)) is not None:
            lines[start : index + 1] = [""] * (index - start) + [line[end:]]
            start, opened = index + 1, False
    if opened and any(index in content for index in range(start, len(lines))):
        raise ParseError(
            say("reasoning_never_ends"),
            line=start + 1,
            incomplete=True,
        )
    return lines


def is_all_reasoning(reply: str) -> bool:
    return bool(reply.strip()) and not without_leading_reasoning(reply).strip()


def without_leading_reasoning(text: str) -> str:
    for opens, closes in (*_MARKS, *_ONLY_LEADING):
        if re.match(rf"\s*(?:{opens})", text):
            ends = (
                found.end()
                for found in re.finditer(closes, text)
                if not _is_quoted(text[max(0, found.start() - 1) : found.end() + 1])
            )
            end = next(ends, 0 if re.match(_MENTION, text) else len(text))
            return "\n" * text.count("\n", 0, end) + text[end:]
    return text


def _is_quoted(mark: str) -> bool:
    return mark[0] == mark[-1] and mark[0] in "`'\""


def _is_sample(lines: list[str], index: int, content: Container[int]) -> bool:
    beside = [line[:3] for line in lines[max(0, index - 1) : index + 2 : 2]]
    return beside == ["```", "```"] and index - 3 not in content


def _fenced_prose(lines: list[str], content: Container[int]) -> set[int]:
    """The lines of each fence that neither holds an edit nor may close where the next one opens."""
    fences = [i for i, line in enumerate(lines) if line.startswith("```") and i not in content]
    return {
        index
        for first, last in zip(fences[::2], fences[1::2], strict=False)
        if lines[last] == "```" and not any(i in content for i in range(first, last + 2))
        for index in range(first, last)
    }


def _end_of_reasoning(line: str, *, opened: bool) -> int | None:
    """A closing mark after a word and a space, or beside its opening one, is part of a sentence."""
    bare = re.sub(r'`[^`]+`|"[^"]+"', lambda found: "`" * len(found[0]), line)
    closing = re.search(rf"(?:^\s*+|[.!?:] ++|(?<![\s`'\"(]))(?:{_CLOSES})", bare)
    return closing.end() if closing and (opened or not re.search(_OPENS, bare)) else None
