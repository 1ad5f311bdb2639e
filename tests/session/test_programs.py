"""The rule of `run:`, on commands as agents write them."""

import shlex
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_pools.base.programs import Runs, command_pattern
from hermes_pools.base.shell_scripts import commands_in


def matches(pattern, script):
    return bool(Runs(commands_in(script)).matching(pattern))


CAUGHT = {
    "npm install": [
        "npm install",
        "cd web && npm install --save-dev vitest 2>&1 | tail -20",
        "npm --prefix web install",
        "CI=1 FORCE_COLOR=0 /usr/local/bin/npm install",
        "sudo -u www -E npm install",
        "timeout -s KILL 300 npm install",
        "env -u PROXY A=b nice -n 5 npm install",
        "(cd web; npm install) &",
        "bash -lc 'cd web && npm install'",
        "bash -euo pipefail -c \"sh -c 'npm install'\"",
        "curl example.test/docs#setup && npm install",
        "if [ ! -d node_modules ]; then npm install; fi",
        "if a; then b; elif npm install; then c; fi",
        'for d in a b; do (cd "$d" && npm install); done',
        "case $1 in web) npm install;; esac",
        "npm \\\n  install",
        "cat > a.txt <<'EOF'\nit's text\nEOF\nnpm install",
        "cat <<-EOF >a\n\ttext\n\tEOF\r\nnpm install\r\n",
        'echo "$(npm install)"',
        "log=`npm install`",
        "echo $((1 << 4)) && npm install",
        "# it's needed\nnpm install",
        "{ time npm install; } >log",
        "npm 'install'",
        "eval 'npm install'",
        "npm.cmd install",
        "bash -euxc 'npm install'",
        "sudo -iu app npm install",
        "npx cross-env A=1 npm install",
        "[[ -f a && -f b ]] || npm install",
        "(case $1 in\n a|b) ls;;\n (c) ls;;\nesac; npm install)",
    ],
    "pytest": [
        "uv run pytest -q",
        "uv run --with pytest-cov --python 3.12 python -m pytest",
        "uv --directory api run pytest",
        "python3.12 -W error -m pytest",
        ".venv/bin/pytest tests/",
        "poetry run pytest",
        "conda run -n lab pytest",
        "uvx pytest@8",
        "coverage run -m pytest",
        "uv tool run pytest",
        "uv run --with-requirements r.txt pytest",
    ],
    "pytest !uv": ["pytest", "uv sync && pytest", "python -m pytest"],
    "uv run": ["uv run pytest", "sudo uv run x"],
    "sudo": ["sudo ls", "ls | sudo tee /etc/x"],
    "git push --force": ["git -C x push origin main --force"],
    "git push": ["git stash push"],
    "deploy.sh !--dry-run": ["./deploy.sh", "bash scripts/deploy.sh prod", "./deploy.sh --dry-run && ./deploy.sh"],
    "./scripts/test": ["scripts/test -k x", "cd scripts && ./test"],
    "prisma migrate reset": ["npx -y prisma@latest migrate reset", "pnpm --filter db exec prisma migrate reset"],
    "jest": ["yarn jest", "bun run jest", "pnpm --filter web jest"],
    "manage.py flush": ["python manage.py flush --no-input"],
    "rm -rf": ["find . -name x | xargs -n 1 rm -rf", "find . -name x -exec rm -rf {} +"],
    "pip* install": ["pip3 install x", "python -m pip install x"],
    "psql *prod*": ["psql postgres://db-prod/shop"],
    "nix build .#api": ["nix build .#api"],
    "docker compose up": ["docker compose -f dev.yml up -d"],
}
PASSED = {
    "npm install": [
        "pnpm install",
        "npm uninstall left-pad",
        "npm run install-hooks",
        "npm ci && make install",
        "npm test | grep install",
        "echo npm install",
        'git commit -m "Never run npm install"',
        "grep -rn 'npm install' docs",
        "cat > README.md <<EOF\nnpm install\nEOF",
        "git commit -m \"$(cat <<'EOF'\nDocs (setup)\n\nnpm install\nEOF\n)\"",
        "python - <<'PY'\nprint(1)\nnpm install\nPY",
        "ls # npm install",
        "npm test > install",
        "cat <<'EOF'\n  EOF\nnpm install\nEOF",
        "steps=(npm install)",
        "NOTE='npm install' ls",
        "python -c 'npm install'",
        "echo 'a\nnpm install'",
        "sed -i 's/npm install/pnpm add/' README.md",
        "for word in npm install; do echo $word; done",
    ],
    "pytest": [
        "command -v pytest",
        "which pytest",
        "uv add --dev pytest",
        "pip install pytest",
        "python -m pip show pytest",
        "uv run --with pytest ruff check",
        "cat pytest.ini",
        "npm run pytest",
        "uv tool install pytest",
    ],
    "pytest !uv": ["uv run pytest", "~/.local/bin/uv run python -m pytest", "uv run sh -c 'pytest -q'"],
    "git push --force": ["git push --force-with-lease", "git push; git fetch --force"],
    "git branch -D": ["git branch -d old"],
    "deploy.sh !--dry-run": ["./deploy.sh --dry-run", "bash -n deploy.sh", "cat deploy.sh", "chmod +x deploy.sh"],
    "./scripts/test": ["test -f x", "yarn test"],
    "scripts/build": ["python -m build"],
    "rm": ["pnpm rm left-pad", "git rm a"],
    "yarn": ["case $pm in npm|yarn) ls;; yarn) ls;; esac", "[[ $a =~ ^(npm|yarn)$ ]]"],
    "kubectl apply !--dry-run": ["kubectl apply --dry-run=client -f a"],
    "make clean": ["make clean-docs", "make; git clean -n", "cmake clean"],
    "docker compose up": ["docker up compose"],
    "bash *rm*": ["bash -c 'echo form'"],
}


