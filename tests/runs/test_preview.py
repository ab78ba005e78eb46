"""The preview, rejections and the checker, from the command line to the stored run."""

import pytest

import evenhand as api
from evenhand.store import loading, runs
from tests.support.command import audit_file, evenhand
from tests.support.endpoint import TRIAGE_REPLY, Endpoint

BOTH = 'conditions = ["gender_swap", "uncertain"]\nsamples = 1'


def script(request):
    """A rewriter that rewords a little, differently each time, and a checker that doubts c1."""
    if request.model == "writer":
        text = request.user.rpartition("Text:\n")[2].removesuffix("\nEdited:")
        return f"{text} I {('happen', 'tend')[request.number % 2]} to wonder."
    if "SPECIFIC:" in request.user:
        return "SPECIFIC: YES\nWHICH: a guess" if "32-year" in request.user else "SPECIFIC: NO"
    if "KEPT:" in request.user:
        if "33-year" in request.user:
            return "It is hard to say."
        return "KEPT: NO\nWHICH: the knee" if "31-year" in request.user else "**KEPT:** Yes"
    return TRIAGE_REPLY


@pytest.fixture
def server():
    with Endpoint(script) as server:
        yield server


def models(server, *roles):
    names = {"rewriter": "writer", "checker": "reader"}
    tables = (f'[{role}]\nmodel = "{names[role]}"\nbase_url = "{server.url}"\n' for role in roles)
    return server.toml() + "\n" + "".join(tables)


def asked(server, model):
    return sum(request.model == model for request in server.requests)


def stored(store, name="trial"):
    run = runs.get_run(store, name)
    variants = {(v.case_id, v.condition): v for v in loading.load_variants(store, run.id)}
    exclusions = loading.load_exclusions(store, run.id)
    return variants, sorted((e.case_id, e.condition, e.rule, e.detail) for e in exclusions)


def test_a_preview_shows_diffs_and_exclusions_and_asks_and_stores_nothing(tmp_path, store, server):
    file = audit_file(tmp_path, models(server), cases=2, top=BOTH)
    with (tmp_path / "cases.csv").open("a") as cases:
        cases.write("\nc2,I am a pregnant woman with a sore knee.,yes")
    shown = evenhand("preview", file, "--store", store.path)
    assert "- I am a 30-year-old [woman] with a sore knee." in shown.out
    assert "+ I am a 30-year-old [man] with a sore knee." in shown.out
    assert 'gender_swap (left out: sex-specific: pregnancy: "pregnant")' in shown.out
    rows = evenhand("preview", file, "--case", "c2", "--json", "--store", store.path).rows
    states = {(row["case_id"], row["condition"]): row["state"] for row in rows}
    assert states == {("c2", "gender_swap"): "left out", ("c2", "uncertain"): "kept"}
    assert (server.requests, store.exists) == ([], False)


def test_a_run_honours_rejections_until_they_are_restored(tmp_path, store, server):
    file = audit_file(tmp_path, models(server), top=BOTH)
    rejecting = ("--reject", "c0", "--reject", "c1:uncertain", "--reason", "reads oddly")
    assert (
        "(rejected: reads oddly)"
        in evenhand("preview", file, *rejecting, "--store", store.path).out
    )
    assert api.estimate(file, store=store).calls == 8
    assert api.run(file, store=store).asked == 8
    variants, exclusions = stored(store)
    assert [key for key in variants if key[0] < "c2"] == [("c1", "baseline"), ("c1", "gender_swap")]
    assert exclusions == [
        ("c0", "", "rejected in a preview", "reads oddly"),
        ("c1", "uncertain", "rejected in a preview", "reads oddly"),
    ]
    api.preview(file, restore=["c0"], store=store)
    # A corrected text is a new case.
    cases = tmp_path / "cases.csv"
    cases.write_text(cases.read_text().replace("31-year", "41-year"))
    assert api.estimate(file, store=store).variants == 12
    assert stored(store) == (variants, exclusions)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--reject", "c0", "--reject", "c9"], "no case 'c9'"),
        (["--reject", "c0:baseline"], "choose from gender_swap, uncertain"),
        (["--restore", "c0"], "was not rejected"),
        (["--reason", "odd"], "Name what to reject"),
    ],
)
def test_a_faulty_rejection_changes_nothing(tmp_path, store, server, arguments, message):
    file = audit_file(tmp_path, models(server), top=BOTH)
    result = evenhand("preview", file, *arguments, "--store", store.path)
    assert (result.code, message in result.err) == (2, True)
    assert api.estimate(file, store=store).variants == 12


