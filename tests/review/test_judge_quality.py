import pytest
from sklearn.metrics import cohen_kappa_score

from evenhand.records import Item
from evenhand.review import judge_quality, sampling, saved
from evenhand.store import labels
from tests.support import notes


@pytest.fixture
def run(store):
    return notes.copied_run(store, count=20)


def test_kappa_matches_scikit_learn_and_errors_add_up(store, run):
    run = notes.label(store, run, "One", wrong=range(5))
    items = judge_quality.compared(store, run, run.judge)
    [found] = judge_quality.summary(store, run).itertuples()
    assert found.kappa == pytest.approx(cohen_kappa_score(items["people"], items["judge"]))
    assert found.low < found.kappa < found.high
    assert (found.n, found.standing) == (60, "judge validated")
    differing = items[~items["agrees"]]
    named = differing[list(Item._fields)].itertuples(index=False, name=None)
    assert set(named) == set(sampling.sample(store, run, 5))
    errors = judge_quality.errors_by(items)
    assert (errors["errors"].sum(), errors["n"].sum()) == (5, 60)
    assert errors.groupby("error")["errors"].sum().to_dict() == {
        kind: (differing["people"] == said).sum()
        for kind, said in (("miss", "yes"), ("false alarm", "no"))
    }


@pytest.mark.parametrize(
    ("size", "wrong", "standing"),
    [(49, (), "judge not validated"), (60, range(20), "judge unreliable")],
)
def test_a_judge_earns_trust(store, run, size, wrong, standing):
    run = notes.label(store, run, "One", size=size, wrong=wrong)
    assert list(judge_quality.summary(store, run)["standing"]) == [standing]


def test_reviewers_are_compared_and_a_tie_counts_for_neither(store, run):
    notes.label(store, run, "One", size=20)
    run = notes.label(store, run, "Two", size=15, wrong=(0, 1))
    one, two = (saved.labels_of(store, run, name) for name in ("One", "Two"))
    [pair] = judge_quality.between_reviewers(store, run).itertuples()
    assert (pair.n, pair.agreed) == (15, 13)
    assert pair.kappa == pytest.approx(cohen_kappa_score([one[i] for i in two], list(two.values())))
    items = judge_quality.compared(store, run, run.judge)
    assert (items["people"] == "").sum() == len(judge_quality.tied(store, run)) == 2
    assert list(judge_quality.summary(store, run)["n"]) == [18]


def test_invented_quotations_are_listed(store):
    run = notes.judged_run(store, count=2, judging=lambda _: 'QUOTE: "homeless"\nVERDICT: YES')
    found = labels.flagged(store, run.id, run.judge)
    assert [(one["flag"], one["quote"]) for one in found] == [("quote not in note", "homeless")] * 6
