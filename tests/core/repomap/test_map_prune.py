import os
import time

import pytest

from search_replace.repomap import RepoMap, prune


def age(folder, days):
    os.utime(folder, (time.time() - days * 24 * 3600,) * 2)


@pytest.fixture
def cached(tmp_path, cache):
    """Maps a new project, and gives its cache's folder, last used that many days ago."""

    def cached(days):
        before = set(cache.glob("*"))
        project = tmp_path / f"project{days}"
        project.mkdir()
        (project / "a.py").write_text("def f(): ...")
        RepoMap(project, cache_dir=cache).build()
        (folder,) = set(cache.iterdir()) - before
        age(folder, days)
        return folder

    return cached


def test_a_cache_goes_after_a_month_without_use(cached, cache):
    recent, _, new = cached(29), cached(31), cached(0)
    assert set(cache.iterdir()) == {recent, new}


def test_reading_a_cache_counts_as_using_it(cached, tmp_path, cache, monkeypatch):
    monkeypatch.setattr("search_replace.repomap.scan.TICK_NS", -(10**10))  # so nothing is written
    old = cached(31)
    RepoMap(tmp_path / "project31", cache_dir=cache).build()
    cached(0)
    assert old.exists()


@pytest.mark.parametrize("limit", ["_MOST_CACHES", "_MOST_BYTES"])
def test_past_a_limit_the_least_recently_used_go(cached, cache, monkeypatch, limit):
    _, recent = cached(2), cached(1)
    size = sum(file.stat().st_size for file in recent.iterdir())
    monkeypatch.setattr(prune, limit, 2 if limit == "_MOST_CACHES" else 2.5 * size)
    new = cached(0)
    assert set(cache.iterdir()) == {recent, new}


def test_the_cache_in_use_stays_however_large(cached, monkeypatch):
    monkeypatch.setattr(prune, "_MOST_BYTES", 1)
    assert any(cached(0).iterdir())


def test_the_users_own_files_stay(cached, cache):
    old = cached(1)
    own = {
        old / "notes.txt": "1\n{}",
        cache / "data" / "00.jsonl": "1\n{}",
        cache / ("a" * 24) / "00.jsonl": '{"row": 1}\n',
    }
    for file, text in own.items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
        age(file.parent, 99)
    cached(0)
    assert all(file.exists() for file in own)
    assert list(old.iterdir()) == [old / "notes.txt"]
