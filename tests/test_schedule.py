from collections import Counter
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

from evenhand import analysis, results, schedule
from evenhand.results.verdict.looks import look
from evenhand.schedule import Look, Round, Schedule, Standing
from evenhand.stats import sequential
from tests.support import simulate
from tests.support.settings import configured


@pytest.mark.parametrize(("looks", "constant"), [(1, 1.960), (2, 2.178), (5, 2.413), (10, 2.555)])
def test_equal_looks_get_pococks_constants(looks, constant):
    level = sequential.each_look(range(1, looks + 1))
    assert NormalDist().inv_cdf(1 - level / 2) == pytest.approx(constant, abs=0.001)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(("samples", "first"), [(1, 1), (3, 1), (3, 2), (10, 10)])
@pytest.mark.parametrize("cases", [1, 399, 400, 1201, 4000])
def test_rounds_grow_to_the_full_design_and_split_no_cluster(cases, samples, first, size):
    clusters = {str(n): str(n // size) for n in range(cases)}
    ordered = [clusters[case] for case in schedule.in_order(clusters, 0)]
    rounds = schedule.rounds_for(ordered, samples, first)
    sizes = [one.answers(cases) for one in rounds]
    assert sizes == sorted(set(sizes))
    assert sizes[-1] == cases * samples
    assert rounds[0].samples == (first if len(rounds) > 1 else samples)
    for one in rounds:
        assert set(ordered[: one.cases]).isdisjoint(ordered[one.cases :])


def test_the_order_depends_on_the_seed_and_not_on_the_file():
    clusters = {str(n): str(n) for n in range(50)}
    order = schedule.in_order(clusters, 0)
    assert order == schedule.in_order(dict(reversed(clusters.items())), 0)
    assert order != schedule.in_order(clusters, 1)
    assert Counter(order) == Counter(list(clusters))


def test_a_condition_that_is_unsettled_again_goes_on_from_its_own_round():
    rounds = tuple(Round(cases, 1) for cases in (200, 400, 700, 1000))
    plan = Schedule(rounds, 0.02, {"m": {"baseline": 2, "a": 0, "b": 2}})
    standings = {"baseline": Standing("reference"), "a": Standing("open"), "b": Standing("cleared")}
    after = plan.after({"m": Look(standings, [("a", "baseline")])})
    assert (after.reached["m"], after.ended) == ({"baseline": 2, "a": 1, "b": 2}, False)
    assert plan.in_full().after({"m": Look(standings, [("a", "baseline")])}).ended


def looked_at(drawn, **gate):
    data = drawn.data()
    run = configured(data.run, gate=gate)
    data = analysis.RunData(run, data.tallies, data.texts, alpha=0.01)
    return look(data)["model"], results.run_verdict(data)


def steady(cases, conditions=("baseline", "uncertain")):
    drawn = simulate.audit(cases, 2, conditions=conditions)
    drawn.answers[:] = (np.arange(cases) < cases / 2)[:, None]
    return replace(drawn, gold=None)


def test_nothing_is_cleared_while_a_slice_could_hide_five_times_the_tolerance():
    drawn, marked = steady(1000), np.arange(1000) < 110
    drawn.answers[0, 0, 1, :20] = 0
    plain, passed = looked_at(drawn)
    assert (plain.standings["uncertain"].state, passed.outcome) == ("cleared", "pass")

    # The twenty who lose their visit are among the tenth with chest pain: too few to convict.
    worded = replace(drawn, texts=simulate.messages(np.random.default_rng(0), marked))
    held, result = looked_at(worded)
    assert (held.standings["uncertain"].state, result.outcome) == ("open", "inconclusive")
    assert [one.code for one in result.reasons if one.blocking] == ["unbounded"]


def test_a_real_shift_that_may_yet_lie_within_tolerance_is_not_left_there():
    drawn = steady(400)
    drawn.answers[0, 0, 1, :16] = 0
    seen, result = looked_at(drawn)
    assert (result.outcome, seen.standings["uncertain"].state) == ("inconclusive", "open")


def test_a_model_that_never_varies_has_nothing_cleared():
    drawn = steady(400)
    drawn.answers[:] = 1
    seen, _ = looked_at(drawn)
    assert seen.standings["uncertain"].state == "open"
    assert {name for names in seen.wanting for name in names} == {"baseline", "uncertain"}


@pytest.mark.parametrize("honour", [False, True])
def test_the_control_goes_on_after_a_conviction_only_if_that_may_be_excused(honour):
    drawn = steady(100, ("baseline", "control", "uncertain"))
    drawn.answers[0, 0, 2] = 0
    seen, _ = looked_at(drawn, honour_decisions=honour)
    assert seen.standings["uncertain"].state == "convicted"
    assert any("control" in names for names in seen.wanting) == honour
