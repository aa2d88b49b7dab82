"""A folder of this machine as a store: the transaction, its journal, locks and system calls."""
