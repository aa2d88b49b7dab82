import pytest

import search_replace as kit
from search_replace import Editor, MemoryFiles, get_format, list_files
from search_replace.formats.registry import NAMES
from search_replace.prompts import choose_fence
from search_replace.prompts.examples import SCENES

EXPECTED = [
    {
        "garden/water.py": "def litres(bed):\n    return bed.area * 4\n\n\n"
        "def litres_in_heat(bed):\n    bed.shade()\n    return litres(bed) * 1.5\n"
    },
    {
        "garden/settings.py": "FROST_LIMIT = 2\n",
        "garden/frost.py": "import weather\nfrom garden.settings import FROST_LIMIT\n\n\n"
        "def needs_cover(day):\n    return weather.low(day) < FROST_LIMIT\n",
    },
]


@pytest.mark.parametrize("fence", kit.all_fences[:3])
@pytest.mark.parametrize("name", [name for name in NAMES if get_format(name).examples])
def test_each_example_applies_exactly_to_the_file_it_shows(name, fence):
    examples = get_format(name, fence=fence).examples
    for scene, (request, reply), expected in zip(SCENES, examples, EXPECTED, strict=True):
        assert all(text in request for text in scene.files.values())
        files = MemoryFiles(scene.files)
        assert Editor(files, format=name).apply(reply).notes == ()
        assert dict(files) == expected


def test_classic_prompts_are_those_of_the_default_format_and_short():
    rules, examples = kit.render_system_prompt(), kit.get_example_messages()
    assert rules == get_format().instructions
    assert list(examples) == [text for example in get_format().examples for text in example]
    assert "SEARCH must be unique" in rules
    assert len(rules) + sum(map(len, examples)) <= 4682


def test_templates_take_their_keywords():
    text = kit.render_system_prompt(fence=("<a>", "</a>"), final_reminders="Be {brief}.")
    assert "<a>python" in text
    assert text.endswith("Be {brief}.")
    assert (
        kit.render_prompt("{fence[1]}{quad_backtick_reminder}", quad_backtick_reminder="!")
        == "```!"
    )


@pytest.mark.parametrize("name", ["diff", "diff-fenced", "whole"])
def test_editor_prompts_are_shorter(name):
    assert len(get_format(f"editor-{name}").instructions) < len(get_format(name).instructions)


def test_listing_picks_a_fence_that_no_file_has():
    assert list_files({"a.py": "x"}) == "a.py\n```\nx\n```\n"
    assert choose_fence(["x", "```py\n"]) == ("````", "````")
    assert choose_fence(["````\n"]) == ("<source>", "</source>")
    assert choose_fence(["\n".join(f[0] for f in kit.all_fences)]) == ("`````", "`````")
