"""An earlier release of the program, taken from this repository's history."""

import io
import os
import subprocess
import sys
from zipfile import ZipFile

from tests.harness.missing import skip_or_fail

from .machine import ROOT

COMMIT = "d182152"
# The path is set in the process and not through PYTHONPATH, so that what the release starts does not inherit it.
_PRELUDE = """\
import sys
sys.path.insert(0, {folder!r})
import hermes_pools
assert hermes_pools.__file__.startswith({folder!r}), hermes_pools.__file__
"""


class Release:
    def __init__(self, folder):
        self.folder = folder

    def python(self, machine, code, *arguments, **options):
        """Run code on the machine, with the release as `hermes_pools`. The options are those of `Machine.run`."""
        prelude = _PRELUDE.format(folder=str(self.folder))
        return machine.run(sys.executable, "-P", "-c", prelude + code, *arguments, **options)

    def run(self, machine, *arguments, **options):
        """Run the release's `hermes-pools` on the machine."""
        return self.python(machine, "from hermes_pools.cli.main import run; run()", *arguments, **options)


def extract(folder, commit=COMMIT):
    """Put the commit's package into the folder. Without the commit, skip the test, or in CI fail it."""
    archive = subprocess.run(
        ["git", "archive", "--format=zip", commit, "hermes_pools"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        capture_output=True,
    )
    if archive.returncode:
        complaint = archive.stderr.decode(errors="replace").strip()
        skip_or_fail(f"the release {commit} is not in this clone ({complaint}); try: git fetch --unshallow")
    ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    return Release(folder)
