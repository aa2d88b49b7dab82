"""What was said and written in a trial. A recording has one trial on each line, as JSON."""

from pathlib import Path

from pydantic import BaseModel, ValidationError, field_validator

from .tasks import PROJECT, TASKS

FORMATS = ("diff", "diff-fenced", "udiff", "patch", "whole")
TOOLS = ("apply_edits", "str_replace", "apply_patch")


class Exchange(BaseModel):
    """One request to the model, with its reply."""

    told: str
    """The newest part of the request: the task, feedback, or a tool's result."""
    text: str = ""
    calls: list[tuple[str, str]] = []
    """Each tool's name, and its arguments as the model wrote them."""
    cut_off: bool = False
    characters: int = 0
    """The size of the whole request and the reply."""
    wrote: dict[str, str | None] = {}
    """The new text of each file that the reply changed, or None if it was deleted."""


class Trial(BaseModel):
    """One task, put to one model in one format or with one tool."""

    model: str
    method: str
    request: str
    max_retries: int
    exchanges: list[Exchange] = []
    retries: int = 0
    """How many replies the kit refused and then asked again."""

    @field_validator("method")
    @classmethod
    def _is_a_method(cls, method: str) -> str:
        if method not in (*FORMATS, *TOOLS):
            raise ValueError("there is no such format or tool")
        return method

    @field_validator("request")
    @classmethod
    def _is_a_task(cls, request: str) -> str:
        if all(task.request != request for task in TASKS):
            raise ValueError("there is no such task")
        return request

    @property
    def files(self) -> dict[str, str]:
        """The project as the trial left it."""
        files: dict[str, str | None] = dict(PROJECT)
        for exchange in self.exchanges:
            files |= exchange.wrote
        return {path: text for path, text in files.items() if text is not None}

    @property
    def is_correct(self) -> bool:
        return any(task.request == self.request and task.is_done(self.files) for task in TASKS)


class RecordingError(ValueError):
    """A file is not a recording of these tasks."""


def append(recording: Path, trial: Trial) -> None:
    with recording.open("a", encoding="utf-8") as file:
        print(trial.model_dump_json(exclude_defaults=True), file=file)


def read(recording: Path) -> list[Trial]:
    trials = []
    for number, line in enumerate(recording.read_bytes().splitlines(), 1):
        try:
            trials += [Trial.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            why = ": ".join(map(str, [*first["loc"], first["msg"]]))
            raise RecordingError(f"Line {number} of {recording} is not a trial. {why}") from None
    return trials
