"""How long the Pools tab takes to show something, in Chromium."""

import json

from tests.harness.dashboard import Dashboard, chromium
from tests.harness.machine import write
from tests.harness.model import Model

from .samples import add_projects, facts, machine_with_archive
from .timing import Row, side_by_side

VIEWS = {
    "every pool and what needs attention": ("", "may say the same", 3),
    "a page of the archive": ("pool=client1&part=archive", "old 99", None),
}


def _showing(page, place, words):
    def show():
        with page.expect_response("**/overview?*"):  # Until this answer, the page shows the pools as they were.
            page.evaluate("place => { location.hash = place }", place)
        page.get_by_text(words).first.wait_for()

    def prepare(_):
        with page.expect_response("**/overview?*"):
            page.get_by_role("button", name="Search", exact=True).click()
        page.get_by_label("Search all pools").wait_for()
        return show

    return prepare


def dashboard(folder):
    with Model() as model, chromium() as browser:
        hosts = [machine_with_archive(folder / name, model)[0] for name in ("large", "small")]
        for host, pools, count in zip(hosts, (200, 10), (10_000, 100), strict=True):
            add_projects(host, pools - 1)
            write(host.memories / "projects/archive/client1.json", json.dumps(facts("old", count - 1)))
            host.pools("add", "--archive", "--project", "client1", "old 99 again")
        with Dashboard(hosts[0], browser) as large, Dashboard(hosts[1], browser) as small:
            pages = [large.open(), small.open()]
            for what, (*view, target) in VIEWS.items():
                times = side_by_side(20, *(_showing(page, *view) for page in pages))
                yield Row(f"The tab shows {what}, 200 pools and 10,000 archived / 10 and 100", *times, target)
