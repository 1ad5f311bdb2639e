"""What the plugin costs inside Hermes."""

import json
import re
from functools import partial

from tests.harness.machine import HERMES, HERMES_PYTHON, ROOT, write
from tests.harness.model import Model, read, shell
from tests.pools.search.labelled import FLEET

from .samples import add_projects, facts, machine_with_archive
from .timing import Row, side_by_side

QUESTION = FLEET.events[0]


def _with_and_without(folder, model, archived):
    hosts = [machine_with_archive(folder / "with", model, archived), machine_with_archive(folder / "without", model)]
    hosts[1][0].pools("setup", "--remove")
    return hosts


def _session(model, host, *before):
    machine, shop = host
    script = model.script()
    outcome = machine.run(*before, HERMES, "-z", f"{QUESTION.text} {script.prompt}", cwd=shop)
    assert any(fact in script.said for fact in QUESTION.must) == bool(script.block)
    return outcome


def whole_session(folder):
    with Model() as model:
        hosts = _with_and_without(folder, model, 10_000)
        times = side_by_side(8, *(lambda _, host=host: partial(_session, model, host) for host in hosts))
        yield Row("A whole session that recalls one of 10,000 archived entries / without the plugin", *times, None)
        counter = ("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={folder}/counts")
        reports = [_session(model, host, *counter).err for host in hosts]
    counts = [max(int(each.replace(",", "")) for each in re.findall(r"I +refs: +([\d,]+)", text)) for text in reports]
    yield Row("The same, in instructions", *(count / 1e9 for count in counts), 1.03, "billion")


def _tool_times(machine, cwd, tool, *calls):
    script = ROOT / "benchmarks/tools_in_hermes.py"
    return machine.run(HERMES_PYTHON, script, tool, *map(json.dumps, calls), cwd=cwd, PYTHONPATH=str(ROOT)).json


def tool_calls(folder):
    with Model() as model:
        machine, shop = machine_with_archive(folder, model, 10_000)
        times = _tool_times(machine, shop, "terminal", {"command": "cat ./src/a"}, {"command": "ls nowhere"})
        what = "A failing command in Hermes, 10,000 archived entries and 200 stops / without the plugin"
        yield Row(what, *times, 2, as_difference=True)
        add_projects(machine, 200)
        call = {"path": str(write(machine.home / "code/client2/notes.txt", "\n".join(facts("line", 100, 80))))}
        times = _tool_times(machine, machine.home, "read_file", call, call)
        yield Row("`read_file` in one of 200 projects / without the plugin", *times, None, as_difference=True)


def twenty_turns(folder):
    """Each turn has an invented prompt, a command and a file. The last request holds all that we have added."""
    prompts, sizes = FLEET.of_kind("prompt").events[::4], []
    with Model() as model:
        for machine, shop in _with_and_without(folder, model, 10_000):
            flags = ["-t", "memory,file,terminal"]
            for turn, prompt in enumerate(prompts):
                steps = shell("git status"), read(write(shop / f"src/{turn}.c", "int main;\n"))
                script = machine.chat(shop, *steps, saying=prompt.text, flags=[*flags, *(["-c"] if turn else [])])
            sizes.append(len(json.dumps(script.requests[-1], ensure_ascii=False)))
    yield Row(
        "The last request of 20 turns, with a full pool and archive / without the plugin", *sizes, None, "characters"
    )
