"""search-replace-py's similarity functions. Here similarity gives hints and never replaces."""

from ..matching.closest import closest
from ..text.lines import align, lines_down, lines_up, normalized_lines, terminated
from .applying import replace_most_similar_chunk

_CONTEXT_LINES = 5


def find_similar_lines(search_lines: str, content_lines: str, threshold: float = 0.6) -> str:
    """The lines of `content_lines` most like `search_lines`, or "" if too few are the same."""
    body = terminated(content_lines)
    span = closest(body, terminated(search_lines))
    if span is None:
        return ""
    start, end = span
    wanted, found = normalized_lines(search_lines), normalized_lines(body[start:end])
    same = sum(len(run.old) for run in align(wanted, found) if run.same)
    if 2 * same < threshold * (len(wanted) + len(found)):
        return ""
    if (found[:1], found[-1:]) != (wanted[:1], wanted[-1:]):
        start = lines_up(body, start, _CONTEXT_LINES, skip_blank=False)
        end = lines_down(body, end, _CONTEXT_LINES, skip_blank=False)
    return body[start:end].removesuffix("\n")


def replace_closest_edit_distance(
    whole_lines: list[str], part: str, part_lines: list[str], replace_lines: list[str]
) -> str | None:
    """Replace `part` if its place is certain. A merely similar place gives None."""
    return replace_most_similar_chunk("".join(whole_lines), part, "".join(replace_lines))
