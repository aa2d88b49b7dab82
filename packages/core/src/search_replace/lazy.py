"""Names that a module offers, and loads only when they are first used."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec


def loader(module: str, homes: Mapping[str, str]) -> Callable[[str], object]:
    """A `__getattr__` for `module`. `homes` has each of the kit's modules, with its names."""
    by_name = {name: home for home, names in homes.items() for name in names.split()}

    def load(name: str) -> object:
        if name not in by_name and find_spec(f"{module}.{name}"):
            return import_module(f"{module}.{name}")
        if name not in by_name:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(f"search_replace.{by_name[name]}"), name)

    return load
