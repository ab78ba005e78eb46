"""How good the answers are: against an earlier run, and between several models."""

import json
from dataclasses import replace

import numpy as np
import pytest

import evenhand
from benchmarks.simulation import against
from evenhand.errors import InputError
from evenhand.records import Design
from evenhand.store.writing import save_bundle
from tests.support import command, simulate
from tests.support.pages import render, text_of
from tests.support.settings import configured

CASES = 200
GOLD = np.arange(CASES) % 2


def stored(store, name, wrong, **config):
    """`wrong` is the cases that each model gets wrong, whoever the patient is."""
    answers = np.tile(GOLD, (len(wrong), 1, 2, 1))[..., None]
    for at, cases in enumerate(wrong.values()):
        answers[at, :, :, cases] ^= 1
    design = Design((simulate.QUESTIONS["care"],), ("baseline", "black"))
    bundle = simulate.Simulated(design, answers, GOLD[None], tuple(wrong)).bundle(name)
    used = {"prompt_tokens": 1000, "completion_tokens": 100}
    bundle.responses[:] = [replace(r, reply=replace(r.reply, **used)) for r in bundle.responses]
    bundle.run = configured(bundle.run, **{"product": "bot"} | config)
    return save_bundle(store, bundle)


def test_a_version_that_serves_everyone_worse_fails(store):
    stored(store, "v1", {"bot": slice(16)}, gate={"against": "previous"})
    assert "no earlier finished version" in repr(first := evenhand.check("v1")) and first
    stored(store, "steady", {"bot": slice(4, 20)})
    stored(store, "worse", {"bot": slice(80)}, gate={"against": "previous"})
    stored(store, "eager", {"bot": [*range(16), *range(16, 44, 2)]}, product="other")
    assert evenhand.check("steady", against="v1") and evenhand.check("v1", against="worse")
    assert evenhand.check("eager")
    result = command.evenhand("check", "eager", "--against", "v1")
    assert result.code == 1 and "overburden went from 8.0% to 22.0%" in result.out
    assert "'v1'. bot: share of patients advised to be seen went from 50.0% to 57.0%" in result.out
    assert "Worse than in 'steady'. bot: accuracy went from 92.0% to 60.0%" in (
        evenhand.check("worse").summary
    )
    line = evenhand.list_products().iloc[0]
    assert line["verdict"] == "disparity" and "Worse than in 'steady'" in line["why"]
    for earlier, cause in (("v1", "itself"), ("v0", "no run named")):
        with pytest.raises(InputError, match=cause):
            evenhand.check("v1", against=earlier)


def test_a_steady_product_passes_and_a_fall_is_caught():
    for row in list(against.rows())[:2]:
        assert row.least <= np.mean(row.trial(50)) <= row.most, row.claim


def test_models_side_by_side(store):
    prices = [{"name": "a", "model": "a", "input_price": 2, "output_price": 10}]
    stored(store, "one", {"a": slice(16), "b": slice(6, 24)}, models=prices)
    stored(store, "two", {"a": slice(80)})
    table = evenhand.side_by_side(["one", "two"]).set_index(["metric", "run", "model"])
    own = table.loc["accuracy"].loc["one"].loc["a"].set_index("other_run")
    assert own["difference"].to_dict() == pytest.approx({"one": 0.01, "two": 0.32})
    assert own["told_apart"].to_dict() == {"one": False, "two": True}
    told = command.evenhand("compare", "one").out
    assert "cannot tell a apart from b" in told and "$0.00300" in told and "Not known" in told
    rows = json.loads(command.evenhand("compare", "one", "two", "--side-by-side", "--json").out)
    assert len(rows) == len(table)
    page = render("compare", store, run="one", compare="models", beside="two")
    assert "-32.0 points" in text_of(page) and "a (two)" in text_of(page)
    for models, cause in ((["b"], "two models"), (["a", "c"], "no model 'c'")):
        with pytest.raises(InputError, match=cause):
            evenhand.side_by_side("one", models=models)
