"""`connect` and `connect --remove`, as seen in the agents' settings files."""

import json
import re
import shutil
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_pools.hermes import profiles
from tests.harness.agents import AGENTS, Agent, install_powershell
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


def replace_in(path, old, new):
    assert old in path.read_text()
    write(path, path.read_text().replace(old, new))


def test_remove_leaves_nothing_of_files_and_folders_that_connect_made(machine):
    before = settings(machine)
    machine.pools("connect", *AGENTS)
    assert len(settings(machine)) == len(before) + 7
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


def test_antigravitys_files_are_no_sign_of_gemini_cli(machine):
    for name in ("GEMINI.md", "antigravity-cli/settings.json", "config/mcp_config.json"):
        write(machine.home / ".gemini" / name, "{}")
    assert "Found none" in machine.pools("connect", status=None).text
    write(machine.home / ".gemini/projects.json", "{}")
    assert "Gemini CLI is now connected" in machine.pools("connect").out


@pytest.mark.parametrize("quotes", ['"""', "'''"])
def test_dots_in_a_long_string_of_codexs_settings_are_text(machine, quotes):
    text = f"developer_instructions = {quotes}\n{'Be brief. ' * 40}\n[{'a.' * 40}b]\n{quotes}\n"
    config = write(machine.home / ".codex/config.toml", text)
    machine.pools("connect")
    assert "hermes-pools" in tomllib.loads(config.read_text())["mcp_servers"]
    machine.pools("connect", "--remove")
    assert config.read_text() == text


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
    """Without Hermes, which `doctor` would start."""
    (machine.bin / "hermes").unlink(missing_ok=True)
    profiles._scanner.cache_clear()
    checks = machine.pools("doctor", "--json", status=None).json["checks"]
    return [each for each in checks if each["check"] in ("plugin", "connections")]


@pytest.mark.slow
def test_doctor_checks_each_connection_and_needs_no_hermes(machine):
    assert connection_findings(machine)[-1]["status"] == "skipped"
    machine.pools("connect", "--global", *AGENTS)
    assert [each["status"] for each in connection_findings(machine)] == ["skipped", "ok", "ok", "ok", "ok"]

    write(machine.home / ".claude/settings.json", "{}")
    write(machine.home / ".gemini/settings.json", "{broken")
    replace_in(machine.home / ".config/opencode/opencode.json", sys.executable, "/gone/python")
    _, claude, codex, gemini, opencode = connection_findings(machine)
    assert "settings.json lacks" in claude["message"]
    assert claude["remedy"] == "Run: hermes-pools connect claude --global"
    assert (codex["status"], gemini["status"]) == ("ok", "warning")
    assert "Cannot run /gone/python: No such file" in opencode["message"]


def test_variables_move_the_files_and_remove_finds_them_without(machine):
    moved = {
        name: str(machine.home / "moved" / name)
        for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME")
    }
    before = settings(machine)
    machine.pools("connect", *AGENTS, **moved)
    assert (settings(machine), len(files_in(machine.home / "moved"))) == (before, 7)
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


@pytest.mark.slow
def test_doctor_runs_the_hook_and_the_server_as_the_settings_have_them(machine):
    machine.pools("connect", "claude", "codex", "gemini")
    broken = write(machine.home / "broken/mcp/__init__.py", "raise RuntimeError('This mcp is broken')")
    replace_in(machine.home / ".claude.json", '"env": {', f'"env": {{"PYTHONPATH": "{broken.parents[1]}",')
    replace_in(machine.home / ".codex/hooks.json", "HERMES_HOME=", "set-variable HERMES_HOME=")
    replace_in(machine.home / ".gemini/settings.json", f"HERMES_HOME={machine.hermes_home}", "HERMES_HOME=/elsewhere")
    claude, codex, gemini = (each["message"] for each in connection_findings(machine)[1:])
    assert "its server does not start (RuntimeError: This mcp is broken)" in claude
    assert "its hook fails" in codex and "set-variable" in codex
    assert "it uses the profile in /elsewhere" in gemini


