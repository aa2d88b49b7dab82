"""The known ways in which text is damaged between a model and the kit, one row for each.

If SEARCH matches only once a damage is undone, the same damage is undone in the new text:

    SEARCH  if (a &lt; b)       matches  if (a < b)
    REPLACE if (a &lt;= b)      becomes  if (a <= b)

If only the new text shows it, nothing proves what was meant, so it is never undone. Proof of it
refuses the edit. A mere sign has the file parsed, and refuses the edit if that fails.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from . import escapes, gutter, leftovers
from .evidence import Evidence, NewText


class Damage(NamedTuple):
    name: str
    """Completes "The new text holds ..." and "matched without ..."."""
    trace: str
    """A pattern that any text with this damage holds, so that most text needs no closer look.

    It is sought with a line break before the text. One that starts with plain characters is fast.
    """
    evidence: Callable[[NewText], Evidence]
    undo: Callable[[str, str], str | None] | None = None
    """From a text, and the SEARCH that shows the damage, to the text as meant, or None."""
    only_if_foreign: bool = False
    """It is undone only for a file that has none like it."""

    def undone_by_line(self, text: str) -> str:
        """A rough undoing, with no SEARCH to go by. It is for comparing, and is never written."""
        lines = text.split("\n")
        return "\n".join((self.undo and self.undo(line, line)) or line for line in lines)


DAMAGES = (
    Damage("line numbers", r"\A\s*L?\d", gutter.evidence, gutter.undo),
    Damage("escaped quotes", r"\\[\"']", escapes.escaped_quotes, escapes.undo_escaped_quotes),
    Damage("JSON escapes", escapes.JSON_ESCAPE, escapes.json_escapes, escapes.undo_json_escapes),
    Damage("HTML entities", escapes.ENTITY, escapes.entities, escapes.undo_entities),
    Damage("Markdown escapes", escapes.MARKDOWN_ESCAPE, escapes.markdown, escapes.undo_markdown),
    Damage("a code fence", "```", leftovers.fence, leftovers.undo_fence, only_if_foreign=True),
    # The whitespace strategy reads these in SEARCH, so they need no undoing here.
    Damage("no-break spaces as indentation", "\xa0", leftovers.no_break_indents),
    Damage(
        "the end mark of a call or an edit",
        leftovers.LAST_WORD,
        leftovers.call_ending,
    ),
    Damage("quotes or a diff's marks around it", r'\A\n(?:["+-]|<!\[CDATA)', leftovers.wrapping),
    Damage("a diff's marks", r"\n(?:\+| (?:  )*+[^\s*])", leftovers.diff_marks),
    Damage(
        "spaces where a recipe needs a tab",
        "\n ",
        leftovers.spaces_in_a_recipe,
    ),
    Damage("a file reader's paging notice", r"\n[\[(<.Ll]", leftovers.paging_notice),
    Damage("a host's mark for text that it cut", "truncated", leftovers.truncation_mark),
    Damage("U+FFFD in the place of a letter", "\ufffd", leftovers.replacement_character),
    Damage(
        "a tab or a line break, where a backslash was meant", escapes.LOST_TEX, escapes.lost_tex
    ),
    Damage(
        "a control character, where a backslash was meant",
        leftovers.CONTROL,
        leftovers.control_character,
    ),
    Damage("a description in the place of the lines", leftovers.SAMPLE, lambda _: Evidence.PROOF),
    Damage("the file's name in a comment", r"\A\n(?:#|//|/\*)", leftovers.own_name),
    Damage("a patch's own lines", r"\*\*\* |@@", leftovers.patch_lines),
)


def worst_damage(text: NewText) -> tuple[Evidence, Damage | None]:
    """How strongly the new text shows a damage, and which one."""
    strongest, worst, new = Evidence.NONE, None, "\n" + text.new
    for damage in DAMAGES:
        if re.search(damage.trace, new) and (evidence := damage.evidence(text)) > strongest:
            strongest, worst = evidence, damage
    return strongest, worst
