"""`bridge init` and `bridge allow`: the owner's decisions about one repository."""

from collections.abc import Iterator
from pathlib import Path

from ..base.documents import to_model
from ..base.errors import PoolsError, Refused, command
from ..base.paths import short_path
from ..base.text import counted, excerpt, timestamp
from ..pools.profile import Profile
from ..pools.store import observe_built_in
from ..projects.claim import claim
from ..projects.repository import Repository
from ..projects.resolve import resolve
from . import layout
from .claude.auto_memory import auto_memory, claude_home
from .export import preview
from .files.old_scripts import listed_facts
from .files.snapshots import Checkout
from .gate.rules import Withheld
from .git.program import Git
from .merging.state import bridge_lock, read_state, save_state
from .plan import Plan
from .schedule.runs import Run, runs
from .settings import DEFAULT_TOPICS, POOL_KINDS, Bridge, find_bridge, read_bridges, repository_at, save_bridge


def _destination(git: Git, typed: str | None) -> dict[str, str]:
    remotes, current = git.run("remote").text.split(), git.current_branch()
    upstream = git.upstream_of(current)
    remote = upstream[0] if upstream else "origin" if "origin" in remotes or not remotes else remotes[0]
    if typed:
        prefix, _, rest = typed.partition("/")
        remote, typed = (prefix, rest) if rest and prefix in remotes else (remote, typed)
        if typed.startswith("-") or git.ask("check-ref-format", f"refs/heads/{typed}") is None:
            raise PoolsError(f'"{excerpt(typed)}" cannot name a git branch. Choose another for --branch.')
    branch = typed or (upstream[1] if upstream else git.default_branch(remote) or current)
    if not branch:
        raise PoolsError(
            f"HEAD is detached. Name the branch to publish to: {command('bridge', 'init', '--branch', 'main')}"
        )
    return {"remote": remote, "branch": branch}


def _from_scripts(checkout: Checkout) -> dict[str, list[str]]:
    """The sections and topics that the shell scripts exported here."""
    if layout.MANIFEST in checkout.paths:
        return {}
    pools = ["global", "project", *(["user"] if "user" in listed_facts(checkout) else [])]
    topics = sorted(path.removeprefix(layout.TOPICS) for path in checkout.paths if path.startswith(layout.TOPICS))
    # Each name stands for itself alone: a file called *.md must not select everything.
    plain = [name for name in topics if name.endswith(".md") and not set(name) & set("*?[]\\/!#")]
    defaults = tuple(pattern.partition("*")[0] for pattern in DEFAULT_TOPICS)
    return {"pools": pools, "topics": [*DEFAULT_TOPICS, *(name for name in plain if not name.startswith(defaults))]}


def _pool_kinds(typed: str) -> list[str]:
    kinds = list(dict.fromkeys(typed.lower().replace(",", " ").split()))
    if not kinds or not set(kinds) <= set(POOL_KINDS):
        raise PoolsError(f'--pools takes some of {", ".join(POOL_KINDS)}, joined by commas, not "{excerpt(typed)}".')
    return kinds


def _before_its_move(profile: Profile, repository: Repository) -> Bridge | None:
    """The bridge that this repository had at its old path. Starting afresh would drop its deny list."""
    vanished = (bridge for bridge in read_bridges(profile).bridge if not (bridge.root / ".git").exists())
    origin = repository.origin
    return next((bridge for bridge in vanished if origin and read_state(profile, bridge).origin == origin), None)


def opt_in(
    profile: Profile, folder: Path, pools: str | None, branch: str | None, accept: bool | None
) -> tuple[Bridge, Plan]:
    """Bridge the repository, and plan its first sync. Running it again changes only the options that are given."""
    repository = repository_at(folder)
    git, known = Git(repository.root), find_bridge(profile, repository)
    moved = None if known else _before_its_move(profile, repository)
    values: dict[str, object] = {"repository": known.repository if known else str(repository.main)}
    known = known or moved
    values = {**(known.model_dump() if known else _from_scripts(Checkout(repository.root))), **values}
    if branch is not None or not known:
        values |= _destination(git, branch)
    if pools is not None:
        values["pools"] = _pool_kinds(pools)
    if accept is not None:
        values["accept"] = accept
    bridge = to_model(values, Bridge, "the options")
    for start in dict.fromkeys((repository.main, folder)):
        claim(profile, resolve(profile, start))
    observe_built_in(profile)  # An entry's age counts from the day on which it was first seen.
    with bridge_lock(bridge):
        save_state(profile, bridge, read_state(profile, known or bridge).but(origin=repository.origin))
    plan = preview(profile, bridge, repository.root)
    save_bridge(profile, bridge, moved)
    if runs(profile).get(str(bridge.root)) is None:
        runs(profile).put(str(bridge.root), Run(started=timestamp()))
    return bridge, plan


def warnings(profile: Profile, bridge: Bridge) -> Iterator[str]:
    """What the owner should know before the first sync."""
    personal = [name for kind, name in (("global", "Global entries"), ("user", "USER.md")) if bridge.exports(kind)]
    if personal:
        yield f"{' and '.join(personal)} will be visible to everyone who can read this repository."
    yield "each sync pushes a commit, which may start the repository's CI."
    if bridge.accept:
        yield "anyone who can push there can now change this project's memory without your approval."
    default = Git(bridge.root).default_branch(bridge.remote)
    if default and default != bridge.branch:
        yield f"checkouts of {default} get the memory only when {bridge.branch} is merged into it."
    source = auto_memory(bridge.root)
    if source and source.parent.parent != claude_home() / "projects":
        yield f"autoMemoryDirectory makes {short_path(source)} serve all repositories, and its notes are mirrored here."
    if not bridge.exports("project") and read_state(profile, bridge).pools:
        yield f"project entries that are published stay so. To withdraw them, delete their files in {layout.POOLS}."


def allow(profile: Profile, bridge: Bridge, root: Path, typed: str) -> Withheld:
    """Release one held text, picked by its id, its file's name or a part of it."""
    withheld, wanted = preview(profile, bridge, root).withheld, typed.strip()
    found = [each for each in withheld if len(wanted) >= 6 and each.fingerprint.startswith(wanted.lower())]
    found = found or [each for each in withheld if wanted and wanted in each.text]
    if len({each.fingerprint for each in found}) != 1:
        raise PoolsError(
            f'{counted(len(found), "held text")} matched "{excerpt(typed)}". '
            f"See the ids with: {command('bridge', 'export', '--dry-run')}"
        )
    if not found[0].can_be_allowed:
        raise Refused(f"That is no false alarm: {found[0].reason.rstrip('.')}. Change that instead.")
    save_bridge(profile, bridge.but(allowed=[*bridge.allowed, found[0].fingerprint]))
    return found[0]
