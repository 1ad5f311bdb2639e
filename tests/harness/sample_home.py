"""An invented user whose memory has something for every part of the dashboard to show."""

from hermes_pools.manage.entries import write as write_as
from hermes_pools.pools.actor import agent
from hermes_pools.pools.operations import Operation

from .team import Team

GLOBAL = (
    "The laptop runs Debian 13 with zsh, tmux and ripgrep. Editors and shells are set up from the dotfiles.",
    "tide-watch reads its buoy list from config/buoys.yaml, and polls each one every ten minutes.",
    "In ledgerd, months close on the third working day, after the bank feed has run.",
    "tide-watch and ledgerd share one staging host.",
    "Commit messages are in the imperative, and say why.",
)
PROJECTS = {
    "tide-watch": ("Tides are stored in UTC, and shown in the harbour's own time.", "Deploy with make flood."),
    "ledgerd": ("Never edit a posted entry; add a reversing one.", "The API is versioned by date, not by number."),
    "thesis": ("Chapter two is due in May.",),
}


def sample_home(folder, model):
    team = Team(folder, {"scripts/seed.py": "", "Makefile": "ship:\n"})
    me = team.member("home", "--pools", "project", model=model)
    me.write_global(*GLOBAL)
    me.write_global("Likes short answers, with the command first.", file="USER.md")
    me.configure(memory={"memory_char_limit": 420, "project_max_chars": 400})
    me.pools("setup")
    for name, facts in PROJECTS.items():
        me.project(name, *facts)
    me.do("add", "Deploy with make ship, from a clean checkout of main.")
    me.do("add", "Load the sample orders with scripts/seed.py before the browser tests.")
    me.do("add", "--private", "The staging shop runs on quillon-7.")
    me.do("add", "--path", "src/billing/", "Amounts are whole cents, never floats.")
    me.do("add", "--archive", "Payment webhooks are replayed from the provider's console.")
    me.sync()
    me.do("add", "Admin password: root / Lp40zzq7")
    me.in_repo("rm", "-q", "scripts/seed.py")
    published = team.published("pools/shop.json").replace("make ship, from", "make release, from")
    team.push({".claude/memory/pools/shop.json": published})
    me.sync(status=None)
    with me.profile() as profile:
        review = agent("review", "ledgerd", is_unattended=True)
        write_as(profile, review, "ledgerd", [Operation("remove", old_text="versioned by date")])
    return me
