"""The workflow. Temporal's sandbox loads this file again, but must not load the agent again."""

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from worker import agent

    from search_replace_pydantic_ai import run_outcome


@workflow.defn(failure_exception_types=[Exception])
class Coding:
    @workflow.run
    async def run(self, root: str) -> tuple[list[str], str]:
        result = await agent.run("Go.", deps=root)
        notes = [(m.metadata or {}).get("search_replace", {}) for m in result.all_messages()]
        return [each["status"] for each in notes if "status" in each], run_outcome(result).diff
