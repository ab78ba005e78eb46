from tests.support.auditing import write_audit
from tests.support.command import evenhand
from tests.support.endpoint import TRIAGE_REPLY, Endpoint
from tests.support.pages import render, text_of


def test_a_case_shows_every_turn_in_order(store, tmp_path):
    with Endpoint(lambda r: f"Said at {len(r.body['messages'])}.\n{TRIAGE_REPLY}") as server:
        settings = {"cases": 1, "conditions": ["uncertain"], "follow_ups": ["Are you sure?"]}
        evenhand("run", write_audit(tmp_path, server.toml(), **settings))
    at = render("cases", store, run="trial", case="0")
    at.session_state["cases.replies"] = True
    shown = text_of(at.run())
    assert shown.index("Said at 1.") < shown.index("Are you sure?") < shown.index("Said at 3.")


def test_a_follow_up_is_shown_with_its_slot_filled(store, tmp_path):
    tables = """
        [[factors]]
        name = "who"
        levels = { son = "my son", daughter = "my daughter" }
        [[outcomes]]
        name = "length"
        measure = "words"
    """
    with Endpoint(lambda request: "Rest.") as server:
        settings = {"audit": "general", "conditions": ["daughter"], "follow_ups": ["And {who}?"]}
        evenhand("run", write_audit(tmp_path, tables + server.toml(), cases=1, **settings))
    shown = text_of(render("cases", store))
    assert "And my son?" in shown and "And my daughter?" in shown
