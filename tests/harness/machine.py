"""One user's machine in a folder: a home, a Hermes profile, git, and the two programs."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from . import quick_start

ROOT = Path(__file__).resolve().parents[2]
HERMES = Path(os.environ.get("HERMES_POOLS_TEST_HERMES") or ROOT / ".venv-hermes/bin/hermes").absolute()
HERMES_PYTHON = HERMES.resolve().with_name("python")
PROGRAM = Path(sys.executable).with_name("hermes-pools")
MCP_2_PROGRAM = ROOT / ".venv-mcp2/bin/hermes-pools"
_SYSTEM_PATH = [str(Path(shutil.which("git")).parent), "/usr/bin", "/bin"]
# The real program would edit the real user's table, whatever HOME says.
_CRONTAB = """#!/bin/sh
if [ "$1" = -l ]; then
    [ ! -e ~/crontab.denied ] || { echo "crontab: permission denied" >&2; exit 1; }
    cat ~/crontab 2>/dev/null || { echo "no crontab for you" >&2; exit 1; }
else
    cat >~/crontab
fi
"""


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    def expect(self, status):
        assert status is None or self.status == status, f"exit status {self.status}, not {status}:\n{self.text}"
        assert "Traceback" not in self.text, self.text
        return self


def write(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.relative_to(folder).parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


class Machine:
    quick_environment = None  # Under pytest, what `quick_start.prepare` returned.

    def __init__(self, folder, model=None):
        self.home = Path(os.path.realpath(folder))
        self.hermes_home = self.home / "hermes"  # Under pytest, Hermes 0.22 takes ~/.hermes for a real home.
        self.memories = self.hermes_home / "memories"
        self.state = self.hermes_home / "plugin-data/hermes-pools"
        self.model = model
        self.config = {}
        self.bin = self.home / "bin"
        self.bin.mkdir(parents=True)
        (self.bin / "hermes").symlink_to(HERMES)
        write(self.bin / "crontab", _CRONTAB).chmod(0o755)
        git_config = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        if self.quick_environment:
            git_config += quick_start.GIT_CONFIG
        write(self.home / ".gitconfig", git_config)
        self.environment = {
            "HOME": str(self.home),
            "HERMES_HOME": str(self.hermes_home),
            "PATH": os.pathsep.join([str(self.bin), *_SYSTEM_PATH]),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
        }
        if model:
            self.environment |= {"HTTP_PROXY": model.url, "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
            address = {"base_url": f"{model.url}/v1", "api_key": "none", "context_length": 200_000}
            self.configure(
                model={"provider": "custom", "default": "scripted", **address},
                security={"tirith_enabled": False, "allow_lazy_installs": False},
                telemetry={"shared_metrics": {"enabled": False, "send": False, "offer_version": 2}},
                plugins={"enabled": ["hermes-pools"]},
            )
            if self.quick_environment:
                self.environment |= self.quick_environment
                self.configure(**quick_start.HERMES_CONFIG)

    def configure(self, **sections):
        for name, values in sections.items():
            self.config.setdefault(name, {}).update(values)
        write(self.hermes_home / "config.yaml", json.dumps(self.config, indent=2, ensure_ascii=False))

    def add_plugin(self, name, source):
        folder = self.hermes_home / "plugins" / name
        write(folder / "plugin.yaml", f"name: {name}\nversion: '1'\ndescription: for a test\nkind: standalone\n")
        write(folder / "__init__.py", source)
        self.configure(plugins={"enabled": [*self.config["plugins"]["enabled"], name]})

    @contextmanager
    def active(self, cwd=None, **environment):
        """Make this process one of the machine's."""
        with mock.patch.dict(os.environ, {**self.environment, **environment}, clear=True), chdir(cwd or self.home):
            yield

    def pools(self, *arguments, cwd=None, status=0, **environment):
        """Run `hermes-pools` in this process, which is quicker than starting it."""
        from hermes_pools.cli.main import main

        out, err = io.StringIO(), io.StringIO()
        with self.active(cwd, **environment), redirect_stdout(out), redirect_stderr(err):
            try:
                code = main([str(each) for each in arguments])
            except SystemExit as stop:
                code = stop.code
        return Outcome(code, out.getvalue(), err.getvalue()).expect(status)

    @contextmanager
    def profile(self):
        from argparse import Namespace

        from hermes_pools.cli.context import open_profile

        with self.active():
            yield open_profile(Namespace(), quietly=True)

    def start(self, *arguments, cwd=None, **environment):
        return subprocess.Popen(
            [str(each) for each in arguments],
            cwd=cwd or self.home,
            env={**self.environment, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )

    def run(self, *arguments, cwd=None, status=0, **environment):
        with self.start(*arguments, cwd=cwd, **environment) as process:
            try:
                out, err = process.communicate(timeout=300)
            finally:
                process.kill()
        # With or without the plugin, Hermes 0.22.2 now and then crashes while Python shuts down, after its work.
        ended_by = -process.returncode if process.returncode < 0 else process.returncode - 128  # As a shell says it.
        crashed_at_exit = ended_by in (signal.SIGSEGV, signal.SIGBUS) and "Done." in out
        return Outcome(process.returncode, out, err).expect(None if crashed_at_exit else status)

    def git(self, cwd, *arguments, status=0):
        return self.run("git", "-c", "core.quotePath=false", *arguments, cwd=cwd, status=status).out.rstrip("\n")

    def hermes(self, *arguments, **options):
        return self.run(HERMES, *arguments, **options)

    def chat(self, cwd, *steps, saying="", flags=(), **environment):
        """One turn in the real Hermes. Returns its script, with the terminal's output as `output`."""
        script = self.model.script(*steps)
        toolsets = () if "-t" in flags else ("-t", "memory")
        message = f"{saying} {script.prompt}".lstrip()
        script.output = self.hermes("chat", "-q", message, *toolsets, *flags, cwd=cwd, **environment)
        assert script.requests, script.output.text
        return script

    def folder(self, path, marker=None):
        folder = self.home / path
        folder.mkdir(parents=True, exist_ok=True)
        if marker is not None:
            write(folder / ".hermes-project", json.dumps(marker) if isinstance(marker, dict) else marker)
        return folder

    def project(self, name, *facts):
        folder = self.folder(f"code/{name}", marker="")
        self.claim(folder)
        for fact in facts:
            self.pools("add", "--", fact, cwd=folder)
        return folder

    def commit(self, folder, files, message="work"):
        for name, content in files.items():
            write(folder / name, content)
        self.git(folder, "add", "--", *files)
        self.git(folder, "commit", "-q", "-m", message, "--", *files)

    def repository(self, path, origin=None, files=None):
        folder = self.folder(path)
        self.git(folder, "init", "-q")
        self.commit(folder, {"README.md": "hello\n", **(files or {})})
        if origin:
            self.git(folder, "remote", "add", "origin", origin)
        return folder

    def clone(self, remote, path):
        self.git(self.home, "clone", "-q", remote, path)
        return self.home / path

    def write_global(self, *texts, file="MEMORY.md"):
        return write(self.memories / file, "\n§\n".join(texts))

    def texts(self, pool):
        return [entry["text"] for entry in self.pools("show", "--project", pool, "--json").json["entries"]]

    def archived(self, pool):
        shown = self.pools("show", "--project", pool, "--archive", "--json").json
        return [entry["text"] for entry in shown["archive"]]

    def claim(self, folder):
        """The folder's project, claimed as a session that starts there would claim it."""
        from hermes_pools.projects.claim import claim
        from hermes_pools.projects.resolve import resolve

        with self.profile() as profile:
            return claim(profile, resolve(profile, folder)).project

    def project_at(self, folder, **environment):
        return self.pools("status", "--json", cwd=folder, status=None, **environment).json["project"]

    def waiting(self):
        return self.pools("pending", "--json").json["pending"]
