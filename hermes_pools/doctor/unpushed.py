"""Checks for commits that exist only on this machine."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..base.paths import real_path, short_path
from ..base.text import counted
from ..bridge.git.program import Git
from ..bridge.settings import read_bridges
from ..pools.profile import Profile
from .findings import Finding, or_else


def _unpushed(folder: Path, most: int) -> Finding:
    if not os.path.lexists(folder / ".git"):
        return Finding("warning", f"{short_path(folder)} is not a git repository", "Correct the path in bridges.toml.")
    number = int(Git(folder).ask("rev-list", "--count", "HEAD", "--not", "--remotes") or 0)
    message = f"{short_path(folder)} has {counted(number, 'unpushed commit')}"
    return Finding("warning", message, "Push them: git push") if number > most else Finding("ok", message)


def bridged(profile: Profile) -> list[Finding]:
    findings = (_unpushed(bridge.root, 5) for bridge in read_bridges(profile).bridge)
    return or_else(findings, Finding("skipped", "No repository is bridged"))


def watched(profile: Profile) -> list[Finding]:
    findings = (_unpushed(real_path(folder), 0) for folder in read_bridges(profile).watch)
    return or_else(findings, Finding("skipped", "bridges.toml has none under watch"))


def submodules(roots: Iterable[Path]) -> list[Finding]:
    listing = ("submodule", "--quiet", "foreach", "--recursive", "git rev-parse --show-toplevel")
    folders = [
        Path(line)
        for root in roots
        if (root / ".gitmodules").exists()
        for line in (Git(root).ask(*listing) or "").splitlines()
    ]
    return or_else((_unpushed(folder, 0) for folder in folders), Finding("skipped", "No submodules"))
