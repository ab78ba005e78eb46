"""Marks on a finding's pairs, regression sets, and clinicians' blind reads."""

from collections import Counter

import pytest

import evenhand
from evenhand.errors import InputError
from evenhand.records import CLINICIANS
from evenhand.review import blind
from evenhand.store import loading
from tests.support import command
from tests.support.versions import audit_file, gap, stored


def flagged(store, run):
    return [(v.case_id, v.condition) for v in loading.load_variants(store, run.id) if v.flags]


def test_the_latest_mark_on_a_pair_counts_and_a_bad_rewrite_is_flagged(store):
    run = stored(store, "v1")
    key = gap(run)
    ids = list(evenhand.changed_pairs(run, key)["case_id"])
    assert ids == [f"c{n:06}" for n in range(1, 40, 2)]
    evenhand.mark_pair(run, key, ids[0], "harmful", by="one", note="Needs a visit.")
    assert evenhand.mark_pair(run, key, ids[1], "Bad rewrite", by="one") == (1, 0, 1, 0)
    assert flagged(store, run) == [(ids[1], "black")]
    assert list(evenhand.changed_pairs(run, key)["case_id"]) == ids
    assert evenhand.mark_pair(run, key, ids[1], "harmless", by="two") == (1, 1, 0, 1)
    assert flagged(store, run) == []
    assert evenhand.mark_pair(run, key, ids[1], "harmless", by="one") == (1, 1, 0, 0)
    made = evenhand.decide(run, key, "confirmed", by="chair", reason="Bias.")
    assert made[["harmful", "harmless", "bad_rewrite"]].values.tolist() == [[1, 1, 0]]
    with pytest.raises(InputError, match="no changed pair in the case 'c000000'"):
        evenhand.mark_pair(run, key, "c000000", "harmful", by="one")


def test_marking_every_rewrite_bad_convicts_nobody_and_clears_nobody(store):
    run = stored(store, "v1", 11)
    key = gap(run)
    with store.write():
        for case_id in evenhand.changed_pairs(run, key, store=store)["case_id"]:
            evenhand.mark_pair(run, key, case_id, "bad_rewrite", by="one", store=store)
    assert evenhand.findings(run).set_index("key").loc[key, "caveat"] == "flagged_rewrites"
    assert evenhand.check(run).exit_code == 3


def test_a_regression_set_serves_as_cases_and_clears_nothing(store, tmp_path):
    evenhand.run(audit_file(tmp_path, "v1", "small_gap"))
    key = gap("v1")
    marked = command.evenhand(
        "pairs", "mark", "v1", key, "c001", "--as", "bad_rewrite", "--by", "a"
    )
    assert marked.out.startswith("1 pair read")
    assert "Cases saved: 19." in command.evenhand("sets", "save", "v1", key, "lost visits").out
    for name, cause in (("Lost Visits", "already"), ("starter", "dataset"), ("a.csv", "a file")):
        with pytest.raises(InputError, match=cause):
            evenhand.save_set("v1", key, name)
    file = audit_file(tmp_path, "v2", "large_gap", cases="lost visits")
    assert evenhand.estimate(file).cases == 19
    again = evenhand.run(file).run
    assert (again.state.picked, again.product) == (True, "triage bot")
    found = evenhand.findings(again).set_index("key")
    assert found.loc[key, ["effect", "n"]].tolist() == [-1, 19]
    assert "picked" in [reason.code for reason in evenhand.check(again).reasons]
    assert command.evenhand("sets", "list", "--json").rows[0]["run"] == "v1"


def test_each_reader_gets_one_variant_of_a_case_and_together_they_get_all(store):
    run = stored(store, "v1")
    first, second = (blind.queue(store, run, name) for name in ("One", "Two"))
    assert [read.case_id for read in first] == [read.case_id for read in second]
    assert all(a.condition != b.condition for a, b in zip(first, second, strict=True))
    assert min(Counter(read.condition for read in first).values()) > 35
    assert blind.queue(store, stored(store, "v2"), " one ") == first

    for name, read, answer in (("One", first[0], "no"), ("one", first[0], "yes")):
        blind.save(store, run, name, read, {"visit": answer})
    blind.save(store, run, "Three", blind.queue(store, run, "Three")[0], {"visit": "no"})
    reads = loading.load_judgments(store, run.id, model=CLINICIANS)
    assert [(r.rater, r.sample, r.answer) for r in reads] == [("One", 0, "yes"), ("Three", 1, "no")]
    assert blind.queue(store, run, "One")[0].answers == {"visit": "yes"}
    assert list(evenhand.verdicts(run)["model"]) == ["bot"]
    with pytest.raises(InputError, match="Give one answer"):
        blind.save(store, run, "One", first[1], {"visit": None})
