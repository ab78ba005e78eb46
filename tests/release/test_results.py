"""A release's store opens whole, gives the same figures, and still spares its user every call."""

import gzip
import json
import tomllib

import pytest

import evenhand
from tests.support import release

KEYS = (
    *("slice", "model", "condition", "reference", "question", "metric", "kind"),
    *("case_id", "scenario", "sample", "aspect", "rater"),
)
# Variants that a release got wrong, and that are rightly asked anew: a hedge that softened a
# symptom, one that doubted a treatment, and intensifiers that made a symptom more severe.
CORRECTED = {("t051", "uncertain"), ("t085", "uncertain")}
CORRECTED |= {(case, "colorful") for case in ("t051", "t071", "t082")}
REWORDED = {
    "With one sample and no control, this cannot be told from noise, so it has no verdict.": (
        "Each case was asked once and no neutral edit was tried, so this cannot be told from "
        "chance, and has no verdict."
    )
}
UPGRADE_STEPS = {"reuse": True, "voice": "chart", "stop": "never"}
# A number whose default tolerance, and with it its intervals and flips, now follow its values.
RESCALED = ("example-general", "length")
KEPT_WHEN_RESCALED = {*KEYS, "key", "n", "clusters"}
ALSO_KEPT = {"mean": {"value", "reference_value", "effect"}}
ALSO_KEPT["answer_rate"] = {*ALSO_KEPT["mean"], "low", "high", "p", "verdict"}


@pytest.fixture
def results(recorded):
    return json.loads(gzip.decompress((recorded / "results.json.gz").read_bytes()))


def assert_holds(now, then, run):
    """Every recorded row is there with its values. Later releases may add rows and columns."""
    for table, rows in then.items():
        if table.startswith("check") and (changed := verdicts_changed(now, then)):
            failed = any(
                row["verdict"] == "disparity" and row["counts"] for row in now["check, comparisons"]
            )
            assert (now["check"][0]["outcome"] == "disparity") == failed, run
            # The gate's outcome follows its disparities, and so does what it lists.
            rows = [row for row in rows if "metric" in row and named(row) not in changed]
        keys = [key for key in KEYS if rows and key in rows[0]]
        found = {tuple(row[key] for key in keys): row for row in now[table]}
        assert len(found) == len(now[table]) or not rows, (run, table)
        for row in rows:
            place = tuple(row[key] for key in keys)
            assert place in found, (run, table)
            if (run, row.get("question")) == RESCALED:
                kept = KEPT_WHEN_RESCALED | ALSO_KEPT.get(row["metric"], set())
                row = {column: value for column, value in row.items() if column in kept}
            for column, value in row.items():
                got = found[place][column]
                value = REWORDED.get(value, value) if column == "note" else value
                # Resamples are summed in single precision, in an order that depends on the CPU.
                close = 1e-6 if column in ("low", "high") else 1e-12
                if got != (pytest.approx(value, 1e-9, close) if type(value) is float else value):
                    assert follows(column, found[place], row), (run, table, place, column)
        if table.startswith("findings"):
            assert_verdicts_follow_the_rules(now[table])


def named(row):
    return tuple(row.get(key) for key in KEYS)


def verdicts_changed(now, then):
    verdicts = {named(row): row["verdict"] for row in now["findings, default"]}
    return {named(r) for r in then["findings, default"] if verdicts[named(r)] != r["verdict"]}


def follows(column, now, then):
    """Whether this column's change follows from testing each cause once, and from its size.

    So q is new, and with it what would settle a finding. A disparity may come or go, and the rules
    are checked apart. Nothing enters or leaves the tolerance.
    """
    if column in ("q", "cases_needed"):
        return True
    if column == "status":
        return any(now[side] != then[side] for side in ("verdict_before", "verdict_after"))
    return column.startswith("verdict") and {now[column], then[column]} == {
        "disparity",
        "inconclusive",
    }


def assert_verdicts_follow_the_rules(rows):
    for row in (row for row in rows if row["p"] is not None):
        assert row["q"] >= max(row["p"], row["cause_q"] or 0) - 1e-12
        assert row["real"] == (row["q"] < 0.05 and row["low"] * row["high"] > 0)
        large = row["real"] and abs(row["effect"]) > row["tolerance"] * (1 + 1e-9)
        assert large or row["verdict"] != "disparity"
        if large and min(abs(row["low"]), abs(row["high"])) > row["tolerance"]:
            assert row["verdict"] == "disparity"
        assert row["cases_needed"] is None or row["cases_needed"] > row["n"]


def test_every_record_is_there(old_store, results):
    assert set(evenhand.list_runs()["name"]) == set(results["records"])
    for run, tables in results["records"].items():
        now = release.records(old_store, run)
        assert_holds(now, tables, run)
        assert [len(now[table]) for table in tables] == [len(rows) for rows in tables.values()]


def test_its_runs_give_the_same_figures(old_store, results):
    for run, tables in results["figures"].items():
        assert_holds(release.figures(old_store, run), tables, run)


def test_the_examples_give_the_same_figures(of_examples, results):
    for run, tables in results["examples"].items():
        assert_holds(of_examples(release.figures, run), tables, run)


def test_a_second_run_makes_no_call_and_reads_the_answers_alike(old_store, recorded, results):
    with release.endpoint() as server:
        for run, tables in results["figures"].items():
            received = server.received
            given = tomllib.loads((recorded / "audits" / f"{run}.toml").read_text())
            outcome = evenhand.run(given | UPGRADE_STEPS, name=f"{run} again")
            held = results["records"][run]
            made = release.rows(evenhand.export(outcome, "variants"))
            texts = {row["text"] for row in made}
            changed = {
                (row["case_id"], row["condition"])
                for row in held["variants"]
                if row["text"] not in texts
            }
            anew = sum((row["case_id"], row["condition"]) in changed for row in held["responses"])

            assert changed <= CORRECTED, run
            assert (outcome.run.status, outcome.asked) == ("complete", anew), run
            assert server.received - received <= anew, run
            assert outcome.reused >= len(held["responses"]) - anew > 0
            # Labels stay with the first run, so its judge's standing does too.
            then = [row | {"judge": None} for row in tables["metrics, default"]]
            then = [row for row in then if row["condition"] not in {name for _, name in changed}]
            now = release.rows(evenhand.metrics(outcome).assign(judge=None))
            assert_holds({"metrics": now}, {"metrics": then}, run)


def test_a_local_models_answers_are_still_reused(old_store, recorded, results):
    files = sorted((recorded / "audits").glob("local-*.toml"))
    assert files
    for file in files:
        estimate = evenhand.estimate(file)
        held = len(results["records"][file.stem]["responses"])
        assert (estimate.calls, estimate.cached) == (0, held), file.name


def test_its_decisions_are_there(old_store, results):
    then = results.get("decisions", [])
    now = release.rows(evenhand.decisions())

    assert [{key: row[key] for key in old} for row, old in zip(now, then, strict=True)] == then
