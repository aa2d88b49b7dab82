"""The API of search-replace-py, on top of the kit. Its old import paths lead here."""
