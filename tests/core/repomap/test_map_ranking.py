import os
import subprocess
import sys

import pytest

from search_replace.errors import UsageError
from search_replace.repomap import RepoMap

FILLER = {
    f"src/filler_{n:02}.py": "".join(f"def chore_{n}_{m}(value): ...\n" for m in range(6))
    for n in range(60)
}
SHOP = FILLER | {
    "src/basket.py": "def basket_total(items):\n    return apply_discount(items)\n",
    "src/pricing.py": "def apply_discount(prices): ...\n",
    "src/till.py": "def ring_up(goods):\n    return basket_total(goods)\n",
    "src/post.py": "class ParcelTracker:\n    '''Knows about late deliveries.'''\n",
}


def signatures(result):
    return [line for line in result.text.splitlines() if line.startswith(" ")]


def test_the_focus_brings_what_it_uses_and_what_uses_it_but_not_itself(mapped):
    files = mapped(SHOP).build(focus=["src/basket.py"]).files
    assert set(files[:2]) == {"src/pricing.py", "src/till.py"}
    assert "src/basket.py" not in files


@pytest.mark.parametrize("words", ["tracking parcels", "a late delivery", "fix src/post.py"])
def test_the_request_matches_parts_of_names_comments_and_paths(mapped, words):
    assert mapped(SHOP).build(words).files[0] == "src/post.py"


def test_the_request_chooses_among_a_files_definitions(mapped):
    assert " def chore_7_5(value):" in signatures(mapped(SHOP).build("chore_7_5", max_tokens=12))


@pytest.mark.parametrize("focus", ["tests/test_till.py", "templates/till.html"])
def test_a_focus_that_is_missing_or_not_source_steers_by_its_path(mapped, focus):
    assert mapped(SHOP).build(focus=[focus]).files[0] == "src/till.py"


def test_a_focus_may_be_spelled_in_several_ways(mapped, root):
    repo_map = mapped(SHOP)
    expected = repo_map.build(focus=["src/basket.py"])
    for focus in ["src/basket.py", ["./src/../src/basket.py"], [root / "src" / "basket.py"]]:
        assert repo_map.build(focus=focus) == expected


def test_a_focus_that_cannot_be_in_the_project_is_passed_over(mapped):
    repo_map = mapped(SHOP)
    assert repo_map.build(focus=["../till.py", "", "."]) == repo_map.build()
    assert repo_map.build(focus=["a\0b", "\ud800", "x" * 5000]).files


@pytest.mark.parametrize("words", ["", "zzz qqq"])
def test_with_nothing_to_go_on_rank_follows_references(mapped, words):
    users = {f"user_{n}.py": f"def job_{n}(): run_engine()\n" for n in range(8)}
    core = {
        "z_engine.py": "def run_engine(): turn_crank()\n",
        "z_crank.py": "def turn_crank(): ...\n",
        "helper.py": "def lend_hand(): ...\n",
        "lone.py": "def go_alone(): lend_hand()\n",
    }
    # The crank and the helper have one user each, but the crank's user matters more.
    files = mapped(users | core).build(words).files
    assert files[:3] == ("z_engine.py", "z_crank.py", "helper.py")


def test_a_reused_map_follows_both_the_request_and_the_files(mapped, write):
    repo_map = mapped(SHOP)
    assert repo_map.build("parcel").files[0] == "src/post.py"
    assert repo_map.build("ring up").files[0] == "src/till.py"
    write({"src/ring_up.py": "def ring_up(): ..."})
    assert repo_map.build("ring up").files[0] == "src/ring_up.py"


def test_the_budget_is_filled_and_never_passed(mapped):
    repo_map = mapped(SHOP)
    for budget in [0, 1, 5, 9, 33, 100, 257]:
        assert budget - 15 < len(repo_map.build(max_tokens=budget).text) / 4 <= budget
    assert 1009 < len(repo_map.build().text) / 4 <= 1024


@pytest.mark.parametrize(
    "count", [len, lambda text: len(text.split()), lambda text: len(text) // 4 + len(text) % 7 * 9]
)
def test_the_callers_counter_sets_the_budget(mapped, count):
    result = mapped(SHOP).build(max_tokens=200, count_tokens=count)
    assert 100 < count(result.text) <= 200


def test_a_budget_too_small_for_anything_is_noted(mapped):
    result = mapped(SHOP).build(max_tokens=2)
    assert (result.text, result.files) == ("", ())
    assert result.notes == ("No signature fits in 2 tokens.",)


@pytest.mark.parametrize("budget", [64, 300, 1024])
def test_two_signatures_a_file_on_average(mapped, budget):
    result = mapped(SHOP).build("discount", ["src/basket.py"], max_tokens=budget)
    assert len(signatures(result)) >= 2 * len(result.files) > 0
    assert [line for line in result.text.splitlines() if line[0] != " "] == list(result.files)


def test_a_large_budget_shows_everything(mapped):
    assert len(signatures(mapped(SHOP).build("discount", max_tokens=10**6))) == 60 * 6 + 4


def test_the_wider_budget_holds_only_without_a_focus(mapped):
    repo_map = mapped(SHOP)
    budgets = {"max_tokens": 100, "max_tokens_unfocused": 400}
    assert 380 < len(repo_map.build("discount", **budgets).text) / 4 <= 400
    assert len(repo_map.build(focus=["src/till.py"], **budgets).text) / 4 <= 100


def test_the_text_is_the_same_in_every_process(write, root, cache):
    write(SHOP)
    script = (
        "import sys; from search_replace.repomap import RepoMap;"
        "m = RepoMap(sys.argv[1], cache_dir=sys.argv[2]);"
        "print(m.build(), m.build('chore value discount', ['src/filler_03.py']))"
    )
    command = [sys.executable, "-c", script, root, cache]
    (text,) = {
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert b"apply_discount" in text


def test_an_empty_project_gives_an_empty_map(mapped):
    result = mapped().build("anything", ["new.py"])
    assert (result.text, result.files, result.notes) == ("", (), ())


@pytest.mark.parametrize(
    "arguments",
    [
        {"max_tokens": -1},
        {"max_tokens": "many"},
        {"max_tokens": True},
        {"max_tokens_unfocused": 1.5},
        {"request": None},
        {"focus": [3]},
        {"focus": None},
        {"count_tokens": 4},
        {"progress": True},
    ],
)
def test_a_bad_argument_is_named(mapped, arguments):
    with pytest.raises(UsageError, match=next(iter(arguments))):
        mapped().build(**arguments)


def test_a_root_that_is_not_a_directory_is_refused(mapped, root):
    repo_map = mapped()
    root.rmdir()
    root.write_text("")
    for bad in [root, root / "missing", None, "a\0b"]:
        with pytest.raises(UsageError, match="must be a directory"):
            RepoMap(bad)
    with pytest.raises(UsageError, match="must be a directory"):
        repo_map.build()
