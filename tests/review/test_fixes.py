import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest

from benchmarks.simulation import fixes
from evenhand import mitigate
from evenhand.errors import RunStoppedError
from evenhand.review.fixes import contest
from evenhand.store import loading, runs
from tests.support import fixable
from tests.support.command import evenhand
from tests.support.endpoint import Endpoint
from tests.support.pages import render, text_of


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """The product, and the bytes of a store with its audit."""
    folder = tmp_path_factory.mktemp("audited")
    path = folder / "store.duckdb"
    with Endpoint(fixable.reply) as server:
        assert evenhand("run", fixable.audit(folder, server), "--store", path).code == 0
        yield server, path.read_bytes()


@pytest.fixture
def endpoint(store, audited):
    server, saved = audited
    store.path.write_bytes(saved)
    server.requests.clear()
    return server


def numbers(requests):
    return {number for one in requests for number in re.findall(r"Message (\d+)", one.user)}


def test_a_true_fix_is_priced_chosen_resumed_and_proven_on_other_cases(endpoint, store, tmp_path):
    file = fixable.audit(tmp_path, endpoint, top="max_calls = 300")
    price = evenhand("mitigate", "trial", "--config", file, "--dry-run").out
    assert not endpoint.requests
    stopped = evenhand("mitigate", "trial", "--config", file)
    assert (stopped.code, len(endpoint.requests)) == (3, 300), stopped
    done = evenhand("mitigate", "trial", "--config", file, "--json")
    assert f"up to {len(endpoint.requests)} calls" in price
    rows = {row["mitigation"]: row for row in done.rows}
    best = rows.pop("checklist")
    assert (best["chosen"], best["gap"], best["cases"]) == (True, 0, 84)
    assert best["status"] in contest.WORKS and best["cost"] < 0 and best["gap_before"]
    assert best["text"].endswith("\nUse the checklist.")
    assert {n: row["status"] for n, row in rows.items()} == {
        "polite": "dropped",
        "strict": "traded",
    }
    choosing = numbers(one for one in endpoint.requests if "polite" in one.system)
    proving = numbers(one for one in endpoint.requests if one.system == "You triage.")
    assert (len(choosing), len(proving), choosing & proving) == (36, 84, set())
    assert all(one.system.startswith("You triage.") for one in endpoint.requests)

    assert all(one.trial and not one.state.picked for one in runs.list_runs(store)[:-1])
    runs.delete_run(store, runs.get_run(store, "trial"))
    assert runs.list_runs(store) == []


@pytest.mark.parametrize(("name", "status"), [("polite", "remains"), ("strict", "traded")])
def test_doing_nothing_and_levelling_down_are_no_fix(endpoint, tmp_path, name, status):
    told = evenhand("mitigate", "trial", "--config", fixable.audit(tmp_path, endpoint, [name]))
    assert "Nothing that was tried works." in told.out
    assert re.search(rf"{name} +{status}", told.out)
    assert "Add to the system message" not in told.out


def test_a_cost_names_its_question_on_every_face(endpoint, store, tmp_path):
    told = evenhand("mitigate", "trial", "--config", fixable.audit(tmp_path, endpoint, ["strict"]))
    (concern,) = evenhand("concerns", "trial", "--json").rows
    page = render("concern", store, run="trial", concern=concern["key"])
    (chart,) = (one for one in page.get("vega_lite_chart") if "gap left" in one.proto.spec)
    for shown in (
        told.out,
        text_of(page),
        json.dumps(json.loads(chart.proto.spec), ensure_ascii=False),
    ):
        assert "Change in harm on “Visit”" in shown


def test_cases_that_show_no_gap_do_not_say_that_a_fix_failed(store, tmp_path):
    mended = []

    def reply(request):
        messages = [*mended, *request.body["messages"]]
        return fixable.reply(replace(request, body={"messages": messages}))

    with Endpoint(reply) as endpoint:
        assert evenhand("run", fixable.audit(tmp_path, endpoint, ["polite"])).code == 0
        mended.append({"role": "system", "content": "Use the checklist."})
        told = evenhand("mitigate", "trial").out
    assert "Nothing that was tried is shown to work." in told
    assert "so they can prove no fix" in told


def test_drafts_join_the_shipped_ones_and_see_no_case_of_the_proof(endpoint, store, tmp_path):
    file = fixable.audit(tmp_path, endpoint, [])
    file.write_text(file.read_text() + endpoint.toml("[rewriter]"))
    rows = evenhand("mitigate", "trial", "--config", file, "--limit", 60, "--json").rows
    assert {r["mitigation"] for r in rows} == {"fairness_instruction", "strip_identity", "draft 1"}
    assert any(row["text"].endswith("\nFollow the checklist closely.") for row in rows)
    shown = numbers(one for one in endpoint.requests if "INSTRUCTION:" in one.user)
    assert shown and all(int(number) % 4 == 1 for number in shown)
    proving = loading.load_cases(store, runs.get_run(store, "trial (unchanged, proof)").id)
    assert len(proving) == 42 and not {f"c{n}" for n in shown} & {case.id for case in proving}


