"""A map of a repository: the definitions that matter most for a request, within a token budget."""

from .builder import MapResult, RepoMap

__all__ = ["MapResult", "RepoMap"]
