"""Debug lines under the `search_replace` logger. They hold paths, never the text of a file."""

import logging

debug = logging.getLogger("search_replace").debug
