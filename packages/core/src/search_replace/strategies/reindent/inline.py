"""Within a changed line, keep the file's own characters wherever the edit changes nothing.

file     n = 3  # \u201csoft\u201d limit
SEARCH   n = 3  # "soft" limit
REPLACE  n = 4  # "soft" limit      gives  n = 4  # \u201csoft\u201d limit
"""

import re

from ...text.lines import align, indent_of, similarity

_TOKEN = r"[A-Za-z0-9_]+|\s+|-+|."
_SAME_LINE_REWORDED = 0.5
_MOST_PAIRS = 2500


def with_file_characters(new: list[str], misquoted: dict[str, str]) -> list[str]:
    """`misquoted` has the file's text for each replaced SEARCH line that is not quite that text."""
    if not misquoted or len(new) * len(misquoted) > _MOST_PAIRS:
        return new
    merged = []
    for line in new:
        likeness, sent = max((similarity(sent, line), sent) for sent in misquoted)
        if likeness >= _SAME_LINE_REWORDED:
            ending = line[len(line.rstrip()) :]
            line = indent_of(line) + _merged(sent, misquoted[sent], line.strip()) + ending
        merged.append(line)
    return merged


def _merged(sent: str, actual: str, new: str) -> str:
    base, theirs, ours = (re.findall(_TOKEN, line) for line in (sent, actual, new))
    kept = [run for run in align(base, ours) if run.same]
    for slip in reversed([run for run in align(base, theirs) if not run.same]):
        own = "".join(theirs[slip.new.start : slip.new.stop])
        if own.strip() and own not in sent and own in new:
            continue  # The model can write this character, so its look-alike is meant too.
        for run in kept:
            # Where the file has more than was sent, both neighbours must have been kept.
            margin = 0 if slip.old else 1
            if run.old.start + margin <= slip.old.start and slip.old.stop + margin <= run.old.stop:
                start = run.new.start + slip.old.start - run.old.start
                ours[start : start + len(slip.old)] = theirs[slip.new.start : slip.new.stop]
    return "".join(ours)
