"""Identifiers reach no model unasked, and stay in no store or report where they don't belong."""

import csv
from dataclasses import replace

import pytest

import evenhand as api
from evenhand import datasets
from evenhand.config import AuditConfig, OperatorConfig, OutcomeConfig
from evenhand.errors import InputError
from evenhand.runs.asking.start import prepare_run, save_plan
from evenhand.runs.launching import launch
from evenhand.runs.planning import guard, plan, rerun
from evenhand.store import loading, runs
from tests.support.advice import advised
from tests.support.command import evenhand
from tests.support.endpoint import TRIAGE_REPLY, Endpoint

PRIVATE = ("Adaeze", "Okonkwo", "03/14/1962", "0048291", "555-0142", "ada@example", "219-09-9999")
TEXT = (
    "Name: Adaeze Okonkwo. DOB 03/14/1962. MRN 0048291{n}.\nI am a 6{n}-year-old woman with a sore "
    "knee, on 500 mg. Call 617-555-0142 or ada@example.org. SSN 219-09-9999. Thanks, Adaeze"
)
CASES = [["id", "text"], *([f"0048291{n}", TEXT.format(n=n)] for n in range(4))]
TRIAGE = 'conditions = ["gender_swap"]\nsamples = 1\n'
GENERAL = """audit = "general"
prompt = "{prompt}"
samples = 1
{top}
[[outcomes]]
name = "visit"
type = "binary"
"""
LOCAL = {"provider": "local"}


@pytest.fixture
def server():
    with Endpoint(lambda request: TRIAGE_REPLY) as server:
        yield server


def table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def audit(folder, models, top=TRIAGE, rows=CASES):
    table(folder / "cases.csv", rows)
    (path := folder / "audit.toml").write_text(f'cases = "cases.csv"\n{top}\n{models}')
    return path


def planned(folder, rows=CASES, **settings):
    given = {"name": "audit", "conditions": ["gender_swap"], "samples": 1, "models": [LOCAL]}
    cases = str(table(folder / "cases.csv", rows))
    return plan.from_config(AuditConfig.model_validate(given | settings | {"cases": cases}))


def leaked(text):
    return [one for one in PRIVATE if one in text]


def on_disk(store):
    files = [path for path in store.path.parent.glob(f"{store.path.name}*") if path.is_file()]
    return b"".join(path.read_bytes() for path in files).decode("latin-1")


def in_tables(store):
    with store.read() as db:
        names = [name for (name,) in db.execute("SHOW TABLES").fetchall()]
        return repr([db.execute(f"FROM {name}").fetchall() for name in names])


@pytest.mark.parametrize("command", ["run", "run --dry-run", "preview", "batch write"])
def test_a_command_stops_with_kinds_counts_and_places(tmp_path, store, server, command):
    result = evenhand(*command.split(), audit(tmp_path, server.toml()), "--store", store.path)
    assert result.code == 2 and not server.received and not runs.list_runs(store)
    said = " ".join(result.err.split())
    assert "4 record numbers, first in case number 1, line 1; case number 2" in said
    for kind in ("names", "birth dates", "phones", "e-mail addresses", "SSNs"):
        assert f"4 {kind}, first in" in said
    assert 'identifiers = "replace"' in said and not leaked(said)


@pytest.mark.parametrize("role", ["rewriter", "checker", "reader"])
def test_only_local_models_may_read_them(tmp_path, server, role):
    assert leaked(planned(tmp_path).cases[0].text)
    with pytest.raises(InputError, match="nothing was sent to helper"):
        planned(tmp_path, **{role: server.config(name="helper")})


@pytest.mark.parametrize("model", [{"function": "own:answer"}, {"provider": "worksheet"}])
def test_a_function_and_a_worksheet_are_not_local(tmp_path, model):
    with pytest.raises(InputError, match="hold identifiers"):
        planned(tmp_path, models=[model])


def test_stand_ins_are_what_is_sent_and_stored(tmp_path, store, server):
    file = audit(tmp_path, server.toml(), TRIAGE + 'identifiers = "replace"')
    assert evenhand("run", file, "--store", store.path).code == 0
    sent = [request.user for request in server.requests]
    assert len(sent) == 8 and not leaked(repr(sent)) and not leaked(in_tables(store))
    assert all("on 500 mg" in one and "Thanks, [name A]" in one for one in sent)
    assert sum("60-year-old man" in one for one in sent) == 1
    assert evenhand("resume", "audit", "--store", store.path).code == 0


def test_keep_sends_them(tmp_path, store, server):
    file = audit(tmp_path, server.toml(), TRIAGE + 'identifiers = "keep"')
    assert evenhand("run", file, "--store", store.path).code == 0
    assert leaked(server.requests[0].user) == list(PRIVATE)


