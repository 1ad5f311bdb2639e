"""What Hermes' modules are called, and which of them this process has imported. This imports none."""

import sys

PACKAGE = "hermes_agent"


def module_names(name: str) -> list[str]:
    """What one of Hermes' modules may be called, the likelier first. A later Hermes may have all in one package."""
    names = [name, f"{PACKAGE}.{name}"]
    return names[::-1] if f"{PACKAGE}.hermes_constants" in sys.modules else names


def is_loaded(module: str) -> bool:
    """Whether this process has imported one of Hermes' modules."""
    return any(name in sys.modules for name in module_names(module))
