import asyncio

import pytest


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    """Runs a runnable or an agent. Unless it is given a config, that is one thread's."""

    def run(runnable, given, config=None):
        config = config or {"configurable": {"thread_id": "1"}}
        if request.param == "sync":
            return runnable.invoke(given, config)
        return asyncio.run(runnable.ainvoke(given, config))

    return run
