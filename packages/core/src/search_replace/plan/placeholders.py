"""Catch a comment or a `...` that stands in for code which the edit would delete."""

import re

from ..lines import align, has_word, keys

_COMMENT = r"(?:#+|//+|--|;+|%+|'|\{?/\*+|<!--|\(\*|\{#|\* |REM )(.*?)(?:\*+/\}?|-->|\*\)|#\})?"
_THINGS = (
    r"(?:code|file|function|method|class|body|content|implementation|logic|import|line|item|test"
    r"|field|propert|case|route|style|component|config|setting|script|module|definition|entr"
    r"|section|document|rule|handler|option|step|helper|markup)\w*"
)
_STATE = (
    r"(?:unchanged|the same|same as (?:before|above)|as before|as[- ]is|omitted|not shown"
    r"|unmodified|untouched|for brevity)"
)
_WHICH = r"(?:rest of|remainder of|remaining|existing|previous|original|other)"
_WORDS = r"(?:[\w.'`(),/-]+ )"
_SAYS_SO = (
    rf"(?:keep |your |all )?(?:the )?{_WHICH} {_WORDS}{{0,3}}{_THINGS}"
    rf"(?: (?:goes |go |continues )?(?:here|above|below)| remains?| continues| follows)?"
    rf"|{_WORDS}{{0,7}}\(?{_STATE}(?: here| above| below| code| lines| as before)?"
    rf"|no changes?(?: {_WORDS}{{0,3}}\w+)?"
)
_STUB_BODIES = r"pass|raise NotImplementedError.*|return(?: None)?"


def find(path: str, old: str, new: str) -> str | None:
    """The first placeholder that `new` puts in place of code in `old`."""
    old_keys, new_keys = keys(old), keys(new)
    suspects = {key for key in set(new_keys).difference(old_keys) if _strength(key)}
    if not suspects:
        return None
    for run in align(old_keys, new_keys):
        removed = [old_keys[i] for i in run.old if _is_code(old_keys[i], path)]
        written = sum(_is_code(new_keys[j], path) and new_keys[j] not in suspects for j in run.new)
        for j in run.new:
            key = new_keys[j]
            # Words alone may be an honest remark, so they count only where code goes missing.
            lost = removed and key in suspects and (_strength(key) > 1 or len(removed) > written)
            if lost and not (key == "..." and _dots_are_code(path, new_keys, j, removed)):
                return key
    return None


def _is_code(key: str, path: str) -> bool:
    prose = path.endswith((".md", ".rst", ".txt"))
    return has_word(key) and (prose or not re.match(r"# |//|/\*|\* |<!--|-- ", key))


def _strength(key: str) -> int:
    """2 for an ellipsis that skips something, 1 for words that say so, 0 for anything else."""
    if len(key) > 200:
        return 0
    # It may also be all that is left of a body: `{ /* unchanged */ }`.
    inline = re.search(r"\{ ?(/\*.*\*/) ?\}[;,]?$", key)
    comment = re.fullmatch(_COMMENT, inline[1] if inline else key)
    text = (comment[1] if comment else key).strip(" ()[]<>").lower()
    if not comment and not re.match(r"\.\.\.( |$)", text) and not re.fullmatch(r"\[.*\]", key):
        return 0
    dotted = text.startswith("...") or text.endswith("...")
    words = text.strip(" .()[]<>#/")
    if dotted and (not words or re.search(rf"\b({_WHICH}|{_STATE}|same|more {_THINGS})\b", words)):
        return 2
    if comment and text.startswith("...") and text.endswith("..."):
        return 2
    return int(re.fullmatch(_SAYS_SO, words) is not None)


def _dots_are_code(path: str, new: list[str], at: int, removed: list[str]) -> bool:
    above = new[max(0, at - 4) : at]
    if path.endswith(".pyi") or any(line.startswith(">>> ") for line in above):
        return True
    declared = any(re.search(r"@(\w+\.)?(overload|abstract\w+)|\bProtocol\b", key) for key in new)
    trivial = all(re.fullmatch(_STUB_BODIES, key) for key in removed)
    return path.endswith(".py") and (declared or trivial)
