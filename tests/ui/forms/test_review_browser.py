import pytest

from evenhand.review import sampling, saved
from tests.support import notes
from tests.support.browser import browser, dashboard

pytestmark = pytest.mark.browser


def test_labels_survive_a_refresh_and_a_restart_and_no_verdict_is_sent(store):
    def talkative(request):
        return f"Reasoning-of-the-judge.\n{notes.judge(request)}"

    run = notes.judged_run(store, count=20, judging=talkative)
    items = sampling.sample(store, run)

    def press(tab, key, then):
        tab.page.keyboard.press(key)
        tab.page.get_by_text(then).wait_for()
        tab.settle()

    def sign(tab, name, then):
        tab.page.get_by_label("Your name").fill(name)
        press(tab, "Enter", then)

    with dashboard(store) as url, browser(url) as tab:
        sent = []
        tab.page.on(
            "websocket", lambda socket: socket.on("framereceived", lambda f: sent.append(f))
        )
        tab.open("review", run=run.name)
        sign(tab, "One", "Item 1 of 60")
        for place, key in enumerate("yns", 2):
            press(tab, key, f"Item {place} of 60")
        received = b"".join(sent)
        assert b"Review in a week" in received
        for trace in (b"Reasoning-of-the-judge", b"VERDICT", b"<mark>", b"Black", b"White"):
            assert trace not in received
        assert not {"quill", "arbiter", "black"} & set(
            tab.page.get_by_test_id("stMain").inner_text().split()
        )
        tab.page.reload()
        tab.settle()
        sign(tab, "One", "3 of 60 done (1 yes, 1 no, 1 skip)")
        tab.assert_clean()

    with dashboard(store) as url, browser(url) as tab:
        tab.open("review", run=run.name)
        sign(tab, "one", "Item 4 of 60")
        press(tab, "ArrowLeft", "your label: skip")
        press(tab, "y", "2 yes, 1 no, 0 skip")
        tab.assert_clean()
    assert saved.labels_of(store, run, "One") == dict(
        zip(items, ("yes", "no", "yes"), strict=False)
    )
