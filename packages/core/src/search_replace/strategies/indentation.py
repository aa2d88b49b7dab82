"""Give new lines the file's indentation, by learning how the model's differs from it.

Each quoted line shows one level: the indent as sent, and as the file has it. Where the levels do
not settle a new line's place, the answer is None, since indentation can change what code means.
"""

import re
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from ..lines import Run, indent_of, real
from .match import shape

_TAB = 4


class Surroundings(NamedTuple):
    above: str
    """The real line above the match."""
    sample: str
    """Enough of the file to show its indentation step."""


def reindent(
    old: list[str], new: list[str], pairs: dict[int, str], runs: list[Run], around: Surroundings
) -> list[str] | None:
    """`new`, its changed lines indented for the file. `pairs` gives `old`'s real file lines."""
    levels = [(indent_of(old[i]), indent_of(line)) for i, line in pairs.items()]
    filled = [line for line in new if line.strip()]
    if not filled or all(sent == actual for sent, actual in levels):
        return new
    if _fits_already(filled, levels):
        return new if _meant_as_it_is(filled, list(pairs.values()), around.above) else None
    lost_first = _lost_on_first_line(filled, levels, around)
    if lost_first is None:
        return None
    convert = _converter(levels, filled, around)
    placed = list(new)
    for run in runs:
        changed = [] if run.same else [j for j in run.new if new[j].strip()]
        replaced = [i for i in run.old if i in pairs]
        for position, j in enumerate(changed):
            sent = indent_of(new[j])
            if lost_first:
                leads = run.old.start <= min(pairs) and sent == levels[0][0]
                indent: str | None = levels[0][1] if leads else sent
            elif len(changed) == len(replaced) and indent_of(old[replaced[position]]) == sent:
                indent = indent_of(pairs[replaced[position]])
            else:
                indent = convert(sent)
                if indent is None:
                    indent = _between_equals(sent, run, old, pairs)
            if indent is None:
                return None
            placed[j] = indent + new[j][len(sent) :]
        one_for_one = len(changed) == len(replaced)
        reshaped = shape([new[j] for j in changed]) != shape([placed[j] for j in changed])
        if reshaped and not (lost_first or one_for_one):
            return None
    return placed


def _width(indent: str) -> int:
    return len(indent.expandtabs(_TAB))


def _step(lines: list[str]) -> int | None:
    """The usual increase in indentation from one line to the next."""
    widths = [_width(indent_of(line)) for line in lines]
    steps = Counter(after - before for before, after in pairwise(widths) if after - before > 1)
    return max(steps, key=lambda step: (steps[step], -step), default=None)


def _opens_block(line: str) -> bool:
    line = re.sub(r"\s+(#|//)\s.*", "", line[:500]).strip()
    return (
        sum(map(line.count, "([{")) > sum(map(line.count, ")]}"))
        or line.endswith((":", "{", "(", "[", ">", "\\", "=", "|", " do", " then"))
        or line.startswith(("- ", "* "))
        or bool(re.match(r"(if|else|for|while|def|class|function|case|begin)\b[^;]*$", line))
    )


def _fits_already(new: list[str], levels: list[tuple[str, str]]) -> bool:
    """Whether only SEARCH is off, and REPLACE starts at the file's own depth."""
    sent, actual = (min(side, key=_width) for side in zip(*levels, strict=True))
    shallowest = min(map(indent_of, new), key=_width)
    return shallowest == actual != sent and indent_of(new[0]) == levels[0][1] != levels[0][0]


def _meant_as_it_is(new: list[str], found: list[str], above: str) -> bool:
    """Tell that from a block that is off as a whole and also moves its lines by the same amount."""
    if not set(new).isdisjoint(found):
        return True
    return _width(indent_of(above)) <= _width(indent_of(found[0]))


