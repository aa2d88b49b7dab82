"""Debug lines under the `search_replace` logger. They hold paths, never the text of a file."""

import sys


def debug(message: str, *values: object) -> None:
    # `logging` is slow to import, and until someone has imported it, no one listens.
    if logging := sys.modules.get("logging"):
        logging.getLogger("search_replace").debug(message, *values)
