"""A record of each write, kept outside the project, so that it can be taken back after a restart.

`history` records writes, `folder` holds one root's records, `reversal` works out what takes some of
them back, and `expiry` keeps all roots together within their limits.
"""
