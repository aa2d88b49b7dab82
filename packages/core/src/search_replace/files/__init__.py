"""Every read and write of a project: path rules, the walker, stores, the history and git."""
