"""What a page of past conversations costs among 2,000 conversations of 1 GB."""

import os
import tracemalloc

from tests.agents.callers import Tools
from tests.harness import transcripts
from tests.harness.machine import Machine

from .samples import facts
from .timing import Row, side_by_side

CONVERSATIONS, TURNS, TOOL_OUTPUT = 2_000, 20, "A line of a tool's output.\n" * 900


def _fill(machine, agent):
    """Returns the shop's folder and its files. Every tenth conversation is the shop's."""
    folders = [machine.project("shop"), *(machine.project(f"other-{number}") for number in range(9))]
    turns = [(fact, "That is done. " * 20) for fact in facts("note", TURNS)]
    paths = []
    for number in range(CONVERSATIONS):
        time = transcripts.NOON + number * 60
        path = transcripts.WRITERS[agent](machine.home, folders[number % 10], str(number), turns, time, TOOL_OUTPUT)
        os.utime(path, (time, time))
        paths.append(path)
    return folders[0], paths


def _peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def learning(folder):
    machine = Machine(folder / "home")
    shop, paths = _fill(machine, "codex")  # Its files' names say nothing of the folder, so each must be opened.
    tools = Tools(machine, shop, "codex")

    def first_page(_):
        (machine.state / "learning.json").unlink(missing_ok=True)
        return lambda: tools.write(action="learn")

    def later_page(_):
        token = tools.write(action="learn")["after"]
        return lambda: tools.write(action="learn", after=token)

    def reading(_):
        return lambda: sum(len(path.read_bytes()) for path in paths[::10])

    what = "The first page of `learn`, 2,000 conversations of 1 GB / reading the bytes of the project's tenth"
    yield Row(what, *side_by_side(9, first_page, reading), 3)
    everything = side_by_side(3, first_page, lambda _: lambda: sum(len(path.read_bytes()) for path in paths))
    yield Row("The same page / reading the bytes of all 2,000", *everything, 3)
    yield Row("A later page / reading the project's tenth", *side_by_side(9, later_page, reading), None)
    counting = side_by_side(3, lambda _: lambda: machine.pools("learn", cwd=shop), reading)
    yield Row("`learn` counts what is unread / the same", *counting, None)

    transcripts.codex(machine.home, shop, "huge", [("Before.", "Fine.")], tool_output="x" * 50_000_000)
    yield Row("Memory for a page beside a line of 50 MB / 200 MB", _peak_megabytes(first_page(0)), 200, 1, unit="MB")
