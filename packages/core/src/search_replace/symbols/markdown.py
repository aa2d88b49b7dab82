"""Markdown's headings, each with its section: all up to the next heading of its level or above."""

import re

from .symbol import Symbol

_FRONT_MATTER = r"\A---\n(?s:.*?)\n---$"
_FENCED = r"^[ \t]*(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)"
_COMMENT = r"^<!--(?s:.*?)(?:-->|\Z)"
_HEADING = r"^ {0,3}(?P<marks>#{1,6})[ \t]++(?P<title>.+)"
_UNDERLINED = r"(?:\A|(?<=\n\n))(?P<above>[^\s#>|*+<-].*)\n(?P<rule>={3,}|-{3,})[ \t]*$"
_TOKENS = "(?m)" + "|".join([_FRONT_MATTER, _FENCED, _COMMENT, _HEADING, _UNDERLINED])


def symbols(text: str) -> list[Symbol]:
    found: list[Symbol] = []
    holders: list[tuple[int, int]] = []  # the level and the index of each open section

    def close(level: int, at: int) -> None:
        while at > 1 and text[at - 2 : at] == "\n\n":
            at -= 1
        while holders and holders[-1][0] >= level:
            index = holders.pop()[1]
            found[index] = found[index]._replace(end=at)

    for token in re.finditer(_TOKENS, text):
        if title := token["title"] or token["above"]:
            level = len(token["marks"]) if token["marks"] else 1 + token["rule"].startswith("-")
            close(level, token.start())
            above = found[holders[-1][1]].path if holders else ()
            holders.append((level, len(found)))
            name = re.sub(r" #+$", "", title.rstrip())
            found.append(Symbol((*above, name), "heading", token.start(), len(text)))
    close(0, len(text))
    return found
