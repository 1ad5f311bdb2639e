"""The release. plugin.yaml and CHANGELOG.md repeat it, and a test keeps the three in step."""

__version__ = "0.4.0"
