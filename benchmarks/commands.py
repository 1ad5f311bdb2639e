"""What the commands cost."""

from tests.harness.machine import HERMES, PROGRAM, Machine, write
from tests.harness.team import Team

from .samples import facts, fill, prose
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
    yield Row("`list`, 15 pools / `hermes project list`", *_beside_hermes(machine, folders[0], "list"), 0.6)


def _bridged(team, entries, topics=0):
    member = team.member("one", project=False)
    member.pools("setup")
    member.configure(memory={"project_max_chars": 50_000}, plugins={"enabled": ["hermes-pools"]})
    fill(member, "shop", entries, member.repo)
    if topics:
        member.auto_memory({f"feedback_{number}.md": prose(number, 1500) for number in range(topics)})
    member.sync()
    return member


def _sync_of_one_change(member):
    def prepare(number):
        member.do("replace", "note 1:", prose("note 1", 100) + f" Round {number}.")
        return lambda: member.run(PROGRAM, "bridge", "sync", cwd=member.repo)

    return prepare


def bridge(folder):
    member = _bridged(Team(folder / "drift"), 180)
    for number in range(14):
        fill(member, f"project-{number}", 16)
    times = _beside_hermes(member, member.repo, "bridge", "drift")
    yield Row("`bridge drift`, 180 entries / `hermes project list`", *times, 0.7)
    members = _bridged(Team(folder / "large"), 180, 230), _bridged(Team(folder / "small"), 18)
    times = side_by_side(20, *map(_sync_of_one_change, members))
    yield Row("`bridge sync`, 180 entries and 230 topics / 18 and none", *times, 1.5)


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
    yield Row(what, *side_by_side(12, _sync_of_one_change(member), by_hand), 3)
    member.hook("pre-commit", "exit 0")
    yield Row("The same, with a commit hook", *side_by_side(6, _sync_of_one_change(member), by_hand), 3)


def scaling(folder):
    members = []
    for factor in (10, 1):
        member = Team(folder / str(factor)).member("one", "--pools", "all")
        member.configure(memory={"project_max_chars": 50_000})
        for number in range(15 * factor):
            fill(member, f"project-{number}", 16)
        member.write_global(*(prose(f"project-{n % (15 * factor)} fact {n}", 120) for n in range(18 * factor)))
        members.append(member)
    for arguments in (["triage"], ["bridge", "quality"], ["search", "staging"]):
        contenders = [lambda _, one=one, words=arguments: lambda: one.do(*words, status=None) for one in members]
        yield Row(f"`{' '.join(arguments)}`, ten times the size / the usual", *side_by_side(10, *contenders), 10)
