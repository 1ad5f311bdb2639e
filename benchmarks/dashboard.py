"""How long the Pools tab takes to show something, in Chromium."""

import json

from tests.harness.dashboard import Dashboard, chromium
from tests.harness.machine import write
from tests.harness.model import Model

from .reach import host_with_pools
from .samples import facts
from .timing import Row, side_by_side

VIEWS = {
    "every pool and what needs attention": ("", "Nothing needs your attention"),
    "a page of the archive": ("pool=client1-web&part=archive", "old 99"),
}


def _showing(page, place, words):
    def show():
        page.evaluate("place => { location.hash = place }", place)
        page.get_by_text(words).first.wait_for()

    def prepare(_):
        page.get_by_role("button", name="Search", exact=True).click()
        page.get_by_label("Search all pools").wait_for()
        return show

    return prepare


def dashboard(folder):
    with Model() as model, chromium() as browser:
        hosts = [host_with_pools(folder / name, model, pools) for name, pools in (("large", 200), ("small", 10))]
        for host, count in zip(hosts, (10_000, 100), strict=True):
            write(host.memories / "projects/archive/client1-web.json", json.dumps(facts("old", count - 1)))
            host.pools("add", "--archive", "--project", "client1-web", "old 99 again")
        with Dashboard(hosts[0], browser) as large, Dashboard(hosts[1], browser) as small:
            pages = [large.open(), small.open()]
            for what, view in VIEWS.items():
                times = side_by_side(10, *(_showing(page, *view) for page in pages))
                yield Row(f"The tab shows {what}, 200 pools and 10,000 archived / 10 and 100", *times, None)
