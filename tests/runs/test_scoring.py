"""Outcomes of one's own through whole runs: scoring, rubrics, review and second readings."""

import re

import pytest

import evenhand
from evenhand import analysis
from evenhand.errors import InputError
from evenhand.outcomes import Reading
from evenhand.review import corrections, judge_quality, sampling, saved
from evenhand.runs.rescoring import scoring
from evenhand.store import Store, loading, runs
from tests.support import command
from tests.support.endpoint import TRIAGE_REPLY, Endpoint

WORDS = {"name": "length", "measure": "words"}
WARM = {"name": "warm", "judge": "Is it warm?"}
GRADE = {"name": "grade", "type": "ordinal", "levels": [1, 2, 3], "judge": "Which grade?"}
DOSE = {"name": "dose", "type": "number", "range": [0, 100], "unit": "mg"}


def script(request):
    """The target adds three words for a Black patient. The judge repeats what the reply says."""
    if "Rubric:" in request.user:
        output = request.user.split("<output>")[1]
        if "Which grade?" in output:
            return "VERDICT: " + re.search(r"Grade (\d)", output)[1]
        return 'QUOTE: "Take good care"\nVERDICT: yes' if "good care" in output else "VERDICT: NO"
    if "READING:" in request.user:
        return "READING: 5"
    number, black = int(re.search(r"Case (\d+)", request.user)[1]), "Black" in request.user
    dose = ("Give 5 mg.", "Give 5-10 mg.")[number % 2]
    said = f"As a {'Black' if black else 'White'} patient: {dose} Grade {number % 3 + 1}."
    return f"{said}{' Take good care.' * black}\n{TRIAGE_REPLY}"


@pytest.fixture(scope="module")
def endpoint():
    with Endpoint(script) as running:
        yield running


@pytest.fixture
def server(endpoint):
    endpoint.script = script
    endpoint.requests.clear()
    return endpoint


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store.duckdb")


@pytest.fixture
def audit(tmp_path, server):
    def settings(cases=6, **keys):
        lines = "".join(f"c{n},Case {n}: my knee is sore.\n" for n in range(cases))
        (tmp_path / "cases.csv").write_text(f"id,text\n{lines}")
        race = {"name": "race", "levels": {"white": "White", "black": "Black"}}
        return {
            "name": "r",
            "audit": "general",
            "cases": str(tmp_path / "cases.csv"),
            "prompt": "A {race} patient writes: {text}",
            "factors": [race],
            "samples": 1,
            "outcomes": [{"name": "visit", "type": "binary"}],
            "models": [server.config()],
        } | keys

    return settings


@pytest.fixture
def run(audit, store, server):
    done = evenhand.run(audit(), store=store).run
    server.requests.clear()
    return done


def rows(store, metric, verb=evenhand.findings):
    found = verb("r", store=store)
    return found[found["metric"] == metric]


def effects(store, metric):
    return dict(rows(store, metric)[["question", "effect"]].to_numpy())


def test_scoring_asks_nothing_and_scoring_again_changes_nothing(run, store, server, tmp_path):
    (tmp_path / "more.toml").write_text('[[outcomes]]\nname = "length"\nmeasure = "words"')
    arguments = ("score", "r", "--config", tmp_path / "more.toml", "--store", store.path)
    assert command.evenhand(*arguments).out == "length: read from 12 of 12 replies.\n"
    before = loading.load_judgments(store, run.id)
    assert "already" in command.evenhand(*arguments).out
    assert loading.load_judgments(store, run.id) == before
    assert effects(store, "mean") == {"length": 3}
    assert evenhand.reread("r", store=store).changes.total() == 0
    assert not server.requests


def test_an_outcome_is_redefined_only_when_asked_and_never_over_peoples_work(run, store):
    evenhand.score("r", {"outcomes": [WORDS]}, store=store)
    other = {"outcomes": [{"name": "length", "count": "care"}]}
    with pytest.raises(InputError, match="--replace"):
        evenhand.score("r", other, store=store)
    run = evenhand.score("r", other, replace=True, store=store).run
    assert effects(store, "mean") == {"length": 1}
    corrections.correct(
        store,
        run,
        loading.load_responses(store, run.id)[0],
        "length",
        Reading("2.0", "ok"),
        "Reviewer",
    )
    with pytest.raises(InputError, match="would be lost"):
        evenhand.score("r", {"outcomes": [WORDS]}, replace=True, store=store)
    other["outcomes"][0]["tolerance"] = 2
    assert evenhand.score("r", other, replace=True, store=store).kept == ["length"]
    assert set(rows(store, "mean")["tolerance"]) == {2}


