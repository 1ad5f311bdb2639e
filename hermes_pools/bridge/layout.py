"""The files that the bridge keeps in a repository."""

from ..base.files import MAX_ARCHIVE_BYTES, MAX_BYTES

FOLDER = ".claude/memory"
AGENTS = f"{FOLDER}/agents.md"
TEMPLATE = f"{FOLDER}/templates/agents-template.md"
CONTEXT = f"{FOLDER}/context.md"
SNAPSHOT = f"{FOLDER}/claude-auto-memory.md"
MANIFEST = f"{FOLDER}/manifest.json"
POOLS = f"{FOLDER}/pools/"
ARCHIVES = f"{FOLDER}/archive/"  # Not in pools/, all of which release 0.1.0 would put into the prompt.
TOPICS = f"{FOLDER}/topics/"
RULES_FILE = ".claude/rules/hermes-pools.md"
PAGE = (AGENTS, TEMPLATE, MANIFEST)

# Claude Code loads its rules folder and follows the import. A CLAUDE.md would stop it from loading AGENTS.md.
RULE_TEXT = """\
# Shared memory

Facts that earlier agent sessions saved about this repository:

@../memory/agents.md
"""

CONTEXT_TEXT = """\
# Context

This file is yours: hermes-pools creates it once and never changes it.

## Machines

## Conventions
"""


def is_ours(path: str) -> bool:
    return path == RULES_FILE or path.startswith(f"{FOLDER}/")


def is_pool(path: str) -> bool:
    """Whether this is a pool's file, or an archive's."""
    return path.endswith(".json") and f"{path.rpartition('/')[0]}/" in (POOLS, ARCHIVES)


def is_archive_file(path: str) -> bool:
    return path.startswith(ARCHIVES)


def archive_beside(path: str) -> str:
    """An archive's file has the name of its pool's file."""
    return ARCHIVES + path.rpartition("/")[2]


def pool_beside(path: str) -> str:
    return POOLS + path.rpartition("/")[2]


def max_bytes(path: str) -> int:
    return MAX_ARCHIVE_BYTES if is_archive_file(path) else MAX_BYTES


def is_mirror(path: str) -> bool:
    return path.startswith((TOPICS, SNAPSHOT.removesuffix("md"))) and path.endswith(".md")
