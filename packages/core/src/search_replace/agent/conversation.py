"""A conversation in plain messages: ask, settle the reply, and ask again until nothing is left.

It is a generator that yields each question for a model, and is sent the answer. So one piece of
code serves `run`, which calls the model, and `arun`, which awaits it and holds no thread meanwhile.
"""

import re
from collections.abc import Awaitable, Callable, Generator, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple, TypeAlias, TypeVar

from ..errors import EditsUnresolvedError, UsageError
from ..prompts import templates
from ..threads import in_thread, resolved
from ..types import ApplyResult, CutOff, Failure, Outcome
from .events import Event, Reply
from .prompt import Message, PromptBuilder
from .retry.state import RunState
from .seen import Seen, Shown
from .step import Step
from .tools.reading import Reader

T = TypeVar("T")
Ask: TypeAlias = Callable[[list[Message]], str | Awaitable[str]]

# Providers refuse a message with keys of ours, so here a mark is the last line of its text.
_MARK_LINE = "\n<!-- search-replace {} -->"
_MARKED = r"\n<!-- search-replace (\{.*\}) -->\Z"


class _Remembering(str):
    """A message's text, with the files that the model then knew, for the next turn's diffs."""

    files: Sequence[bytes] = ()


class Question(NamedTuple):
    ask: Ask
    messages: list[Message]


Talk: TypeAlias = Generator[Question, str, T]


def run(talk: Talk[T]) -> T:
    question, answer = _advance(talk, None)
    while question:
        question, answer = _advance(talk, _text(resolved(question.ask(question.messages))))
    return answer[0]


async def arun(talk: Talk[T]) -> T:
    question, answer = await in_thread(_advance, talk, None)
    while question:
        reply = question.ask(question.messages)
        text = _text(await reply if isinstance(reply, Awaitable) else reply)
        question, answer = await in_thread(_advance, talk, text)
    return answer[0]


def _advance(talk: Talk[T], reply: str | None) -> tuple[Question | None, list[T]]:
    """The next question, or else the result. A future cannot carry `StopIteration`."""
    try:
        return next(talk) if reply is None else talk.send(reply), []
    except StopIteration as end:
        return None, [end.value]


def _text(reply: object) -> str:
    if not isinstance(reply, str):
        raise UsageError(f"ask must return the reply's text, not {type(reply).__name__}.")
    return reply


def talk(
    ask: Ask,
    given: Sequence[Message],
    prompt: PromptBuilder,
    context: Callable[[str, Iterable[str]], Shown],
    reader: Reader,
    handle: Callable[[RunState, Event, Seen], Talk[Step]],
) -> Talk[tuple[Outcome, Step]]:
    messages, request = _taught(given, prompt), _last_request(given)
    marks = [m[1] for each in messages if (m := re.search(_MARKED, _content(each)))]
    texts = [_content(message) for message in given if message.get("role") != "assistant"]
    for message in given:
        for data in getattr(message.get("content"), "files", ()):
            reader.contents.remember(data)
    step, failures, results = Step(RunState()), list[Failure](), list[ApplyResult]()
    while True:
        if shown := context(request, marks):
            marks.append(shown.mark)
            _show(messages, shown)
        reply = yield Question(ask, list(messages))
        messages.append({"role": "assistant", "content": str(reply)})
        try:
            event = Reply(str(reply), cut_off=isinstance(reply, CutOff))
            step = yield from handle(step.state, event, Seen(marks, texts, reader.recall))
        except EditsUnresolvedError as error:
            error.messages = messages
            raise
        # Only a conversation that was shown files needs to remember how it changed them.
        mark_line = _MARK_LINE.format(step.mark) if any(marks) and step.mark else ""
        marks += [step.mark] * bool(mark_line)
        failures += [
            failure for failure in step.failures if not (step.gave_up and failure in failures)
        ]
        results += filter(None, [step.result, step.verification and step.verification.changed])
        if step.feedback is None:
            if mark_line:
                messages += _exchange(step.report().message + mark_line, templates.SEEN)
            last = messages[-1]["content"] = _Remembering(messages[-1]["content"])
            known = (reader.contents.get(file.fingerprint) for file in Seen(marks).files.values())
            last.files = [data for data in known if data is not None]
            return replace(step.outcome(reply, failures, results), messages=tuple(messages)), step
        messages.append({"role": "user", "content": step.report().message + mark_line})


def _taught(messages: Sequence[Message], prompt: PromptBuilder) -> list[Message]:
    """`messages` with the instructions and examples after the caller's system prompt, once."""
    system = list(takewhile(lambda m: m.get("role") in ("system", "developer"), messages))
    rest, taught = messages[len(system) :], prompt.instructions.strip()
    if any(taught in _content(message) for message in system):
        return list(messages)
    # Some providers take one system message only.
    last = system.pop() if system else {"role": "system", "content": ""}
    system.append({**last, "content": prompt.system_prompt(last["content"])})
    examples = [turn for each in prompt.examples for turn in _exchange(each.request, each.reply)]
    return [*system, *examples, *rest]


def _content(message: Message) -> str:
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    return "\n".join(str(p.get("text", "") if isinstance(p, dict) else p) for p in parts)


def _last_request(messages: Sequence[Message]) -> str:
    return next((_content(m) for m in reversed(messages) if m.get("role") == "user"), "")


def _exchange(request: str, reply: str) -> list[Message]:
    return [{"role": "user", "content": request}, {"role": "assistant", "content": reply}]


def _show(messages: list[Message], shown: Shown) -> None:
    """Ahead of the request that has not been sent yet, so that the request stays last."""
    marked = _exchange(shown + _MARK_LINE.format(shown.mark), templates.SEEN)
    if messages and messages[-1].get("role") == "user":
        messages[-1:-1] = marked
    else:
        messages.append(marked[0])
