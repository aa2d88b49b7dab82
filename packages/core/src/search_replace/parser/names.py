"""Tell a file name from the prose, decoration and language tags around a block.

A line is a name if naming a file is all that it does. A file that does not exist yet needs more:
its name must look like a path in any language, which a sentence or a command does not.

    **File:** `src/a.py`       a name, which may be new
    release notes.txt          a name only if the file exists; `./release notes.txt` may be new
    Now update app.py          no name
"""

import posixpath
import re
from collections.abc import Callable, Collection, Sequence

from ..text.lexing import is_prose
from ..text.lines import UNSPACED
from ..types import DEFAULT_FENCE, Fence
from .fences import read_fence
from .project import Project
from .scanner import SHELLS

_LONGEST_LINE = 1000
_LONGEST_PROSE = 5000
_LINES_ABOVE = 6
_LANGUAGES = (
    f"{' '.join(SHELLS)} py js jsx ts tsx vue svelte go rs java kt scala swift c cpp cs rb php lua "
    "sql html css scss json yaml yml toml ini xml md rst txt csv python python3 javascript "
    "typescript rust ruby kotlin golang csharp c++ c# perl haskell elixir dart r markdown text "
    "plaintext plain diff patch console make docker asp.net vb.net code"
).split()
# Bare words that introduce a block without naming a file.
_LABELS = (
    "output example usage result before after then and or next also first second finally stdout "
    "stderr note fix change changes edit search replace and/or search/replace"
)
_LEAD_INS = _LABELS.split()
# What stands between a name and its code when a chat page is selected and copied.
_BUTTON = (
    r"(?i)(?:(?:copy|copiar|copier|copia|kopieren|edit(?:ar)?|modifier|bearbeiten|download|run"
    r"|collapse|wrap|复制|複製|编辑|下载|コピー(?:する)?|編集する|복사|편집|копировать)"
    r"(?: ?(?:le |el )?(?:code|código|代码|код))? ?){1,4}"
)
# The markup of a tool call that a model wrote out around its blocks.
_WRAPPER = r"</?(?:diff|content|parameter|args|file|arg_value)(?:[= ][^<>./]*)?>"
_CONVENTIONAL = (
    r"[A-Z][a-z]+file|(?:make|docker|just|earth)file|Kconfig|(?:gradle|mvn)w|_[a-z]+"
    r"|[A-Z]{4,}(?:-\w+)?"
)
_EXTENSION = r"\.(?=[0-9]*[A-Za-z])[A-Za-z0-9_+-]+$"
_DECORATIONS = (
    r"(?:#{1,6}|//|--|>|[-*+](?= )|\d+[.)](?= ))\s*(.+)",
    r"\*++(.*[^*])\*+",
    r"(?i)\**(?:new |create |update |edit )?(?:file ?name|file ?path|file|path)\**:\**\s*(.+)",
    r"(?i)(.+)\s\((?:new|new file|updated|modified|created?|continued|edited)\)",
    r"(.+?)[:\uff1a](?:\d+(?:-\d+)?)?",
    r"\*\*(.+)",
    r"__(.+\.[A-Za-z]+)__",
    r"\[([^\[\]]+\.\w+)\]",
    r"[\u2190-\u24ff\u2580-\u2bff\U0001f300-\U0001faff\ufe0f]+\s*(.+)",
    r"<!--(.+)-->",
    r"/\*(.+)\*/",
    r"<(?:path|file|filename|parameter[^<>]*path\"?)>(.+)</\w+>",
    r"\[`?([^`\]]+)`?\]\((?:\./)?(\w[\w./-]*/\1)\)",
    r"\[(.+\.\w+`?)\]\(.*\)",
    r"<\w+ (?:path|name|file)=[\"']([^\"']+)[\"'][^<>]*>",
    r"@([^/@]+\.\w+)",
)


Exists = Callable[[str], bool]


def _never(path: str) -> bool:
    return False


def forward_slashes(path: str) -> str:
    return path.replace("\\", "/")


def _unescaped(name: str) -> str:
    """Without Markdown's escapes, if it is no Windows path."""
    return name.replace("\\_", "_") if "/" in name or "\\_\\_" in name else name


