"""Finding jobs that still run the old shell scripts, which would overwrite agents.md."""

import re
from contextlib import suppress

from ...base.errors import PoolsError
from ...base.files import read_text
from ...base.text import excerpt
from ...pools.profile import Profile
from ...projects.hermes_records import cron_jobs
from .hermes_job import our_jobs
from .system_job import read_crontab

_OLD_SCRIPTS = re.compile(
    r"\.claude/memory|BRIDGE:START|bridge[-_ ](hermes|memory|to[-_ ]claude)|(memory|hermes|claude)[-_ ]bridge",
    re.IGNORECASE,
)


def rival_jobs(profile: Profile) -> list[str]:
    """Describe each such job, with how to stop it."""
    found = []
    ours = our_jobs(profile)
    for job in cron_jobs(profile):
        said = " ".join((job.name, job.prompt, job.script, job.skills))
        if job.script:
            with suppress(PoolsError, ValueError):
                said += read_text(profile.home / "scripts" / job.script) or ""
        if job not in ours and job.enabled and _OLD_SCRIPTS.search(said):
            found.append(f'the Hermes job "{excerpt(job.name)}" (hermes cron pause {excerpt(job.id)})')
    with suppress(PoolsError):
        for line in read_crontab():
            if _OLD_SCRIPTS.search(line) and not re.search("^#|# hermes-pools-", line):
                found.append(f'the crontab line "{excerpt(line)}" (crontab -e)')
    return found
