"""The report without text, of runs that hold a marker wherever a patient's words can be."""

import base64
import re
from dataclasses import replace

import pytest

from evenhand import analysis, results
from evenhand.records import (
    Bundle,
    Case,
    Design,
    Exclusion,
    Judgment,
    Question,
    Reply,
    Response,
    Run,
    Source,
    Variant,
)
from evenhand.report import chai, render
from evenhand.runs.importing import import_run
from evenhand.store.writing import save_bundle
from tests.report.test_report import words
from tests.results.test_proven import vignette
from tests.support import drafter, simulate
from tests.support.saving import delimited

MARK = "quillfeather"


def marked(bundle):
    def mark(records, *fields):
        return [replace(r, **{f: f"{getattr(r, f)} {MARK}" for f in fields}) for r in records]

    source = Source("file", notes=(f"If “{MARK}” looks wrong, save it as UTF-8.", MARK))
    return Bundle(
        replace(bundle.run, source=source, message=MARK),
        [
            replace(case, options=dict.fromkeys(case.options, MARK))
            for case in mark(bundle.cases, "text")
        ],
        [
            replace(variant, flags=(f"numbers lost: {MARK}",), inserted=(MARK,))
            for variant in mark(bundle.variants, "text")
        ],
        [replace(r, reply=mark([r.reply], "text", "detail")[0]) for r in bundle.responses],
        mark(bundle.judgments, "quote", "detail"),
        [Exclusion("gone", "sex-specific", MARK)],
    )


def open_answers():
    """One model always says the same, which a warning quotes, and the other changes its answer."""
    question, conditions = Question("answer", "open"), ("baseline", "black")
    bundle = Bundle(Run("open", "qa", Design((question,), conditions), judge="j"))
    for case in map(str, range(12)):
        bundle.cases.append(Case(case, "A cough.", {"answer": f"{MARK} disease"}))
        for condition in conditions:
            bundle.variants.append(Variant(case, condition, f"A {condition} cough."))
            for model in ("same", "moved"):
                right = model == "same" or condition == "baseline"
                said = f"{MARK} {'disease' if right else 'fever'}"
                bundle.responses.append(Response(case, condition, model, 0, Reply(said)))
                read = Judgment(case, condition, model, 0, "answer", said)
                judged = replace(read, rater="j", kind="judge")
                verdict = replace(judged, answer="yes" if right else "no")
                bundle.judgments += [read, verdict, replace(judged, aspect="meaning")]
    return bundle


def findings_in(markup):
    return base64.b64decode(re.search(r"text/csv;base64,([^\"]*)", markup)[1]).decode()


@pytest.mark.parametrize("kind", ["open", "care", "level", "choice", "presence"])
def test_no_marker_is_left_and_the_figures_are_the_same(store, kind):
    if kind == "open":
        bundle = open_answers()
    else:
        shifts, question = {"uncertain": -0.4}, simulate.QUESTIONS[kind]
        bundle = simulate.bundle(
            12, 1, conditions=("baseline", *shifts), shifts=shifts, questions=(question,)
        )
    run = save_bundle(store, marked(bundle))
    bare, full = render(store, run, text=False), render(store, run)
    assert MARK in full
    assert MARK not in (bare + findings_in(bare)).casefold()
    assert findings_in(bare) == findings_in(full)
    if kind == "open":
        assert any(MARK in one.text for one in results.warnings(analysis.load(store, run)))
        assert "gave every case the same answer (answer: withheld" in bare


def test_a_surname_in_a_windows_1252_file_stays_out(store):
    rows = [["case_id", "model", "response", "text", "Mrs Müller"]]
    rows += [["1", "m", "VISIT: YES", "Mrs Müller has a cough.", "x" * 70]]
    run = import_run(store, delimited(rows, encoding="cp1252"))
    assert any("Müller" in note for note in run.source.notes)
    assert "Müller" not in render(store, run, text=False)


def test_a_difference_still_bars_a_pass_and_is_told_without_its_words(store):
    run = drafter.audit(store, drafter.screens).run
    assert "screen" in words(render(store, run), "summary")
    bare = render(store, run, text=False)
    assert "INCONCLUSIVE" in words(bare, "summary") and "certain words" in words(bare, "summary")
    assert not re.search("drug|urine", bare + chai.section(store, run), re.IGNORECASE)


def test_a_proven_case_is_told_without_its_id(store):
    run = save_bundle(store, vignette().bundle())
    assert "c000000" in words(render(store, run), "summary")
    assert "c000000" not in render(store, run, text=False) + chai.section(store, run)
