import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from search_replace.repomap import entry, scan

FILES = {f"m{n}.py": f"def job_{n}(): ...\n" for n in range(20)}


@pytest.fixture
def parsed(monkeypatch):
    """The paths parsed so far."""
    paths, summarise = [], entry.summarise

    def recording(path, *arguments):
        paths.append(path)
        return summarise(path, *arguments)

    monkeypatch.setattr(entry, "summarise", recording)
    return paths


@pytest.fixture
def settled(monkeypatch):
    """As if every file had been written long ago."""
    monkeypatch.setattr(scan, "TICK_NS", -(10**10))
    monkeypatch.setattr("search_replace.files.tree.TICK_NS", -(10**10))


def test_only_what_changed_is_parsed_again(mapped, root, parsed):
    mapped(FILES).build()
    parsed.clear()
    (root / "m1.py").unlink()
    text = mapped({"m2.py": "def changed(): ...", "new.py": "def added(): ..."}).build().text
    assert parsed == ["m2.py", "new.py"]
    assert "changed" in text and "added" in text and "job_3()" in text
    assert "job_1()" not in text and "job_2()" not in text


@pytest.mark.usefixtures("settled")
def test_progress_counts_the_files_that_must_be_read(mapped):
    calls = []
    mapped(FILES).build(progress=lambda *call: calls.append(call))
    assert calls == [(done, 20) for done in range(1, 21)]
    calls.clear()
    mapped({"m2.py": "def a_longer_name(): ..."}).build(progress=lambda *call: calls.append(call))
    assert calls == [(1, 1)]


@pytest.mark.usefixtures("settled")
@pytest.mark.parametrize("is_reused", [True, False])
def test_each_change_to_a_settled_tree_is_seen(mapped, write, root, is_reused):
    first = mapped({".gitignore": "", "app/a.py": "def old(): ...", "app/b.py": "def b(): ..."})
    build = first.build if is_reused else lambda **options: mapped().build(**options)
    assert build(max_tokens=1).notes == build(max_tokens=1).notes != ()
    write({".gitignore": "b.py"})  # No folder's times change.
    assert build().files == ("app/a.py",)
    write({"app/a.py": "def longer(): ..."})
    assert "longer" in build().text
    write({"app/c.py": "def c(): ..."})
    os.utime(root / "app", (0, 0))  # The clock may not have ticked.
    assert set(build().files) == {"app/a.py", "app/c.py"}
    assert mapped(deny=["c.py"]).build().files == ("app/a.py",)


@pytest.mark.usefixtures("settled")
@pytest.mark.skipif(sys.platform == "win32", reason="Folders' times are not trusted there.")
def test_a_new_map_lists_only_the_folders_that_changed(mapped, root, monkeypatch):
    mapped({"app/a.py": "def a(): ...", "lib/b.py": "def b(): ..."}).build()
    os.utime(root / "lib", (0, 0))
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert len(mapped().build().files) == 2
    assert listed == [os.path.join(root, "lib/")]


def test_an_edit_that_keeps_the_size_and_every_time_is_seen(mapped, write, root, monkeypatch):
    repo_map = mapped({"a.py": "def old(): ..."})
    frozen, lstat = (root / "a.py").lstat(), os.lstat
    monkeypatch.setattr(
        os, "lstat", lambda path, **rest: frozen if str(path).endswith("a.py") else lstat(path)
    )
    monkeypatch.setattr(scan.time, "time_ns", lambda: frozen.st_mtime_ns + 10**9)
    assert "old" in repo_map.build().text
    write({"a.py": "def new(): ..."})
    assert "new" in mapped().build().text
    assert "new" in repo_map.build().text


def test_an_interrupted_scan_keeps_its_work(mapped, parsed):
    def interrupt(done, total):
        if done == 15:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mapped(FILES).build(progress=interrupt)
    assert len(mapped().build().files) == len(parsed) == 20


def test_the_cache_is_private_and_outside_the_project(mapped, root, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "user")
    mapped(FILES, cache_dir=None).build()
    assert set(os.listdir(root)) == set(FILES)
    [file] = (tmp_path / "user/map").iterdir()
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:5000],
        lambda data: data.replace(b"job", b"jab"),
        lambda data: b"no database" * 99,
    ],
)
def test_a_damaged_cache_is_rebuilt(mapped, cache, parsed, damage):
    expected = mapped(FILES).build()
    [file] = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert mapped().build() == mapped().build() == expected
    assert len(parsed) == 40


@pytest.mark.usefixtures("settled")
@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such names.")
def test_a_folder_whose_name_is_not_utf8_does_not_stop_it(mapped):
    assert "ok.py" in mapped({"\udcff/a.py": "def a(): ...", "ok.py": "def b(): ..."}).build().files


def test_a_cache_that_cannot_be_written_is_noted(mapped, cache):
    cache.write_text("in the way")
    result = mapped(FILES).build()
    assert len(result.files) == 20
    assert result.notes[0].startswith("The cache could not be written")


def test_processes_share_one_cache(mapped, write, root, cache, parsed):
    write(FILES)
    script = (
        "import sys; from search_replace.repomap import RepoMap;"
        "print(RepoMap(sys.argv[1], cache_dir=sys.argv[2]).build(), end='')"
    )
    command = [sys.executable, "-c", script, root, cache]
    with ThreadPoolExecutor(3) as pool:
        texts = set(pool.map(lambda _: subprocess.check_output(command, text=True), range(3)))
    assert texts == {mapped().build().text}
    assert parsed == []


def test_threads_share_one_map_and_each_sees_its_own_edit(mapped, write):
    repo_map = mapped(FILES)

    def edit_and_map(n):
        write({f"m{n}.py": f"def new_{n}(): ...\n"})
        return f"def new_{n}():" in repo_map.build(f"new_{n}").text

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(edit_and_map, range(20)))
