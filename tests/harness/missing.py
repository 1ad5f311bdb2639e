"""What a test does when something that it needs is not installed."""

import os

import pytest


def skip_or_fail(reason):
    """Skip the test with a visible reason. CI installs everything, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
