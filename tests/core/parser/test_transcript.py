"""Aider's parser fixture: 100,000 lines of real chat, and what its parser reads from them."""

import re

import pytest

from helpers import ROOT
from search_replace import ParseError, all_fences, find_original_update_blocks

TRANSCRIPT = ROOT.parent / "shared" / "transcript"
BAR = "@" * 20

pytestmark = pytest.mark.skipif(
    not TRANSCRIPT.is_dir(), reason="Aider's transcript is not in ../shared/transcript"
)


def report(section, shell):
    header, _, body = section.partition("\n")
    fence = next((f for f in all_fences[1:] if "\n" + f[0] in body), all_fences[0])
    try:
        blocks = list(find_original_update_blocks(body, fence, shell=shell))
    except ParseError as error:
        found = f"{error}\n"
    else:
        found = "".join(
            f"@@@ SHELL {BAR}\n{b[1]}@@@ ENDSHELL {BAR}\n"
            if b[0] is None
            else f"@@@ SEARCH: {b[0]} {BAR}\n{b[1]}{BAR}\n{b[2]}@@@ REPLACE {BAR}\n"
            for b in blocks
        )
    return found and f"\n\n@@@ {header.strip()} {BAR}\n{found}"


@pytest.mark.parametrize(("gold", "shell"), [("gold.txt", False), ("gold-with-shell.txt", True)])
def test_gold_file_is_reproduced(gold, shell):
    sections = re.split(r"(?=####\s)", (TRANSCRIPT / "chat-history.md").read_text("utf-8"))
    wanted = [s for s in sections if "editblock_coder.py" not in s and "test_editblock.py" not in s]
    same = "".join(report(s, shell) for s in wanted).encode() == (TRANSCRIPT / gold).read_bytes()
    assert same