SWITCHES = [
    ("claude", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
    ("claude", "shop/.claude/settings.local.json", '{"disableAllHooks": true}', "disableAllHooks"),
    ("claude", ".claude/settings.json", '{"permissions": {"deny": ["mcp__*"]}}', "permissions.deny"),
    ("claude", ".claude/settings.json", '{"deniedMcpServers": [{"serverName": "hermes-pools"}]}', "deniedMcpServers"),
    ("claude", ".claude/settings.json", '{"allowedMcpServers": [{"serverName": "db"}]}', "allowedMcpServers"),
    ("claude", ".claude.json", '{"projects": {"HOME/shop": {"disabledMcpServers": ["hermes-pools"]}}}', "disabledMcp"),
    ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
    (
        "codex",
        ".codex/config.toml",
        '[hooks.state."HOME/.codex/hooks.json:session_start:0:0"]\nenabled = false\n',
        "session_start:0:0.enabled",
    ),
    ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
    ("gemini", ".gemini/settings.json", '{"mcp": {"allowed": ["db"]}}', "mcp.allowed"),
    ("gemini", ".gemini/settings.json", '{"mcp": {"excluded": ["hermes-pools"]}}', "mcp.excluded"),
    ("gemini", ".gemini/mcp-server-enablement.json", '{"hermes-pools": {"enabled": false}}', "hermes-pools.enabled"),
    ("opencode", ".config/opencode/opencode.json", '{"tools": {"hermes-pools*": false}}', "tools in"),
    ("opencode", ".config/opencode/opencode.json", '{"permission": {"*": "deny"}}', "permission in"),
    ("opencode", ".config/opencode/opencode.json", '{"permission": {"hermes-*": {"*": "deny"}}}', "permission in"),
    ("opencode", "shop/opencode.json", '{"agent": {"build": {"permission": "deny"}}}', "agent.build.permission"),
    ("gemini", ".gemini/settings.json", '{"tools": {"exclude": ["mcp_hermes-pools_*"]}}', "tools.exclude"),
    ("codex", ".codex/hooks.json", '{"hooks": {"Stop": null}}', "an event that is not a list"),
    ("opencode", "hermes/config.yaml", "memory: {memory_enabled: false}", "memory.memory_enabled"),
]


@pytest.mark.parametrize(("agent", "name", "text", "switch"), SWITCHES)
def test_a_switch_that_turns_us_off_is_named_and_left_as_it_is(machine, agent, name, text, switch):
    write(machine.home / name, text.replace("HOME", str(machine.home)))
    before, shop = files_in(machine.home)[name], machine.folder("shop")
    said = machine.pools("connect", agent, cwd=shop, status=1).out
    assert "gets project memory" not in said
    assert any(switch in line and f"~/{name} turns" in line for line in said.splitlines()), said
    machine.pools("connect", "--remove")
    assert files_in(machine.home)[name] == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "name", "old", "new"),
    [
        ("codex", ".codex/config.toml", "enabled_tools", "enabled = false\nenabled_tools"),
        ("opencode", ".config/opencode/opencode.json", '"type"', '"enabled": false, "type"'),
    ],
)
def test_a_server_that_the_user_has_turned_off_stays_off_and_doctor_says_so(machine, agent, name, old, new):
    machine.pools("connect", agent)
    replace_in(machine.home / name, old, new)
    assert "hermes-pools.enabled in" in machine.pools("connect", status=1).out
    [finding] = connection_findings(machine)[1:]
    assert (finding["status"], "hermes-pools.enabled in" in finding["message"]) == ("warning", True)


def test_settings_that_let_us_in_are_no_obstacle(machine):
    write(machine.home / ".claude/settings.json", '{"disableAllHooks": false, "permissions": {"deny": ["mcp__db"]}}')
    write(machine.home / ".gemini/settings.json", '{"mcp": {"allowed": ["hermes-pools"], "excluded": ["db"]}}')
    write(machine.home / ".config/opencode/opencode.json", '{"permission": {"*": "deny", "hermes-pools_*": "allow"}}')
    assert machine.pools("connect").out.count("gets project memory") == 3


