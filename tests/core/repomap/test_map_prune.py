import time

import pytest

from helpers import write_tree
from search_replace.repomap import RepoMap

DAY = 24 * 3600


@pytest.fixture
def is_parsed(tmp_path, cache, monkeypatch):
    """Maps a project so many days from now, and tells whether its file had to be read."""
    now = time.time()
    monkeypatch.setattr("search_replace.repomap.scan.TICK_NS", -(10**10))

    def is_parsed(name, day):
        if not (tmp_path / name).exists():
            write_tree(tmp_path / name, {"a.py": "".join(f"def f{n}(): 1\n" for n in range(300))})
        monkeypatch.setattr(time, "time", lambda: now + day * DAY)
        read = []
        RepoMap(tmp_path / name, cache_dir=cache).build(progress=lambda *call: read.append(call))
        return bool(read)

    return is_parsed


@pytest.mark.parametrize(("day", "is_gone"), [(29, False), (31, True)])
def test_a_cache_goes_after_a_month_without_use(is_parsed, day, is_gone):
    assert is_parsed("old", 0) and is_parsed("new", day)
    assert is_parsed("old", day) == is_gone


def test_reading_a_cache_counts_as_using_it(is_parsed):
    assert is_parsed("old", 0) and not is_parsed("old", 20)
    assert is_parsed("new", 40) and not is_parsed("old", 40)


def test_past_the_limit_the_least_recently_used_go_and_the_file_stops_growing(
    is_parsed, cache, monkeypatch
):
    monkeypatch.setattr("search_replace.repomap.cache._MOST_BYTES", 50_000)
    assert all(is_parsed(f"p{day}", day) for day in range(12))
    assert (cache / "map.sqlite3").stat().st_size < 120_000
    assert not is_parsed("p10", 12) and is_parsed("p0", 12)


def test_the_cache_in_use_stays_however_large(is_parsed, monkeypatch):
    monkeypatch.setattr("search_replace.repomap.cache._MOST_BYTES", 1)
    assert is_parsed("only", 0) and not is_parsed("only", 1)
