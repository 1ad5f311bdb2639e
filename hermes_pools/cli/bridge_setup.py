"""`bridge init`, `list`, `remove`, `allow`, `bootstrap` and `schedule`."""

from argparse import Namespace

from ..base.errors import Refused, command
from ..base.paths import real_path, short_path
from ..base.strings import hanging
from ..bridge import layout, opt_in
from ..bridge.claude.bootstrap import bootstrap_at
from ..bridge.opt_in import BridgeProposal, Choices, contact_warnings, describe_authors
from ..bridge.overview import BridgeSummary, summarise_bridges
from ..bridge.report import describe_leftover, describe_withheld
from ..bridge.schedule import scheduling
from ..pools.profile import SCAN_SKIPPED
from .context import USER_AT_TERMINAL, here, no_bridges, open_profile
from .output import can_ask, confirm, say, say_json


def _preview(proposal: BridgeProposal) -> None:
    plan = proposal.plan
    entries = [hanging(f"  {each.pool}: ", each.after) for each in plan.outgoing if each.after]
    mirrors = [f"  {path}" for path, data in plan.files.items() if data and layout.is_mirror(path)]
    say("The next sync would publish:" if entries or mirrors else "There is nothing new to publish yet.")
    say(*entries, *mirrors, *map(describe_withheld, plan.withheld), *map(describe_leftover, plan.leftovers))
    if plan.scan_skipped:
        say(SCAN_SKIPPED)
    has_project = bool(plan.incoming) or any(pool.folder for pool in plan.pools.values())
    if "project" in proposal.bridge.pools and not proposal.bridge.is_hub and not has_project:
        say(f"No project pool is rooted in this repository. To start one, run: {command('init')}")


def _ask_for_pools(proposal: BridgeProposal) -> str:
    """The kinds of pool that the user agrees to publish, as --pools takes them."""
    bridge = proposal.bridge
    say(*(f"Warning: {warning}" for warning in contact_warnings(proposal.plan)))
    say(f"Everyone who can read {bridge.upstream} will see what is published, and git's history keeps it.")
    if proposal.other_authors:
        say(describe_authors(proposal))
    questions = {
        "project": "Publish this repository's project memory?",
        "global": "Publish your global memory (MEMORY.md) too?",
        "user": "Publish your user profile (USER.md) too?",
    }
    kinds = [kind for kind in questions if bridge.exports(kind) and confirm(questions[kind], default=kind == "project")]
    if not kinds:
        raise Refused("Nothing was set up.")
    return ",".join(kinds)


def init(args: Namespace) -> None:
    profile = open_profile(args)
    choices = Choices(args.pools, args.branch, args.accept, args.agents, args.personal)
    proposal = opt_in.propose(profile, USER_AT_TERMINAL, here(), choices)
    asks = proposal.is_first and args.pools is None and can_ask()
    if asks:
        _preview(proposal)
        proposal = opt_in.propose(profile, USER_AT_TERMINAL, here(), choices._replace(pools=_ask_for_pools(proposal)))
    opt_in.opt_in(profile, USER_AT_TERMINAL, proposal)
    bridge = proposal.bridge
    say(f"{short_path(bridge.root)} is bridged: {', '.join(bridge.pools)} to {bridge.upstream}.")
    if not asks:
        _preview(proposal)
    settings = short_path(profile.files.bridge_settings)
    say(f"The settings and the deny list are in {settings}. Next: {command('bridge', 'sync')}")
    say(*(f"Warning: {warning}" for warning in opt_in.warnings(profile, proposal)))


def _as_json(summary: BridgeSummary) -> dict[str, object]:
    return {
        "repository": str(summary.bridge.root),
        **summary.bridge.model_dump(include={"remote", "branch", "pools", "accept"}),
        "personal": summary.is_personal,
        "address": summary.address,
        "projects": summary.projects,
        "waiting": summary.waiting,
        "synced": summary.last_success or None,
        "problem": summary.problem or None,
    }


def list_bridges(args: Namespace) -> None:
    summaries = list(summarise_bridges(open_profile(args), USER_AT_TERMINAL))
    if args.json:
        say_json({"bridges": list(map(_as_json, summaries))})
        return
    if not summaries:
        say(no_bridges())
    for bridge, address, projects, waiting, last_success, problem, is_personal in summaries:
        facts = {
            "Publishes": ", ".join(bridge.pools) + ("; facts for `me` too" if is_personal else ""),
            "Projects": ", ".join(projects),
            "Waiting for `bridge init`": ", ".join(waiting),
            "Incoming changes": "accepted without approval" if bridge.accept else "wait for approval",
            "Last good sync": last_success or "none yet",
            "Problem": problem,
        }
        say(f"{short_path(bridge.root)} -> {bridge.upstream}" + (f" ({address})" if address else ""))
        say(*(hanging(f"  {label}: ", value) for label, value in facts.items() if value))


def remove(args: Namespace) -> None:
    bridge = opt_in.opt_out(open_profile(args), USER_AT_TERMINAL, real_path(args.folder) if args.folder else here())
    say(f"{short_path(bridge.root)} is no longer bridged. Your memory here stays as it is.")
    say(f"So does what was published, in {layout.FOLDER}/ on {bridge.upstream}, which other machines may be using.")


def allow(args: Namespace) -> None:
    released = opt_in.allow(open_profile(args), USER_AT_TERMINAL, here(), args.text)
    say(f"The next export or sync publishes this exact text, from {released.where}. {released.shown}".rstrip())


def bootstrap(args: Namespace) -> None:
    claude_md, export, changed = bootstrap_at(USER_AT_TERMINAL, here(), wanted=not args.remove)
    if args.remove:
        state = "no longer imports" if changed else "does not import"
    else:
        state = "now imports" if changed else "already imports"
    say(f"{short_path(claude_md)} {state} {short_path(export)}.")
    if not args.remove and not export.exists():
        say("That file is not there yet. It arrives with `git pull`, once a machine has synced.")


def _say_how_to_remove_windows_job(to_run: str) -> None:
    if to_run:
        say("To remove the Task Scheduler job, run:", to_run)


def run_schedule(args: Namespace) -> None:
    profile = open_profile(args)
    if args.remove:
        was_scheduled, to_run = scheduling.unschedule(profile, USER_AT_TERMINAL)
        _say_how_to_remove_windows_job(to_run)
        say("The daily sync is removed." if was_scheduled else "No daily sync was scheduled.")
        return
    done = scheduling.schedule(profile, USER_AT_TERMINAL, args.at, args.deliver, system=args.system)
    if not args.system:
        say(f"A Hermes cron job now syncs every bridged repository daily at {done.at}. It needs no model.")
        if done.deliver == "local":
            say("If it fails, the session banner says so. To get a message too, add for example: --deliver telegram")
        if done.gateway_is_down:
            say("The gateway is not running, and Hermes' jobs fire only while it is. Start it, or use --system.")
        _say_how_to_remove_windows_job(done.to_run)
    elif done.to_run:
        say("To create the Task Scheduler job, run this in the Command Prompt (cmd.exe):", done.to_run)
    elif done.launchd_log:
        say(f"A launchd agent now syncs every bridged repository daily at {done.at}.")
        say(f"What it has to say goes to {short_path(done.launchd_log)}.")
    else:
        say(f"Your crontab now syncs every bridged repository daily at {done.at}.")
    for rival in done.rivals:
        say(f"Warning: the old bridge scripts would overwrite what a sync writes. Stop {rival}.")
    if not done.has_bridges:
        say(f"No repository is bridged yet. Run this in one: {command('bridge', 'init')}")