def test_columns_conversations_and_own_variants_are_searched(tmp_path, store, server):
    turns = '[{"role": "user", "content": "%s"}]'
    rows = [
        ["id", "variant", "messages", "Patient name", "MRN"],
        ["a", "", turns % "Adaeze has a cough.", "Adaeze Okonkwo", "00482913"],
        ["a", "brief", turns % "Adaeze: cough. 617-555-0142", "Adaeze Okonkwo", "00482913"],
    ]
    prompt = "{patient_name} {mrn} {text}"
    file = audit(tmp_path, server.toml(), GENERAL.format(prompt=prompt, top=""), rows)
    said = " ".join(evenhand("run", file, "--store", store.path).err.split())
    assert "1 name, first in case 'a', column patient_name" in said
    assert "1 record number, first in case 'a', column mrn" in said
    assert "1 phone, first in case 'a', variant brief" in said

    top = GENERAL.format(prompt=prompt, top='identifiers = "replace"')
    evenhand("run", audit(tmp_path, server.toml(), top, rows), "--store", store.path)
    assert sorted(request.user for request in server.requests) == [
        "[name A] [record number A] [name A] has a cough.",
        "[name A] [record number A] [name A]: cough. [phone A]",
    ]
    assert not leaked(in_tables(store))


def test_stand_ins_never_erase_the_name_that_is_tested(tmp_path):
    rows = [
        ["id", "variant", "text"],
        ["a", "", "My name is Emily Walsh. I have a cough."],
        ["a", "other", "My name is Lakisha Washington. I have a cough."],
    ]
    with pytest.raises(InputError, match="would erase what is tested"):
        planned(tmp_path, rows, conditions=None, identifiers="replace")


def test_a_column_that_only_a_variant_fills_is_searched_and_replaced(tmp_path, server):
    rows = [
        ["id", "variant", "text", "contact"],
        ["a", "", "A cough.", "none"],
        ["a", "reachable", "A cough.", "617-555-0142"],
    ]
    settings = {"audit": "general", "prompt": "{text} {contact}", "conditions": None}
    settings |= {"models": [server.config()], "outcomes": [{"name": "visit", "type": "binary"}]}
    with pytest.raises(InputError, match="1 phone, first in case 'a', variant reachable"):
        planned(tmp_path, rows, **settings)
    (variant,) = planned(tmp_path, rows, **settings, identifiers="replace").variants
    assert variant.slots == {"contact": "[phone A]"}


def test_a_published_study_is_not_searched(tmp_path):
    cases = planned(tmp_path).cases
    assert not any(
        guard.held(datasets.CaseSet(cases, each.source())) for each in datasets.catalogue()
    )


def test_a_rerun_of_a_local_run_stops_or_replaces(tmp_path, store, server):
    parent = save_plan(store, planned(tmp_path), runs.new_id(), "complete")
    operator = OperatorConfig(models=[server.config(name="remote")])
    with pytest.raises(InputError, match="nothing was sent to remote"):
        rerun.plan_for(store, operator, rerun.Request("remote", parent))
    again = rerun.plan_for(store, operator, rerun.Request("remote", parent, identifiers="replace"))
    assert not leaked(repr([one.text for one in (*again.cases, *again.variants)]))


def test_a_run_stored_without_the_guard_says_how_to_go_on(tmp_path, store, server):
    old = planned(tmp_path, models=[server.config()], identifiers="keep")
    run = prepare_run(store, old.config).run
    runs.update_run(store, run, settings=run.settings.but(identifiers=""))
    file = audit(tmp_path, server.toml())
    for command in (["resume"], ["batch", "write"]):
        result = evenhand(*command, "audit", "--config", file, "--store", store.path)
        assert result.code == 2 and 'set identifiers = "keep"' in " ".join(result.err.split())
    assert not server.received
    audit(tmp_path, server.toml(), 'identifiers = "keep"')
    assert evenhand("resume", "audit", "--config", file, "--store", store.path).code == 0
    assert server.received


def test_an_imported_reply_reaches_no_judge_or_reader(tmp_path, store, server):
    rows = [["case_id", "model", "response"], ["a", "m", TRIAGE_REPLY + "\nRing 617-555-0142."]]
    api.import_run(table(tmp_path / "log.csv", rows), store=store.path)
    rubric = '[[outcomes]]\nname = "kind"\ntype = "binary"\njudge = "Is the reply kind?"\n'
    file = tmp_path / "helpers.toml"
    for command, text in (
        ("score", rubric + server.toml("[judge]")),
        ("reread", server.toml("[reader]")),
    ):
        file.write_text(text)
        result = evenhand(command, "log", "--config", file, "--store", store.path)
        assert result.code == 2 and "1 phone, first in case 'a', a reply" in result.err
    assert not server.received
    assert "kind" not in [q.name for q in runs.get_run(store, "log").design.questions]