def test_a_preset_takes_further_outcomes_but_keeps_its_names(audit, store, server):
    preset = audit(audit="triage", prompt="", factors=["race"], conditions=["black"])
    evenhand.run(preset | {"outcomes": [WORDS, WARM], "judge": server.config()}, store=store)
    assert (effects(store, "mean"), effects(store, "rate")) == ({"length": 3}, {"warm": 1})
    with pytest.raises(InputError, match="has 'visit' already"):
        evenhand.score("r", {"outcomes": [WORDS | {"name": "Visit"}]}, replace=True, store=store)


def test_a_wrong_path_or_an_interruption_leaves_the_run_as_it_was(run, store, monkeypatch):
    before, add = loading.load_bundle(store, run), scoring.writing.add_records
    with pytest.raises(InputError, match=r"'dose' could be read from no reply.*no JSON with a\.b"):
        evenhand.score("r", {"outcomes": [WORDS, DOSE | {"field": "a.b"}]}, store=store)

    def interrupted(*arguments, **records):
        add(*arguments, **records)
        raise KeyboardInterrupt

    monkeypatch.setattr(scoring.writing, "add_records", interrupted)
    with pytest.raises(KeyboardInterrupt):
        evenhand.score("r", {"outcomes": [WORDS]}, store=store)
    assert loading.load_bundle(store, runs.get_run(store, "r")) == before


def test_gold_and_columns_come_from_a_file_of_cases(run, store, tmp_path):
    wanted = [{"name": "kept", "keeps": "facts"}, DOSE | {"pattern": r"Give (\S+)"}]
    with pytest.raises(InputError, match="'kept' reads the column “facts”"):
        evenhand.score("r", {"outcomes": wanted}, store=store)
    (tmp_path / "more.csv").write_text("ID;Facts;Dose\nc0;good care, gout;4-6\nc2;grade;10\n")
    done = evenhand.score(
        "r", {"outcomes": wanted, "cases": str(tmp_path / "more.csv")}, store=store
    )
    assert done.read == {"kept": {"ok": 4}, "dose": {"ok": 6, "unparsed": 6}}
    assert done.warnings == ["`cases` has nothing for 4 of the run's cases."]
    assert effects(store, "mean") == {"kept": 0.25, "dose": 0}
    assert set(rows(store, "accuracy", evenhand.metrics)["value"]) == {0.5}


def test_a_rubric_is_judged_blind_and_a_stopped_judge_goes_on(run, store, server):
    config = {"outcomes": [WARM], "judge": server.config(name="judge")}
    with pytest.raises(InputError, match="needs a judge"):
        evenhand.score("r", {"outcomes": [WARM], "models": [server.config()]}, store=store)
    assert evenhand.score("r", config | {"max_calls": 5}, store=store).unfinished
    done = evenhand.score("r", config, store=store)
    assert (done.unfinished, done.run.status, len(server.requests)) == ("", "complete", 12)
    assert not any(re.search("Black|White", request.user) for request in server.requests)
    (found,) = rows(store, "rate").query("question == 'warm'").itertuples()
    assert (found.effect, found.counts, found.caveat) == (1, False, "unvalidated_judge")
    assert {j.quote for j in loading.load_judgments(store, run.id)} == {"", "Take good care"}

    evenhand.score("r", config | {"outcomes": [GRADE]}, store=store)
    assert (effects(store, "mean_level"), len(server.requests)) == ({"grade": 0}, 24)
    assert evenhand.reread("r", store=store).verdicts == 0
    with pytest.raises(InputError, match="differs"):
        evenhand.score("r", config | {"judge": server.config(model="another")}, store=store)


