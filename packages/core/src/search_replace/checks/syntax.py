"""Whether an edit breaks a file's syntax.

The standard library judges Python, JSON, TOML and notebooks, and tree-sitter the languages whose
grammars are installed. Tree-sitter can be wrong about new syntax, so only added errors count.
"""

import ast
import re
from collections.abc import Callable

from ..symbols.languages import YAML, Language, language_of, load_grammar
from ..text.notebook import count_unended_lines, is_notebook, python_cells

__all__ = ["check_syntax"]

_MOST_YAML_LINES = 2**15 - 1  # Its grammar counts lines in 16 bits.
# By convention these may hold comments, which `json` does not read.
_JSON_WITH_COMMENTS = r"(^|/)([tj]sconfig[^/]*|\.vscode/[^/]*|\.?devcontainer|\.eslintrc)\.json$"
_GLUED_LINES = (
    "Two lines of a cell would become one. End each `source` string but the last with \\n."
)
# Python warns of these, and only a process-wide filter could silence that.
_UNKNOWN_ESCAPE = r"""(\\[\\'"\n\rabfnrtvxuUN0-3])|\\."""
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def check_syntax(path: str, old: str | None, new: str) -> str | None:
    """A check for `Editor(checks=...)`: objects to a syntax error that the file did not have.

    It covers Python, JSON, TOML, notebooks with their Python cells, and each language whose
    tree-sitter grammar is installed. Other files pass. `old` is None for a new file.
    """
    problem = check_file(path, old, new)
    return problem or (_added_cell_error(old or "", new) if is_notebook(path) else None)


def check_file(path: str, old: str | None, new: str) -> str | None:
    """`check_syntax`, without looking inside a notebook's cells."""
    suffix = path.rpartition(".")[2].lower()
    if suffix in YAML.suffixes.split():
        is_template = re.search(r"(?<!\$)\{[{%]|<%", new)
        return (
            None
            if is_template or new.count("\n") >= _MOST_YAML_LINES
            else _added_error(YAML, old or "", new)
        )
    parse = _PARSERS.get(suffix)
    if parse is None:
        language = language_of(path)
        return _added_error(language, old or "", new) if language else None
    if re.search(_JSON_WITH_COMMENTS, path) and re.search(r"(?m)(?:^|\s)/[/*]|,\s*[}\]]", new):
        return None
    problem = _problem(parse, new)
    if problem and (old is None or not _problem(parse, old)):
        return problem
    is_glued = is_notebook(path) and count_unended_lines(new) > count_unended_lines(old or "")
    return _GLUED_LINES if is_glued else None


def may_be_wrong(path: str) -> bool:
    """Whether the file's grammar is one that rejects some valid code."""
    return path.rpartition(".")[2].lower() not in _PARSERS


def _added_cell_error(old: str, new: str) -> str | None:
    before, after = python_cells(old), python_cells(new)
    broken = [(n, p) for n, c in after if c not in dict(before).values() and (p := _cell(c))]
    were_broken = sum(bool(_cell(c)) for _, c in before if c not in dict(after).values())
    return f"{broken[0][1]}, in cell {broken[0][0]}" if len(broken) > were_broken else None


def _cell(source: str) -> str | None:
    """IPython's own syntax is not Python's, so a cell that may use it is not judged."""
    if re.search(r"(?m)(?:^[ \t]*|= ?)[%!?]|\?$|\bawait\b|\basync\b|\A\s*(?:pip|cd|ls)\b", source):
        return None
    return _problem(_python, source.lstrip(" \t"))


def _added_error(language: Language, old: str, new: str) -> str | None:
    errors = _error_lines(language, new)
    if not errors or len(errors) <= len(known := _error_lines(language, old)):
        return None
    texts = {text for _, text in known}
    number, line = next((error for error in errors if error[1] not in texts), errors[0])
    return f"It would not parse as {language.name} (line {number} of the result: `{line}`)"


