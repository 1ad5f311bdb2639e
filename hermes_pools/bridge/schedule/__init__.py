"""The daily sync: installing its job, and recording how it went."""
