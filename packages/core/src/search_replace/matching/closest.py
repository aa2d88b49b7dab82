"""Find the lines of a file that are most like a SEARCH. They are shown, and never replaced."""

import re
from collections import Counter
from itertools import compress, count

from ..text.lines import (
    align,
    chunks,
    has_word,
    line_end,
    line_start,
    lines_down,
    lines_up,
    normalized_lines,
    offset_of_line,
    split,
)

_LARGE_FILE = 2**16
_MOST_PROBES = 16
_VOTES_PER_LINE = 50
_SIMILAR_ENOUGH = 55
_LONGEST_COMPARED = 1000


def closest(body: str, search: str) -> tuple[int, int] | None:
    """The lines of `body` that `search` was most likely meant to quote."""
    return _wrapped_differently(body, search) or _most_alike(body, search)


def _wrapped_differently(body: str, search: str) -> tuple[int, int] | None:
    """The lines that hold the same words in the same order, whatever stands between them."""
    words = re.findall(r"\w+", search[:_LONGEST_COMPARED])
    if len(words) < 2 or len(search) > _LONGEST_COMPARED or not all(w in body for w in words):
        return None
    found = re.search(r"\W++".join(map(re.escape, words)), body)
    if not found or len(normalized_lines(found[0])) == len(normalized_lines(search)):
        return None
    start, end = line_start(body, found.start()), line_end(body, found.end())
    below = lines_down(body, end, 1)
    closes = search.rstrip()[-1] in body[end:below] and not has_word(body[end:below])
    return start, below if closes else end


def _most_alike(body: str, search: str) -> tuple[int, int] | None:
    sent = [line.strip() for line in split(search)]
    low, high = _likely_part(body, sent)
    part = body[low:high]
    vote = _vote(part, sent) or _most_similar_line(part, sent)
    offset = offset_of_line(part, vote[0] + 1) if vote else None
    if vote is None or offset is None:
        return None
    offset += low
    wanted = normalized_lines(search)
    above = sum(map(bool, sent[: vote[1]]))
    slack = 2 + len(wanted) // 4
    low, high = (
        lines_up(body, offset, above + slack),
        lines_down(body, offset, len(wanted) - above + slack),
    )
    found = normalized_lines(body[low:high])
    expected = len(normalized_lines(body[low:offset])) - above
    # A lone brace or a repeated line can align far from where it belongs.
    runs = [
        run
        for run in align(wanted, found)
        if run.same
        and (
            run.new.start - run.old.start == expected
            or any(has_word(wanted[i]) and found.count(wanted[i]) == 1 for i in run.old[:50])
        )
    ]
    first = runs[0].new.start - runs[0].old.start if runs else expected
    last = (runs[-1].new.stop - runs[-1].old.stop if runs else expected) + len(wanted)
    start = lines_up(body, lines_down(body, low, max(0, first) + 1), 1)
    return start, lines_down(body, start, last - max(0, first))


def _likely_part(body: str, sent: list[str]) -> tuple[int, int]:
    """In a large file, the lines around one that stands once, if most of `sent` is among them."""
    probes = list(filter(has_word, sent)) if len(body) > _LARGE_FILE else []
    worded = set(probes)
    for line in probes[:_MOST_PROBES]:
        if (at := body.find(line)) >= 0 and body.find(line, at + 1) < 0:
            at, reach = line_start(body, at), 2 * len(sent)
            low, high = lines_up(body, at, reach), lines_down(body, at, reach)
            if 2 * len(worded.intersection(map(str.strip, split(body[low:high])))) > len(worded):
                return low, high
            break
    return 0, len(body)


def _vote(body: str, sent: list[str]) -> tuple[int, int] | None:
    """Each file line that `sent` holds votes for where `sent` would start, rare lines the most.

    Returns one line that voted for the winner: its index in the file and in `sent`.
    """
    position = {line: i for i, line in reversed(list(enumerate(sent))) if has_word(line)}
    hits: dict[str, list[int]] = {line: [] for line in position}
    passed = 0
    for chunk in chunks(body):
        lines = list(map(str.strip, split(chunk)))
        for index in compress(count(), map(position.__contains__, lines)):
            if len(hits[lines[index]]) < _VOTES_PER_LINE:
                hits[lines[index]].append(passed + index)
        passed += len(lines)
    votes: Counter[int] = Counter()
    voter = {}
    for line, indexes in hits.items():
        for index in indexes:
            votes[index - position[line]] += 1 + _VOTES_PER_LINE // len(indexes)
            voter[index - position[line]] = index, position[line]
    return voter[votes.most_common(1)[0][0]] if votes else None


def _most_similar_line(body: str, sent: list[str]) -> tuple[int, int] | None:
    from rapidfuzz import fuzz, process

    if not any(sent):
        return None
    longest = max(sent, key=len)
    if (inside := body.find(longest)) >= 0:
        return body.count("\n", 0, inside), sent.index(longest)
    best, score, passed = None, float(_SIMILAR_ENOUGH), 0
    for chunk in chunks(body):
        lines = [line.strip()[:_LONGEST_COMPARED] for line in split(chunk)]
        found = process.extractOne(
            longest[:_LONGEST_COMPARED], lines, scorer=fuzz.ratio, score_cutoff=score
        )
        if found and found[1] > score:
            best, score = (passed + found[2], sent.index(longest)), found[1]
        passed += len(lines)
    return best
