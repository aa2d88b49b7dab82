"""The tools that a model is offered. Every host lists these same values."""
