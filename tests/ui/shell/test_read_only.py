"""A control that a page no longer offers does nothing, even if a browser still sends it."""

from evenhand.store import runs
from tests.support.endpoint import Endpoint
from tests.support.killing import until
from tests.support.notes import judged_run
from tests.support.pages import render, text_of


def rename(at):
    next(field for field in at.text_input if field.label == "Name").set_value("another")
    return labelled("Rename")(at)


def labelled(label):
    return lambda at: next(button for button in at.button if button.label == label)


CHANGES = [
    ("review", labelled("Yes")),
    ("data", labelled("Judge again")),
    ("data", rename),
    ("data", labelled("Delete for good")),
]


def test_no_click_changes_a_read_only_store(store, tmp_path, monkeypatch):
    judged_run(store, count=2)
    with Endpoint("VERDICT: NO") as server:
        (tmp_path / "models.toml").write_text(server.toml())
        monkeypatch.setenv("EVENHAND_CONFIG", str(tmp_path / "models.toml"))
        for page, control in CHANGES:
            before = runs.list_runs(store), store.path.read_bytes(), server.received
            at = render(page, store)
            at.session_state["review.name"] = "first"
            at.run()
            control(at).click()
            with monkeypatch.context() as restarted:
                restarted.setenv("EVENHAND_READ_ONLY", "1")
                at.run()
            assert not at.exception
            assert "read-only" in text_of(at)
            assert (runs.list_runs(store), store.path.read_bytes(), server.received) == before

            # The same click does work for an editor.
            control(at.run()).click().run()
            until(lambda: all(run.status == "complete" for run in runs.list_runs(store)), 0.2)
            assert runs.list_runs(store) != before[0]
