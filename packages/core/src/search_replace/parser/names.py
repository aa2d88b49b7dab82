"""Tell a file name from the prose, decoration and language tags around a block."""

import re
from collections.abc import Collection, Sequence

from ..types import DEFAULT_FENCE, Fence
from .fences import read_fence
from .scanner import SHELLS

MISSING_NAME = (
    "Bad/missing filename. The filename must be alone on the line before the opening fence"
)

_LONGEST_LINE = 5000
_LINES_ABOVE = 4
_EXTENSIONS = (
    "py pyi js jsx mjs cjs ts tsx vue svelte go rs java kt scala swift c h cc cpp hpp cs rb php "
    "lua sh sql html css scss json yaml yml toml ini cfg xml md rst txt csv"
)
# Bare words that introduce a block without naming a file.
_TAGS = (
    f"{_EXTENSIONS} {' '.join(SHELLS)} python python3 javascript typescript rust ruby kotlin "
    "golang csharp c++ c# perl haskell elixir dart r markdown text plaintext plain diff patch "
    "console make docker asp.net vb.net code output example usage result before after then and or "
    "next also first second finally stdout stderr note fix change changes edit "
    "search replace and/or search/replace"
).split()
# A name may hold spaces, but one that starts with these words, or holds the joiners, is prose.
_OPENERS = (
    "add adjust also and apply change check create delete edit finally first fix here here's i "
    "i'll implement insert inside let let's make modify move next now open patch put refactor "
    "remove rename replace rewrite save second see then tweak update updated use we write"
)
_JOINERS = "the to in into for is are of on at with from this that called named file"
_DECORATIONS = (
    r"(?:#{1,6}|//|--|>|[-*+](?= )|\d+[.)](?= ))\s*(.+)",
    r"\*+(.+?)\*+",
    r"(?i)\**(?:new |create |update |edit )?(?:file ?name|file ?path|file|path)\**:\**\s*(.+)",
    r"(?i)(.+?)\s+\((?:new|new file|updated|modified|created?|continued|edited)\)",
    r"(.+?)\s*:(?:\d+(?:-\d+)?)?",
    r"\*\*(.+)",
    r"__(.+\.[A-Za-z]+)__",
    r"\[([^\[\]]+\.\w+)\]",
    r"[\u2190-\u2bff\U0001f300-\U0001faff\ufe0f]+\s*(.+)",
    r"<!--(.+)-->",
    r"/\*(.+)\*/",
    r"<(?:path|file|filename)>(.+)</\w+>",
    r"\[(.+\.\w+`?)\]\(.*\)",
)


def forward_slashes(path: str) -> str:
    return path.replace("\\", "/")


def read_name(line: str, known: Sequence[str] = ()) -> str | None:
    """The file that `line` names, if naming a file is all that it does."""
    name = bare = line.strip()
    if re.fullmatch(r"\w[\w./-]*", name) and not name.startswith("__"):
        return name if name in known or _is_name(name, quoted=False, decorated=False) else None
    if len(name) > _LONGEST_LINE:
        return None
    for _ in range(len(_DECORATIONS)):
        if name in known:
            return name
        found = next(filter(None, (re.fullmatch(form, name) for form in _DECORATIONS)), None)
        if found is None:
            break
        name = found[1].strip()
    quoted = re.fullmatch(r"`+([^`]+?):?`+|\"([^\"]+)\"|'([^']+)'", name)
    if quoted:
        name = quoted[quoted.lastindex or 0].strip()
    if "/" in name or "\\_\\_" in name:
        name = name.replace("\\_", "_")  # Markdown's escape, since this is no Windows path.
    name = forward_slashes(name)
    if name in known or _is_name(name, quoted=bool(quoted), decorated=name != bare):
        return name
    return None


def _is_name(name: str, *, quoted: bool, decorated: bool) -> bool:
    if name.lower() in _TAGS or re.search(r"[`<>|*\"=;\uff1a]|://|: |[.,!?]$|\(\)$", name):
        return False
    words = name.split()
    if len(words) > 1:
        if not re.search(r"\.[A-Za-z]\w*$", name) and not (quoted and "/" in name):
            return False
        lead = name.partition("/")[0].lower().split()
        prose = len(lead) > 1 and (
            lead[0] in _OPENERS.split()
            or re.fullmatch(r"(updat|add|creat|edit|chang|modify|fix)ing|\w+ed", lead[0])
            or "-" in lead
            or not set(lead[:-1]).isdisjoint(_JOINERS.split())
        )
        return quoted or not prose
    if re.search(r"\.\w|\w/|/\w", name):
        return True
    conventional = re.fullmatch(r"[A-Z]\w*file|LICEN[CS]E|README|VERSION|CODEOWNERS|BUILD", name)
    plain = re.fullmatch(r"\w[^\s()]*", name) and (quoted or not (decorated or name.istitle()))
    return bool(conventional or plain)


def _name_on_fence(info: str, known: Sequence[str]) -> str | None:
    labelled = re.search(r"\b(?:title|file|filename|path)=(\"[^\"]+\"|\S+)", info)
    after_language = re.fullmatch(r"[\w+#-]{2,}[: ]\s*(.+)", info)
    name = read_name(found[1] if (found := labelled or after_language) else info, known)
    return name if name and (labelled or re.search(r"\.[A-Za-z]|/", name)) else None


def name_above(
    lines: Sequence[str], fence: Fence = DEFAULT_FENCE, known: Sequence[str] = ()
) -> str | None:
    """The name that stands last in `lines`: inside a fence, on it or above it."""
    nearest, fences = list(reversed(lines[-_LINES_ABOVE - 1 :])), 0
    for distance, line in enumerate(nearest[:_LINES_ABOVE]):
        if fenced := read_fence(line, fence):
            fences += 1
            if fenced.info and (name := _name_on_fence(fenced.info[:_LONGEST_LINE], known)):
                return name
        elif line.strip() and line.strip() not in _TAGS:
            # This may be the last line of another block, unless a name is all that it holds.
            opener = read_fence("".join(nearest[distance + 1 : distance + 2]), fence)
            alone = opener and not opener.is_shell and re.fullmatch(r"\S+\.\w+", line.strip())
            ends_block = fences > 1 or (fences and opener and opener.info)
            return read_name(line, known) if alone or not ends_block else None
    return None


def mentions_other_file(prose: Sequence[str], paths: Collection[str]) -> bool:
    """Whether `prose` speaks of a file that is none of `paths`."""
    pattern = (
        rf"(?<![\w./-])(?:[\w./-]*\w\.(?:{_EXTENSIONS.replace(' ', '|')})|\.\w*(?:ignore|env|rc)"
        r"|(?:Make|Docker|Gem|Rake|Proc)file)\b(?!\()"
    )
    text = forward_slashes("\n".join(line for line in prose if not read_fence(line)))
    names = {"/" + name.removeprefix("./") for name in re.findall(pattern, text[-_LONGEST_LINE:])}
    return any(not any(f"/{path}".endswith(name) for path in paths) for name in names)


def closest_known(names: Sequence[str], known: Sequence[str]) -> str | None:
    """The known path that one of `names` equals, ends, or failing those resembles."""
    if not known:
        return None
    from difflib import get_close_matches

    return next(
        iter(
            [name for name in names if name in known]
            or [p for name in names for p in known if forward_slashes(p).split("/")[-1] == name]
            or [path for name in names for path in get_close_matches(name, known, 1, 0.8)]
        ),
        None,
    )
