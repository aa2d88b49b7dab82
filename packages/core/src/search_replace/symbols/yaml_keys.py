"""The keys of YAML's nested mappings, by indentation. What stands in a list has no name."""

import re

from .statements import with_comments_above
from .symbol import Symbol

_KEY = re.compile(
    r"""(?:"([^"]+)"|'([^']+)'|([^\s#'"\[{&*!|>%-][^#]*?|-[^\s#-][^#]*?)) ?:(?: |$)(.*)"""
)
_NO_VALUE_YET = re.compile(r"\s*(?:[&!]\S*\s*)*+(?:#.*)?")


def symbols(text: str) -> list[Symbol]:
    found: list[Symbol] = []
    holders: list[tuple[int, int]] = []  # the depth and the index of each open key
    last_end, value_depth = 0, None

    def close(depth: int) -> None:
        while holders and holders[-1][0] >= depth:
            index = holders.pop()[1]
            found[index] = found[index]._replace(end=last_end)

    for line in re.finditer(r"(?m)^( *+)(\S.*)\n?", text):
        depth, content = len(line[1]), line[2]
        is_in_value = value_depth is not None and depth > value_depth
        if content.startswith("#") and not is_in_value:
            continue
        if is_in_value or content[0] in "]}":
            pass  # A text of several lines, an item of a list, or the bracket that ends them.
        elif re.match(r"-(?: |$)", content):
            close(depth + 1)
            value_depth = depth
        else:
            close(depth)
            value_depth = None
            if key := _KEY.match(content):
                path = (
                    *(found[holders[-1][1]].path if holders else ()),
                    key[1] or key[2] or key[3],
                )
                holders.append((depth, len(found)))
                found.append(
                    Symbol(path, "key", with_comments_above(text, line.start(), last_end), 0)
                )
                value_depth = None if _NO_VALUE_YET.fullmatch(key[4]) else depth
        last_end = line.end()
    close(0)
    return found
