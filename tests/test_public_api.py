"""Programs written against these names and signatures must keep working.

After adding to the API, run this file to write public_api.txt again, and read the difference.
"""

import dataclasses
import inspect
import re
from importlib import import_module
from pathlib import Path

import click

from search_replace.cli import main
from search_replace_mcp.cli import main as mcp_main

PINNED = Path(__file__).with_name("public_api.txt")
MODULES = [
    *(f"search_replace{sub}" for sub in ("", ".agent", ".apply", ".errors", ".fuzzy", ".parser")),
    *("search_replace.prompts", "search_replace.repomap", "search_replace.types"),
    *("search_replace_langchain", "search_replace_pydantic_ai", "search_replace_openai_agents"),
    *("search_replace_langchain.testing", "search_replace_openai_agents.testing"),
    "search_replace_pydantic_ai.testing",
]


def signature(function):
    """Without annotations, whose spelling varies with the versions of Python and the frameworks."""
    found = inspect.signature(function)
    parameters = [p.replace(annotation=p.empty) for p in found.parameters.values()]
    text = str(inspect.Signature([p for p in parameters if not p.name.startswith("_")]))
    return re.sub(r" at 0x\w+", "", text)  # A default that is a function shows its address.


def members(cls):
    own = [base for base in cls.__mro__ if base.__module__.startswith("search_replace")]
    if hasattr(cls, "__optional_keys__"):
        return [f".{key}" for key in sorted(cls.__optional_keys__)]
    constructed = dataclasses.is_dataclass(cls) or any("__init__" in vars(base) for base in own)
    lines = [signature(cls)] if constructed or hasattr(cls, "_fields") else []
    for name in sorted({name for base in own for name in vars(base) if not name.startswith("_")}):
        member = inspect.getattr_static(cls, name)
        if isinstance(member, property):
            lines.append(f".{name}")
        elif inspect.isroutine(getattr(cls, name, None)):
            lines.append(f".{name}{signature(getattr(cls, name))}")
    return lines


def described():
    lines, seen = [], set()
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value, title = getattr(module, name), f"{module.__name__}.{name}"
            known = id(value) in seen
            seen.add(id(value))
            lines.append(title + signature(value) if inspect.isfunction(value) else title)
            if (
                isinstance(value, type)
                and value.__module__.startswith("search_replace")
                and not known
            ):
                lines += [f"    {line}" for line in members(value)]
    commands = {f"search-replace {name}": command for name, command in main.commands.items()}
    for name, command in (commands | {"search-replace-mcp": mcp_main}).items():
        flags = [
            p.opts[0] if isinstance(p, click.Option) else p.name.upper() for p in command.params
        ]
        lines.append(f"{name} {' '.join(flags)}")
    return "\n".join(lines) + "\n"


def test_the_public_api_is_as_pinned():
    assert described() == PINNED.read_text()


if __name__ == "__main__":
    PINNED.write_text(described())
