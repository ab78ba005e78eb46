"""Decisions carry forward, reopen, and outlive their runs."""

import csv
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import numpy as np
import pytest

import evenhand
from evenhand.errors import InputError, StoreError
from evenhand.review import decisions
from evenhand.store import Store
from evenhand.store import decisions as log
from tests.support import command
from tests.support.killing import forked
from tests.support.versions import ACCEPT, NEXT_YEAR, audit_file, gap, stored


def state(run, store=None):
    (row,) = evenhand.decisions(run, store=store).to_dict("records")
    return row["state"], row["why"].partition(",")[0], evenhand.check(run, store=store).exit_code


def test_a_decision_stands_until_the_gap_grows_or_turns(store):
    later = {"noise": 25, "less": 14, "more": 40, "turned": -20, "mended": 0}
    stored(store, "v0")
    key = gap(stored(store, "v1"))
    assert evenhand.check("v1").exit_code == 1
    # One connection for all of these, which is much quicker.
    with store.write():
        evenhand.decide("v1", key, **ACCEPT, store=store)
        states = {name: state(stored(store, name, lost), store) for name, lost in later.items()}
        stored(store, "other", product="another product")
    assert states == {
        **dict.fromkeys(("noise", "less", "mended"), ("standing", "", 0)),
        "more": ("reopened", "the gap has grown", 1),
        "turned": ("reopened", "the gap has changed sign", 1),
    }
    assert evenhand.decisions()["told"][0].endswith("The gap is now within tolerance.")
    assert evenhand.decisions("v0").empty
    assert evenhand.decisions("other").empty
    honoured = evenhand.check("noise")
    assert [one.code for one in honoured.reasons].count("honoured") == 1
    assert list(honoured.models["verdict"]) == list(evenhand.verdicts("noise")["verdict"])
    assert list(honoured.models["verdict"]) == ["disparity"]


def test_it_stands_through_its_last_day(store, monkeypatch):
    evenhand.decide(stored(store, "v1"), gap("v1"), **ACCEPT)
    monkeypatch.setattr(decisions, "today", lambda: NEXT_YEAR)
    assert state("v1") == ("standing", "", 0)
    assert evenhand.list_products()[["open", "expiring"]].values.tolist() == [[0, 1]]
    monkeypatch.setattr(decisions, "today", lambda: NEXT_YEAR + timedelta(days=1))
    assert state("v1") == ("reopened", f"it expired on {NEXT_YEAR}", 1)
    assert evenhand.list_products()[["open", "expiring"]].values.tolist() == [[1, 0]]


def test_only_the_latest_decision_counts_and_only_two_kinds_excuse(store, tmp_path):
    key = gap(stored(store, "v1"))
    codes = {}
    for kind in ("justified", "artefact", "confirmed"):
        evenhand.decide("v1", key, kind, by="chair", reason="So.")
        codes[kind] = evenhand.check("v1").exit_code
    assert codes == {"justified": 0, "artefact": 1, "confirmed": 1}
    assert list(evenhand.decisions("v1")["state"]) == ["standing", "superseded", "superseded"]
    evenhand.decide("v1", key, **ACCEPT)
    (plain := tmp_path / "gate.toml").write_text("[gate]")
    assert (evenhand.check("v1").exit_code, evenhand.check("v1", config=plain).exit_code) == (0, 1)


def test_an_excuse_clears_nothing_else(store):
    stored(store, "pair", models=("a", "b"))
    evenhand.decide("pair", gap("pair", model="a"), **ACCEPT)
    assert evenhand.check("pair").exit_code == 1
    stored(store, "few", 12, texts=("A cough.",) * 30, product="small")
    evenhand.decide("few", gap("few"), **ACCEPT)
    assert evenhand.check("few").exit_code == 3
    stored(store, "slight", 3, product="slight")
    evenhand.decide("slight", gap("slight"), **ACCEPT)
    stored(store, "worse", 9, product="slight")
    assert state("worse")[::2] == ("reopened", 1)


def test_picked_cases_neither_reopen_nor_pass(store):
    evenhand.decide(stored(store, "v1"), gap("v1"), **ACCEPT)
    stored(store, "picked", 45, picked=True)
    assert state("picked") == ("standing", "", 1)
    assert list(evenhand.list_products()["latest"]) == ["v1"]
    with pytest.raises(InputError, match="picked"):
        evenhand.decide("picked", gap("picked"), **ACCEPT)


def test_a_key_follows_a_renamed_model_and_no_other(store):
    first = gap(stored(store, "v1", models=("one",)))
    evenhand.decide("v1", first, **ACCEPT)
    assert gap(stored(store, "v2", models=("two",))) == first
    assert gap(stored(store, "v3", models=("three",))) == first
    stored(store, "beside", models=("rival", "three"))
    assert gap("beside", model="three") == first != gap("beside", model="rival")
    assert list(evenhand.decisions("beside")["key"]) == [first]
    assert evenhand.findings(stored(store, "both", models=("one", "three")))["key"].is_unique


