"""The real `hermes dashboard` on loopback, and Chromium to look at it."""

import json
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from .machine import HERMES
from .missing import skip_or_fail

TOKEN = "a-token-for-tests"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        skip_or_fail("Chromium is not installed; run scripts/install-programs")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[*_QUIET, only_loopback, "--no-proxy-server"])


class Dashboard:
    def __init__(self, machine, browser=None):
        self.machine, self.browser, self.contexts = machine, browser, []
        self.script_errors, self.requested = [], []
        self.folder = machine and machine.home  # Where it runs, and has its log.
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        if not any(HERMES.resolve().parents[1].glob("**/hermes_cli/web_dist/index.html")):
            pytest.skip("this build of Hermes has no dashboard")
        return self.start()

    def start(self, token=TOKEN):
        self.log = self.folder / "dashboard.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [HERMES, "dashboard", "--no-open", "--skip-build", "--port", str(self.port)],
                cwd=self.folder,
                env={**self.machine.environment, "HERMES_DASHBOARD_SESSION_TOKEN": token},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(URLError, ConnectionError):
                self.call("pools", token=token)
                return self
            time.sleep(0.1)
        self.stop()
        raise AssertionError(self.log.read_text())

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        for context in self.contexts:
            context.close()
        self.stop()

    def call(self, route, body=None, token=TOKEN):
        """The status and the JSON of one of our routes."""
        headers = {"X-Hermes-Session-Token": token, "Content-Type": "application/json"}
        request = Request(f"{self.url}/api/plugins/hermes-pools/{route}", body and json.dumps(body).encode(), headers)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
                return response.status, json.load(response)
        except HTTPError as error:
            with error:
                return error.status, json.load(error)

    def open(self, place="", width=1280, height=900, **options):
        """A page that shows the tab. `place` is what follows /pools in its address."""
        page = self._new_page({"width": width, "height": height}, options)
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        page.on("request", lambda request: self.requested.append(request.url))
        page.goto(f"{self.url}/pools{place}")
        page.get_by_role("navigation", name="Views").wait_for()
        return page

    def _new_page(self, viewport, options):
        self.contexts.append(self.browser.new_context(viewport=viewport, locale="en-US", **options))
        return self.contexts[-1].new_page()


class SharedDashboard(Dashboard):
    """One dashboard and one window for test after test. It works because their homes are at one path, on the stage."""

    def __init__(self, browser, folder):
        super().__init__(None, browser)
        self.folder = folder
        self.first_process = self.process = None
        self.pages, self.unanswered = [], set()
        self.window = browser.new_context(locale="en-US")
        self.blank_page = self.window.new_page()  # Keeps the window open.

    def begin_test(self, machine):
        is_same_home = self.machine and self.machine.environment == machine.environment
        is_undisturbed = self.process and self.process is self.first_process and self.process.poll() is None
        self.machine, self.script_errors, self.requested = machine, [], []
        if is_same_home and is_undisturbed:
            self.process.send_signal(signal.SIGCONT)
            return
        if self.process:
            self.stop()
        self.__enter__()
        self.first_process = self.process

    def end_test(self):
        """Let the dashboard finish its work in this test's home, and make the browser forget the test."""
        deadline = time.monotonic() + 30
        while self.unanswered and time.monotonic() < deadline:
            self.blank_page.wait_for_timeout(20)
        if self.unanswered:
            self.stop()
        for each in (*self.pages, *self.contexts):
            each.close()
        self.pages, self.contexts, self.unanswered = [], [], set()
        session = self.window.new_cdp_session(self.blank_page)
        session.send("Storage.clearDataForOrigin", {"origin": self.url, "storageTypes": "all"})
        session.detach()
        # Hermes' own background work would make the home's folders again while the stage swaps them.
        self.process.send_signal(signal.SIGSTOP)

    def close(self):
        self.window.close()
        if self.process:
            self.stop()

    def _new_page(self, viewport, options):
        """A test's second page, and one with options, gets a window and a storage of its own."""
        if self.pages or options:
            page = super()._new_page(viewport, options)
        else:
            page = self.window.new_page()
            page.set_viewport_size(viewport)
        page.on("request", lambda request: self.unanswered.add(request))
        page.on("requestfinished", lambda request: self.unanswered.discard(request))
        page.on("requestfailed", lambda request: self.unanswered.discard(request))
        self.pages.append(page)
        return page
