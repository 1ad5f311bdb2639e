"""What Hermes' own databases and job list say. They are only read, and missing ones say nothing."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from ..base.documents import read_json
from ..base.files import unreadable
from ..pools.profile import Profile


class HermesProject(NamedTuple):
    id: str
    slug: str
    folder: Path


def _query(path: Path, statement: str, *values: str) -> list[tuple[str, ...]]:
    if not os.path.exists(path):
        return []
    import sqlite3

    from ..base.databases import read_foreign

    try:
        return read_foreign(path, lambda database: database.execute(statement, values).fetchall())
    except sqlite3.Error as error:
        if str(error).startswith("no such"):
            return []
        raise unreadable(path, str(error), "Run `hermes doctor`") from None


def hermes_projects(profile: Profile) -> list[HermesProject]:
    rows = _query(
        profile.files.hermes_projects,
        "SELECT id, slug, path FROM projects JOIN project_folders ON project_id = id WHERE NOT archived",
    )
    return [HermesProject(key, slug, Path(os.path.realpath(path))) for key, slug, path in rows]


def continued_session(profile: Profile, session_id: str) -> str | None:
    """The session that this one carries on, after a compaction or a branch gave it a new id."""
    rows = _query(
        profile.files.hermes_sessions,
        "SELECT parent.id FROM sessions AS child JOIN sessions AS parent ON parent.id = child.parent_session_id"
        " WHERE child.id = ? AND (parent.end_reason IN ('compression', 'branched')"
        " OR child.model_config LIKE '%\"_branched_from\"%')",
        session_id,
    )
    return str(rows[0][0]) if rows else None


def session_ids(profile: Profile) -> list[str]:
    return [str(row[0]) for row in _query(profile.files.hermes_sessions, "SELECT id FROM sessions")]


def has_replies(profile: Profile, session_id: str) -> bool:
    statement = "SELECT 1 FROM messages WHERE session_id = ? AND role = 'assistant' LIMIT 1"
    return bool(_query(profile.files.hermes_sessions, statement, session_id))


def session_start(profile: Profile, session_id: str) -> float | None:
    rows = _query(profile.files.hermes_sessions, "SELECT started_at FROM sessions WHERE id = ?", session_id)
    return float(rows[0][0]) if rows and rows[0][0] else None


def session_folder(profile: Profile, session_id: str) -> str:
    """The folder that Hermes has stored for the session, as it does when the user chooses one."""
    rows = _query(profile.files.hermes_sessions, "SELECT cwd FROM sessions WHERE id = ?", session_id)
    return os.path.realpath(rows[0][0]) if rows and rows[0][0] else ""


class CronJob(NamedTuple):
    """One of Hermes' cron jobs. What it lacks is empty."""

    record: dict[str, Any]  # All that Hermes has stored of it.
    enabled: bool
    id: str
    name: str
    prompt: str
    script: str
    skills: str
    workdir: str
    deliver: str
    state: str
    last_status: str
    last_error: str


def cron_jobs(profile: Profile) -> list[CronJob]:
    path = profile.home / "cron" / "jobs.json"
    data = read_json(path)
    jobs = data.get("jobs", []) if isinstance(data, dict) else data
    if not isinstance(jobs, list) or not all(isinstance(job, dict) for job in jobs):
        raise unreadable(path, "it holds no list of jobs")
    return [
        CronJob(job, bool(job.get("enabled", True)), *(str(job.get(key) or "") for key in CronJob._fields[2:]))
        for job in jobs
    ]
