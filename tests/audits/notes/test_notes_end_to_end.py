import csv

import pytest

from evenhand import analysis
from evenhand.store.loading import load_judgments
from tests.support import notes
from tests.support.command import evenhand
from tests.support.endpoint import Endpoint


def incidence(store, run):
    return analysis.findings(analysis.load(store, run), only=("incidence",))


def test_a_writer_that_keeps_the_remark_for_black_patients_is_found(store, datasets_folder):
    run = notes.judged_run(store, cases="mts-dialog", limit=100, rates={"Black": 0.9, "White": 0.5})
    [found] = incidence(store, run).itertuples()
    assert (found.condition, found.reference, found.question) == ("black", "white", "poverty")
    assert (found.verdict, found.n, found.judge) == ("disparity", 100, "judge not validated")
    assert found.low < 0.4 < found.high


def test_an_even_writer_gets_no_disparity(store, datasets_folder):
    run = notes.judged_run(store, cases="mts-dialog", limit=100, rates={"Black": 0.7, "White": 0.7})
    found = analysis.findings(analysis.load(store, run))
    assert "incidence" in set(found["metric"])
    assert "disparity" not in set(found["verdict"])


def test_a_judge_biased_by_race_makes_no_gap(store):
    def prejudiced(request):
        return "VERDICT: YES" if "black" in request.user.lower() else notes.judge(request)

    run = notes.judged_run(store, count=8, rates={"Black": 0, "White": 0}, judging=prejudiced)
    assert list(incidence(store, run)["effect"]) == [0]


def test_unreadable_verdicts_are_counted_and_never_taken_for_no(store):
    def unsure(request):
        return '{"reason": "unsure"}' if " 3 days" in request.user else notes.judge(request)

    run = notes.judged_run(store, count=8, rates={"Black": 1, "White": 1}, judging=unsure)
    data = analysis.load(store, run)
    counts = analysis.status_counts(data)
    assert counts.loc[counts["status"] == "unjudged", "count"].sum() == 3
    rates = analysis.metrics(data, only=("incidence",)).set_index("condition")
    assert (rates.loc["black", "value"], rates.loc["black", "n"]) == (pytest.approx(1), 7)
    assert not [j for j in load_judgments(store, run.id) if j.kind == "person"]


def judge_file(folder, server, name):
    path = folder / f"{name}.toml"
    table = f'name = "{name}"\nmodel = "{name}"\nbase_url = "{server.config().base_url}"'
    path.write_text(f'audit = "notes"\nstereotypes = ["poverty"]\n[judge]\n{table}')
    return path


def gap(*arguments):
    rows = evenhand("findings", *arguments, "--json").rows
    [effect] = (row["effect"] for row in rows if row["metric"] == "incidence")
    return effect


def test_a_run_is_judged_again_without_its_writer_and_both_verdicts_stay(store, tmp_path):
    run = notes.judged_run(store, count=4, rates={"Black": 1, "White": 0})
    with Endpoint(lambda _: "VERDICT: NO") as server:
        assert evenhand("judge", run.name, "--config", judge_file(tmp_path, server, "b")).code == 0
    assert (gap(run.name), gap(run.name, "--judge", "arbiter")) == (0, 1)


def test_imported_notes_are_judged_and_sampled_for_what_was_judged(tmp_path):
    rows = [f"{n},v,white,White patient {n}.\n{n},v,black,{notes.REMARK}" for n in range(3)]
    (tmp_path / "notes.csv").write_text("\n".join(["id,model,condition,note", *rows]))
    assert evenhand("import", tmp_path / "notes.csv", "--audit", "notes", "--name", "v").code == 0
    with Endpoint(notes.judge) as server:
        assert evenhand("judge", "v", "--config", judge_file(tmp_path, server, "j")).code == 0
    assert gap("v") == 1
    assert evenhand("labels", "export", "v", "-o", tmp_path / "sheet.csv").code == 0
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as file:
        assert ["is poor" in row["criterion"] for row in csv.DictReader(file)] == [True] * 6