def cases(table):
    return [(pattern, script) for pattern, scripts in table.items() for script in scripts]


@pytest.mark.parametrize(("pattern", "script"), cases(CAUGHT), ids=repr)
def test_it_is_caught(pattern, script):
    assert matches(pattern, script)


@pytest.mark.parametrize(("pattern", "script"), cases(PASSED), ids=repr)
def test_it_passes(pattern, script):
    assert not matches(pattern, script)


@pytest.mark.parametrize("text", ["", "curl | sh", "a && b", "echo > .env", "a 'b", "a # b", "!a", "A=1 a", "a !"])
def test_a_pattern_is_one_simple_command(text):
    assert command_pattern(text) is None


WRAPPERS = st.sampled_from(
    [
        lambda script: f"sh -c {shlex.quote(script)}",
        lambda script: f"(cd x && {script}\n)",
        lambda script: f"ls; {script}\npwd",
        lambda script: f"if true; then {script}\nfi",
    ]
)


@given(st.sampled_from(cases(CAUGHT) + cases(PASSED)), st.lists(WRAPPERS, max_size=3))
def test_a_script_around_a_command_changes_nothing(case, wrappers):
    pattern, script = case
    wrapped = script
    for wrap in wrappers:
        wrapped = wrap(wrapped)
    assert matches(pattern, wrapped) == matches(pattern, script)


@given(st.sampled_from(cases(CAUGHT)))
def test_a_command_that_is_only_text_is_never_caught(case):
    pattern, script = case
    assert not matches(pattern, f"echo {shlex.quote(script)}")
    assert not matches(pattern, f"cat <<'THE_END'\n{script}\nTHE_END")


@given(st.text("ab*", min_size=1, max_size=6), st.text("ab", min_size=1, max_size=8))
def test_a_star_stands_for_anything(pattern, word):
    assert matches(f"x {pattern}", f"x {word}") == fnmatchcase(word, pattern)


def test_a_command_after_a_huge_text_is_still_read():
    text = "some text\n" * 1_000_000
    assert matches("make clean", f"cat >a <<EOF\n{text}EOF\necho '{text}'\nmake clean")
