"""A git that can keep its references in the reftable format, as git 2.45 and later can."""

import shlex
import shutil
import subprocess

from .machine import ROOT, write
from .missing import skip_or_fail


def _git_with_reftable():
    for found in (shutil.which("git", path=ROOT / "tests/programs/git/bin"), shutil.which("git")):
        if found and "ref-format" in subprocess.run([found, "init", "-h"], capture_output=True, text=True).stdout:
            return found
    return skip_or_fail("no git with reftable is installed; run scripts/install-programs")


def use_reftable(machine, object_format="sha1"):
    """Give the machine such a git, and make it the format of each new repository and clone."""
    write(machine.bin / "git", f'#!/bin/sh\nexec {shlex.quote(_git_with_reftable())} "$@"\n').chmod(0o755)
    machine.environment |= {"GIT_DEFAULT_REF_FORMAT": "reftable", "GIT_DEFAULT_HASH": object_format}
    return machine
