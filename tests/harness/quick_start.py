"""What spares the real programs work that no test is about. It more than halves a turn in Hermes.

Only pytest turns it on. The benchmarks and the demo use the same machines, and run the programs as users have them.
"""

from pathlib import Path

import certifi

# Python would look for garbage hundreds of times among Hermes' imports, and again as it exits.
_SITECUSTOMIZE = """\
import atexit, gc
gc.set_threshold(200_000)
atexit.register(gc.freeze)
"""
# After each commit, fetch and push, git would start another git to see whether it is time to pack.
GIT_CONFIG = "[maintenance]\nauto = false\n[receive]\nautogc = false\n"
# Hermes would start Python and pip four times, to describe them in its system prompt.
HERMES_CONFIG = {"agent": {"environment_probe": False}}


def prepare(folder):
    """Write the files that a quick start needs, and return the environment that makes Hermes use them."""
    (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    # Hermes reads every trusted certificate for each client that it makes. The scripted model needs none.
    first, ending, _ = Path(certifi.where()).read_text(encoding="utf-8").partition("-----END CERTIFICATE-----\n")
    certificates = folder / "certificates.pem"
    certificates.write_text(first + ending, encoding="utf-8")
    return {"PYTHONPATH": str(folder), "SSL_CERT_FILE": str(certificates)}
