import os
import platform
import sys
import tempfile
from pathlib import Path

from . import agents, archive, at_size, commands, dashboard, importing, reach, recall, sessions, stale

GROUPS = (
    sessions.whole_run,
    sessions.in_process,
    reach.from_home,
    reach.following,
    archive.session_with_archive,
    archive.adding_beside_archive,
    recall.recall_speed,
    stale.stale_facts,
    importing.importing,
    dashboard.dashboard,
    commands.listing,
    agents.hook,
    commands.bridge,
    commands.large_repository,
    commands.scaling,
    at_size.idle_hub,
    at_size.full_archive,
)

print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
print("| What / beside what | Median | Beside | Result | Target |\n|---|---|---|---|---|")
for group in GROUPS:
    if group.__name__ in sys.argv[1:] or not sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            for row in group(Path(folder).resolve()):
                print(row, flush=True)
