"""The retry rules, with no I/O: what is held, how a fix joins it, and when to give up."""
