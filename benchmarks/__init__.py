"""Each measurement beside its reference, in one run. See docs/measurements.md."""
