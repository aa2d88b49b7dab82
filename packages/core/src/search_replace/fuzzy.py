"""Where search-replace-py has its similarity functions."""

from .compat.similarity import find_similar_lines, replace_closest_edit_distance

__all__ = ["find_similar_lines", "replace_closest_edit_distance"]
