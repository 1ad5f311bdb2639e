"""What the bridge and the audiences cost at the stated limits, all as whole processes."""

import json
import shutil

from tests.harness.machine import PROGRAM, write
from tests.harness.team import Team

from .samples import facts, fill, prose
from .timing import Row, side_by_side


def idle_hub(folder):
    members = []
    for projects in (200, 20):
        member = Team(folder / str(projects)).member("one", "--pools", "all")
        for number in range(projects):
            fill(member, f"project-{number}", 16)
        member.sync("--force")
        members.append(member)
    syncs = [lambda _, one=one: lambda: one.run(PROGRAM, "bridge", "sync", cwd=one.repo) for one in members]
    yield Row("An idle hub's sync, 200 projects / 20", *side_by_side(5, *syncs), 10)


def full_archive(folder):
    team = Team(folder)
    member = team.member("one")
    write(member.memories / "projects/archive/shop.json", json.dumps(facts("old", 9_950)))
    member.do("add", "--archive", prose("first", 100))
    member.sync()

    def running(*words):
        return lambda number: lambda: member.run(PROGRAM, *(each.format(number) for each in words), cwd=member.repo)

    def first_sync(number):
        new = team.member(f"new-{number}")
        shutil.rmtree(folder / f"new-{number - 1}", ignore_errors=True)
        return lambda: new.run(PROGRAM, "bridge", "sync", cwd=new.repo)

    plain, private, purge, sync = side_by_side(
        4,
        running("add", "--archive", "Release {} was built on the old runner."),
        running("add", "--private", "Quenby{} asked for a raise before the nightly release."),
        running("remove", "--purge", "old 77{}:"),
        first_sync,
    )
    yield Row("`add --private` beside 10,000 archived entries / `add --archive`", private, plain, 3)
    yield Row("A purge there / `add --archive`", purge, plain, 3)
    yield Row("A new machine's first sync of them / `add --archive`", sync, plain, 10)