@pytest.mark.parametrize(
    "text", ['{"hooks": {"SessionStart": null}}', '{"hooks": null, "permissions": {"allow": null}}']
)
def test_null_counts_as_nothing_and_comes_back(machine, text):
    path = write(machine.home / ".claude/settings.json", text)
    assert machine.pools("connect", "claude", "codex").out.count("now connected") == 2
    assert len(json.loads(path.read_text())["hooks"]["SessionStart"]) == 1
    machine.pools("connect", "--remove")
    assert path.read_text() == text


ODD_KEYS = "hooks SessionStart PostToolUse command matcher permissions allow mcpServers mcp hermes-pools env".split()
ODD_VALUES = st.recursive(
    st.sampled_from([None, 0, True, "", "x", "python -m hermes_pools -p default hook --agent claude"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(ODD_KEYS), inner, max_size=2),
    max_leaves=6,
)


@given(
    name=st.sampled_from([".claude/settings.json", ".claude.json", ".codex/hooks.json", ".gemini/settings.json"]),
    keys=st.sampled_from([[], ["hooks"], ["hooks", "PostToolUse"], ["mcpServers", "hermes-pools"], ["permissions"]]),
    value=ODD_VALUES,
)
def test_no_shape_of_one_agents_file_stops_another_agent(machine, name, keys, value):
    for key in reversed(keys):
        value = {key: value}
    path = write(machine.home / name, json.dumps(value))
    assert "opencode is now connected" in machine.pools("connect", *AGENTS, status=None).out
    assert "opencode is no longer connected" in machine.pools("connect", "--remove", status=None).out
    path.unlink(missing_ok=True)


USERS_TOML_HOOKS = {
    "tables": """\
# Greets me
[[hooks.SessionStart]]
matcher = "startup"

[[hooks.SessionStart.hooks]]
type = "command"
command = "echo hello" # for now

# The database
[mcp_servers.db]
command = "db"
""",
    "a script": """\
[[hooks.SessionStart]]
[[hooks.SessionStart.hooks]]
type = "command"
command = '''
[ -f x ] && echo hello
'''
""",
    "all inline": 'hooks = { SessionStart = [{hooks = [{type = "command", command = "echo hello"}]}] }\n',
    "inline": '[hooks]\nSessionStart = [{hooks = [{type = "command", command = "echo hello"}]}] # Mine\n',
}


def codex_commands(machine, event):
    groups = tomllib.loads((machine.home / ".codex/config.toml").read_text())["hooks"][event]
    return [hook["command"].split()[-1] for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize("form", USERS_TOML_HOOKS)
def test_codex_gets_our_hooks_in_the_file_that_has_the_users(machine, form):
    config = write(machine.home / ".codex/config.toml", USERS_TOML_HOOKS[form])
    machine.pools("connect", "codex")
    assert not (machine.home / ".codex/hooks.json").exists()
    assert [codex_commands(machine, event) for event in ("SessionStart", "PostToolUse")] == [
        ["hello", "codex"],
        ["codex"],
    ]
    assert "already connected" in machine.pools("connect").out
    machine.pools("connect", "--remove")
    assert re.sub(" +}", " }", config.read_text()) == USERS_TOML_HOOKS[form]  # tomlkit leaves those spaces.


@pytest.mark.slow
def test_what_release_0_2_connected_is_brought_up_to_date(machine, release_0_2):
    config = write(machine.home / ".codex/config.toml", USERS_TOML_HOOKS["tables"])
    release_0_2.run(machine, "connect", *AGENTS)
    claude, hooks_file = machine.home / ".claude/settings.json", machine.home / ".codex/hooks.json"
    [old_hook] = json.loads(hooks_file.read_text())["hooks"]["PostToolUse"][0]["hooks"]
    shop, event = machine.project("shop", "A shop fact."), machine.home / "event.json"
    write(event, json.dumps({"hook_event_name": "SessionStart", "cwd": str(shop)}))
    assert "A shop fact." in machine.run("sh", "-c", f"{old_hook['command']} <{event}").out

    machine.pools("connect")
    assert machine.pools("connect").out.count("is already connected") == 4
    hooks = json.loads(claude.read_text())["hooks"]
    assert [len(hooks[event]) for event in ("SessionStart", "UserPromptSubmit", "PostToolUse")] == [1, 1, 1]
    assert "PowerShell" in hooks["PostToolUse"][0]["matcher"].split("|")
    assert not hooks_file.exists()
    assert tomllib.loads(config.read_text())["hooks"]["PostToolUse"] == [{"hooks": [old_hook]}]
    machine.pools("connect", "--remove")
    assert set(settings(machine)) == {".gitconfig", ".codex/config.toml"}
    assert config.read_text() == USERS_TOML_HOOKS["tables"]


def test_a_hook_of_the_users_in_our_codex_group_is_said_to_need_trust_again(machine):
    machine.pools("connect", "codex")
    path = machine.home / ".codex/hooks.json"
    hooks = json.loads(path.read_text())
    hooks["hooks"]["SessionStart"][0]["hooks"].append({"type": "command", "command": "echo hello"})
    write(path, json.dumps(hooks))
    assert "has moved up. Trust it again." in machine.pools("connect", "--remove").out
    assert "echo hello" in path.read_text()


@pytest.mark.slow
def test_on_windows_every_hook_runs_in_powershell_and_doctor_tries_it_there(tmp_path, windows):
    machine = Machine(tmp_path / "it's my home")
    powershell, shop = install_powershell(machine), machine.project("shop", "A shop fact.")
    machine.pools("connect", "claude", "codex", "gemini")
    event = write(tmp_path / "event.json", json.dumps({"hook_event_name": "SessionStart", "cwd": str(shop)}))
    for name in (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"):
        [hook] = json.loads((machine.home / name).read_text())["hooks"]["SessionStart"][0]["hooks"]
        running = ("sh", "-c", f'"$0" -NoProfile -Command "$1" <{event}', powershell, hook["command"])
        assert "A shop fact." in machine.run(*running, HERMES_HOME="").out
    assert [each["status"] for each in connection_findings(machine)[1:]] == ["ok"] * 3


@pytest.mark.slow
def test_doctor_notices_a_posix_hook_where_claude_code_has_only_powershell(machine, request):
    install_powershell(machine)
    machine.pools("connect", "claude")
    request.getfixturevalue("windows")
    assert "its hook fails" in connection_findings(machine)[1]["message"]
    machine.pools("connect")
    assert connection_findings(machine)[1]["status"] == "ok"


def test_the_comments_on_a_hook_of_the_users_in_our_toml_group_stay(machine):
    config = write(machine.home / ".codex/config.toml", USERS_TOML_HOOKS["tables"])
    machine.pools("connect", "codex")
    ours = config.read_text().rpartition("hooks = [")[2].rpartition("]")[0]
    theirs = '\n    # Lint first\n    {type = "command", command = "lint"},\n    '
    write(config, f"{theirs}{ours},\n".join(config.read_text().rsplit(ours, 1)))
    machine.pools("connect", "--remove")
    assert (codex_commands(machine, "PostToolUse"), "# Lint first" in config.read_text()) == (["lint"], True)


def test_somebody_elses_plugin_of_our_name_is_left_alone(machine):
    plugin = write(machine.home / ".config/opencode/plugins/hermes-pools.js", "export const Mine = 1;\n")
    assert "did not write" in machine.pools("connect", "opencode", status=2).err
    machine.pools("connect", "--remove")
    assert files_in(plugin.parents[1]) == {"plugins/hermes-pools.js": b"export const Mine = 1;\n"}


@pytest.mark.slow
def test_doctor_names_the_hooks_that_a_connection_of_release_0_2_lacks(machine, release_0_2):
    release_0_2.run(machine, "connect", *AGENTS)
    said = machine.pools("doctor", status=None, PATH="/usr/bin:/bin").out
    for lacking in ("hook for PostToolUseFailure", "hook for UserPromptSubmit", "hook for BeforeAgent", "our plugin"):
        assert lacking in said
    machine.pools("connect")
    assert "not fully connected" not in machine.pools("doctor", status=None, PATH="/usr/bin:/bin").out


def test_a_fault_in_the_settings_of_an_agent_that_was_never_connected_does_not_stop_a_removal(machine):
    broken = machine.home / ".config/opencode/opencode.json"
    write(broken, "{broken")
    machine.pools("connect", "--remove", status=0)
    assert broken.read_text() == "{broken"
    assert "opencode.json" in machine.pools("connect", "opencode", status=2).text
