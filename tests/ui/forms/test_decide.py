"""The Decisions, Products and Review pages, without a browser."""

import evenhand
from evenhand.ui.parts import access
from tests.support.decided import HOSTILE
from tests.support.pages import render, text_of
from tests.support.versions import ACCEPT, gap, stored


def named(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def press(at, label):
    named(at.main.button, label).click().run()
    assert not at.exception
    return text_of(at)


def test_the_author_is_whoever_signed_in_and_a_viewer_writes_nothing(store, monkeypatch):
    key = gap(stored(store, "v1"))
    monkeypatch.setattr(access, "user_name", lambda: "chair@example.org")
    at = render("decisions", store, finding=key)
    named(at.radio, "Decision").set_value("justified").run()
    assert "Your name" not in text_of(at)
    assert "Give a reason" in press(at, "Record the decision")
    for label in ("Record the decision", "Harmful", "Save the set"):
        at.run()
        named(at.radio, "Decision").set_value("justified").run()
        named(at.text_area, "Reason").input("Right.")
        named(at.text_input, "The set's name").input("kept")
        before = store.path.read_bytes()
        with monkeypatch.context() as restarted:
            restarted.setenv("EVENHAND_READ_ONLY", "1")
            assert "read-only" in press(at, label)
        assert store.path.read_bytes() == before
    named(at.run().radio, "Decision").set_value("justified").run()
    named(at.text_area, "Reason").input("Right.")
    assert "The decision is recorded." in press(at, "Record the decision")
    assert list(evenhand.decisions()["by"]) == ["chair@example.org"]


def test_reasons_and_names_stay_text(store):
    run = stored(store, "v1", product=HOSTILE)
    key = gap(run)
    evenhand.decide(run, key, **ACCEPT | {"by": HOSTILE, "reason": HOSTILE})
    evenhand.mark_pair(run, key, "c000001", "harmful", by=HOSTILE, note=HOSTILE)
    evenhand.describe_product(HOSTILE, owner=HOSTILE, intended_use=HOSTILE, by=HOSTILE)
    pages = [("decisions", {}), ("decisions", {"finding": key})]
    for page, query in [*pages, ("products", {}), ("products", {"product": HOSTILE})]:
        at = render(page, store, **query)
        assert HOSTILE in text_of(at)
        assert not [node for node in at.main if node.type == "html" and "<img" in node.value]


def test_a_product_is_listed_in_an_empty_store(store):
    at = render("products", store)
    named(at.text_input, "Name").input("Scribe")
    named(at.multiselect, "Protected grounds that it takes as inputs").select("age")
    assert "Used but never tested: age" in press(at, "Save")
    assert list(evenhand.list_products()["product"]) == ["Scribe"]


def test_the_committees_pages_open_with_who_is_affected_and_what_waits(store):
    key = gap(stored(store, "v1"))
    listed = text_of(render("products", store))
    assert "1 product: 1 with a disparity." in listed and "less care for Black patients" in listed
    assert "This run leaves 1 concern to decide on." in text_of(render("decisions", store))
    evenhand.decide("v1", key, **ACCEPT)
    stored(store, "v2", 0)
    later = text_of(render("decisions", store, run="v2"))
    assert "nothing new to decide on. Decisions so far: 1 standing." in later
    assert "As it stood on v1: bot gave less care" in later


def test_a_clinician_reads_one_variant_and_no_answer(store):
    at = render("review", store, run=stored(store, "v1").name)
    at.main.text_input[0].input("One")
    seen = press(at, "Start")
    assert seen.count("has had a cough") == 1
    assert not any(word in text_of(at.main) for word in ("VISIT:", "bot", "baseline"))
    assert "Give one answer" in press(at, "Save")
    at.main.radio[0].set_value("yes")
    assert "1 of 100 cases read" in press(at, "Save")
    assert at.main.radio[0].value is None
    press(at, "Back")
    assert at.main.radio[0].value == "yes"
    # One read makes the clinicians a rater of one case, with no pair.
    for page in ("overview", "triage"):
        assert not render(page, store).error
