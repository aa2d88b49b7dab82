"""Edits to a `Plan`, over an in-memory overlay of the files. Nothing here writes."""
