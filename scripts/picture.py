"""Draws docs/list.svg from what `hermes-pools list` really prints in a terminal."""

import io
import re
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from benchmarks.samples import facts, fill
from tests.harness.machine import PROGRAM, ROOT, Machine
from tests.harness.terminal import Terminal

with tempfile.TemporaryDirectory() as scratch:
    machine = Machine(Path(scratch))
    machine.write_global(*facts("global", 7))
    machine.write_global(*facts("user", 3), file="USER.md")
    folders = {name: fill(machine, name, count) for name, count in (("api", 16), ("shop-web", 7), ("trail-notes", 19))}
    with Terminal(machine, PROGRAM, "list", cwd=folders["shop-web"]) as terminal:
        terminal.finish()

console = Console(record=True, width=96, file=io.StringIO())
console.print(Text.from_ansi("$ hermes-pools list\n" + terminal.raw.decode().replace("\r", "").rstrip()))
picture = console.export_svg(title="~/code/shop-web", unique_id="list")
picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
# The picture should not fetch fonts.
(ROOT / "docs/list.svg").write_text(re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL), encoding="utf-8")
