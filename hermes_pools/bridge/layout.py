"""The files that the bridge keeps in a repository."""

import re
from collections.abc import Sequence

from ..base.agents import AGENTS
from ..base.files import MAX_ARCHIVE_BYTES, MAX_BYTES
from ..base.strings import digest
from ..pools.audiences import Audience

FOLDER = ".claude/memory"
AGENTS_PAGE = f"{FOLDER}/agents.md"
TEMPLATE = f"{FOLDER}/templates/agents-template.md"
CONTEXT = f"{FOLDER}/context.md"
SNAPSHOT = f"{FOLDER}/claude-auto-memory.md"
MANIFEST = f"{FOLDER}/manifest.json"
POOLS = f"{FOLDER}/pools/"
ARCHIVES = f"{FOLDER}/archive/"
PERSONAL = f"{FOLDER}/personal/"  # It has pools/ and archive/ again, for `me`.
TOPICS = f"{FOLDER}/topics/"
RULES_FILE = ".claude/rules/hermes-pools.md"
PATH_RULES = ".claude/rules/hermes-pools/"

# The user's own files, in which we keep one block or one key. A CLAUDE.md would hide AGENTS.md from Claude Code.
AGENT_FILES: dict[str, tuple[str, ...]] = {
    name: agent.repository_files for name, agent in AGENTS.items() if agent.repository_files
}
[CODEX_FILE], [GEMINI_FILE] = AGENT_FILES["codex"], AGENT_FILES["gemini"]
CODEX_MOST_BYTES = AGENTS["codex"].instruction_files.most_bytes
GEMINI_IMPORT = f"@./{AGENTS_PAGE}"
ALL_AGENT_FILES = tuple(path for paths in AGENT_FILES.values() for path in paths)

CONTEXT_TEXT = """\
# Context

This file is yours: hermes-pools creates it once and never changes it.

## Machines

## Conventions
"""


def is_ours(path: str) -> bool:
    """Whether the path belongs to the bridge, unlike an agent's file, in which it keeps only a block or a key."""
    return path == RULES_FILE or path.startswith(f"{FOLDER}/") or is_path_rule(path)


def is_agent_file(path: str) -> bool:
    return path in ALL_AGENT_FILES


def path_rule_ending(patterns: Sequence[str]) -> str:
    return f"-{digest(*patterns)[:8]}.md"


def path_rule(archive: str, patterns: Sequence[str]) -> str:
    """The path of the rule file for an archive's entries with these patterns."""
    return PATH_RULES + archive.removeprefix(ARCHIVES).removesuffix(".json") + path_rule_ending(patterns)


def is_path_rule(path: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(PATH_RULES)}[^/]*-[0-9a-f]{{8}}\.md", path))


def has_facts_block(path: str) -> bool:
    return path in (RULES_FILE, CODEX_FILE) or is_path_rule(path)


def is_pool(path: str) -> bool:
    """Whether this is a pool's file or an archive's, for the team."""
    return path.endswith(".json") and f"{path.rpartition('/')[0]}/" in (POOLS, ARCHIVES)


def personal(path: str) -> str:
    """The file for `me` that goes with one for the team."""
    return PERSONAL + path.removeprefix(f"{FOLDER}/")


def for_team(path: str) -> str:
    """The team's file that goes with one for `me`. Any other path stays as it is."""
    return f"{FOLDER}/{path.removeprefix(PERSONAL)}" if path.startswith(PERSONAL) else path


def is_personal(path: str) -> bool:
    return path.startswith(PERSONAL) and is_pool(for_team(path))


def audience_of(path: str) -> Audience:
    return "me" if is_personal(path) else "team"


def is_archive_file(path: str) -> bool:
    return for_team(path).startswith(ARCHIVES)


def archive_beside(path: str) -> str:
    """An archive's file has the name of its pool's file."""
    return ARCHIVES + path.rpartition("/")[2]


def pool_beside(path: str) -> str:
    return POOLS + path.rpartition("/")[2]


def in_other_state(path: str) -> str:
    """The file that an entry goes to when it is archived or restored."""
    other = pool_beside(path) if is_archive_file(path) else archive_beside(path)
    return personal(other) if is_personal(path) else other


def in_both_states(path: str) -> tuple[str, str]:
    """The files for the loaded and the archived entries of this file's project and audience."""
    if is_archive_file(path):
        return in_other_state(path), path
    return path, in_other_state(path)


def files_of_project(path: str) -> list[str]:
    """All four files of the project that has this one."""
    of_team = [pool_beside(path), archive_beside(path)]
    return [*of_team, *map(personal, of_team)]


def max_bytes(path: str) -> int:
    return MAX_ARCHIVE_BYTES if is_archive_file(path) or is_path_rule(path) or path == MANIFEST else MAX_BYTES


def is_mirror(path: str) -> bool:
    return path.startswith((TOPICS, SNAPSHOT.removesuffix("md"))) and path.endswith(".md")
