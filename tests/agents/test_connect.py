"""`connect` and `connect --remove`, as seen in the agents' settings files."""

import json
import shutil

import pytest

from tests.harness.agents import AGENTS, Agent
from tests.harness.machine import Machine, files_in, write

THEIRS = {
    ".claude.json": '{"numStartups":3,"mcpServers":{"db":{"command":"db"}}}',
    ".claude/settings.json": '{\n\t"permissions": {\n\t\t"allow": ["Bash(ls)"]\n\t}\n}\n',
    ".codex/config.toml": '# Mine\n\nmodel = "m" # fast\n\n# The database\n[mcp_servers.db]\ncommand = "db"\n',
    ".codex/hooks.json": '{\n  "hooks": {\n    "Stop": []\n  }\n}\n',
    ".gemini/settings.json": '{\n    // Mine\n    "ui": {"theme": "dark"} // at night\n}\n',
    ".config/opencode/opencode.jsonc": '{\n  /* Mine */\n  "model": "a//b",\n}\n',
}
FORMS = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no last newline": lambda text: text.rstrip().encode(),
}


def settings(machine):
    return {name: data for name, data in files_in(machine.home).items() if name.startswith(".")}


def test_remove_leaves_nothing_of_files_and_folders_that_connect_made(machine):
    before = settings(machine)
    machine.pools("connect", *AGENTS)
    assert len(settings(machine)) == len(before) + 6
    machine.pools("connect", "--remove")
    assert [path.name for path in machine.home.glob(".*")] == list(before)


@pytest.mark.parametrize("record_is_lost", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_repeating_changes_nothing_and_remove_gives_the_original_bytes(machine, form, record_is_lost):
    for name, text in THEIRS.items():
        write(machine.home / name, FORMS[form](text))
    before = settings(machine)
    machine.pools("connect")
    connected = settings(machine)
    assert all(b"hermes_pools" in connected[name] for name in THEIRS)
    assert machine.pools("connect").out.count("already connected") == 4
    assert settings(machine) == connected
    if record_is_lost:
        shutil.rmtree(machine.state)
    machine.pools("connect", "--remove")
    assert settings(machine) == before


def test_the_users_earlier_values_come_back_and_their_later_ones_stay(machine):
    config = write(machine.home / ".codex/config.toml", "mcp_optional_startup_grace_ms = 1_500 # slow\n")
    allowed = '{"permissions": {"allow": ["mcp__hermes-pools__memory_read"]}, "hooks": { }}'
    claude = write(machine.home / ".claude/settings.json", allowed)
    machine.pools("connect")
    assert "= 5000 # slow" in config.read_text()
    later = '\n# The shop\n[projects."/shop"]\ntrust_level = "trusted"\n'
    write(config, config.read_text() + later)
    machine.pools("connect", "--remove")
    assert config.read_text() == "mcp_optional_startup_grace_ms = 1_500 # slow\n" + later
    assert claude.read_text() == allowed


def test_entries_are_updated_in_place_when_the_program_has_moved(machine, monkeypatch):
    monkeypatch.setattr("sys.executable", "/old/bin/python")
    machine.pools("connect", *AGENTS)
    moved = {name: data.replace(b"/old/bin", b"/new/bin") for name, data in settings(machine).items()}
    monkeypatch.setattr("sys.executable", "/new/bin/python")
    machine.pools("connect")
    assert settings(machine) == moved


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        (".claude/settings.json", '{"hooks": ', "broken JSON at line 1"),
        (".claude/settings.json", '{"hooks": []}', "hooks should be keys and values"),
        (".claude.json", '{"mcpServers": {"hermes-pools": {"command": "x"}}}', "that `connect` did not add"),
    ],
)
def test_a_file_that_cannot_be_used_stops_all_of_that_agent_and_no_other(machine, name, text, fault):
    write(machine.home / name, text)
    assert fault in machine.pools("connect", "claude", "gemini", status=2).err
    assert set(settings(machine)) == {".gitconfig", name, ".gemini/settings.json"}
    assert (machine.home / name).read_text() == text


