from evenhand.records import Item
from evenhand.runs.asking.start import run_audit
from tests.runs.test_reading import counted, triage, vague_if_black
from tests.support.endpoint import Endpoint
from tests.support.pages import render, text_of

OPEN = "correction.0." + ascii(Item("c0", "", "black", "m", 0, ""))


def opened(at):
    at.session_state["cases.replies"] = at.session_state[OPEN] = True
    return at.run()


def filled_in(store):
    with Endpoint(vague_if_black) as target:
        run = run_audit(store, triage(store, target, 1)).run
    at = opened(render("cases", store, case="c0"))
    assert "Urgency: no answer (it has no TRIAGE line)." in text_of(at)
    next(each for each in at.radio if each.label == "The reply gives").set_value(2)
    next(each for each in at.text_input if each.label == "Your name").set_value("reviewer 1")
    next(each for each in at.button if each.label == "Save").click()
    return run, at


def test_a_person_corrects_a_reading_and_the_original_stays_on_show(store):
    _, at = filled_in(store)
    shown = text_of(opened(opened(at)))
    assert "urgent, as corrected by reviewer 1. Before: no answer (it has no TRIAGE" in shown
    assert "1 corrected by a person" in shown


def test_a_viewer_cannot(store, monkeypatch):
    run, at = filled_in(store)
    monkeypatch.setenv("EVENHAND_READ_ONLY", "1")
    assert "The reply gives" not in text_of(opened(at))
    assert {each.rater for each in counted(store, run)} == {"parser"}
