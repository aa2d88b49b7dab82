"""search-replace-py's functions, on top of `Editor`."""

import os
from collections.abc import Sequence
from typing import Literal

from ..editor.editor import Editor, apply, engine_of
from ..errors import ApplyError, ParseError
from ..files.memory import MemoryFiles
from ..formats.registry import Format, get_format
from ..text.lines import join, split, terminated
from ..types import DEFAULT_FENCE, ApplyResult, EditBlock, Fence


def apply_diff(
    llm_response: str,
    root: str | os.PathLike[str],
    chat_files: Sequence[str | os.PathLike[str]] | None = None,
    fence: Fence = DEFAULT_FENCE,
    *,
    format: str | Format = "editblock",
    dry_run: bool = False,
    partial: bool = False,
    on_ambiguous: Literal["refuse", "first"] = "refuse",
) -> ApplyResult:
    """Apply all the edits of a reply to the files under `root`, or raise `ApplyError`.

    `chat_files` are the files that the model was shown. `dry_run` writes nothing. `partial` writes
    the edits that fit, and then raises for the others. A reply with no edits is a `ParseError`.
    """
    format = get_format(format, fence=fence)
    editor = Editor(root, format=format, chat_files=chat_files or (), on_ambiguous=on_ambiguous)
    parsed = engine_of(editor).parse(llm_response)
    if not parsed.edits:
        what = "SEARCH/REPLACE blocks" if parsed.dialect == "editblock" else "edits"
        raise ParseError(f"No {what} found in the LLM response.")
    return apply(engine_of(editor), parsed, partial=partial, dry_run=dry_run)


def apply_edits(
    edits: Sequence[EditBlock],
    root: str | os.PathLike[str],
    chat_files: Sequence[str | os.PathLike[str]] | None = None,
    fence: Fence = DEFAULT_FENCE,
    dry_run: bool = False,
    *,
    partial: bool = False,
    on_ambiguous: Literal["refuse", "first"] = "refuse",
) -> ApplyResult:
    """`apply_diff` for blocks that are parsed already. `fence` is accepted, and unused."""
    engine = engine_of(Editor(root, chat_files=chat_files or (), on_ambiguous=on_ambiguous))
    return apply(engine, engine.parse(list(edits)), partial=partial, dry_run=dry_run)


def replace_most_similar_chunk(whole: str, part: str, replace: str) -> str | None:
    """`whole` with `part` replaced, or None unless its place is certain. Similarity is not used."""
    files = MemoryFiles({"text": whole.encode(errors="surrogateescape")})
    try:
        Editor(files).apply([EditBlock("text", part, replace)])
    except ApplyError:
        return None
    return "\ufeff" * whole.startswith("\ufeff") + files["text"]


def strip_quoted_wrapping(res: str, fname: str | None = None, fence: Fence = DEFAULT_FENCE) -> str:
    """`res` without a first line that is the file's name, and without a fence around the rest."""
    lines = split(res)
    if fname and lines and os.path.basename(lines[0].strip()) == os.path.basename(fname):
        lines = lines[1:]
    if len(lines) > 1 and lines[0].startswith(fence[0]) and lines[-1].startswith(fence[1]):
        lines = lines[1:-1]
    return join(lines)


def do_replace(
    fname: str | os.PathLike[str],
    content: str | None,
    before_text: str,
    after_text: str,
    fence: Fence | None = None,
) -> str | None:
    """`content` (None for a missing file) after one block, or None. Touches no file."""
    before, after = (
        strip_quoted_wrapping(text, os.fspath(fname), fence or DEFAULT_FENCE)
        for text in (before_text, after_text)
    )
    if content is None:
        return None if before.strip() else terminated(after)
    return replace_most_similar_chunk(content, before, after)
