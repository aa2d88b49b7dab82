"""Which edits are held after a failure, how the next reply joins them, and when to give up."""
