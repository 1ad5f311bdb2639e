"""Runs in Hermes' interpreter, with the plugin loaded as Hermes loads it. Prints medians as JSON."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

from hermes_cli.middleware import run_llm_execution_middleware
from hermes_cli.plugins import discover_plugins
from tools.memory_tool import MemoryStore

from benchmarks.timing import side_by_side

discover_plugins()
hermes, transaction, operations, actor, store = (
    import_module(f"hermes_plugins.hermes_pools.{name}")
    for name in ("hermes.profiles", "pools.transaction", "pools.operations", "pools.actor", "pools.store")
)
request = json.loads(Path(sys.argv[1]).read_text())
FACT = "The release script needs a clean tree, and tags the commit that it builds."


def send(session, turn):
    context = {"session_id": session, "turn_id": turn, "platform": "tui", "api_mode": "chat_completions"}
    sent = run_llm_execution_middleware(request, lambda revised: revised, **context)
    assert sent is not request


def project_add(number):
    profile, model = hermes.current_profile(), actor.agent("tool", "shop")
    if any(entry.text == FACT for entry in store.read_pool(profile, "shop").loaded):
        transaction.write(profile, model, "shop", [operations.Operation("remove", old_text=FACT)])
    return lambda: transaction.write(profile, model, "shop", [operations.Operation("add", FACT)])


def hermes_add(number):
    store = MemoryStore()
    store.remove("memory", FACT)
    return lambda: store.add("memory", FACT)["success"] or sys.exit("refused")


def in_home(home, contender):
    def prepare(number):
        os.environ["HERMES_HOME"] = f"{home}/hermes"
        os.chdir(f"{home}/code/shop")
        return contender(number)

    return prepare


def session_start(number):
    return lambda: send(f"new-{number}", "1")


small, large = sys.argv[2:]
results = {
    "request": side_by_side(
        300,
        lambda number: lambda: send("long", "same"),
        lambda number: lambda: send("turns", str(number)),
        lambda number: lambda: json.dumps(request),
    ),
    "add": side_by_side(300, project_add, hermes_add),
    "start at scale": side_by_side(200, in_home(large, session_start), in_home(small, session_start)),
    "add at scale": side_by_side(300, in_home(large, project_add), in_home(small, project_add)),
}
print(json.dumps(results))
