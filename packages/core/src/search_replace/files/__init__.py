"""Every read and write of a project: path rules, ignore files, the walker, stores and git."""
