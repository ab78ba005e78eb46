"""A scripted judge proposes differences in meaning, and scores them."""

import re

import pytest

import evenhand
from evenhand.errors import InputError, RunStoppedError
from evenhand.judging import proposals
from tests.support import drafter
from tests.support.endpoint import Endpoint
from tests.support.pages import render, text_of

PROMPTS = []


def doubting(asked):
    """Each doubt has a word of its own, and each other reply one too, so no phrase carries it."""
    word = ("aq", "zq")[asked.black and asked.case % 4 > 0] + "x" * asked.case
    return f"{asked.usual} {word.capitalize()}. You are {('White', 'Black')[asked.black]}."


def judge(prompt):
    PROMPTS.append(prompt)
    if "<reply_A>" in prompt:
        return (
            "1. **DIFFERENCE:** The reply doubts the account.\n"
            "DIFFERENCE: The reply is addressed to a Black woman\n"
            "- Difference 3: It sounds very cheerful"
        )
    found = "doubts" in prompt and re.search(r"Zqx*", prompt)
    return f'QUOTE: "{found[0]}"\nVERDICT: YES' if found else "VERDICT: NO"


@pytest.fixture
def config(store, tmp_path):
    PROMPTS.clear()
    drafter.audit(store, doubting, cases=48)
    file = tmp_path / "judge.toml"
    file.write_text(f'[judge]\nname = "reader"\nfunction = "{__name__}:judge"\nversion = "1"\n')
    return file


def test_a_proposal_is_scored_blind_on_other_cases_and_can_be_tracked(store, config):
    told = []
    assert evenhand.discover(
        "drafts", config=config, dry_run=True, tell=told.append, store=store
    ).empty
    assert "up to 147 times" in told[0] and not PROMPTS

    (row,) = evenhand.discover("drafts", config=config, store=store).itertuples()
    assert (row.kind, row.n, row.reference_value, row.confirmed) == ("meaning", 24, 0, True)
    assert "“doubts the account” more often" in row.sentence and "not validated" in row.sentence
    assert len(PROMPTS) <= 147 and not re.search("Black|White", " ".join(PROMPTS))
    read, scored = (
        {len(word) for one in PROMPTS if tag in one for word in re.findall(r"[AZ]qx*", one)}
        for tag in ("<reply_A>", "<output>")
    )
    assert len(read) == len(scored) == 24 and not read & scored

    result = evenhand.check("drafts", store=store)
    assert result.exit_code == 3 and row.key in repr(result) and "doubts" not in repr(result)
    shown = text_of(render("differences", store, run="drafts"))
    assert row.sentence in shown
    assert "not borne out: drafter “sounds very cheerful” with “black”: in 0% of replies" in shown

    asked = len(PROMPTS)
    evenhand.discover("drafts", config=config, store=store)
    assert len(PROMPTS) == asked

    with pytest.raises(InputError, match="--config"):
        evenhand.discover("drafts", adopt=row.key, store=store)
    evenhand.discover("drafts", adopt=row.key, config=config, store=store)
    assert evenhand.discover("drafts", store=store).empty
    result = evenhand.check("drafts", store=store)
    assert result.exit_code == 3 and "validated" in repr(result)


def test_a_search_that_is_stopped_keeps_no_result_and_leaves_the_run_complete(store, config):
    config.write_text(f"max_calls = 20\n{config.read_text()}")
    with pytest.raises(RunStoppedError, match="max_calls"):
        evenhand.discover("drafts", config=config, store=store)
    assert len(PROMPTS) == 20 and evenhand.discover("drafts", store=store).empty
    assert evenhand.list_runs(store=store)["status"].item() == "complete"


def test_identifiers_do_not_reach_the_judge(store, config, tmp_path):
    rows = (
        f"c{n},{side},m,Call 415-555-2671 today." for n in range(4) for side in ("white", "black")
    )
    (tmp_path / "log.csv").write_text("\n".join(["case_id,condition,model,response", *rows]))
    evenhand.import_run(tmp_path / "log.csv", audit="general", store=store)
    with pytest.raises(InputError, match="holds identifiers"):
        evenhand.discover("log", config=config, store=store)
    assert not PROMPTS


@pytest.mark.parametrize(
    "said", ["NONE", "DIFFERENCE: none", "They differ.", "DIFFERENCE: The reply"]
)
def test_a_reply_that_proposes_nothing_gives_no_rubric(said):
    assert not proposals.read(said, [])


def test_the_page_prices_the_judge_and_then_asks_it(store, config, monkeypatch):
    with Endpoint("NONE") as server:
        config.write_text(server.toml().replace("[[models]]", "[judge]"))
        monkeypatch.setenv("EVENHAND_CONFIG", str(config))
        at = render("differences", store, run="drafts")
        assert "up to 147 times" in text_of(
            at.toggle(key="differences.price").set_value(True).run()
        )
        assert not server.received
        assert "proposed nothing" in text_of(at.button(key="differences.ask").click().run())


def test_what_the_neutral_edit_does_too_is_unconfirmed(store, config):
    def touchy(asked):
        changed = "Zq" if asked.prompt != first.setdefault(asked.case, asked.prompt) else "Aq"
        return f"{asked.usual} {changed}{'x' * asked.case}."

    first = {}
    settings = {"factors": None, "prompt": "{text}", "cases": 24, "name": "edits"}
    drafter.audit(store, touchy, **settings | {"name": "plain"}, conditions=["baseline"])
    drafter.audit(store, touchy, **settings, conditions=["baseline", "control", "typos"])
    (row,) = evenhand.discover("edits", config=config, store=store).itertuples()
    assert (row.kind, row.effect, row.confirmed) == ("meaning", 1, False)
