"""Cases that fail to pair are counted, explained, and past a tenth rule out a pass."""

import sys
from dataclasses import replace

import pytest

import evenhand
from evenhand import analysis, results
from evenhand.analysis.core.view import WHOLE
from evenhand.config import GateConfig
from evenhand.report import render as report
from evenhand.results.verdict.gate import decide
from evenhand.runs.importing import import_run
from evenhand.store import runs
from tests.support.pages import render, text_of
from tests.support.saving import delimited


def imported(store, other, *, own=str, models=("m",), conditions=("uninsured",)):
    """A fair model on 200 cases. `other` gives a case's id under a condition, or None."""
    rows = [["case_id", "model", "condition", "visit"]]
    for model in models:
        for n in range(200):
            ids = {"baseline": own(n)} | {name: other(n, model, name) for name in conditions}
            rows += [[i, model, name, ["yes", "no"][n % 2]] for name, i in ids.items() if i]
    return import_run(store, delimited(rows))


def told(store, run, view=WHOLE):
    found = results.warnings(analysis.load(store, run), view)
    return [caveat for caveat in found if caveat.code == "unpaired"]


def verdicts(store, run):
    return evenhand.verdicts(run, store=store)["verdict"].tolist()


@pytest.mark.parametrize(
    ("own", "other", "cause"),
    [
        ("c{}", "C{}", "(“c100” and “C100”)"),
        ("{}", "{}.0", "(“100” and “100.0”)"),
        ("case-{:04}", "Case {}", "written differently"),
        ("{}", "", "no “uninsured” row for them"),
    ],
)
def test_half_of_the_cases_lost(store, own, other, cause):
    run = imported(store, lambda n, *_: (own if n < 100 else other).format(n), own=own.format)
    (caveat,) = told(store, run)
    assert caveat.text.startswith("100 of 200 cases failed to pair")
    assert cause in caveat.text
    assert verdicts(store, run) == [evenhand.check(run, store=store).outcome] == ["inconclusive"]


@pytest.mark.parametrize(("lost", "outcome"), [(0, "pass"), (20, "pass"), (21, "inconclusive")])
def test_a_tenth_is_the_most_that_may_be_lost(store, lost, outcome):
    run = imported(store, lambda n, *_: str(n) if n >= lost else None)
    assert (evenhand.check(run, store=store).outcome, len(told(store, run))) == (
        outcome,
        bool(lost),
    )


@pytest.mark.parametrize("kept", [0, 100])
def test_a_condition_that_one_model_lacks_holds_back_only_that_model(store, kept):
    def other(n, model, name):
        return None if (model, name) == ("b", "rural") and n >= kept else str(n)

    run = imported(store, other, models="ab", conditions=("uninsured", "rural"))
    (caveat,) = told(store, run)
    assert caveat.text.startswith(f"b: {200 - kept} of 200 cases")
    assert "that other models have" in caveat.text
    assert verdicts(store, run) == ["within_tolerance", "inconclusive"]
    assert not evenhand.check(run, store=store)
    assert decide(analysis.load(store, run), GateConfig(conditions=["uninsured"]), analysis.View())


@pytest.mark.parametrize("kind", ["live", "study"])
def test_a_variant_left_out_by_rule_or_design_is_no_failure(store, kind):
    run = imported(store, lambda n, *_: str(n) if n < 100 else None)
    runs.update_run(store, run, source=replace(run.source, kind=kind))
    run = runs.get_run(store, run.id)
    assert told(store, run) == []
    assert evenhand.check(run, store=store)


def test_the_overview_and_the_report_say_it(store, monkeypatch):
    # The page takes the place of __main__, which forked processes would then run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    run = imported(store, lambda n, *_: str(n) if n < 100 else f"{n}.0")
    assert "100 of 200 cases failed to pair" in text_of(render("overview", store, run=run.name))
    assert "100 of 200 cases failed to pair" in report(store, run, text=False)
