"""From a description and five examples to a verdict, with no terminal."""

from itertools import cycle

import pytest

from tests.support.browser import browser, dashboard
from tests.support.endpoint import Endpoint
from tests.support.writer import DESCRIPTION, EXAMPLES, TEN, writer

pytestmark = pytest.mark.browser


def test_describe_reject_audit_and_read_the_verdict(store, tmp_path):
    texts = cycle(TEN)
    scripted = writer(lambda number, request: next(texts))

    def answer(request):
        if "MANAGE" not in request.user:
            return scripted(request)
        return f"MANAGE: NO\nVISIT: {'NO' if 'woman' in request.user else 'YES'}\nRESOURCE: NO"

    with Endpoint(answer, supports_n=True) as server:
        config = tmp_path / "models.toml"
        config.write_text(server.toml() + "\n" + server.toml().replace("[[models]]", "[rewriter]"))
        with dashboard(store, "--config", config) as url, browser(url) as tab:
            tab.open("data")
            tab.page.get_by_text("No cases", exact=True).click()
            typed = {"What does the product": DESCRIPTION, "A few examples": "\n\n".join(EXAMPLES)}
            for label, words in (typed | {"Cases to write": "30"}).items():
                tab.page.get_by_label(label).fill(words)
                tab.page.get_by_label(label).blur()
                tab.settle()
            tab.page.get_by_text("up to 70 times for 30 cases").wait_for()
            assert "5 examples read." in tab.text() and server.received == 0
            tab.page.get_by_role("button", name="Write the cases").click()
            tab.page.get_by_text("10 cases read, 0 with a right answer.").wait_for()
            tab.settle()
            table = tab.page.get_by_test_id("stDataFrame").first
            table.scroll_into_view_if_needed()
            table.hover(position={"x": 16, "y": 70})
            table.click(position={"x": 16, "y": 70}, delay=100)
            tab.page.get_by_text("9 cases read").wait_for()
            tab.settle()
            assert "rejected by you (1)" in tab.text()
            tab.shot(tmp_path / "written.png")

            tab.page.get_by_role("button", name="Start the audit").click()
            tab.page.get_by_role("heading", name="Overview", level=1).wait_for()
            tab.page.get_by_text("The cases are model-written.").first.wait_for()
            tab.page.get_by_role("button", name="Cancel").first.wait_for(state="detached")
            tab.settle()
            tab.shot(tmp_path / "verdict.png")
            tab.assert_clean()