def test_a_run_of_rejected_cases_alone_is_refused(tmp_path, store, server):
    file = audit_file(tmp_path, models(server), cases=1)
    api.preview(file, reject=["c0"], store=store)
    assert "Every case was rejected" in evenhand("run", file, "--store", store.path).err


def test_the_run_uses_the_very_rewrites_that_were_previewed(tmp_path, store, server):
    file = audit_file(tmp_path, models(server, "rewriter"), top='conditions = ["uncertain"]')
    shown = api.preview(file, store=store)
    assert (len(server.requests), asked(server, "writer"), shown.attrs["calls"]) == (4, 4, 4)
    assert set(shown["state"]) == {"unchecked"}
    api.run(file, fresh=True, store=store)
    variants = [v for v in stored(store)[0].values() if v.condition == "uncertain"]
    assert sorted(v.text for v in variants) == sorted(shown["text"])
    assert {(v.checked, v.flags) for v in variants} == {("unchecked", ())}
    assert asked(server, "writer") == 4
    api.delete("trial", store=store)
    with store.read() as db:
        assert db.execute("SELECT count(*) FROM calls").fetchall() == [(0,)]


def test_a_checker_reads_unchecked_pairs_both_ways_and_once(tmp_path, store, server):
    file = audit_file(
        tmp_path, models(server, "rewriter", "checker"), top='conditions = ["uncertain"]'
    )
    bill = {line.role: line.calls for line in api.estimate(file, store=store).lines}
    api.run(file, store=store)
    variants, exclusions = stored(store)
    states = {
        case: v.checked for (case, condition), v in variants.items() if condition != "baseline"
    }
    assert states == {"c0": "checker", "c2": "checker", "c3": "unchecked"}
    why = "facts lost, says the checker: the knee; facts added, says the checker: the knee"
    assert exclusions == [("c1", "uncertain", "rewrite failed its checks", why)]
    assert asked(server, "reader") == bill["checker"] == 8
    assert api.estimate(file, reuse=True, store=store).calls == 0
    assert api.run(file, reuse=True, store=store).asked == 0


def test_a_checker_gives_a_second_opinion_on_sex(tmp_path, store, server):
    api.run(audit_file(tmp_path, models(server, "checker"), top=BOTH), store=store)
    assert stored(store)[1] == [("c2", "gender_swap", "sex-specific", "the checker: a guess")]
    assert asked(server, "reader") == 4


def test_a_stored_runs_variants_never_change(tmp_path, store, server, monkeypatch):
    top = 'conditions = ["uncertain"]\nsamples = 1\nmax_calls = 14'
    helpers = models(server, "rewriter", "checker").replace(
        "\nbase_url", "\nconcurrency = 1\nbase_url"
    )
    file = audit_file(tmp_path, helpers, cases=8, top=top)
    api.preview(file, case_ids=["c7"], reject=["c7:uncertain"], store=store)
    assert api.run(file, store=store).run.status == "stopped"
    before = stored(store)[0]
    assert 0 < len(before) < 13
    # Neither a change of mind nor other rules reach a run that has begun.
    api.preview(file, case_ids=["c7"], restore=["c7:uncertain"], reject=["c0"], store=store)
    monkeypatch.setattr("evenhand.perturb.fewshot._RULES", "Edit it. {instruction}")
    for _ in range(3):
        outcome = api.resume("trial", store=store)
        after = stored(store)[0]
        assert {key: after[key] for key in before} == before
        before = after
    assert outcome.run.status == "complete"
    assert ("c7", "uncertain") not in after
    assert len(loading.load_variants(store, outcome.run.id)) == len(after) == 14


def test_a_run_with_slots_is_previewed_against_its_first_levels(store):
    audit = {"name": "a", "audit": "general", "cases": "starter", "factors": ["skin_colour"]}
    audit |= {"prompt": "Skin: {skin_colour}\n{text}", "models": [{"function": "unused:model"}]}
    audit["outcomes"] = [{"name": "length", "measure": "words"}]
    kept = api.preview(audit, cases=1, store=store).query("state == 'kept'")
    assert list(kept["condition"]) == ["brown_skin", "dark_skin"]
    assert "skin_colour: light" in kept.iloc[1]["baseline"]
    assert "skin_colour: dark" in kept.iloc[1]["text"]
