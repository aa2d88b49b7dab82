"""The few-shot exchanges. Each is told once, as edits, and written out in every format."""

from collections.abc import Callable
from typing import NamedTuple

from ..text.lines import align, split
from ..types import EditBlock, Fence
from .listing import list_files


class Example(NamedTuple):
    """A request, and a reply that makes the edits."""

    request: str
    reply: str


class Scene(NamedTuple):
    files: dict[str, str]
    request: str
    explanation: str
    edits: tuple[EditBlock, ...]
    pointing: tuple[dict[str, object], ...] = ()
    """The same change as items of `apply_edits`, if pointing makes it shorter."""


SCENES = (
    Scene(
        {
            "garden/water.py": (
                "def litres(bed):\n"
                "    return bed.area * 4\n\n\n"
                "def litres_in_heat(bed):\n"
                "    bed.shade()\n"
                "    return bed.area * 4\n"
            )
        },
        "In a heat wave, give each bed half as much water again.",
        "The same return line stands twice, so I quote the line above it too.",
        (
            EditBlock(
                "garden/water.py",
                "    bed.shade()\n    return bed.area * 4\n",
                "    bed.shade()\n    return litres(bed) * 1.5\n",
            ),
        ),
    ),
    Scene(
        {
            "garden/frost.py": (
                "import weather\n\nFROST_LIMIT = 2\n\n\n"
                "def needs_cover(day):\n"
                "    return weather.low(day) < FROST_LIMIT\n"
            )
        },
        "Move the limit into a new settings module.",
        "I create the module, and import the limit from it.",
        (
            EditBlock("garden/settings.py", "", "FROST_LIMIT = 2\n"),
            EditBlock(
                "garden/frost.py",
                "import weather\n\nFROST_LIMIT = 2\n",
                "import weather\nfrom garden.settings import FROST_LIMIT\n",
            ),
        ),
        (
            {"path": "garden/frost.py", "symbol": "FROST_LIMIT", "move_to": "garden/settings.py"},
            {
                "path": "garden/frost.py",
                "search": "import weather",
                "insert_after": "from garden.settings import FROST_LIMIT\n",
            },
        ),
    ),
)


_FIRST = "An example, from a made-up project."
_LAST = (
    "The last example. After its reply the user's real project starts, "
    "which has none of these garden/ files."
)

Writer = Callable[[Scene, Fence], str]


def written_in(write: Writer, fence: Fence) -> tuple[Example, ...]:
    return tuple(
        Example(
            f"{_LAST if s is SCENES[-1] else _FIRST}\n\n{list_files(s.files, fence)}\n{s.request}",
            f"{s.explanation}\n\n{write(s, fence)}",
        )
        for s in SCENES
    )


def outline(write: Writer, fence: Fence, path: str) -> str:
    """The layout of an edit to a real file, with words in the place of its lines."""
    old, new = "lines that the file has now\n", "lines to put in their place\n"
    if write is whole:
        new = "every line of the file\n"
    text = write(Scene({path: old}, "", "", (EditBlock(path, old, new),)), fence)
    return text.replace(f"{fence[0]}python\n", f"{fence[0]}\n")


def _block(edit: EditBlock) -> str:
    return f"<<<<<<< SEARCH\n{edit.original}=======\n{edit.updated}>>>>>>> REPLACE\n"


def _marked(edit: EditBlock) -> str:
    old, new = split(edit.original), split(edit.updated)
    lines = []
    for run in align(old, new) if old else ():
        lines += [f"{' ' if run.same else '-'}{old[i]}\n" for i in run.old]
        lines += [] if run.same else [f"+{new[j]}\n" for j in run.new]
    return "".join(lines or [f"+{line}\n" for line in new])


def diff(scene: Scene, fence: Fence) -> str:
    return "\n".join(f"{e.path}\n{fence[0]}python\n{_block(e)}{fence[1]}\n" for e in scene.edits)


def diff_fenced(scene: Scene, fence: Fence) -> str:
    return "\n".join(f"{fence[0]}python\n{e.path}\n{_block(e)}{fence[1]}\n" for e in scene.edits)


def udiff(scene: Scene, fence: Fence) -> str:
    files = (
        f"--- {e.path if e.original else '/dev/null'}\n+++ {e.path}\n@@ ... @@\n{_marked(e)}"
        for e in scene.edits
    )
    return f"```diff\n{''.join(files)}```\n"


def patch(scene: Scene, fence: Fence) -> str:
    sections = (
        (f"*** Update File: {e.path}\n@@\n" if e.original else f"*** Add File: {e.path}\n")
        + _marked(e)
        for e in scene.edits
    )
    return f"*** Begin Patch\n{''.join(sections)}*** End Patch\n"


def whole(scene: Scene, fence: Fence) -> str:
    texts = {
        e.path: scene.files.get(e.path, "").replace(e.original, e.updated) for e in scene.edits
    }
    return list_files(texts, fence)