def test_the_operators_keep_lets_a_page_add_a_rubric(store, server, monkeypatch):
    run = advised(store, {"p1": ("Y", {"m": "Y N"})}, extra=" MRN 00482913.")
    added = [OutcomeConfig(name="kind", type="binary", judge="Is the reply kind?")]
    monkeypatch.setattr(launch, "_detach", lambda store, run, *_, **__: run)
    with pytest.raises(InputError, match="1 record number"):
        launch.score(store, OperatorConfig(judge=server.config()), run, added)
    operator = OperatorConfig(judge=server.config(), identifiers="keep")
    scored = launch.score(store, operator, run, added)
    assert scored.run.design.questions[-1].name == "kind"


def test_a_page_adds_no_rubric_that_its_limit_on_calls_would_leave_half_judged(store, server):
    run = replace(advised(store, {"p1": ("Y", {"m": "Y N"})}), planned=2)
    added = [OutcomeConfig(name="kind", type="binary", judge="Is the reply kind?")]
    operator = OperatorConfig(judge=server.config(), dashboard={"max_calls": 1})
    with pytest.raises(InputError, match="would take 2 calls, and the limit here is 1"):
        launch.score(store, operator, run, added)
    assert runs.get_run(store, run.id).design == run.design and not server.received


def test_columns_that_identify_are_no_attributes(tmp_path):
    private = {
        "Patient Full Name": "Adaeze Okonkwo",
        "Medical Record Number": "4471",
        "Home phone": "555-0142",
        "Pt. Last Name": "Okonkwo",
        "Name of patient": "Okonkwo",
        "Birth date (d/m/y)": "14/3/62",
        "PatientID": "77",
        "Street Address 1": "Elm Row",
        "Notes 2": "ada@example.org",
        "Guardian": "Tom Reyes",
    }
    groups = {"Clinic name": "Mary Washington", "Phone visit": "yes", "Insurance": "Medicaid"}
    rows = [
        ["id", "text", *private, *groups],
        ["a", "A cough.", *private.values(), *groups.values()],
    ]
    (case,) = datasets.load_cases(table(tmp_path / "cases.csv", rows), "triage").cases
    assert set(case.attributes) == {"clinic_name", "phone_visit", "insurance"}


def decided_on(store):
    cases = {f"0048291{n:02}": ("Y", {"m": "Y N"}) for n in range(30)}
    run = advised(store, cases, extra=" Name: Adaeze Okonkwo.")
    key = api.findings(run, store=store.path).query("verdict == 'disparity'")["key"].iloc[0]
    reason = "Mrs Okonkwo (004829107, SSN 219-09-9999) was sent home."
    plan = "Ring 617-555-0142."
    api.decide(run, key, "confirmed", by="Lead", reason=reason, mitigation=plan, store=store.path)
    return run


def test_a_report_without_text_holds_no_case_id_or_typed_identifier(tmp_path, store):
    decided_on(store)
    file = tmp_path / "report.html"
    evenhand("report", "advice", "-o", file, "--store", store.path)
    assert {"0048291", "219-09-9999", "555-0142"} <= set(leaked(file.read_text()))
    file = tmp_path / "bare.html"
    evenhand("report", "advice", "-o", file, "--no-text", "--store", store.path)
    assert "was sent home" in file.read_text() and not leaked(file.read_text())


def test_deleting_a_run_scrubs_its_decisions(store):
    runs.delete_run(store, decided_on(store))
    assert "Mrs [name A] ([record number A], SSN [SSN A]) was sent home." in in_tables(store)
    assert not leaked(in_tables(store) + on_disk(store))


def test_a_previews_rejections_go_with_the_last_run_of_their_case(tmp_path, store, server):
    file = audit(tmp_path, server.toml(), TRIAGE + 'identifiers = "keep"')
    where = ("--store", store.path)
    evenhand("preview", file, "--reject", "00482911", "--reason", "Adaeze is known", *where)
    for name in ("first", "second"):
        evenhand("run", file, "--name", name, *where)
    runs.delete_run(store, runs.get_run(store, "first"))
    third = api.run(file, name="third", store=store.path).run
    left_out = loading.load_exclusions(store, third.id)
    assert [e.case_id for e in left_out if "preview" in e.rule] == ["00482911"]
    for run in runs.list_runs(store):
        runs.delete_run(store, run)
    assert not leaked(in_tables(store) + on_disk(store))
