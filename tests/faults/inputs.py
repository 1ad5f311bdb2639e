"""Each kind of file that a person or a repository can hand us: its path in a home, and commands that read it."""

_EXPORT = [["bridge", "export", "--force"], ["bridge", "drift"]]
INPUTS = {
    "marker": ("shop/sub/.hermes-project", [["add", "x"], ["init"], ["list"]]),
    "pool": ("hermes/memories/projects/shop.json", [["bridge", "quality"], ["add", "x"], ["show"], ["undo"]]),
    "settings": ("hermes/config.yaml", [["status"], ["list"], ["validate"], ["triage"]]),
    "MEMORY.md": (
        "hermes/memories/MEMORY.md",
        [["triage", "--apply"], ["add", "--global", "x"], ["bridge", "quality", "--fix"], ["undo"]],
    ),
    "template": ("shop/.claude/memory/templates/agents-template.md", _EXPORT),
    "page": ("shop/.claude/memory/agents.md", [["bridge", "init"], *_EXPORT]),
    "repository pool": ("shop/.claude/memory/pools/shop.json", _EXPORT),
    "bridges.toml": ("hermes/plugin-data/hermes-pools/bridges.toml", [["bridge", "drift"], ["validate"]]),
}