def _lost_on_first_line(
    new: list[str], levels: list[tuple[str, str]], around: Surroundings
) -> bool | None:
    """Whether just the first line lost its indent, as when a quote starts at its first word."""
    sent, actual = levels[0]
    if _width(sent) >= _width(actual):
        return False
    if len(levels) > 1:
        return all(left == right for left, right in levels[1:])
    if sent or len(new) < 2 or indent_of(new[0]):
        return False
    if not indent_of(new[1]):
        # Nothing follows a `return` at its own depth, so these lines are meant for another.
        return None if re.match(r"(return|raise)\b", new[0]) and not _opens_block(new[0]) else False
    # One quoted line fits both readings, so the second new line has to decide.
    second, depth = _width(indent_of(new[1])), _width(actual)
    if _opens_block(new[0]):
        step = _step(real(around.sample))
        if second <= depth or second == step:
            return False
        return True if second - depth == step else None
    if new[1].lstrip().startswith(tuple(".+-*|&?:,")):
        return None
    return True if second <= depth else None


def _converter(
    levels: list[tuple[str, str]], new: list[str], around: Surroundings
) -> Callable[[str], str | None]:
    """A function from the model's indents to the file's."""
    seen: dict[str, set[str]] = {}
    for sent, actual in levels:
        seen.setdefault(sent, set()).add(actual)
    known = {sent: min(actuals) for sent, actuals in seen.items() if len(actuals) == 1}
    if len(known) < len(seen):
        return known.get
    sample = real(around.sample)
    file_step = _step(sample) or _TAB
    tabs = "\t" in ("".join(known.values()) or "".join(map(indent_of, sample)))
    model_tabs = "\t" in "".join([*known, *map(indent_of, new)])
    scale = _scale(known, _step(new), file_step, same_style=tabs == model_tabs)

    def convert(indent: str) -> str | None:
        if indent in known:
            return known[indent]
        width = _width(indent)
        level = min(known, key=lambda sent: (_width(sent) > width, abs(_width(sent) - width)))
        if _off_by_one(known, width, file_step) and not tabs:
            return indent
        if scale is None:
            return None
        if scale == 1 and tabs == model_tabs and indent.startswith(level):
            return known[level] + indent[len(level) :]
        target = _width(known[level]) + (width - _width(level)) * scale
        if target < 0 or target.denominator != 1:
            return None
        whole, rest = divmod(int(target), _TAB)
        return "\t" * whole + " " * rest if tabs else " " * int(target)

    return convert


def _scale(
    known: dict[str, str], model_step: int | None, file_step: int, *, same_style: bool
) -> Fraction | None:
    """File columns for each of the model's columns, if that is one number throughout."""
    widths = sorted((_width(sent), _width(actual)) for sent, actual in known.items())
    if len(widths) > 1:
        ratios = {Fraction(b[1] - a[1], b[0] - a[0] or -1) for a, b in pairwise(widths)}
        return ratios.pop() if len(ratios) == 1 and min(ratios) > 0 else None
    sent, actual = widths[0]
    if model_step is None:
        return Fraction(1) if same_style or not sent else Fraction(actual, sent)
    by_steps = Fraction(file_step, model_step)
    return by_steps if not same_style or (sent and sent * by_steps == actual) else Fraction(1)


def _off_by_one(known: dict[str, str], width: int, file_step: int) -> bool:
    """Whether the quoted lines are a column off, as in a sloppy diff, and this line is not."""
    slips = {abs(_width(sent) - _width(actual)) for sent, actual in known.items()}
    on_grid = all(_width(actual) % file_step == 0 for actual in known.values())
    return max(slips) == 1 and on_grid and width % file_step == 0


def _between_equals(sent: str, run: Run, old: list[str], pairs: dict[int, str]) -> str | None:
    """The indent of the quoted lines in and beside this change, if they all agree."""
    near = [i for i in range(run.old.start - 1, run.old.stop + 1) if i in pairs]
    levels = {(indent_of(old[i]), indent_of(pairs[i])) for i in near}
    if len(near) > 1 and len(levels) == 1 and min(levels)[0] == sent:
        return min(levels)[1]
    return None
