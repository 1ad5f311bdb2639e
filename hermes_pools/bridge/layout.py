"""The files that the bridge keeps in a repository."""

FOLDER = ".claude/memory"
AGENTS = f"{FOLDER}/agents.md"
TEMPLATE = f"{FOLDER}/templates/agents-template.md"
CONTEXT = f"{FOLDER}/context.md"
SNAPSHOT = f"{FOLDER}/claude-auto-memory.md"
MANIFEST = f"{FOLDER}/manifest.json"
POOLS = f"{FOLDER}/pools/"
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
    return path.startswith(POOLS) and path.endswith(".json") and "/" not in path.removeprefix(POOLS)


def is_mirror(path: str) -> bool:
    return path.startswith((TOPICS, SNAPSHOT.removesuffix("md"))) and path.endswith(".md")
