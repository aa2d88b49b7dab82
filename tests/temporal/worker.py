"""A Temporal worker whose agent edits each run's root. With `DIE` set, its first write kills it."""

import os
import signal
from datetime import timedelta

from pydantic_ai import Agent
from pydantic_ai.durable_exec.temporal import AgentPlugin, PydanticAIPlugin, TemporalDurability
from pydantic_ai.models import infer_model
from temporalio.client import Client
from temporalio.worker import Worker

from search_replace_pydantic_ai import SearchReplace


def die(result):
    if result.changes and os.environ["DIE"]:
        os.kill(os.getpid(), signal.SIGKILL)


edits = SearchReplace(
    lambda context: context.deps,
    mode=os.environ["MODE"],
    files=["a.py"],
    explore=True,
    on_unresolved="report",
    on_result=die,
    verify=lambda result: None,
)
# Temporal learns that a worker has died only when its activity times out.
durability = TemporalDurability(activity_config={"start_to_close_timeout": timedelta(seconds=10)})
model = infer_model("openai-chat:scripted")
agent = Agent(model, name="coder", deps_type=str, capabilities=[edits, durability])


async def main():
    from workflows import Coding

    client = await Client.connect(os.environ["ADDRESS"], plugins=[PydanticAIPlugin()])
    # On a busy machine, only debug mode keeps Temporal from taking a slow step for a deadlock.
    options = {"task_queue": os.environ["QUEUE"], "debug_mode": True}
    await Worker(client, workflows=[Coding], plugins=[AgentPlugin(agent)], **options).run()
