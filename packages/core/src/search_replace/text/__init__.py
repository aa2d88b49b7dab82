"""Bytes and notebooks to lines and back, a file's text while it is edited, and diffs of it."""
