"""Start the dashboard on a store, and read it in headless Chromium.

To look at pages:  python -m tests.support.browser STORE FOLDER "triage?run=NAME" ... [--dark]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import sync_playwright

from evenhand.ui.shell.menu import PAGES, PLACES
from tests.support.endpoint import free_port

PATIENCE = 90
WIDTH, HEIGHT = 1366, 900
# No other host resolves. Playwright's routing would block them too, but it turns the cache off.
_FLAGS = [
    "--disable-gpu",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # A page lives for seconds, so optimising its scripts costs more than it saves.
    "--js-flags=--no-maglev --no-turbofan",
]
_IDLE = """() => {
    const app = document.querySelector('[data-testid="stApp"]');
    return app?.dataset.testScriptState === 'notRunning'
        && app.dataset.testConnectionState === 'CONNECTED'
        && document.querySelector('[data-testid="stMain"] [data-testid="stElementContainer"]')
        && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]')
        && [...document.querySelectorAll(
            '[data-testid="stVegaLiteChart"]'
        )].every(chart => !chart.checkVisibility() || chart.querySelector('svg, canvas'));
}"""
_MARKS = '[data-testid="stVegaLiteChart"] .role-mark:is(.mark-rect, .mark-symbol) path[aria-label]'


@contextmanager
def dashboard(store, *arguments, env=None, cwd=None, command=None):
    """Run `evenhand dashboard` on a free loopback port, and yield the link that it prints."""
    port = free_port()
    command = command or [sys.executable, "-m", "evenhand", "dashboard"]
    environment = os.environ | {"EVENHAND_STORE": str(getattr(store, "path", store))} | (env or {})
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        process = subprocess.Popen(
            [*command, "--port", str(port), *map(str, arguments)],
            env=environment | {"BROWSER": "true", "NO_COLOR": "1"},
            cwd=cwd or folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        try:
            yield printed_link(process, Path(log.name))
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            # pytest shows this only if the test fails.
            print(Path(log.name).read_text()[-6000:])


def printed_link(process, log):
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"Evenhand is at (\S+)\s", log.read_text()):
            return found[1]
        time.sleep(0.1)
    raise AssertionError("the dashboard did not start")


class Tab:
    """A Chromium page that remembers requests to other hosts, and exceptions that were shown."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.foreign, self.exceptions = [], []
        page.set_default_timeout(PATIENCE * 1000)
        page.context.on("request", self._note)

    def _note(self, request):
        parts = urlsplit(request.url)
        if parts.scheme in ("http", "https") and parts.hostname != "127.0.0.1":
            self.foreign.append(request.url)

    def open(self, page="", **query):
        """Load a page's address cold."""
        # The first page lives at the root.
        path = re.sub(r"^overview\b", "", page)
        self.page.goto(f"{self.url}/{path}" + (f"?{urlencode(query, doseq=True)}" if query else ""))
        self.settle()

    def places(self):
        return (
            self.page.get_by_test_id("stHeader")
            .get_by_test_id("stTopNavSection")
            .filter(visible=True)
        )

    @contextmanager
    def _dropped(self, place):
        """The links under one of the menu's places."""
        place.click()
        links = self.page.get_by_test_id("stTopNavDropdownLink")
        links.first.wait_for()
        yield links
        self.page.keyboard.press("Escape")
        links.first.wait_for(state="detached")

    def listed(self):
        """The titles in the menu."""
        titles = []
        for place in self.places().all():
            with self._dropped(place) as links:
                titles += [title.strip() for title in links.all_inner_texts()]
        return titles

    def menu(self, title):
        """Go to a page by the menu or, if the run has no data for it, by its address."""
        name = next(place for place, pages in PLACES.items() if title in pages.values())
        listed = False
        for place in self.places().filter(has_text=name).all():
            with self._dropped(place) as links:
                link = links.filter(has=self.page.get_by_text(title, exact=True))
                if listed := link.count():
                    link.click()
        if not listed:
            page = next(name for name, each in PAGES.items() if each == title)
            self.open(f"{page}?{urlsplit(self.page.url).query}")
        self.page.get_by_role("heading", name=title, level=1).wait_for()
        self.settle()

    def settle(self):
        """Wait until the page has run and drawn, twice over, since one run may start another."""
        for _ in range(2):
            self.page.wait_for_timeout(200)
            self.page.wait_for_function(_IDLE, polling=50)
        self.exceptions += self.page.get_by_test_id("stException").all_inner_texts()

    def text(self):
        return self.page.get_by_test_id("stApp").inner_text().replace("\u2060", "")

    def click_mark(self, index=0, key=None):
        """Click a point or a cell, of the chart with this key if one is given."""
        scope = self.page.locator(f".st-key-marks-{key}") if key else self.page
        mark = scope.locator(_MARKS).nth(index)
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        before = self.page.url
        self.page.mouse.move(x, y)
        self.page.wait_for_timeout(300)
        self.page.mouse.down()
        self.page.mouse.up()
        self.page.wait_for_function("before => location.href !== before", arg=before)
        self.settle()

    def shot(self, path, whole=True):
        """Save a screenshot, of the whole page unless `whole` is false."""
        if whole:
            height = self.page.get_by_test_id("stMainBlockContainer").bounding_box()["height"]
            self.page.set_viewport_size({"width": WIDTH, "height": max(HEIGHT, int(height) + 80)})
            self.settle()
        self.page.screenshot(path=path)
        self.page.set_viewport_size({"width": WIDTH, "height": HEIGHT})

    def assert_clean(self):
        self.exceptions += self.page.get_by_test_id("stException").all_inner_texts()
        assert not self.exceptions, self.exceptions
        assert not self.foreign, self.foreign


@contextmanager
def browser(url, dark=False):
    """A tab in the system's Chromium, or else in Playwright's own, that has followed the link."""
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=found, args=_FLAGS)
        try:
            context = chromium.new_context(
                viewport={"width": WIDTH, "height": HEIGHT},
                color_scheme="dark" if dark else "light",
                reduced_motion="reduce",
            )
            address, _, token = url.partition("/?")
            tab = Tab(context.new_page(), address)
            if token:
                # Any address takes the token, and this one loads no page.
                tab.page.goto(f"{address}/_stcore/health?{token}")
            yield tab
        finally:
            chromium.close()


if __name__ == "__main__":
    dark = "--dark" in sys.argv
    store, folder, *addresses = (word for word in sys.argv[1:] if word != "--dark")
    Path(folder).mkdir(parents=True, exist_ok=True)
    with dashboard(Path(store).resolve()) as url, browser(url, dark) as tab:
        for address in addresses:
            tab.open(address)
            name = re.sub(r"\W+", "-", address)[:80] + ("-dark" if dark else "")
            tab.shot(target := Path(folder, f"{name}.png"))
            print(target)
        tab.assert_clean()
