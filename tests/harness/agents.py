"""The real Claude Code, Codex, Gemini CLI and opencode on a machine, each talking to the scripted model."""

import json
import os
import shlex
import shutil

from .machine import ROOT, write
from .missing import skip_or_fail

AGENTS = ("claude", "codex", "gemini", "opencode")
_MODULES = ROOT / "tests/programs/node_modules"
_PROGRAMS = {
    "claude": "@anthropic-ai/claude-code-*/claude",
    "codex": "@openai/codex-*/vendor/*/bin/codex",
    "gemini": "@google/gemini-cli/bundle/gemini.js",
    "opencode": "opencode-*/bin/opencode",
}


def _program(name):
    found = min(_MODULES.glob(_PROGRAMS[name]), key=lambda path: len(str(path)), default=None)
    if found is None or not shutil.which("node"):
        skip_or_fail(f"{name} is not installed; run scripts/install-programs")
    return found


class Agent:
    """Installs the agent on the machine, with its own settings as a user has them before `connect`."""

    def __init__(self, machine, name):
        self.machine, self.name, self.model = machine, name, machine.model
        self.program = machine.bin / name
        self.program.symlink_to(_program(name))
        if not (machine.bin / "node").exists():
            (machine.bin / "node").symlink_to(os.path.realpath(shutil.which("node")))
        self.environment = getattr(self, f"_set_up_{name}")(machine.home, self.model.url)

    def _set_up_claude(self, _, url):
        off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY")
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none", **dict.fromkeys(off, "true")}

    def _set_up_codex(self, home, url):
        settings = [
            'model = "scripted"',
            'model_provider = "scripted"',
            "check_for_update_on_startup = false",
            "[analytics]\nenabled = false",
            "[features]\nplugins = false",
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{url}/v1"\nwire_api = "responses"',
        ]
        write(home / ".codex/config.toml", "\n".join(settings) + "\n")
        return {}

    def _set_up_gemini(self, home, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False},
        }
        write(home / ".gemini/settings.json", json.dumps(settings, indent=2))
        on = ("GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH")
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "none",
            "NODE_OPTIONS": "--max-semi-space-size=256",  # Node then looks for garbage less often while it starts.
            **dict.fromkeys(on, "true"),
        }

    def _set_up_opencode(self, home, url):
        options = {"baseURL": f"{url}/v1", "apiKey": "none"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}}
        write(home / ".config/opencode/opencode.json", json.dumps({"provider": {"scripted": provider}}, indent=2))
        # Unless this seems installed, opencode tries to fetch it at each start, and may wait a minute for its own lock.
        package = {"dependencies": {"@opencode-ai/plugin": "*"}}
        write(home / ".config/opencode/package.json", json.dumps(package))
        write(home / ".config/opencode/package-lock.json", json.dumps({"packages": {"": package}}))
        (home / ".config/opencode/node_modules").mkdir(exist_ok=True)
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {f"OPENCODE_DISABLE_{each}": "true" for each in off}

    def our_tool(self, tool, **arguments):
        """A step that calls memory_read or memory_write, under the name that this agent has for it."""
        name = {
            "claude": f"mcp__hermes-pools__{tool}",
            "codex": f"mcp__hermes_pools/{tool}",
            "gemini": f"mcp_hermes-pools_{tool}",
            "opencode": f"hermes-pools_{tool}",
        }
        return name[self.name], arguments

    def reading(self, path):
        """A step that reads a file with the agent's own tool."""
        return {
            "claude": ("Read", {"file_path": str(path)}),
            "codex": ("exec_command", {"cmd": f"cat {path}"}),
            "gemini": ("read_file", {"file_path": str(path)}),
            "opencode": ("read", {"filePath": str(path)}),
        }[self.name]

    def running(self, command):
        """A step that runs a shell command. `may_run_commands` has the flags that allow it."""
        return {
            "claude": ("Bash", {"command": command}),
            "codex": ("exec_command", {"cmd": command}),
            "gemini": ("run_shell_command", {"command": command}),
            "opencode": ("bash", {"command": command, "description": "A command"}),
        }[self.name]

    def writing(self, path, text):
        """A step that creates a file with the agent's own tool. `may_change_files` has the flags that allow it."""
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch"
        return {
            "claude": ("Write", {"file_path": str(path), "content": text}),
            "codex": ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF"}),
            "gemini": ("write_file", {"file_path": str(path), "content": text}),
            "opencode": ("write", {"filePath": str(path), "content": text}),
        }[self.name]

    @property
    def may_change_files(self):
        flags = {"claude": ["--allowedTools=Bash,Write"], "codex": ["-s", "danger-full-access"], "gemini": ["--yolo"]}
        return flags.get(self.name, [])

    @property
    def may_run_commands(self):
        return {"claude": ["--allowedTools=Bash,Read"], "gemini": ["--yolo"]}.get(self.name, [])

    def command(self, prompt, flags=()):
        """For Codex, this stands in for the user's trusting the hook."""
        before, after = {
            "claude": ([], ["-p", prompt]),
            "codex": (["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"], [prompt]),
            "gemini": (["-m", "gemini-2.5-pro"], ["-p", prompt]),
            "opencode": (["run", "-m", "scripted/scripted", "--title", "test"], [prompt]),
        }[self.name]
        return [self.program, *before, *flags, *after]

    def chat(self, cwd, *steps, flags=(), saying=""):
        """One turn. Returns its script; `script.seen(text)` counts a text in what the model was last sent."""
        script = self.model.script(*steps)
        command = self.command(f"{saying} {script.prompt}".lstrip(), flags)
        script.output = self.machine.run(*command, cwd=cwd, PWD=str(cwd), **self.environment)
        assert script.requests, script.output.text
        return script


def install_powershell(machine):
    found = shutil.which("pwsh") or shutil.which("pwsh", path=ROOT / "tests/programs/powershell/bin")
    if found is None:
        skip_or_fail("PowerShell is not installed; run scripts/install-programs")
    write(machine.bin / "pwsh", f'#!/bin/sh\nexec {shlex.quote(found)} "$@"\n').chmod(0o755)
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    machine.environment |= {**quiet, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    return machine.bin / "pwsh"
