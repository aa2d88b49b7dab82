"""Which new edits redo an earlier one. Words decide, since a retry is often cut differently.

    failed  return fetch(url, retries=3)  ->  return fetch(url, retries=5)
    retry   retries=3,                    ->  retries=5,

Both take out `3` and put in `5`, so the retry answers the failure. So does an edit that changes
the lines that the feedback showed. A word that has answered one edit cannot answer another.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ...text.lines import UNSPACED, has_word
from ...types import Edit, Failure, Hunk, MoveFile, PartEdit, as_block
from .places import Places, overlap
from .state import Sent, edit_of

_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|\S")
_WRONG_NAME = ("missing_file", "outside_root", "denied", "bad_target", "file_exists")
_HALF = 0.5


class Words(NamedTuple):
    """What an edit quotes, takes out and puts in. Punctuation counts only if no word changes."""

    quoted: set[str]
    taken: Counter[str]
    put: Counter[str]


def answers(
    earlier: Mapping[int, Sent], new: Mapping[int, Edit], places: Places
) -> dict[int, list[int]]:
    """For each earlier edit that is redone in full, the new edits that do it, likeliest first."""
    words = cache(_words)
    pairs = [
        (likeness, at, index)
        for at, sent in earlier.items()
        for index, edit in new.items()
        if (likeness := _likeness(sent, words(edit_of(sent)), edit, words(edit), places))
    ]
    unused = {index: _words(edit) for index, edit in new.items()}
    wanted = {at: _new_words(words(edit_of(sent))) for at, sent in earlier.items()}
    found, has_answered = defaultdict[int, list[int]](list), set[int]()
    for _, at, index in sorted(pairs, key=lambda pair: -pair[0]):
        if at in found and not wanted[at]:
            continue
        old, spare = words(edit_of(earlier[at])), unused[index]
        put, taken = spare.put & old.put, spare.taken & old.taken
        if index in has_answered and isinstance(new[index], Hunk | PartEdit) and not (put or taken):
            continue
        unused[index] = Words(spare.quoted, spare.taken - taken, spare.put - put)
        # A word that the retry quotes was in the file already, and only the misquote lacked it.
        wanted[at] = _without(wanted[at] - put, spare.quoted)
        found[at].append(index)
        has_answered.add(index)

    def is_only_a_part(at: int) -> bool:
        """Some of the new words are there, others are not, and nothing stands in their place."""
        sent = edit_of(earlier[at])
        has_some = wanted[at] != _new_words(words(sent))
        is_revised = any(unused[index].put for index in found[at])
        return isinstance(sent, Hunk) and bool(wanted[at]) and has_some and not is_revised

    return {at: indexes for at, indexes in found.items() if not is_only_a_part(at)}


def _likeness(sent: Sent, old: Words, edit: Edit, new: Words, places: Places) -> float:
    """0 if `edit` cannot be `sent` again. Otherwise it is higher for each sign that it is."""
    earlier = edit_of(sent)
    change, quote = max(_share(old.put, new.put), _share(old.taken, new.taken)), _kept(old, new)
    if places.path(edit) != places.path(earlier):
        # The same change in two files that both exist is common, and is two edits.
        is_misnamed = isinstance(sent, Failure) and (
            sent.cause in _WRONG_NAME or places.path(edit) in sent.other_paths
        )
        has_no_text = not any(old) and not any(new) and type(edit) is type(earlier)
        return change + quote + has_no_text if is_misnamed and (change == 1 or has_no_text) else 0
    if not (isinstance(edit, Hunk | PartEdit) and isinstance(earlier, Hunk | PartEdit)):
        # An edit of a whole file is about all of its lines, and a move is about none of them.
        return 1 + change if isinstance(edit, MoveFile) == isinstance(earlier, MoveFile) else 0
    if (
        isinstance(edit, PartEdit)
        and isinstance(earlier, PartEdit)
        and _action(edit) == _action(earlier)
    ):
        return 0 if places.of(earlier).fits and edit != earlier else 1 + quote
    inserts = not (old.taken or new.taken)
    here, there = places.of(edit), places.of(earlier)
    touches = overlap(here.quoted if inserts else here.changed, there.quoted)
    if inserts:
        same_words = change == 1
    else:  # An edit that fits has a known place. One that failed may have been meant for another.
        same_words = change >= _HALF and not there.fits and (quote > _HALF or not there.quoted)
    return change + quote + touches if touches or same_words else 0


def _action(edit: PartEdit) -> PartEdit:
    """What it does, wherever it points."""
    return replace(edit, symbol="", search="", through="", rewrite=False)


def _share(old: Counter[str], new: Counter[str]) -> float:
    return (old & new).total() / old.total() if old else 0


def _kept(old: Words, new: Words) -> float:
    """How much of the shorter quote stands in the longer one."""
    return len(old.quoted & new.quoted) / max(1, min(len(old.quoted), len(new.quoted)))


def _new_words(words: Words) -> Counter[str]:
    """A word that the edit also quotes may belong to its misquote, so a retry need not have it."""
    return _without(words.put, words.quoted)


def _without(words: Counter[str], others: set[str]) -> Counter[str]:
    return Counter({word: count for word, count in words.items() if word not in others})


def _words(edit: Edit) -> Words:
    block = as_block(edit)
    old, new = (Counter(_TOKEN.findall(side)) for side in (block.original, block.updated))
    taken, put = old - new, new - old
    if any(map(has_word, taken + put)):
        taken, put = _only_words(taken), _only_words(put)
    return Words(set(_only_words(old)), taken, put)


def _only_words(tokens: Counter[str]) -> Counter[str]:
    return Counter({token: count for token, count in tokens.items() if has_word(token)})
