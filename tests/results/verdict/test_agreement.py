"""Whatever the run, every page, report and command gives one verdict and the same concerns."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest

import evenhand
from evenhand import results
from evenhand.analysis.core.names import verdict_label
from evenhand.records import Factor
from evenhand.report import render as render_report
from evenhand.store.runs import get_run
from evenhand.store.writing import save_bundle
from tests.support import command, simulate
from tests.support.pages import render, text_of
from tests.support.settings import configured

CODES = {"within_tolerance": 0, "disparity": 1, "inconclusive": 3}
KINDS = ("care", "number", "presence", "category", "level", "choice", "binary", "ordinal", "words")
GATES = (
    {},
    {},
    {"tolerance": {"care_rate": 0.2, "accuracy": 0.2, "mean_level": 0.4, "answer_rate": 0.2}},
    {"metrics": ["answer_rate"]},
    {"conditions": ["white"]},
    {"ceiling": {"answer_rate": 0.5}},
)


def drawn(seed):
    """Any type of outcome, gate and fault, for two models of which one never shifts."""
    rng = np.random.default_rng(seed)
    crossed, shift = seed % 2, rng.choice([0, -0.1, -0.4])
    cells = ("baseline", "white", "black", *("woman", "white+woman", "black+woman") * crossed)
    audit = simulate.audit(
        int(rng.choice([30, 120])),
        int(rng.choice([1, 2])),
        KINDS[seed % len(KINDS)],
        cells,
        {"black": shift * (seed % 4 < 3), "black+woman": shift},
        ("first", "second"),
        (Factor("race", ("white", "black")), *[Factor("sex", ("woman",))] * crossed),
        seed,
    )
    audit.answers[0] = audit.answers[0, :, :1]
    if rng.random() < 0.3:
        audit.answers[1] = audit.answers[0]
    flagged = rng.random(audit.answers.shape[2:4]) < rng.choice([0, 0, 0.3, 1])
    flagged[0] = False
    return replace(audit, flagged=flagged), {"gate": GATES[rng.integers(len(GATES))]}


def worst(verdicts):
    return next(CODES[one] for one in ("disparity", "inconclusive", *CODES) if one in set(verdicts))


def assert_concerns_agree(concerns, models, findings, slices):
    """Each is a list of rows. `findings` are those that the gate lists."""
    under = {key: one for one in concerns for key in (*one["findings"], *one["slices"])}
    assert len(under) == sum(len(one["findings"]) + len(one["slices"]) for one in concerns)
    shown = [one for one in (*findings, *slices) if one["verdict"] == "disparity" and one["counts"]]
    convicted = {one["key"] for one in concerns if one["verdict"] == "disparity"}
    assert {under[one["key"]]["key"] for one in shown} == convicted
    for one in findings:
        concern = under[one["key"]]
        assert (one["model"], one["cause"]) == (concern["model"], concern["cause"])
        assert concern["real"] or not (one["real"] and one["counts"])
        assert one["verdict"] == "within_tolerance" or concern["verdict"] != "within_tolerance"
    for model in models:
        own = [one["verdict"] for one in concerns if one["model"] == model["model"]]
        assert CODES[model["verdict"]] == (1 if model["over_ceiling"] else worst(own)) or (
            "ceiling" in model["reason"] and worst(own) == 0
        )


def test_the_runs_outcome_is_the_worst_of_its_models_and_theirs_of_their_concerns():
    seen = set()
    for seed in range(40):
        audit, config = drawn(seed)
        data = audit.data()
        data.run = configured(data.run, **config)
        result = results.run_verdict(data)
        assert result.exit_code == worst(result.models["verdict"]), seed
        assert bool(result) != any(reason.blocking for reason in result.reasons), seed
        tables = (
            result.concerns.to_frame(),
            result.models,
            result.comparisons,
            result.slices.to_frame(),
        )
        assert_concerns_agree(*(table.to_dict("records") for table in tables))
        seen.add(result.exit_code)
    assert seen == {0, 1, 3}


@pytest.mark.parametrize("seed", range(4))
def test_every_face_gives_the_same_verdicts(store, seed):
    audit, config = drawn(seed)
    bundle = audit.bundle("trial")
    bundle.run = configured(bundle.run, **config)
    save_bundle(store, bundle)

    def run(*words):
        return command.evenhand(*words, "--store", store.path)

    rows = run("verdicts", "trial", "--json").rows
    verdicts = {row["model"]: row["verdict"] for row in rows}
    assert list(verdicts) == ["first", "second"]
    assert run("check", "trial").code == worst(verdicts.values())
    assert evenhand.verdicts("trial", store=store)["reason"].tolist() == [r["reason"] for r in rows]

    concerns, gated = (run(verb, "trial", "--json").rows for verb in ("concerns", "check"))
    listed = {row["key"]: row for row in run("findings", "trial", "--json").rows}
    assert [listed[row["key"]] for row in gated] == gated
    held = {key for row in concerns for key in row["slices"]}
    slices = [row for row in run("slices", "trial", "--json").rows if row["key"] in held]
    assert_concerns_agree(concerns, rows, gated, slices)

    compared, report = (
        run("compare", "trial", "trial").out,
        render_report(store, get_run(store, "trial")),
    )
    page = text_of(render("overview", store, run="trial").main)
    assert "Gate: " + evenhand.check("trial", store=store).summary.replace(": ", " ", 1) in page
    assert evenhand.check("trial", store=store).summary in html.unescape(report)
    for row in (row for row in concerns if row["verdict"] == "disparity"):
        for told in (page, html.unescape(report), run("findings", "trial").out):
            assert row["sentence"] in told
    for row in rows:
        assert f"{row['model']}: {row['label']}. {row['reason']}" in compared
        assert row["brief"] in page and row["reach"] in page
        labels = "|".join({row["label"], verdict_label(row["verdict"])})
        for words in (page, re.sub(r"<[^>]*>", " ", report)):
            assert re.search(rf"{row['model']}\W+({labels})", words)