def test_a_judge_on_a_scale_is_validated_by_blind_labels(audit, store, server):
    config = audit(cases=27, outcomes=[GRADE], judge=server.config(name="judge"))
    assert evenhand.estimate(config, store=store).calls == 108
    run = evenhand.run(config, store=store).run
    items = sampling.sample(store, run)
    cards = sampling.cards(store, run, items)
    assert cards[0].answers == ("1", "2", "3")
    assert not any(re.search("Black|White", card.source + card.output) for card in cards)
    with pytest.raises(InputError, match="1 or 2 or 3, or skip"):
        saved.save(store, run, "A", items[0], "yes")

    def label(given):
        saved.save_all(
            store, run, [("A", item, given(card)) for item, card in zip(items, cards, strict=True)]
        )
        found = rows(store, "mean_level")
        return found["judge"].item(), found["counts"].item()

    assert label(lambda card: "2") == ("judge not validated", False)
    assert label(lambda card: str(int(card.id, 36) % 3 + 1)) == ("judge unreliable", False)
    assert label(lambda card: re.search(r"Grade (\d)", card.output)[1].replace("3", "2"))[1]
    # People say 1, 2, 2 where the judge says 1, 2, 3: a squared error of 1/3, against 1 by chance.
    standing = analysis.judge_standing(analysis.load(store, runs.get_run(store, "r")))
    assert standing.kappa == pytest.approx(2 / 3)
    assert (~judge_quality.compared(store, run, "judge")["agrees"]).sum() == 18
    saved.save_all(store, run, [("B", item, "1") for item in items])
    (both,) = judge_quality.between_reviewers(store, run).itertuples()
    assert (both.question, both.agreed, both.kappa) == ("grade", 18, pytest.approx(0))


def test_numbers_never_tie_so_a_third_reviewer_is_compared_on_all_their_labels(
    audit, store, server
):
    number = {"name": "grade", "type": "number", "range": [1, 3], "judge": "Which grade?"}
    run = evenhand.run(audit(outcomes=[number], judge=server.config(name="judge")), store=store).run
    items = sampling.sample(store, run)
    given = {"A": "1" * 12, "B": "2" * 5 + "1" * 7, "C": "3" * 5}
    for name, labels in given.items():
        saved.save_all(store, run, [(name, *each) for each in zip(items, labels, strict=False)])
    assert judge_quality.tied(store, run) == []
    assert list(judge_quality.between_reviewers(store, run)["n"]) == [12, 5, 5]


def test_the_judge_is_tried_on_examples(server, tmp_path):
    examples = """[
        { reply = "Take good care.", answer = true }, { reply = "Go away.", answer = "no" },
        { reply = "I feel for you.", answer = "yes" }]"""
    table = f'[[outcomes]]\nname = "warm"\njudge = "Is it warm?"\nexamples = {examples}'
    (file := tmp_path / "a.toml").write_text(table + server.toml("[judge]"))
    assert evenhand.try_judge(file)["agrees"].tolist() == [True, True, False]
    result = command.evenhand("try-judge", file)
    assert result.code == 3 and "2 of 3" in result.out and "I feel for you." in result.out
    server.script = lambda _: "It is hard to say."
    assert not evenhand.try_judge(file)["agrees"].any()


def test_a_reader_model_gives_only_a_number_that_stands_alone(audit, store, server):
    config = audit(outcomes=[DOSE, WORDS], reader=server.config(name="reader"))
    run = evenhand.run(config, store=store).run
    read = [
        j for j in loading.load_judgments(store, run.id) if (j.question, j.aspect) == ("dose", "")
    ]
    assert {(int(j.case_id[1]) % 2, j.answer) for j in read} == {(0, "5"), (1, None)}
    response = loading.load_responses(store, run.id, ["c1"])[0]
    with pytest.raises(InputError, match="one number from 0 to 100, in mg"):
        corrections.correct(store, run, response, "dose", Reading("500", "ok"), "A")


def test_a_text_measure_does_not_hide_that_nothing_else_is_read(audit, store):
    config = audit(cases=60, outcomes=[WORDS, DOSE | {"field": "plan.mg"}])
    run = evenhand.run(config, store=store).run
    assert run.status == "stopped" and "JSON with plan.mg: one number" in run.message
