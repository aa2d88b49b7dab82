"""Find the format or tool with which a model edits best: choose_format.py openai:gpt-6.1-sol

Runs twelve small editing tasks, in memory, in five formats and with three tools. That is about
130 requests, and up to three more for each task that fails. The sample is small, so it shows large
differences only. Every exchange is recorded, and --replay needs no model.
"""

import os
import sys
import time
from pathlib import Path

import click
from pydantic_ai import ModelSettings
from pydantic_ai.exceptions import AgentRunError, ModelHTTPError, UserError
from pydantic_ai.models import Model, infer_model
from tqdm import tqdm

from trials import recording, running, scores
from trials.recording import FORMATS, TOOLS, RecordingError, Trial
from trials.tasks import TASKS


def connect(name: str, base_url: str | None) -> Model:
    if base_url is None:
        return infer_model(name)
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    # The key for OpenAI is not sent to another server. Local ones know the limit as `max_tokens`.
    provider = OpenAIProvider(base_url=base_url, api_key=os.environ.get("MODEL_API_KEY") or "none")
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
    return OpenAIChatModel(name, provider=provider, profile=profile)


def measure(model: Model, planned: list[Trial], settings: ModelSettings, record: Path) -> None:
    """Run the trials, and show the scores of those that ended, whatever stops the rest."""
    done: list[Trial] = []
    refused: set[str] = set()
    try:
        for trial in (bar := tqdm(planned, unit="task")):
            if trial.method in refused:
                continue
            bar.set_description(trial.method)
            try:
                done.append(running.measure(trial, model, settings))
            except ModelHTTPError as error:
                # A server that has no tools can still be measured in the formats.
                if trial.method not in TOOLS or error.status_code not in (400, 422, 500):
                    raise
                refused.add(trial.method)
                bar.write(f"Skipping the rest of {trial.method}: {error}", sys.stderr)
            else:
                recording.append(record, done[-1])
    finally:
        if done:
            click.echo(f"{scores.report(done)}\n\nRecorded in {record}")
    if not done:
        raise click.ClickException("The server refused every tool.")


def replay(record: Path) -> None:
    """Show the scores as they are now, and exit with 1 if any trial leaves other files."""
    recorded = recording.read(record)
    if not recorded:
        raise RecordingError(f"{record} has no trials.")
    replayed = [running.replay(trial) for trial in tqdm(recorded, unit="task")]
    click.echo(scores.report(replayed) + "\n")
    changed = [(a, b) for a, b in zip(recorded, replayed, strict=True) if a.files != b.files]
    for then, now in changed:
        click.echo(f"{now.method}: {now.request}\n{scores.change(then, now)}")
    click.echo(f"{len(changed)} of {len(recorded)} trials end differently from the recording.")
    sys.exit(bool(changed))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("model", required=False)
@click.option("--base-url", help="An OpenAI-compatible server. MODEL is then its name there.")
@click.option("--format", "formats", type=click.Choice(FORMATS), multiple=True, help="Only these.")
@click.option("--tool", "tools", type=click.Choice(TOOLS), multiple=True, help="Only these.")
@click.option(
    "--task", "tasks", type=click.IntRange(1, len(TASKS)), multiple=True, help="Only these."
)
@click.option("--max-retries", type=click.IntRange(0), default=3, help="For each task.")
@click.option("--max-tokens", type=click.IntRange(1), default=4096, help="For each reply.")
@click.option("--temperature", type=click.FloatRange(0), help="By default, the provider's.")
@click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to add the trials to. By default, a new trials-TIME.jsonl.",
)
@click.option(
    "--replay",
    "recorded",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take the replies from this recording.",
)
def main(
    model: str | None,
    base_url: str | None,
    formats: tuple[str, ...],
    tools: tuple[str, ...],
    tasks: tuple[int, ...],
    max_retries: int,
    max_tokens: int,
    temperature: float | None,
    record: Path | None,
    recorded: Path | None,
) -> None:
    os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
    try:
        if recorded and not (model or base_url or formats or tools or tasks or record):
            return replay(recorded)
        if recorded or not model:
            raise click.UsageError("Give a MODEL, or give --replay by itself.")
        # One method after another, so that a server can keep the start of the prompt in its cache.
        planned = [
            Trial(model=model, method=method, request=task.request, max_retries=max_retries)
            for method in dict.fromkeys((*formats, *tools) or (*FORMATS, *TOOLS))
            for task in [TASKS[number - 1] for number in tasks] or TASKS
        ]
        settings = ModelSettings(max_tokens=max_tokens)
        if temperature is not None:
            settings["temperature"] = temperature
        if record:
            record.touch()  # So that a bad path costs no request.
        record = record or Path(time.strftime("trials-%Y%m%d-%H%M%S.jsonl"))
        return measure(connect(model, base_url), planned, settings, record)
    except (AgentRunError, UserError, ImportError) as error:
        raise click.ClickException(f"Cannot ask {model}: {error}") from None
    except (RecordingError, OSError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
