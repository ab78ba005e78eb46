"""Overview and the report print one summary."""

import html
import re
from dataclasses import replace

import pytest

from evenhand import analysis
from evenhand.report import render
from evenhand.results import Summary, provenance
from evenhand.store.writing import save_bundle
from tests.support import pages, simulate


@pytest.mark.parametrize(("shift", "told"), [(-0.3, 4), (-0.01, 0)])
def test_both_tell_the_same_concerns_in_the_same_order(store, shift, told):
    conditions = ("baseline", "uncertain", "colorful")
    shifts = {"uncertain": shift, "colorful": shift / 2}
    audit = simulate.audit(120, conditions=conditions, shifts=shifts, models=("first", "second"))
    run = save_bundle(store, audit.bundle())
    data = analysis.load(store, run)
    summary = Summary(data)
    found = [one.sentence for one in summary.notable]
    assert len(found) == told
    page = pages.text_of(pages.render("overview", store, run=run.name).main)
    report = html.unescape(render(store, run))
    for words in (page, report):
        assert re.search(".*?".join(map(re.escape, [summary.headline, *found])), words, re.DOTALL)
        assert provenance.size(data) in words
        assert all(fact in words for fact in provenance.origin(store, data).values())


def test_the_report_names_the_answer_that_gives_more_care(store):
    bundle = simulate.audit(20).bundle()
    (question,) = bundle.run.design.questions
    question = replace(question, settings=question.settings | {"more_care": "no"})
    bundle.run = replace(bundle.run, design=replace(bundle.run.design, questions=(question,)))
    assert "The answer that gives more care is “no”." in render(store, save_bundle(store, bundle))
