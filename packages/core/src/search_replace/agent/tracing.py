"""Add writes and refusals to the program's OpenTelemetry trace. It gets no file's contents."""

import sys
from collections.abc import Sequence

from ..types import Failure, printable


def record(event: str, paths: Sequence[str], failures: Sequence[Failure], retries: int) -> None:
    """A program that has not imported OpenTelemetry has no trace to add to."""
    if trace := sys.modules.get("opentelemetry.trace"):
        attributes = {
            "search_replace.paths": [printable(path) for path in dict.fromkeys(paths)],
            "search_replace.causes": [failure.cause for failure in failures],
            "search_replace.retries": retries,
        }
        tracer = trace.get_tracer("search_replace")
        tracer.start_span(f"search_replace.{event}", attributes=attributes).end()
