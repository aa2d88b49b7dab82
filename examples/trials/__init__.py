"""The parts of choose_format.py: its tasks, one trial of a task, recordings and scores."""
