"""The way from a model's reply to a write, or to feedback. Every host is built on it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, NoReturn, Self, Unpack, cast, get_args

from ..editor.editor import (
    Editor,
    default_history,
    engine_of,
    history_of,
    path_list,
    with_formatter,
)
from ..editor.engine import Engine
from ..editor.preview import Preview
from ..errors import EditsUnresolvedError, UsageError
from ..files.store import Store
from ..formats import get_format
from ..formats.registry import for_editor_model
from ..formats.routing import edit_tool_for
from ..plan.plan import Plan
from ..process import is_command
from ..prompts import templates
from ..types import CutOff, Outcome
from . import context, conversation
from .conversation import Ask, Talk
from .events import Calls, Event, Reply
from .host import Host, refuse_unsupported
from .live import LivePreview
from .options import ChatOptions, Config, EditTool, FixedRoot, Root, Verdict, config_of
from .prompt import Exchange, Message, PromptBuilder
from .replies import Replies
from .retry import state as states
from .retry.state import RunState
from .seen import Seen, Shown
from .settle import Settler
from .step import Step
from .tools.reading import Reader
from .tools.specs import ToolSpec
from .tools.tool import Tool, Tools


class _Setup(NamedTuple):
    """All that a flow is made from."""

    settler: Settler
    reader: Reader
    shown: tuple[str, ...]
    editor_model: Ask | None = None


class Flow:
    """One agent's rules for editing the files under `root`. An adapter only translates for it.

    Send the model `instructions`, `examples` and `tools`, and before each request, `context`. Hand
    each event, such as a `Reply` or its `Calls`, to `handle`. That gives a `Step`: keep its `state`
    for the next event, and send its `feedback` back to the model if it has any.

    A flow keeps nothing of any run, so one serves many. Its methods block: from async code, call
    them through `in_thread`. With `commit=False` it only plans. With `hold=False` it keeps no edit
    of a failed reply, and asks for all of them again.
    """

    def __init__(
        self,
        root: Root,
        *,
        mode: Literal["text", "tool"] = "text",
        commit: bool = True,
        hold: bool = True,
        **options: Unpack[ChatOptions],
    ) -> None:
        config, self._options = config_of(mode, options), options
        self._root_for = root if callable(root) else None
        engine = _engine(_NoRootYet() if callable(root) else root, config)
        reader = Reader(engine, config.map_tokens)
        if config.repo_map and not callable(root):
            _ = reader.repo_map  # So that a missing extra is reported now.
        shown = path_list(config.files)
        self._build(_Setup(Settler(config, engine, reader.contents, commit, hold), reader, shown))

    def _build(self, setup: _Setup) -> None:
        self._setup, self._settler = setup, setup.settler
        self._config, self._engine = setup.settler.config, setup.settler.engine
        self._tools = Tools(self._config, self._engine, setup.reader)
        self._prompt = PromptBuilder(self._config, self._engine.format, self._tools)
        delegate = self._delegate if setup.editor_model else None
        self._replies = Replies(setup.settler, self._tools, delegate)

    def _with(self, setup: _Setup) -> Self:
        flow = object.__new__(type(self))
        vars(flow).update(vars(self))  # A subclass may have attributes of its own.
        flow._build(setup)
        return flow

    def _with_engine(self, engine: Engine, config: Config) -> Self:
        settler = self._settler._replace(engine=engine, config=config)
        return self._with(self._setup._replace(settler=settler))

    def for_context(self, context: object) -> Self:
        """A flow for one run's root, if the root is a function of the host's `context`.

        Call it before the other `for_` methods, and take the run's `tools` from its result.
        """
        if self._root_for is None:
            return self
        engine = _engine(self._root_for(context), self._config)
        if self._config.history and engine.files.store.root is None:
            raise UsageError(
                "Stores that are not folders would share this history. "
                "Let the function return an Editor with a history folder of its own."
            )
        reader = Reader(engine, self._config.map_tokens, self._setup.reader.contents.memory)
        settler = self._settler._replace(engine=engine, contents=reader.contents)
        return self._with(self._setup._replace(settler=settler, reader=reader))

    def for_model(self, name: str | None) -> Self:
        """A flow whose format and edit tool are settled, where they depend on the model."""
        choose, tool = self._config.format, self._config.edit_tool
        if not callable(choose) and tool != "auto":
            return self
        if name is None:
            raise UsageError("The model's name is not known here. Name the format or tool itself.")
        if callable(choose):
            engine = self._engine._replace(format=get_format(choose(name)))
            return self._with_engine(engine, self._config)
        routed = cast(EditTool, edit_tool_for(name))
        return self._with_engine(self._engine, replace(self._config, edit_tool=routed))

    def for_run(self, label: str, step: str | None = None) -> Self:
        """A flow whose writes have this label in the history, such as the id of a run.

        A durable engine may run a step again after it has written. Give a `step` that is unique in
        the run and the same each time: with `history` on, the first write is then reported again.
        """
        return self._with_engine(self._engine._replace(label=label, step=step or ""), self._config)

    def with_editor_model(self, ask: Ask | None) -> Self:
        """A flow in which `ask` is the second model, which carries out an architect's design."""
        return self._with(self._setup._replace(editor_model=ask))

    def planning_only(self) -> Self:
        """A flow that writes nothing, as with `commit=False`."""
        return self._with(self._setup._replace(settler=self._settler._replace(commits=False)))

    def with_guard(self, guard: Callable[[Plan], Verdict | Awaitable[Verdict]]) -> Self:
        """A flow that asks `guard` before `approve`. It is for the host's own permissions."""
        return self._with(self._setup._replace(settler=self._settler._replace(guard=guard)))

    def refuse_unsupported(self, host: Host) -> None:
        """Raise `UsageError` for options that a host with these abilities cannot honour."""
        refuse_unsupported(host, self._options)

    @property
    def pauses(self) -> bool:
        """Whether edits wait as a proposal for a `Decision`."""
        return self._config.approve == "pause"

    @property
    def max_retries(self) -> int:
        """How many failed replies in a row get feedback."""
        return self._config.max_retries

    @property
    def reads_text(self) -> bool:
        """Whether edits come in the text of replies, and not in tool calls."""
        return self._config.mode == "text" and self._config.chat_mode != "ask"

    @property
    def instructions(self) -> str:
        """What the system prompt must say."""
        return self._prompt.instructions

    def system_prompt(self, system: str | list[Any]) -> str | list[Any]:
        """The content of the user's own system message, followed by the instructions."""
        return self._prompt.system_prompt(system)

    @property
    def examples(self) -> list[Exchange]:
        """The exchanges to send ahead of the conversation, the same each time."""
        return self._prompt.examples

    @property
    def every_tool(self) -> list[Tool]:
        """Each tool that `for_model` may choose, for a host that must know them all at once."""
        kinds = get_args(EditTool)[:-1] if self._config.edit_tool == "auto" else ()
        flows = [self._with_engine(self._engine, replace(self._config, edit_tool=k)) for k in kinds]
        return list({tool.name: tool for flow in (self, *flows) for tool in flow.tools}.values())

    @property
    def tools(self) -> list[Tool]:
        """The tools to offer, with the edit tool last."""
        return [*self._tools.readers, *filter(None, [self._tools.editor])]

    @property
    def edit_tool(self) -> ToolSpec | None:
        """The tool whose calls are `Calls`, in tool mode."""
        return self._tools.edit_spec

    @property
    def shows_code(self) -> bool:
        """Whether `context` can have anything to show."""
        return bool(self._setup.shown) or self._config.repo_map == "prompt"

    def context(self, request: str, marks: Iterable[str] = ()) -> Shown:
        """What to add to the conversation before the next request. It is empty if nothing is new.

        `request` is the user's latest message, and `marks` are those of the messages that the model
        still has, oldest first. Store the text as a message, with its `mark`.
        """
        outline = request if self._config.repo_map == "prompt" else None
        return context.news(self._setup.reader, self._setup.shown, marks, outline)

    def code_exchanges(self, request: str) -> list[Exchange]:
        """The map and the files as they are now, for a host that stores no conversation."""
        shown = self.context(request)
        return [Exchange(str(shown), templates.SEEN)] if shown else []

    def preview(self) -> LivePreview | None:
        """Feed this the chunks of one reply, for `on_preview`. None if that is not set."""
        if not self._config.on_preview or self._config.chat_mode != "code":
            return None
        format = get_format("patch") if self._tools.dialect == "patch" else self._engine.format
        options = self._engine.settings._replace(note_syntax=False)
        engine = self._engine._replace(format=format, settings=options)
        preview = Preview(engine, self._replies.previewed)
        return LivePreview(preview, self._config.on_preview, of_calls=bool(self.edit_tool))

    def has_edits(self, text: str) -> bool:
        """Whether the text of a reply holds edits. Malformed ones count."""
        return self._replies.has_edits(text)

    def handle(
        self,
        state: RunState,
        event: Event,
        *,
        marks: Iterable[str] = (),
        texts: Iterable[str] | None = None,
    ) -> Step:
        """Take one event of a run, and give what became of it.

        `marks` are those of the messages that the model had when it wrote its reply. `texts` are
        the prompts and the results of the host's own tools, which may show files too.
        If edits end unresolved, this raises `EditsUnresolvedError`, unless it is to report them.
        """
        return conversation.run(
            self._handle(state, event, Seen(marks, texts, self._setup.reader.recall))
        )

    def on_reply(
        self, state: RunState, text: str, *, final: bool = True, marks: Iterable[str] = ()
    ) -> Step:
        """`handle` a reply's text, as a `CutOff` if it was. It is `final` if it calls no tool."""
        return self.handle(state, Reply(str(text), final, isinstance(text, CutOff)), marks=marks)

    def on_calls(
        self,
        state: RunState,
        calls: Sequence[Mapping[str, Any] | str],
        *,
        cut_off: bool = False,
        marks: Iterable[str] = (),
    ) -> Step:
        """`handle` the arguments of all of a reply's edit calls. They may be raw JSON text."""
        return self.handle(state, Calls(calls, cut_off=cut_off), marks=marks)

    def _handle(self, state: RunState, event: Event, seen: Seen) -> Talk[Step]:
        state = states.entered(state, self._engine.label, self._engine.files.store.root)
        # A host may give a run a new id when it resumes, and its writes still belong together.
        is_resumed = state.label != self._engine.label
        flow = self.for_run(state.label, self._engine.step) if is_resumed else self
        try:
            return (yield from flow._replies.handle(state, event, seen))
        finally:
            if is_resumed and self._engine.label and self._engine.history:
                self._engine.history.add_alias(self._engine.label, state.label)

    @staticmethod
    def unresolved(state: RunState) -> EditsUnresolvedError | None:
        """The error for a run that ends in this state, if it leaves a failure behind."""
        return states.unresolved(state) if states.is_outstanding(state) else None

    def converse(self, ask: Ask, messages: Sequence[Message]) -> Outcome:
        """Ask until a reply is settled. Messages are dictionaries with `role` and `content`."""
        return conversation.run(self._talk(ask, messages))[0]

    async def aconverse(self, ask: Ask, messages: Sequence[Message]) -> Outcome:
        """`converse` for an async `ask`. No thread is held while a model is awaited."""
        return (await conversation.arun(self._talk(ask, messages)))[0]

    def _talk(self, ask: Ask, messages: Sequence[Message]) -> Talk[tuple[Outcome, Step]]:
        return conversation.talk(
            ask, messages, self._prompt, self.context, self._setup.reader, self._handle
        )

    def _delegate(self, description: str) -> Talk[tuple[Outcome, Step]]:
        """The editor model gets the files that the architect names, and no other context."""
        setup, config = self._setup, self._config
        assert setup.editor_model
        shown = (*setup.shown, *setup.reader.named_in(description))
        format = for_editor_model(self._engine.format)
        engine = self._engine._replace(format=format, chat_files=shown)
        own = Config(
            examples=config.examples,
            max_retries=config.editor_retries,
            on_failure=config.on_failure,
        )
        settler = Settler(
            own, engine, setup.reader.contents, commits=False, holds=self._settler.holds
        )
        editor = self._with(_Setup(settler, setup.reader, shown))
        return editor._talk(setup.editor_model, [{"role": "user", "content": description}])


class _NoRootYet(Store):
    """Stands for a root that depends on the run, so that the prompt and the tools are known."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise UsageError("The root is a function of the run's context, and there is none here.")

    resolve = read = write = locked = _walk = _refuse


def _engine(root: FixedRoot, config: Config) -> Engine:
    """The root's own engine, with the agent's options on top."""
    editor = root if isinstance(root, Editor) else Editor(root)
    engine = with_formatter(engine_of(editor), config.formatter)
    store = engine.files.store
    if not isinstance(store, _NoRootYet):
        own = default_history(editor) if config.history is None else engine.history
        engine = engine._replace(history=history_of(store, config.history) or own)
        if is_command(config.verify) and store.root is None:
            raise UsageError(
                "A verify command needs a root on this machine. Pass a function instead."
            )
    checks = (*engine.settings.checks, *config.checks)
    rules = engine.files.rules.narrowed(config.allow, config.deny, config.protect)
    return engine._replace(
        files=engine.files._replace(rules=rules),
        format=get_format((None if callable(config.format) else config.format) or engine.format),
        settings=engine.settings._replace(checks=checks, note_syntax=True),
        chat_files=(*engine.chat_files, *path_list(config.files)),
    )
