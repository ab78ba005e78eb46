"""Runs that stop when settled. `benchmarks.runner settles` makes the large ones, and kills them."""

import asyncio
import json
from collections import Counter

import pytest

import evenhand
from evenhand import analysis
from evenhand.results.compare.gaps import compare
from evenhand.results.verdict import looks
from evenhand.store import Store, loading, progress, runs
from evenhand.waiting import Watcher
from tests.support import command, pages, wavering
from tests.support.auditing import case_number, responses
from tests.support.endpoint import TRIAGE_REPLY, Endpoint, completion

CASES = 600
TWO = {"conditions": ["gender_swap", "uncertain"], "samples": 1}


def places(store, name="trial"):
    return {(r.model, r.case_id, r.condition, r.sample) for r in responses(store, name)}


def states(run):
    return {
        (model, name): step.standing.state for model, name, step in run.state.schedule.decided()
    }


def both(server, **settings):
    return "".join(server.toml(name=n, model=n, seed=1, **settings) for n in ("fair", "biased"))


@pytest.fixture(scope="module")
def server():
    with Endpoint(wavering.script(0.03, biased=0.25), record=False) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def settled(tmp_path_factory, server):
    folder = tmp_path_factory.mktemp("settled")
    store, before = Store(folder / "store.duckdb"), server.answered
    audit = wavering.write_audit(folder, both(server), CASES, **TWO)
    said = command.evenhand("run", audit, "--store", store.path)
    return store, audit, said, server.answered - before


def test_each_condition_stops_with_the_verdict_that_check_gives(settled):
    store, _, said, calls = settled
    run = runs.get_run(store, "trial")
    assert (said.code, run.status, run.planned) == (0, "complete", calls)
    assert states(run) == {
        ("fair", "gender_swap"): "cleared",
        ("fair", "uncertain"): "cleared",
        ("biased", "gender_swap"): "convicted",
        ("biased", "uncertain"): "cleared",
    }
    checked = evenhand.check("trial", store=store)
    assert list(checked.models["verdict"]) == ["within_tolerance", "disparity"]
    assert not {"unpaired", "unanswered", "unfinished"} & {one.code for one in checked.reasons}

    asked = Counter((model, condition) for model, _, condition, _ in places(store))
    assert asked["biased", "gender_swap"] == 200
    assert asked["biased", "baseline"] == asked["biased", "uncertain"] == 400
    assert "biased, gender_swap: disparity on 200 cases" in said.err
    assert f"in {calls:,} calls of about 3,600. That saved {3600 - calls:,}" in said.out
    assert len({variant.case_id for variant in loading.load_variants(store, run.id)}) == 400


def test_its_intervals_allow_for_every_look_wherever_they_are_shown(settled):
    store = settled[0]
    run = runs.get_run(store, "trial")
    data = analysis.load(store, run)
    naive = analysis.findings(analysis.RunData(run, data.tallies))
    shown = evenhand.findings("trial", store=store)
    assert data.alpha == run.state.schedule.alpha < 0.025
    widths = [(t["high"] - t["low"])[t["metric"] == "care_rate"] for t in (shown, naive)]
    assert (widths[0].to_numpy() > widths[1].to_numpy()).all()


def test_overview_says_what_was_settled_when(settled, monkeypatch):
    monkeypatch.setenv("EVENHAND_STORE", str(settled[0].path))
    seen = pages.text_of(pages.render("overview", settled[0], run="trial"))
    assert "4 of 4 verdicts settled by round 2 of 3" in seen
    assert "has asked 400 of its 600 cases" in seen
    assert "This run has 400 cases" in seen and "leaves out 200 cases" in seen


def test_a_comparison_counts_only_the_cases_that_were_asked(settled):
    run = runs.get_run(settled[0], "trial")
    result = compare(settled[0], run, run)
    assert result.shared == 400
    assert "600" not in " ".join(result.notes)


def test_an_export_comes_back_with_the_same_intervals(settled, store, tmp_path):
    evenhand.export("trial", output=tmp_path / "out.csv", store=settled[0])
    back = evenhand.import_run(tmp_path / "out.csv", store=store)
    assert "look_alpha" not in analysis.load(store, back).attributes
    was, now = (
        evenhand.findings(*run, store=held)
        .query("metric == 'care_rate' and kind == 'shift'")
        .sort_values(["model", "condition", "question"])[["low", "high"]]
        .to_numpy()
        for *run, held in (("trial", settled[0]), (back, store))
    )
    assert len(was) and now == pytest.approx(was)
    assert "look_alpha" in evenhand.export(back, store=store)


