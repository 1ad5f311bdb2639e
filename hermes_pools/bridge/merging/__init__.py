"""Merging a pool with its file in the repository, and what a machine remembers for that.

A removed version, an entry's id with its text, is listed in the pool file and in each machine's state, and never
returns: a text that is put back gets a new id. The manifest lists the versions that the last sync wrote, which reveals
a deletion by hand. Links for a push are first saved as proposed, and accepted once upstream shows them, so a kill at
any step is harmless.
"""
