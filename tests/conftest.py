import math
import os
from itertools import groupby

import pytest
from hypothesis import HealthCheck, settings

from loopback import Server
from systems import WINE, keep_state_in

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 300)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

os.environ.update(
    PYDANTIC_AI_NO_BANNER="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    HF_HUB_OFFLINE="1",
    GIT_CONFIG_GLOBAL=os.devnull,
    GIT_CONFIG_NOSYSTEM="1",
    GIT_AUTHOR_NAME="test",
    GIT_AUTHOR_EMAIL="test@example.com",
    GIT_COMMITTER_NAME="test",
    GIT_COMMITTER_EMAIL="test@example.com",
)


if WINE:
    # It gives a folder's last change as its birth, so the history would take it for a new project.
    from search_replace.files.disk import syscalls

    syscalls.birth = lambda folder: -os.stat(folder).st_ino


def pytest_collection_modifyitems(items):
    """With CASES=N, keep at most N cases of each test, spread evenly over its table."""
    if most := int(os.environ.get("CASES", 0)):
        tables = [list(cases) for _, cases in groupby(items, lambda i: i.nodeid.partition("[")[0])]
        items[:] = [case for table in tables for case in table[:: math.ceil(len(table) / most)]]


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    keep_state_in(tmp_path_factory.getbasetemp() / "state", monkeypatch)


@pytest.fixture
def server(monkeypatch):
    """The scripted server, which every OpenAI client now talks to."""
    with Server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        yield server