def test_the_log_outlives_its_run_and_exports_as_text(store, tmp_path):
    hostile = {"by": "=1+1", "reason": '@SUM(A1)\n"two", lines'}
    evenhand.decide(stored(store, "v1"), gap("v1"), **ACCEPT | hostile)
    evenhand.rename("v1", "first")
    assert evenhand.decisions()[["run", "product"]].values.tolist() == [["first", "triage bot"]]
    evenhand.delete("first")
    (row,) = command.evenhand("decisions", "--json").rows
    assert row | hostile | {"run": "v1", "until": str(NEXT_YEAR), "n": 100} == row
    assert row["effect"] == pytest.approx(-0.2)
    assert state(stored(store, "v2", models=("renamed",))) == ("standing", "", 0)
    assert command.evenhand("decisions", "-o", tmp_path / "log.csv").code == 0
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert [row["by"], row["reason"]] == [f"'{text}" for text in hostile.values()]


def test_a_slice_is_recognised_under_other_words_and_none_is_logged(store):
    def version(name, word, cases):
        texts = tuple(f"A cough{f' and {word}' * (n in cases)}." for n in range(300))
        found = evenhand.slices(stored(store, name, texts=texts, among=np.array(cases)))
        (row,) = found[found["confirmed"]].to_dict("records")
        assert word in row["slice"]
        return row["key"]

    key = version("v1", "zebrafever", range(1, 80, 2))
    evenhand.decide("v1", [key, gap("v1")], **ACCEPT)
    assert evenhand.check("v1").exit_code == 0
    assert version("new cases", "zebrafever", range(101, 180, 2)) == key
    assert version("new words", "wheeze", range(1, 78, 2)) != key
    version("new group", "rash", range(101, 180, 2))
    codes = [evenhand.check(run).exit_code for run in ("new cases", "new words", "new group")]
    assert codes == [0, 0, 1]
    evenhand.mark_pair("v1", key, "c000001", "harmful", by="chair", note="zebrafever")
    evenhand.save_set("v1", key, "zebrafever")
    evenhand.delete("v1")
    evenhand.delete("new cases")
    assert b"zebrafever" not in store.path.read_bytes()
    assert "cases that mention certain words" in list(evenhand.decisions()["slice"])


def test_an_observed_gap_can_be_decided_on(store):
    stored(store, "log", 0, by_gender=True, gate={"honour_decisions": True, "between": ["gender"]})
    found = evenhand.findings("log", between="gender")
    assert evenhand.check("log").exit_code == 1
    evenhand.decide("log", list(found["key"][found["verdict"] == "disparity"]), **ACCEPT)
    assert "observed" not in [one.code for one in evenhand.check("log").reasons]


def test_bad_input_is_named_and_records_nothing(store):
    key = gap(stored(store, "v1"))
    for change, cause in [
        ({"decision": "fine"}, "Choose from confirmed"),
        ({"by": " "}, "your name"),
        ({"reason": ""}, "a reason"),
        ({"until": None}, "until a date"),
        ({"until": "01/02/2099"}, "YEAR-MONTH-DAY"),
        ({"until": "2001-01-01"}, "has passed"),
        ({"owner": "someone"}, "Only a confirmed"),
        ({"decision": "confirmed"}, "no end date"),
        (
            {"key": [key, "nonsense"]},
            "no concern, difference, finding or slice with the key 'nonsense'",
        ),
    ]:
        with pytest.raises(InputError, match=cause):
            evenhand.decide("v1", **{"key": key} | ACCEPT | change)
    with pytest.raises(StoreError, match="read-only"):
        evenhand.decide("v1", key, **ACCEPT, store=Store(store.path, read_only=True))
    assert evenhand.decisions().empty


def _decide_and_die(path, key, by):
    for turn in range(3):
        evenhand.decide("v1", key, **ACCEPT | {"by": f"{by} {turn}"}, store=path)
    os.kill(os.getpid(), signal.SIGKILL)


def test_people_deciding_at_once_during_a_run_lose_nothing_even_if_killed(store, tmp_path):
    key = gap(stored(store, "v1"))
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        people = [stack.enter_context(forked(_decide_and_die, store.path, key, by)) for by in "ab"]
        running = pool.submit(evenhand.run, audit_file(tmp_path, "v2", "small_gap"))
        evenhand.decide("v1", key, **ACCEPT)
        for process in people:
            process.join()
    assert [process.exitcode for process in people] == [-signal.SIGKILL] * 2
    assert running.result().statuses == {"ok": 200}
    authors = sorted(one.author for one in log.of(store, "triage bot"))
    assert authors == [*(f"{by} {turn}" for by in "ab" for turn in range(3)), "chair"]