def test_an_unknown_agent_is_refused(machine):
    assert 'no agent "cursor"' in machine.pools("connect", "cursor", status=2).err


def test_connecting_without_global_turns_it_off_and_says_so(machine):
    machine.pools("connect", "codex", "--global")
    before = settings(machine)
    assert "no longer gets global" in machine.pools("connect").out
    assert "no longer gets global" not in machine.pools("connect").out
    assert "Codex now gets project, global" in machine.pools("connect", "--global").out
    assert "already connected" in machine.pools("connect", "--global").out
    assert settings(machine) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", AGENTS)
def test_the_real_agent_gets_the_facts_and_saves_one_unasked(host, name):
    agent, shop = Agent(host, name), host.project("shop", "Deploy with make ship")
    host.pools("connect", name)
    script = agent.chat(shop, agent.our_tool("memory_write", action="add", content="Prices are in cents"))
    assert script.seen("Deploy with make ship")
    assert host.texts("shop") == ["Deploy with make ship", "Prices are in cents"]


def connection_findings(machine):
    checks = machine.pools("doctor", "--json", status=None).json["checks"]
    return [each for each in checks if each["check"] in ("plugin", "connections")]


def test_doctor_checks_each_connection_and_needs_no_hermes(machine):
    (machine.bin / "hermes").unlink()
    assert connection_findings(machine)[-1]["status"] == "skipped"
    machine.pools("connect", "--global", *AGENTS)
    assert [each["status"] for each in connection_findings(machine)] == ["skipped", "ok", "ok", "ok", "ok"]

    write(machine.home / ".claude/settings.json", "{}")
    write(machine.home / ".gemini/settings.json", "{broken")
    for record in machine.state.glob("connections/*.json"):
        if "opencode" in record.read_text():
            write(record, json.dumps({**json.loads(record.read_text()), "program": "/gone/python"}))
    _, claude, codex, gemini, opencode = connection_findings(machine)
    assert "settings.json lacks" in claude["message"]
    assert claude["remedy"] == "Run: hermes-pools connect claude --global"
    assert (codex["status"], gemini["status"]) == ("ok", "warning")
    assert "/gone/python, which is gone" in opencode["message"]


def test_variables_move_the_files_and_remove_finds_them_without(machine):
    moved = {
        name: str(machine.home / "moved" / name)
        for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME")
    }
    before = settings(machine)
    machine.pools("connect", *AGENTS, **moved)
    assert (settings(machine), len(files_in(machine.home / "moved"))) == (before, 6)
    machine.pools("connect", "--remove")
    assert files_in(machine.home / "moved") == {}


def test_a_linked_file_stays_linked_with_its_mode_and_a_large_one_is_read(machine):
    large = json.dumps({"projects": {f"/code/{number}": {"history": ["x" * 1000]} for number in range(3000)}})
    real = write(machine.home / "dotfiles/claude.json", large)
    real.chmod(0o640)
    (machine.home / ".claude.json").symlink_to(real)
    machine.pools("connect", "claude")
    assert "hermes-pools" in json.loads(real.read_text())["mcpServers"]
    machine.pools("connect", "--remove")
    assert ((machine.home / ".claude.json").is_symlink(), real.stat().st_mode & 0o777, real.read_text()) == (
        True,
        0o640,
        large,
    )


def test_the_hook_reaches_a_named_profile_in_a_home_with_spaces_and_quotes(tmp_path):
    machine = Machine(tmp_path / 'it\'s my "home"')
    write(machine.hermes_home / "profiles/work/config.yaml", "{}")
    shop = machine.folder("shop")
    for arguments in (["init"], ["add", "A fact of the work profile."], ["connect", "claude"]):
        machine.pools("-p", "work", *arguments, cwd=shop)
    [group] = json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    event = write(tmp_path / "event.json", json.dumps({"hook_event_name": "SessionStart", "cwd": str(shop)}))
    answer = machine.run("sh", "-c", f"{group['hooks'][0]['command']} <{event}", cwd=shop, HERMES_HOME="")
    assert "A fact of the work profile." in answer.out
