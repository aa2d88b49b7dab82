"""A scripted model on 127.0.0.1, so that each provider's real client goes over the wire.

A protocol is a module. Its `read` turns a request into the shape of OpenAI's chat completions, in
which the server keeps them all. Its `whole` and `stream` write an `Answer`. Its `ENDINGS` are the
provider's words for why a reply ended.
"""

from .reply import BREAK, Reply, call
from .server import Server

__all__ = ["BREAK", "Reply", "Server", "call"]
