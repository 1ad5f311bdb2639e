"""Bringing facts in. `sources` picks a reader, each reader returns a `Found`, and `intake` puts that into a pool."""
