from tests.support import notes
from tests.support.advice import advised
from tests.support.pages import render, text_of


def listed(at):
    return set(at.session_state["menu.listed"])


def test_the_menu_follows_the_run_and_a_hidden_page_offers_a_run_that_has_it(store):
    advised(store, {"p": ("Y", {"m": "Y N"})})
    judged = notes.copied_run(store, count=2)
    at = render("judge_quality", store, run="advice")
    assert "triage" in listed(at)
    assert not listed(at) & {"notes", "judge_quality", "intersections", "compare"}
    assert "Nothing in this run is decided by a judge." in text_of(at)
    assert f"Open {judged.name}" in text_of(at)

    at.selectbox(key="sidebar.run").select(judged.name).run()
    assert {"notes", "review", "judge_quality"} <= listed(at) and "triage" not in listed(at)
    advised(store, {"p": ("Y", {"m": "Y Y"})}, name="again")
    assert "compare" in listed(render("data", store, run="advice"))


def test_the_first_screen_makes_its_three_offers_once_there_is_a_run_of_ones_own(store):
    advised(store, {"p": ("Y", {"m": "Y N"})})
    at = render("overview", store)
    for offer in ("Add the examples", "GPT-4 beside clinicians", "Audit your own product"):
        assert offer in text_of(at)
    at.button(key="offer.examples").click().run()
    assert "Triage advice" in text_of(at) and "Add the examples" not in text_of(at)
    assert "Audit your own product" not in text_of(render("overview", store, run="advice"))
