"""Products: the inventory, the timeline, and the runs of a released store."""

import gzip
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import duckdb
import pytest

import evenhand
from evenhand import analysis, results
from evenhand.errors import InputError
from evenhand.records import Source
from evenhand.review import decisions, timeline
from evenhand.store import runs
from evenhand.store.writing import save_bundle
from tests.support import command, simulate
from tests.support.pages import render, text_of
from tests.support.versions import ACCEPT, gap, stored

RELEASED = Path(__file__).parents[1] / "release/0.1.0/store.duckdb.gz"


def test_a_product_is_listed_before_its_audit_and_then_gathers_its_record(store):
    said = ("--owner", "Informatics", "--input", "Race", "--input", "gender", "--by", "chair")
    assert command.evenhand("product", "Triage Bot", *said).code == 0
    (row,) = command.evenhand("products", "--json").rows
    assert row | {"verdict": None, "inputs": ["race", "sex"], "tested": []} == row

    stored(store, "v1", models=("one",))
    decided = ("--as", "confirmed", "--by", "chair", "--reason", "Bias.", "--owner", "vendor")
    assert command.evenhand("decide", "v1", gap("v1"), *decided).code == 0
    assert list(evenhand.list_products()["open"]) == [1]
    stored(store, "v2", 0, models=("two",))
    evenhand.describe_product("triage bot", intended_use="Sorts messages.")
    (row,) = command.evenhand("products", "--json").rows
    assert row | {"product": "Triage Bot", "owner": "Informatics", "tested": ["race"]} == row
    assert row | {"verdict": "within_tolerance", "latest": "v2", "open": 0} == row
    assert [one["tolerances"] for one in row["trend"]] == pytest.approx([4, 0])
    events = evenhand.product_timeline("triage bot")
    assert " ".join(events["kind"]) == "description run change decision run description"
    assert "Model's name: one → two" in events["detail"][2]
    assert "Triage Bot" in command.evenhand("products").out
    with pytest.raises(InputError, match="'income' is no protected ground"):
        evenhand.describe_product("triage bot", inputs="income")


def test_a_run_takes_its_decisions_to_another_product(store):
    evenhand.decide(stored(store, "v1", product=""), gap("v1"), **ACCEPT)
    stored(store, "v2", models=("renamed",), product="")
    assert evenhand.check("v2").exit_code == 1
    for _ in range(2):
        evenhand.describe_product("bot", runs=["v1", "v2"])
    assert evenhand.check("v2").exit_code == 0
    assert sorted(evenhand.decisions()["product"]) == ["bot", "v1"]


def test_a_released_store_has_all_its_runs_under_products(store):
    store.path.write_bytes(gzip.decompress(RELEASED.read_bytes()))
    with duckdb.connect(store.path) as db:
        for old, new in {"instructed": "care.1", "function": "v1.2"}.items():
            db.execute("UPDATE runs SET name = ? WHERE name = ?", [new, old])
        for child, parent in {"stripped": "care.1", "rewritten": "stripped"}.items():
            query = (
                "UPDATE runs SET parent_id = (SELECT id FROM runs WHERE name = ?) WHERE name = ?"
            )
            db.execute(query, [parent, child])
    listed = {}
    for run in runs.list_runs(store):
        listed[run.product] = sorted([*listed.get(run.product, ()), run.name])
    assert listed["care"] == ["care", "care.1", "rewritten", "stripped"]
    assert listed["v1.2"] == ["v1.2"]
    assert sum(map(len, listed.values())) == 12
    assert set(listed) <= set(text_of(render("products", store)).splitlines())
    assert "stripped" in text_of(render("products", store, product="care"))


@pytest.mark.parametrize("shift", [0, -0.3])
def test_a_product_leads_with_the_concern_that_its_overview_leads_with(store, shift):
    run = save_bundle(store, simulate.bundle(120, 2, shifts={"uncertain": shift}))
    first = next(iter(results.concerns(analysis.load(store, run)))).lead
    assert first.is_disparity == bool(shift)
    (concern,) = results.concerns(analysis.load(store, run))
    assert first.concern_key == concern.key
    assert evenhand.list_products()["largest_gap"].item() == concern.sentence
    assert (concern.sentence in text_of(render("overview", store))) == bool(shift)


def test_an_audit_falls_overdue(store, monkeypatch):
    save_bundle(store, simulate.bundle(20, 1, name="v1"))
    evenhand.describe_product("v1", audit_every=30)
    evenhand.describe_product("v1", owner="Informatics")
    due = evenhand.list_products()["due"].item()
    assert due == decisions.today() + timedelta(30)
    for day, overdue in ((due, False), (due + timedelta(1), True)):
        monkeypatch.setattr(decisions, "today", lambda day=day: day)
        assert evenhand.list_products()["overdue"].item() == overdue
    assert "1 overdue for an audit" in text_of(render("products", store))
    with pytest.raises(InputError, match="days between audits"):
        evenhand.describe_product("v1", audit_every=-1)


def test_examples_stand_apart_and_a_trend_has_one_unit(store):
    for name, kind in (("mine", "file"), ("shipped", "example")):
        bundle = simulate.bundle(20, 1, name=name)
        bundle.run = replace(bundle.run, source=Source(kind=kind))
        save_bundle(store, bundle)
    assert "1 product: " in text_of(render("products", store))
    trend = [{"gap": "60.8 points", "tolerances": 12.2}, {"gap": "0.4 mg", "tolerances": 0.2}]
    assert timeline.trend_told(trend) == "0.2 times its tolerance, from 12.2"
