"""A large scan shares its parsing with other processes."""

import subprocess
import sys
import time

import pytest

from search_replace.repomap import scan, workers

FILES = {f"m{n:02}.py": f"def job_{n}(): 'é'\n" for n in range(20)}


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """Makes every scan a large one, and gives the processes started."""
    processes, popen = [], subprocess.Popen

    def recording(*arguments, **options):
        processes.append(popen(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(workers, "_BYTES_PER_WORKER", 100)
    monkeypatch.setattr(workers, "_cores", lambda: 3)
    monkeypatch.setattr(subprocess, "Popen", recording)
    return processes


def test_workers_give_the_entries_that_the_scan_would(write, root, monkeypatch):
    write(FILES | {"json.py": "raise SystemExit"})
    monkeypatch.chdir(root)
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    with workers.parsed_ahead(root, dict.fromkeys([*FILES, "gone.py"], "stamp"), 1000) as ahead:
        give_up = time.monotonic() + 60
        while len(ahead) < len(FILES) and time.monotonic() < give_up:
            time.sleep(0.01)
    grammar = scan.Grammar(scan.language_of("a.py"))
    assert ahead == {path: scan.read_entry(root, path, "stamp", grammar) for path in FILES}


@pytest.mark.parametrize("program", ["exit(1)", "print('junk')", "import time; time.sleep(600)"])
def test_a_broken_worker_costs_nothing_and_is_stopped(mapped, monkeypatch, started, program):
    monkeypatch.setattr(workers, "_PROGRAM", program)
    assert len(mapped(FILES).build().files) == 20
    assert [process.returncode is None for process in started] == [False, False]


def test_an_interrupted_scan_stops_its_workers(mapped, started):
    with pytest.raises(ZeroDivisionError):
        mapped(FILES).build(progress=lambda *_: 1 / 0)
    assert [process.returncode is None for process in started] == [False, False]


@pytest.mark.parametrize(
    ("name", "value"),
    [("frozen", True), ("executable", "uwsgi"), ("executable", None), ("executable", "no/python")],
)
def test_without_a_python_to_start_the_scan_works_alone(mapped, monkeypatch, started, name, value):
    monkeypatch.setattr(sys, name, value, raising=False)
    assert len(mapped(FILES).build().files) == 20
    assert started == []


def test_a_small_scan_starts_nothing(mapped, started):
    assert mapped({"a.py": "def f(): ..."}).build().files == ("a.py",)
    assert started == []