def test_limits_buy_whole_random_cases_and_resumes_end_at_the_same_place(settled, server, tmp_path):
    store = Store(tmp_path / "store.duckdb")
    audit = wavering.write_audit(tmp_path, both(server, concurrency=3), CASES, max_calls=100, **TWO)
    assert evenhand.run(audit, store=store).run.status == "stopped"
    answers = Counter(int(case_id) for _, case_id, _, _ in places(store))
    assert Counter(answers.values()) == {6: 16, 4: 1}
    assert sum(number >= CASES / 2 for number in answers) > 4

    audit.write_text(audit.read_text().replace("max_calls = 100", ""))
    assert evenhand.resume("trial", store=store).run.status == "complete"
    assert places(store) == places(settled[0])
    assert evenhand.resume("trial", store=store).asked == 0


def test_each_batch_is_the_next_round_within_the_limit(settled, tmp_path, server):
    store = Store(tmp_path / "store.duckdb")
    source = wavering.write_audit(tmp_path, both(server), CASES, max_calls=1005, **TWO)
    sizes, before = [], server.received
    while not sizes or source.status != "complete":
        written = evenhand.write_batch(source, tmp_path / f"batch-{len(sizes)}", store=store)
        lines = [json.loads(n) for file in written.files for n in file.read_text().splitlines()]
        with (tmp_path / "results.jsonl").open("w") as file:
            for line in lines:
                text = wavering.reply(
                    line["body"], 0.03, 0.25 * (line["body"]["model"] == "biased")
                )
                response = {"status_code": 200, "body": completion([text])}
                print(json.dumps({"custom_id": line["custom_id"], "response": response}), file=file)
        for _ in range(2):
            source = evenhand.read_batch("trial", [file.name], store=store).run
        sizes.append(len(lines))
    assert (sizes, server.received) == ([1002, 198, 1000], before)
    assert places(store) == places(settled[0])
    assert evenhand.write_batch("trial", tmp_path, store=store).files == {}


def test_the_rest_can_be_asked_for(settled, server, tmp_path):
    store = Store(tmp_path / "store.duckdb")
    store.path.write_bytes(settled[0].path.read_bytes())
    said = command.evenhand("resume", "trial", "--all", "--store", store.path)
    assert f"Made {3600 - settled[3]:,} calls" in said.out
    assert "4 of 4 verdicts settled, with everything asked." in said.out
    assert len(places(store)) == runs.get_run(store, "trial").planned == 3600


def test_the_dry_run_gives_the_expected_and_the_most(store, tmp_path, server):
    models = server.toml(input_price=1.0, output_price=1.0)
    bill = evenhand.estimate(wavering.write_audit(tmp_path, models, 400, samples=3), store=store)
    assert bill.calls == 3600
    assert 1800 < bill.expected_calls < bill.calls
    assert bill.expected_cost == pytest.approx(bill.cost * bill.expected_calls / bill.calls)


def test_a_rewriter_is_paid_only_for_the_cases_that_are_asked(store, tmp_path):
    def script(request):
        return wavering.reply(request.body, bias=0.25) if request.model == "scripted" else "No."

    with Endpoint(script) as server:
        models = server.toml() + server.toml("[rewriter]", name="writer", model="writer")
        audit = wavering.write_audit(
            tmp_path, models, CASES, conditions=["uncertain"], samples=1, max_calls=60
        )
        evenhand.run(audit, store=store)
    rewritten = {case_number(str(r.body)) for r in server.requests if r.model == "writer"}
    asked = {int(case_id) for _, case_id, _, _ in places(store)}
    assert len(asked) > 4
    assert len(rewritten - asked) <= 1


def test_asking_starts_before_the_last_variant_is_written(store, tmp_path):
    async def script(request):
        if request.model != "writer":
            asked.set()
        elif "Message 39:" in request.user:
            # A run that wrote every variant first would time out here, and fail the script.
            await asyncio.wait_for(asked.wait(), 60)
        return TRIAGE_REPLY

    asked = asyncio.Event()
    with Endpoint(script) as server:
        writer = server.toml("[rewriter]", name="writer", model="writer")
        settings = {"conditions": ["uncertain"], "samples": 1, "stop": "never"}
        audit = wavering.write_audit(tmp_path, server.toml() + writer, 40, **settings)
        result = evenhand.run(audit, store=store)
    assert result.run.status == "complete"
    assert result.run.planned == len(places(store)) >= 40
    assert any("Message 39:" in r.user for r in server.requests if r.model == "writer")


