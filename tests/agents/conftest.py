import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def tmp_path():
    """Not in memory, as other tests' folders may be: Codex's sandbox has a /dev of its own, without /dev/shm."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)
