"""Bytes to lines and back, a file's text while it is edited, and unified diffs of it."""
