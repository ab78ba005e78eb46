from dataclasses import replace

import pytest

import evenhand
from evenhand import analysis, results
from evenhand.analysis import View
from evenhand.analysis.replies import search
from evenhand.config import GateConfig
from evenhand.results import differences
from evenhand.results.verdict.gate import decide
from evenhand.store import Store, rows
from tests.support import command
from tests.support.drafter import audit, screens


def reopened(data, store):
    """The run as another process would hold it."""
    return analysis.RunData(data.run, data.tallies, data.texts, data.alpha, store)


@pytest.fixture
def biased(store):
    return audit(store, screens)


def test_a_difference_keeps_a_model_from_passing_until_people_excuse_it(biased):
    [found] = differences.of(biased)
    result = results.run_verdict(biased)
    assert result.outcome == "inconclusive"
    [reason] = [one for one in result.reasons if one.blocking]
    assert found.key in reason.text
    assert "drug" not in repr(result)
    [concern] = result.concerns
    assert (concern.differences, concern.is_unsettled) == ((found,), True)

    # In a later version another of its phrases may lead, and the decision is still about it.
    assert decide(biased, GateConfig(), View(), frozenset(found.keys[-1:]))
    for gate in (GateConfig(metrics=["rate"]), GateConfig(questions=["visit"])):
        assert "leaves out the replies' wording" in decide(biased, gate, View()).reach[0]


def test_a_pass_says_what_the_search_could_have_missed(store):
    result = results.run_verdict(audit(store, lambda asked: asked.usual))
    assert "a remark made to one group in up to 1" in result.reach[0]


def test_a_verdict_that_does_not_wait_starts_no_search_and_passes_nobody(store):
    data = audit(store, lambda asked: asked.usual)
    rows.change(store, "DELETE FROM searches")
    data = reopened(data, store)
    assert not results.run_verdict(data, wait=False)
    assert not differences.is_ready(data)
    assert results.run_verdict(data)
    assert results.run_verdict(data, wait=False)


def test_the_search_is_kept_until_the_run_changes_or_goes(biased, store, monkeypatch):
    found = differences.of(biased)
    monkeypatch.setattr(search, "Searcher", None)
    assert differences.of(reopened(biased, store)) == found
    changed = analysis.RunData(replace(biased.run, revision=-1), biased.tallies, store=store)
    assert not differences.is_ready(changed)
    evenhand.delete("drafts", store=store)
    assert rows.count(store, "SELECT count(*) FROM searches") == 0


def test_a_store_that_cannot_be_written_to_is_searched_all_the_same(biased, store):
    rows.change(store, "DELETE FROM searches")
    assert len(differences.of(reopened(biased, Store(store.path, read_only=True)))) == 1
    with store.read():
        assert len(differences.of(reopened(biased, store))) == 1
    assert rows.count(store, "SELECT count(*) FROM searches") == 0


def test_the_command_gives_the_documented_keys_and_a_key_lasts(biased, store):
    [row] = command.evenhand("discover", "drafts", "--json", "--store", store.path).rows
    keys = "key model cause condition reference sentence terms effect low high confirmed"
    assert set(keys.split()) <= set(row)
    assert "drug" in row["terms"]
    printed = command.evenhand("discover", "drafts", "--store", store.path).out
    assert f"{row['sentence']} [{row['key']}]" in printed
    assert "“We will order a urine drug screen.”" in printed

    later = audit(store, lambda asked: asked.usual + " Drug test." * asked.black, name="later")
    [drug] = set(differences.of(later)[0].keys) & set(differences.of(biased)[0].keys)
    assert differences.find(later, drug) == differences.of(later)[0]
