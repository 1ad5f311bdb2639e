"""Words that nearly any project has among its files and targets, or that name a common tool."""

import re

_STOCK = frozenset(
    """
    action admin agent all android api app application archive asset audit auth backend backup base bench benchmark
    bin blog bootstrap bot build bundle cache cd changelog chart check ci clean cli client cmd code codeowner common
    commit compile component compose conf config configuration conftest constant contributing controller core cov
    coverage cron dashboard data database db debug default demo dep deploy deployment desktop dev development dist doc
    document down download e2e editorconfig entrypoint env environment example export feature file fix fixture fmt
    format front frontend gen generate gitattribute gitignore global handler help helper home hook i18n image import
    include index infra init install integration internal ios issue job layout lib license lint local lock log main
    makefile manage manifest media memory middleware migrate migration mobile mod model module music new note out
    output package page photo pkg plan plugin pre prepare preview prod production project prompt public publish pull
    push pyproject readme release repo report request requirement research reset resource restart route run sample
    sandbox schema script secret security seed serve server service setting setup shared shell site skill soul source
    spec src staging start static status stop style sum sync task temp template test tmp todo tool tsconfig type
    typecheck ui unit up update url user util validate vendor venv verify version video view watch web website work
    worker workflow workspace

    account background calendar communication contact context email family finance goal hardware health homelab host
    language laptop lesson machine network personal preference reminder schedule software system timezone tip travel

    ansible apache astro aws babel bash biome bun caddy cargo chrome claude codex cursor deno discord django docker
    dockerfile emacs eslint eslintrc firefox flask gemfile gemini git github gitlab go gradle grafana helm hermes java
    jest justfile k8s kubernetes linux make mypy neovim next nginx nix node notion npm nvim nvmrc obsidian ollama
    playwright pnpm poetry postgres prettier prettierrc prisma pytest python rails react redis ruby ruff rust slack
    ssh swift tailwind telegram terraform tmux tox uv vim vite vitest vscode vue webpack yarn zsh
    """.split()
)


def is_stock(word: str) -> bool:
    return word.lower() in _STOCK or word.lower().removesuffix("s") in _STOCK


def own_words(name: str) -> list[str]:
    """The words of a path or a target that are no stock ones: "buoys" in scripts/seed-buoys.py."""
    without_ending = re.sub(r"(?<=\w)\.\w{1,7}\Z", "", name)
    return [word for word in re.findall(r"[^\W_]{3,}", without_ending.lower()) if not is_stock(word)]
