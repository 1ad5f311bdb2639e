"""Memory into git and back: rendering, quality, drift, merging. A consumer of the pools."""