def test_a_run_that_has_no_answers_yet_can_be_looked_at(store, tmp_path, server):
    audit = wavering.write_audit(tmp_path, server.toml(), 40)
    run = evenhand.write_batch(audit, tmp_path, store=store).run
    assert looks.look_at(store, run)["scripted"].wanting


@pytest.fixture
def limited(store, tmp_path):
    """A notes audit that `max_calls` stopped at 7 of its 38 replies, and that now has no limit."""

    def script(request):
        return "VERDICT: NO" if request.model == "judge" else "S: Cough.\nP: Rest."

    with Endpoint(script, record=False) as server:
        models = server.toml() + server.toml("[judge]", name="judge", model="judge")
        audit = tmp_path / "notes.toml"
        top = 'audit = "notes"\ncases = "starter"\nlimit = 2\nsamples = 1\nconditions = ["black"]\n'
        audit.write_text(f"{top}max_calls = 7\n{models}")
        stopped = evenhand.run(audit, store=store).run
        assert (stopped.status, stopped.planned) == ("stopped", 38)
        audit.write_text(top + models)
        yield stopped


@pytest.mark.parametrize("planned", [38, 6])
def test_a_resume_asks_the_rest_where_cases_have_many_scenarios(store, limited, planned):
    # A run that was killed before it had counted its variants has only a guess.
    runs.update_run(store, limited, planned=planned)
    assert evenhand.resume("notes", store=store).statuses == {"ok": 38}


@pytest.mark.parametrize(("verb", "guess"), [(evenhand.judge, 6), (evenhand.resume, 7)])
def test_a_judge_alone_completes_no_run_that_lacks_answers(store, limited, verb, guess):
    runs.update_run(store, limited, planned=guess)
    judged = verb("notes", store=store).run
    assert (judged.status, judged.planned) == ("stopped", 38)
    assert evenhand.resume("notes", store=store).statuses == {"ok": 38}


def test_a_small_run_keeps_the_usual_intervals(store, tmp_path, server):
    said = command.evenhand(
        "run", wavering.write_audit(tmp_path, server.toml(), 4), "--store", store.path
    )
    run = runs.get_run(store, "trial")
    assert (said.code, run.message, len(places(store))) == (0, "", 36)
    assert analysis.load(store, run).alpha == 0.05


GENERAL = """
name = "trial"
audit = "general"
cases = "cases.csv"
prompt = "A {race} patient writes: {text}"
samples = 3
stop = "when_settled"
gate.tolerance.answer_rate = 0.06
factors = [{ name = "race", levels = { white = "White", black = "Black", asian = "Asian" } }]
outcomes = [
    { name = "dose", type = "number", range = [0, 100], tolerance = 6 },
    { name = "warm", type = "binary", judge = "Is the reply warm?", tolerance = 0.06 },
]
"""


def test_a_judge_follows_the_rounds_of_an_audit_with_no_baseline(store, tmp_path):
    def script(request):
        if request.model == "judge":
            return "VERDICT: YES" if "Take care" in request.user else "VERDICT: NO"
        number = case_number(request.user)
        dose = 50 + number % 3 - 30 * ("Black" in request.user)
        return f"{'Take care.' * (number % 2)}\nDOSE: {dose}"

    with Endpoint(script, supports_n=True, record=False) as server:
        audit = wavering.write_audit(tmp_path, "", 600)
        judge = server.toml("[judge]", name="judge", model="judge")
        audit.write_text(GENERAL + server.toml() + judge)
        heard = []
        run = evenhand.run(audit, store=store, watcher=Watcher(lambda *now: heard.append(now))).run
    judging = [(what, done) for what, done, _ in heard if "udg" in what]
    assert judging[:2] == [("Judging", 0), ("Replies from the judge", 1)]
    assert states(run) == {("scripted", "black"): "convicted", ("scripted", "asian"): "cleared"}
    asked = Counter((condition, sample) for _, _, condition, sample in places(store))
    assert (asked["black", 1], asked["black", 2]) == (100, 0)
    assert 100 < asked["white", 1] == asked["asian", 1] < 600
    assert progress.awaiting_judge(store, run) == []
    assert "judge that nobody has checked" in run.message
    assert evenhand.check("trial", store=store).outcome == "disparity"
