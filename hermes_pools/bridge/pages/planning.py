"""Working out the pages and the agents' files from the team's pool files."""

from typing import NamedTuple

from ..files.pool_files import Manifest
from ..gate.rules import Gate
from .other_agents import plan_other_agents
from .writer import PageWriter


class Pages(NamedTuple):
    """The pages as they should be, and what the user must hear about them."""

    files: dict[str, bytes | None]
    manifest: Manifest  # Describes these pages.
    lost_lines: dict[str, list[str]]  # By page: typed lines that it will lose.
    keeps_edits: set[str]  # The pages in which the user's own text stays.
    notices: list[str]  # Each is said once, until it changes.
    problems: list[str]  # Each is said until it is mended.
    unmet: dict[str, bool]  # The part of `--for` that could not be met.


def plan_pages(writer: PageWriter, gate: Gate, agents: dict[str, bool]) -> Pages:
    """Plan every page. `agents` is what `--for` has asked for."""
    agents_page = writer.agents_page()
    has_rules_file = writer.rules_file(agents_page, gate)
    writer.rules_with_paths(wanted=has_rules_file)
    unmet = plan_other_agents(writer, agents)
    records = dict(sorted(writer.records.items()))
    return Pages(
        files=writer.files,
        manifest=writer.manifest.with_changes(template=writer.template_digest, pages=records, old_page=None),
        lost_lines=writer.lost_lines,
        keeps_edits=writer.keeps_edits,
        notices=[*writer.notices, *writer.edits.notices],
        problems=writer.problems,
        unmet=unmet,
    )
