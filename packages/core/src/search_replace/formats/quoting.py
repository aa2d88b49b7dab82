"""Quote a file's lines or an edit in a message for the model, within bounds."""

import re

from ..types import Edit, Excerpt, as_block

DETAIL_CHARS = 2000


def short(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def first_line(edit: Edit) -> str:
    block = as_block(edit)
    return short((block.original or block.updated).strip().partition("\n")[0], 60)


def quoted(excerpt: Excerpt) -> str:
    fence = "`" * max([3, *(len(row) + 1 for row in re.findall("`{3,}", excerpt.text))])
    last = excerpt.line + excerpt.text.count("\n") - 1
    where = f"Line {last}" if last == excerpt.line else f"Lines {excerpt.line}-{last}"
    return f"{where}:\n{fence}\n{excerpt.text}{fence}"
