"""The file that the dashboard loads. It does so outside our package, so this module stands in for the package."""

from importlib import import_module
from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[1])]  # With this, Python takes a module for a package.

router = import_module(f"{__name__}.dashboard.api").router