def read_name(line: str, exists: Exists = _never) -> str | None:
    """The file that `line` names, if naming a file is all that it does."""
    name = bare = line.strip()
    if re.fullmatch(r"\w[\w./-]*", name) and not name.startswith("__"):
        return name if _is_name(name, quoted=False, decorated=False) else None
    if len(name) > _LONGEST_LINE or not name.strip("`~"):
        return None
    for _ in range(len(_DECORATIONS)):
        found = next(filter(None, (re.fullmatch(form, name) for form in _DECORATIONS)), None)
        if found is None:
            break
        name = found[found.lastindex or 0].strip()
    quoted = re.fullmatch(r"`+([^`]+?):?`+|\"([^\"]+)\"|'([^']+)'", name)
    if quoted:
        name = quoted[quoted.lastindex or 0].strip()
    name = forward_slashes(_unescaped(name))
    is_spaced_file = " " in name and re.search(_EXTENSION, name) and exists(name)
    if is_spaced_file or _is_name(name, quoted=bool(quoted), decorated=name != bare):
        return name
    return None


def _is_name(name: str, *, quoted: bool, decorated: bool) -> bool:
    if name.lower() in (*_LANGUAGES, *_LEAD_INS) or re.fullmatch(_BUTTON, name):
        return False
    if re.search(
        r"[`<>|*\";\uff1a\uff0c\u3002]|^[^/\[]*=|^\d*:|^[-+]{3} |://"
        r"|: | /|[.,!?\uff01\uff1f]$|\(\)$",
        name,
    ):
        return False
    if " " in name:  # Only its marks or its folders can tell such a name from a sentence.
        in_folder = "/" in name and " " not in name.partition("/")[0]
        return (quoted and "/" in name) or (
            (quoted or in_folder) and bool(re.search(_EXTENSION, name))
        )
    if re.search(r"\.[A-Za-z0-9_+-]+$|\w/|/\w", name):
        return True
    is_word = re.fullmatch(r"\w[^\s()]*", name) and (quoted or name.isascii())
    plain = is_word and (quoted or not (decorated or name.istitle()))
    return bool(plain or re.fullmatch(_CONVENTIONAL, name))


def may_be_new(name: str, text: str) -> bool:
    """Whether `name` is evidence enough to create a file that holds `text`."""
    top, slash, _ = name.partition("/")
    glued_to_sentence = not name.isascii() and re.search(
        f"[{UNSPACED}][A-Za-z]+[^/]*$|\\.[A-Za-z]+[^\\x00-\\x7f]", top
    )
    if (" " in top and not is_prose(name)) or glued_to_sentence or re.search(r"\.\w+ ", name):
        return False
    return bool(
        re.search(_EXTENSION, name)
        or re.fullmatch(_CONVENTIONAL, name.rpartition("/")[2])
        or (slash and re.fullmatch(r"[a-z0-9._~-]*", top))
        or text.startswith("#!")
    )


def bare_path(text: str) -> str:
    """The path in a header, without the quotes and remarks that a model may put around it."""
    path = re.sub(
        r"(?i) (?:\*\*\*|\((?:new|new file|modified|updated|deleted)\))$", "", text.strip()
    )
    quoted = re.fullmatch(r"([\"'`])(.+)\1", path)
    return forward_slashes(_unescaped((quoted[2] if quoted else path).strip()))


def _name_on_fence(info: str, exists: Exists) -> str | None:
    if info.isalnum():
        return None
    labelled = re.search(r"\b(?:title|file|filename|path)=(\"[^\"]+\"|\S+)", info)
    if re.search(r"\b\d+:\d+:", info):  # It cites some lines of a file, as Cursor does.
        return None
    after_language = re.fullmatch(r"(?:[\w+#-]{2,}[: ]|\w?:(?![/\\])|[cr] )\s*(.+)", info)
    name = read_name(found[1] if (found := labelled or after_language) else info, exists)
    return name if name and (labelled or re.search(r"\.[A-Za-z]|/", name)) else None