def _error_lines(language: Language, text: str) -> list[tuple[int, str]]:
    try:
        from tree_sitter import Parser

        parser = Parser(load_grammar(language))
    except (ImportError, ValueError):
        return []
    source = text.encode(errors="replace")
    pending, errors = [parser.parse(source).root_node], []
    while pending:
        node = pending.pop()
        inner = [child for child in node.children if child.has_error]
        if node.has_error and (node.is_error or not inner):
            # YAML's grammar gives up the whole document, and reads no further than the fault.
            at = node.end_byte if language is YAML else node.start_byte
            row = node.end_point[0] if language is YAML else node.start_point[0]
            start = source.rfind(b"\n", 0, at) + 1
            line = source[start : start + 200].partition(b"\n")[0]
            errors.append((row + 1, line.decode(errors="replace").strip()))
        pending += reversed(inner)
    return errors


def _problem(parse: Callable[[str], object], text: str) -> str | None:
    try:
        parse(text.removeprefix("\ufeff"))
    except SyntaxError as error:
        line = "".join(text.split("\n")[(error.lineno or 1) - 1 :][:1]).strip()[:200]
        return f"It would not parse: {error.msg} (line {error.lineno} of the result: `{line}`)"
    except (ValueError, RecursionError, MemoryError) as error:
        return f"It would not parse: {error}"
    return None


def _python(text: str) -> None:
    """Only the parser runs, since the compiler warns of more. What it would add is checked here."""
    # Bytes that are not UTF-8 arrive as surrogates, which the parser does not take.
    source = re.sub("[\udc80-\udcff]", "x", text)
    source = re.sub(_UNKNOWN_ESCAPE, lambda found: found[1] or "\\n", source)
    _refuse_misplaced(ast.parse(source, "<edit>"), in_function=False, in_loop=False)


def _refuse_misplaced(parent: ast.AST, *, in_function: bool, in_loop: bool) -> None:
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for node in getattr(parent, field, ()):
            is_in_loop = in_loop or (isinstance(parent, _LOOPS) and field == "body")
            action = node.value if isinstance(node, ast.Expr | ast.Assign) else node
            needs_function = isinstance(action, ast.Return | ast.Yield | ast.YieldFrom | ast.Await)
            needs_loop = isinstance(node, ast.Break | ast.Continue)
            if (needs_function and not in_function) or (needs_loop and not is_in_loop):
                word, place = type(action).__name__.lower(), "loop" if needs_loop else "function"
                raise SyntaxError(f"'{word}' outside {place}", ("<edit>", node.lineno, 0, ""))
            if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
                _refuse_misplaced(node, in_function=isinstance(node, _FUNCTIONS), in_loop=False)
            else:
                _refuse_misplaced(node, in_function=in_function, in_loop=is_in_loop)


def _json(text: str) -> None:
    import json

    json.loads(text)


def _toml(text: str) -> None:
    import tomllib

    tomllib.loads(text)


def _notebook(text: str) -> None:
    import json

    notebook = json.loads(text)
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not {"metadata", "nbformat"} <= notebook.keys():
        raise ValueError("a notebook needs `cells`, `metadata` and `nbformat`")
    for number, cell in enumerate(cells, 1):
        kind = cell.get("cell_type") if isinstance(cell, dict) else None
        if kind not in ("code", "markdown", "raw"):
            raise ValueError(f"cell {number} has no valid `cell_type`")
        of_code = {"outputs", "execution_count"}
        needed = {"source", "metadata"} | (of_code if kind == "code" else set())
        if wrong := (needed - cell.keys()) | (of_code - needed) & cell.keys():
            raise ValueError(f"cell {number}, a {kind} cell, is wrong in its `{min(wrong)}`")
        lines = cell["source"] if isinstance(cell["source"], list) else [cell["source"]]
        if not all(isinstance(line, str) for line in lines):
            raise ValueError(f"the `source` of cell {number} is not text")


_PARSERS = {"py": _python, "pyi": _python, "json": _json, "toml": _toml, "ipynb": _notebook}