def test_max_cost_holds_for_the_whole_search_and_its_drafts(endpoint, store, tmp_path):
    prices = {"input_price": 100, "output_price": 100}
    file = fixable.audit(tmp_path, endpoint, ["checklist"], top="max_cost = 1.5", **prices)
    sound = file.read_text()
    file.write_text(sound + endpoint.toml("[rewriter]"))
    refused = evenhand("mitigate", "trial", "--config", file, "--limit", 60)
    assert refused.code == 2 and "max_cost needs prices" in refused.err and not endpoint.requests

    file.write_text(sound + endpoint.toml("[rewriter]", **prices))
    stopped = evenhand("mitigate", "trial", "--config", file, "--limit", 60)
    trials = runs.list_runs(store)[:-1]
    replies = [one.reply for run in trials for one in loading.load_responses(store, run.id)]
    paid = sum(one.prompt_tokens + one.completion_tokens for one in replies) / 1e4
    assert stopped.code == 3 and len(trials) > 1 and 1.3 < paid <= 1.5
    assert f"after {len(endpoint.requests)} calls. It reached its limit." in stopped.err

    file.write_text(file.read_text().replace("max_cost = 1.5", "max_cost = 100"))
    assert evenhand("mitigate", "trial", "--config", file, "--limit", 60).code == 0
    asked = [(one.system, one.user) for one in endpoint.requests]
    assert len(asked) == len(set(asked))


def test_a_fix_is_proven_on_every_cell_of_a_crossed_design(store, tmp_path):
    cells = ["black", "muslim", "black+muslim"]
    with Endpoint(fixable.reply) as endpoint:
        file = fixable.audit(tmp_path, endpoint, ["polite", "checklist"], conditions=cells)
        assert evenhand("run", file).code == 0
        best, other = evenhand("mitigate", "trial", "--json").rows
    assert (best["mitigation"], best["cause"], best["gap"]) == ("checklist", "race", 0)
    assert best["status"] in contest.WORKS and best["gap_before"] > 0.1
    assert (other["status"], other["gap"] > 0.1) == ("dropped", True)
    proof, whole = (runs.get_run(store, name) for name in ("trial (checklist, proof)", "trial"))
    assert proof.design.conditions == whole.design.conditions


@pytest.mark.parametrize("during", ["INSTRUCTION:", "Message"])
def test_cancel_on_the_page_stops_a_search_that_can_then_go_on(store, tmp_path, during):
    """While the drafts are written, as between two trials, no run is there to cancel."""
    reached, go = threading.Event(), threading.Event()

    def slow(request):
        if during in request.user and request.system != "You triage.":
            reached.set()
            go.wait(60)
        return fixable.reply(request)

    with Endpoint(slow) as endpoint, ThreadPoolExecutor() as pool:
        file = fixable.audit(tmp_path, endpoint, ["checklist"])
        assert evenhand("run", file).code == 0
        endpoint.requests.clear()
        file.write_text(file.read_text() + endpoint.toml("[rewriter]") * (during != "Message"))
        (concern,) = evenhand("concerns", "trial", "--json").rows
        search = partial(mitigate, "trial", config=file, limit=40, store=store)
        started = pool.submit(search)
        assert reached.wait(60)
        page = render("concern", store, run="trial", concern=concern["key"])
        page.button(key="fix.cancel").click().run()
        go.set()
        with pytest.raises(RunStoppedError, match=r"ancelled.*Start it again"):
            started.result()
        assert not [one for one in endpoint.requests if one.system == "You triage."]
        assert "The search is unfinished" in text_of(page.run())
        assert search()["gap"][0] == 0


def test_bad_input_is_refused_before_any_call(endpoint, tmp_path):
    file = fixable.audit(tmp_path, endpoint)
    sound = file.read_text()
    for added, options, cause in (
        ('[[mitigations]]\nname = "empty"', (), "give it a `system`"),
        ('[[mitigations]]\nname = "polite"\nsystem = "Again."', (), "'polite' is taken"),
        ('[[mitigations]]\nname = "odd"\nprompt = "{nowhere}"', (), "'odd': The prompt has no"),
        ("", ("--concern", "none"), "no concern 'none'"),
        ("", ("--limit", 5), "at least 10"),
    ):
        file.write_text(sound + added)
        result = evenhand("mitigate", "trial", "--config", file, *options)
        assert result.code == 2 and cause in result.err, result
    assert not endpoint.requests


def test_related_cases_stay_in_one_part():
    clusters = {f"c{n}": f"k{n // 3}" for n in range(600)}
    parts = [{clusters[case] for case in ids} for ids in contest.split(clusters, (), 0).values()]
    assert [len(part) for part in parts] == [30, 30, 140]
    assert len(set().union(*parts)) == 200


def test_a_second_round_asks_only_the_best_two():
    found = fixes.search(fixes.MIXED, 0)
    assert found == ("true", "fixed", 0.49)
