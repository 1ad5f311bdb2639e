import os
import platform
import sys
import tempfile
from pathlib import Path

from . import agents, archive, at_size, commands, dashboard, importing, learning, sessions, stale

GROUPS = (
    sessions.whole_session,
    sessions.tool_calls,
    sessions.twenty_turns,
    agents.hook,
    archive.adding_beside_archive,
    archive.tidying,
    at_size.full_archive,
    at_size.idle_hub,
    commands.listing,
    commands.next_step,
    commands.large_repository,
    stale.stale_facts,
    importing.importing,
    learning.learning,
    dashboard.dashboard,
)

print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
print("| What / beside what | Median | Beside | Result | Target |\n|---|---|---|---|---|")
for group in GROUPS:
    if group.__name__ in sys.argv[1:] or not sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            for row in group(Path(folder).resolve()):
                print(row, flush=True)
