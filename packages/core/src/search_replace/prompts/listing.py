"""Show files to a model."""

import re
from collections.abc import Iterable, Mapping

from ..parser.fences import all_fences
from ..text.lines import terminated, with_lf
from ..types import Fence, printable


def choose_fence(texts: Iterable[str]) -> Fence:
    """The first of `all_fences` that starts no line of `texts`, or else more backticks."""
    marks = r"(?:^|[\n\r])[^\S\n\r]*(`{3,}|</?\w+>)"
    starts = {found for text in texts for found in re.findall(marks, text)}
    for fence in all_fences:
        if not any(start.startswith(fence) for start in starts):
            return fence
    row = "`" * (max(start.count("`") for start in starts) + 1)
    return row, row


def list_files(files: Mapping[str, str], fence: Fence | None = None) -> str:
    """Each path, then its text in a fence that none of the files contains."""
    closes = fence and any(
        line.lstrip().startswith(fence[1]) for text in files.values() for line in text.splitlines()
    )
    opener, closer = fence if fence and not closes else choose_fence(files.values())
    listings = (
        f"{path}\n{opener}\n{terminated(with_lf(text))}{closer}\n" for path, text in files.items()
    )
    return printable("\n".join(listings))
