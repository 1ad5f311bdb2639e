"""Takes the README's picture of the Pools tab, in the real dashboard and with invented memory."""

import tempfile
from pathlib import Path

from tests.harness.dashboard import Dashboard, chromium
from tests.harness.machine import ROOT
from tests.harness.model import Model
from tests.harness.sample_home import sample_home

with (
    tempfile.TemporaryDirectory() as scratch,
    Model() as model,
    chromium() as browser,
    Dashboard(sample_home(Path(scratch), model), browser) as dashboard,
):
    page = dashboard.open(width=1380, height=800)
    page.get_by_role("region", name="Needs attention").wait_for()
    box, last = page.locator(".pools").bounding_box(), page.locator(".pools-summary").nth(3).bounding_box()
    area = {"x": box["x"] - 16, "y": box["y"] - 8, "width": box["width"] + 32}
    page.screenshot(
        path=ROOT / "docs/pools-tab.png", clip={**area, "height": last["y"] + last["height"] - box["y"] + 9}
    )
