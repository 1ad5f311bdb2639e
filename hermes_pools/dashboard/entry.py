"""The file that the dashboard loads. It does so outside our package, so this loads the package around it."""

import sys
from importlib import import_module, util
from pathlib import Path

# The dashboard need not have loaded any plugin, and may load another profile's copy under the usual name.
_NAME = "hermes_plugins.hermes_pools_dashboard"

if _NAME not in sys.modules:
    _spec = util.spec_from_file_location(_NAME, Path(__file__).resolve().parents[1] / "__init__.py")
    assert _spec and _spec.loader
    sys.modules[_NAME] = util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[_NAME])

router = import_module(f"{_NAME}.dashboard.api").router