def name_above(
    lines: Sequence[str], fence: Fence = DEFAULT_FENCE, exists: Exists = _never
) -> str | None:
    """The name that stands last in `lines`: inside a fence, on it or above it."""
    nearest, fences = list(reversed(lines[-_LINES_ABOVE - 1 :])), 0
    for distance, line in enumerate(nearest[:_LINES_ABOVE]):
        if fenced := read_fence(line, fence):
            fences += 1
            if fenced.info and (name := _name_on_fence(fenced.info[:_LONGEST_LINE], exists)):
                return name
        elif not _is_filler(line.strip(), nearest[distance - 1].strip() if distance else ""):
            # This may be the last line of another block, unless a name is all that it holds.
            opener = read_fence("".join(nearest[distance + 1 : distance + 2]), fence)
            alone = opener and not opener.is_shell and re.fullmatch(r"\S+\.\w+", line.strip())
            ends_block = fences > 1 or (fences and opener and opener.info)
            return read_name(line, exists) if alone or not ends_block else None
    return None


def _is_filler(line: str, below: str) -> bool:
    """A language's name, a button's label or a call's markup, which a name may stand above."""
    if not line or line in _LANGUAGES or line in _LEAD_INS:
        return True
    above_button = re.fullmatch(r"[a-z+#]{1,12}", line) and re.fullmatch(_BUTTON, below[:60])
    return len(line) < 60 and bool(above_button or re.fullmatch(f"{_BUTTON}|{_WRAPPER}", line))


def name_heading(code: str) -> str | None:
    """The path that is all of the first line of `code`, bare or in a comment."""
    comment = r"(?:#|//|--|/\*|<!--) ?(?i:(?:file ?(?:path|name)?|path): )?"
    found = re.match(rf"(?:{comment})?([\w./-]+) ?(?:\*/|-->)?\n", code)
    is_path = found and re.search(r"\w" + _EXTENSION, found[1])
    return (
        found[1] if found and is_path and (found[0] != found[1] + "\n" or "/" in found[1]) else None
    )


def is_prose_between(lines: Sequence[str]) -> bool:
    return any(
        re.search(r"\w", line) and not read_fence(line) and not _is_filler(line.strip(), "")
        for line in lines
    )


def files_named(prose: Sequence[str], paths: Collection[str], project: Project) -> list[str]:
    """The files that `prose` speaks of. `os.path` is none, unless the project has such a file.

    A dotted word is a file if it exists, has a folder, ends as one of `paths` does, or has a short
    ending and introduces what follows.
    """
    text = forward_slashes("\n".join(line for line in prose if not read_fence(line)))
    words = re.findall(r"(?a)(?<![\w./-])[\w./-]++(?!\()", text[-_LONGEST_PROSE:])
    # As in "Then create `main.tf`:" and "Put `main.tf` as follows:".
    lead_ins = (
        r"(?m)(?<![\w./-])(?!self\.|this\.|e\.g|i\.e)(?:([\w.-]++)(?=[`*]*(?: with| as follows)?:"
        r"[ \t]*$|`.{0,200}:$)|^([\w.-]++)(?= [-(]))"
    )
    introduced = {a or b for a, b in re.findall(lead_ins, text[-_LONGEST_PROSE:])}
    names = dict.fromkeys(word.rstrip(".").removeprefix("./") for word in words)

    def is_file(name: str) -> bool:
        if not (extension := re.search(_EXTENSION, name)):
            base = name.rpartition("/")[2]
            is_known = base == name or project.has(name)
            return re.fullmatch(_CONVENTIONAL, base) is not None and base.istitle() and is_known
        return (
            ("/" in name and not name.startswith("//"))
            or re.fullmatch(r"\.\w*(ignore|env|rc)", name) is not None
            or (name[0] != "." and any(path.endswith(extension[0]) for path in paths))
            or (len(extension[0]) <= 4 and name in introduced)
            or project.has(name)
            or project.has_namesake(name)
        )

    return list(filter(is_file, names))


def modules_named(prose: Sequence[str], beside: str) -> list[str]:
    """The paths that `prose` may mean by a name with no extension, next to the file `beside`."""
    text, (stem, extension) = "\n".join(prose)[-_LONGEST_PROSE:], posixpath.splitext(beside)
    words = re.findall(r"(?a)`(\w+)`|\b(\w+) (?:module|file|component|class)\b", text)
    stems = [posixpath.join(posixpath.dirname(beside), a or b) for a, b in words[-10:]]
    return [] if stem in stems else [other + extension for other in stems]


def others(names: Sequence[str], paths: Collection[str]) -> list[str]:
    """Those of `names` that are none of `paths`, with or without their folders."""
    return [name for name in names if not any(f"/{path}".endswith(f"/{name}") for path in paths)]
