"""SIGKILL at a random one of the points where a command touches the disk or starts git."""

import os
import random
import signal
import subprocess
import sys

import pytest

from tests.faults.sizes import KILLS
from tests.harness.team import BASICS, Team

POOLS = ("global", "shop", "trail-notes")
_STEPS = ((os, "write"), (os, "fsync"), (os, "replace"), (os, "unlink"), (subprocess, "Popen"))


def run_until(member, arguments, last_step):
    """Run the command in a child that dies around that step. Returns whether it died."""
    child = os.fork()
    if child == 0:
        steps = iter(range(10**6))

        def deadly(real):
            def call(*given, **named):
                if next(steps) == last_step:
                    if real is write:  # Half of it reaches the file.
                        real(given[0], given[1][: len(given[1]) // 2])
                    os.kill(os.getpid(), signal.SIGKILL)
                result = real(*given, **named)
                if next(steps) == last_step:
                    if isinstance(result, popen):  # Git goes on without us.
                        result.stdin.close()
                        result.stdin = None
                        result.communicate()
                    os.kill(os.getpid(), signal.SIGKILL)
                return result

            return call

        try:
            write, popen = os.write, subprocess.Popen
            for module, name in _STEPS:
                setattr(module, name, deadly(getattr(module, name)))
            member.do(*arguments)
            os._exit(0)
        except BaseException as error:
            print(error, file=sys.__stderr__)
        os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), arguments
    return bool(status)


def all_texts(member):
    return [text for name in POOLS for text in member.texts(name)] + member.archived("shop")


def everything(member):
    return set(all_texts(member))


def prepare(member, kind, fact):
    """The command to kill, and roughly how many steps it has."""
    if kind == "write":
        return ["add", fact], 10
    if kind in ("archive", "restore"):
        member.do("add", fact, *(["--archive"] if kind == "restore" else []))
        return [kind, fact], 18
    if kind == "sync":
        member.do("add", fact)
        member.do("add", "--archive", f"Older {fact}")
        member.bridge("export")
        return ["bridge", "sync"], 90
    member.do("add", "--global", fact)
    member.do("add", "--global", f"shop project: {fact.replace('trail-notes', 'second')}")
    if kind == "undo":
        return ["undo", member.do("triage", "--apply", "--json").json["change"]], 30
    return (["triage", "--apply"], 30) if kind == "triage" else (["move", "--global", fact, "--to", "shop"], 24)


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("kind", ["write", "archive", "restore", "move", "triage", "undo", "sync"])
@pytest.mark.slow
def test_after_a_kill_every_file_opens_no_fact_is_gone_and_the_next_run_finishes(tmp_path, kind):
    team, chance = Team(tmp_path), random.Random(kind)
    one = team.member("one", "--pools", "project")
    one.configure(memory={"project_max_chars": 10**5, "memory_char_limit": 10**5})
    one.project("trail-notes")
    kills = 0
    for number in range(KILLS * 2):
        fact = f"trail-notes fact {number}."
        arguments, steps = prepare(one, kind, fact)
        before = everything(one)
        kills += run_until(one, arguments, chance.randrange(steps))

        one.do("validate")
        assert everything(one) >= before
        again = one.do(*arguments, status=None)
        assert again.status == 0 or any(words in again.err for words in ("No entry matched", "already")), again.text
        assert everything(one) == before | {fact}
        assert len(all_texts(one)) == len(before | {fact})
        if kind == "sync":
            assert fact in team.published()
            assert fact in team.published("archive/shop.json")
            assert (one.in_repo("status", "--porcelain"), one.in_repo("rev-parse", "HEAD")) == ("", team.tip())
            assert one.waiting() == []
        elif kind == "undo":
            assert fact in one.texts("global")
            one.write_global(BASICS)
        if kills == KILLS // 5:
            return
    pytest.fail(f"only {kills} runs were killed")
