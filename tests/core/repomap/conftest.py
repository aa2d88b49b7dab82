import pytest

from search_replace.repomap import RepoMap


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def write(root):
    def write(files):
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture
def mapped(root, cache, write):
    """Writes the files, and gives a new RepoMap of the project."""

    def mapped(files=None, **options):
        write(files or {})
        return RepoMap(root, **{"cache_dir": cache, **options})

    return mapped
