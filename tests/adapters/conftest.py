import pytest

from helpers import write_tree


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path / "root", {"a.py": "a = 1\nb = 1\n", ".env": "KEY=hidden\n"})
