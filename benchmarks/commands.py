"""What the commands cost."""

from tests.harness.machine import HERMES, PROGRAM, Machine, write
from tests.harness.team import Team
from tests.harness.terminal import Terminal

from .samples import add_projects, facts, fill, machine_with_archive, prose
from .timing import Row, side_by_side


def _beside_hermes(machine, folder, *arguments):
    return side_by_side(
        30,
        lambda _: lambda: machine.run(PROGRAM, *arguments, cwd=folder),
        lambda _: lambda: machine.run(HERMES, "project", "list", cwd=folder),
    )


def listing(folder):
    machine = Machine(folder)
    machine.pools("setup")
    machine.write_global(*facts("global", 16))
    folders = [fill(machine, f"project-{number}", 16) for number in range(15)]
    yield Row("`list`, 15 pools / `hermes project list`", *_beside_hermes(machine, folders[0], "list"), None)


def next_step(folder):
    machine, shop = machine_with_archive(folder, archived=10_000)
    add_projects(machine, 200)

    def in_terminal(*arguments):
        def run():
            with Terminal(machine, PROGRAM, *arguments, cwd=shop) as terminal:
                assert terminal.finish() == 0, terminal.text

        return lambda _: run

    what = "`hermes-pools` alone, 200 projects and 10,000 archived entries / `status`"
    yield Row(what, *side_by_side(10, in_terminal(), in_terminal("status")), None)


def _bridged(team, entries):
    member = team.member("one", project=False)
    member.pools("setup")
    member.configure(memory={"project_max_chars": 50_000}, plugins={"enabled": ["hermes-pools"]})
    fill(member, "shop", entries, member.repo)
    member.sync()
    return member


def _sync_of_one_change(member):
    def prepare(number):
        member.do("replace", "note 1:", prose("note 1", 100) + f" Round {number}.")
        return lambda: member.run(PROGRAM, "bridge", "sync", cwd=member.repo)

    return prepare


def large_repository(folder):
    team = Team(folder)
    source = team.outsider
    for number in range(50_000):
        write(source.repo / f"src/{number % 50}/{number % 1000}/{number}.txt", f"{number}\n")
    for arguments in (["add", "."], ["-c", "gc.auto=0", "commit", "-qm", "files"], ["push", "-q"]):
        source.in_repo(*arguments)
    member = _bridged(team, 18)

    def by_hand(number):
        write(member.repo / "notes.txt", str(number))
        return lambda: [
            member.in_repo(*each) for each in (["add", "notes.txt"], ["commit", "-qm", "note"], ["push", "-q"])
        ]

    what = "`bridge sync` among 50,000 files / `git add`, `commit` and `push`"
    yield Row(what, *side_by_side(12, _sync_of_one_change(member), by_hand), None)
    member.hook("pre-commit", "exit 0")
    yield Row("The same, with a commit hook", *side_by_side(6, _sync_of_one_change(member), by_hand), None)
