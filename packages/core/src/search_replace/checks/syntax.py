"""Checks for `Editor(checks=...)`, which judge a file's new text before it is written."""

import re
import threading
from collections.abc import Callable

__all__ = ["check_syntax"]

# By convention these may hold comments, which `json` does not read.
_JSON_WITH_COMMENTS = r"(^|/)([tj]sconfig[^/]*|\.vscode/[^/]*|\.?devcontainer|\.eslintrc)\.json$"
_warnings_lock = threading.Lock()


def check_syntax(path: str, old: str | None, new: str) -> str | None:
    """Object to Python, JSON or TOML that does not parse, unless it did not before either."""
    parse = _PARSERS.get(path.rpartition(".")[2].lower())
    if parse is None or (old is None and re.search(_JSON_WITH_COMMENTS, path)):
        return None
    problem = _problem(parse, new)
    return problem if problem and (old is None or not _problem(parse, old)) else None


def _problem(parse: Callable[[str], object], text: str) -> str | None:
    try:
        parse(text.removeprefix("\ufeff"))
    except SyntaxError as error:
        line = (error.text or "").strip()[:200]
        return f"It would not parse: {error.msg} (line {error.lineno} of the result: `{line}`)"
    except (ValueError, RecursionError, MemoryError) as error:
        return f"It would not parse: {error}"
    return None


def _python(text: str) -> None:
    import warnings

    with _warnings_lock, warnings.catch_warnings(action="ignore"):
        # Bytes that are not UTF-8 arrive as surrogates, which `compile` does not take.
        compile(re.sub("[\udc80-\udcff]", "x", text), "<edit>", "exec", dont_inherit=True)


def _json(text: str) -> None:
    import json

    json.loads(text)


def _toml(text: str) -> None:
    import tomllib

    tomllib.loads(text)


_PARSERS = {"py": _python, "pyi": _python, "json": _json, "toml": _toml}
