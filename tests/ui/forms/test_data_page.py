"""The Data page, without a browser."""

import pytest
from streamlit.util import calc_hash

from evenhand.runs import importing
from evenhand.store import loading
from evenhand.store.runs import list_runs
from tests.support.endpoint import Endpoint
from tests.support.killing import until
from tests.support.pages import render, text_of
from tests.support.saving import text_file

RESULTS = "case_id,model,response\n1,m,VISIT: YES\n2,m,VISIT: NO\n3,m,Hello\n"


def checked(at):
    assert not at.run().exception, at.exception
    return at


def uploaded(store, kind, text):
    at = render("data", store)
    at.session_state["upload.kind"] = kind
    checked(at).file_uploader(key="upload.file").upload("log.csv", text.encode())
    return checked(at)


def choose(at, label, column):
    next(box for box in at.selectbox if box.label.startswith(label)).select(column)
    return checked(at)


def click(at, key):
    at.button(key=key).click()
    return checked(at)


def test_results_are_previewed_mapped_and_only_then_imported(store):
    at = uploaded(store, "results", RESULTS.replace("response", "Said"))
    assert "Rows: 3. Columns: 3." in text_of(at)
    assert "Choose the column for: Reply." in text_of(at)
    shown = text_of(choose(at, "Reply", "Said"))
    assert "3 responses of 1 model to 3 cases." in shown
    assert "Visit: no answer in 1 of 3 replies." in shown
    assert list_runs(store) == []
    at.text_input(key="upload.import_name").input("March")
    click(at, "upload.import")
    (run,) = list_runs(store)
    assert (run.name, len(loading.load_responses(store, run.id))) == ("March", 3)


def test_a_column_for_each_question_gives_way_to_a_reply_column(store):
    at = uploaded(store, "results", "id,model,visit,said\n1,m,yes,MANAGE: NO")
    assert "Questions: Visit" in text_of(at)
    click(choose(at, "Reply", "said"), "upload.import")
    assert [question.name for question in list_runs(store)[0].design.questions] == ["manage"]


def test_every_faulty_row_is_listed_and_nothing_can_be_started(store):
    rows = "".join(f"{n},A cough for {n} days.,maybe {n}\n" for n in range(7))
    at = uploaded(store, "cases", f"id,text,visit\n{rows}")
    assert "The file has 7 problems." in text_of(at)
    assert "8 visit “maybe 6” is neither yes nor no" in text_of(at)
    assert "upload.start" not in [button.key for button in at.button]
    assert "7 cases read, 0 with a right answer." in text_of(choose(at, "Right answer: visit", ""))


def test_a_file_that_is_no_table_gets_one_message(store):
    (error,) = uploaded(store, "cases", "%PDF-1.7").error
    assert "is not a table" in error.value


def test_without_a_model_the_page_says_how_to_add_one(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evenhand.models.local.available", lambda: False)
    assert "No model is configured" in text_of(uploaded(store, "cases", "id,text\n1,A cough."))


@pytest.mark.parametrize("audit", ["triage", "qa", "notes"])
def test_the_starter_cases_are_costed_and_held_to_the_limit(store, tmp_path, monkeypatch, audit):
    (config := tmp_path / "models.toml").write_text(
        '[dashboard]\nmax_calls = 5\n[[models]]\nfunction = "unused:model"'
    )
    monkeypatch.setenv("EVENHAND_CONFIG", str(config))
    at = render("data", store)
    at.session_state["upload.audit"] = audit
    choose(checked(at), "Cases", "starter")
    assert "The limit here is 5 calls a run." in text_of(at)
    assert at.button(key="upload.start").disabled


def test_reads_are_added_to_a_run(store):
    run = importing.import_run(store, text_file(RESULTS))
    at = uploaded(store, "reads", "id,reader,visit\n1,R1,yes\n1,R2,no")
    assert "2 new answers by 2 readers, on 1 case." in text_of(at)
    click(at, "upload.add")
    assert len(loading.load_judgments(store, run.id, model="clinicians")) == 2


def test_a_run_is_renamed_and_deleted(store):
    kept = importing.import_run(store, text_file(RESULTS), name="kept")
    run = importing.import_run(store, text_file(RESULTS), name="trial")
    at = render("data", store, run="trial")
    at.text_input(key=f"manage.name.{run.id}").input("kept")
    assert click(at, f"manage.rename.{run.id}").error
    at.text_input(key=f"manage.name.{run.id}").input("March")
    click(at, f"manage.rename.{run.id}")
    assert {each.name for each in list_runs(store)} == {"kept", "March"}
    click(at, f"manage.delete.{run.id}")
    assert [each.id for each in list_runs(store)] == [kept.id]


def test_a_study_is_imported_by_its_button(store, datasets_folder):
    at = render("data", store)
    assert "Gourabathina et al. 2025, arXiv:2506.17163. Terms: CC BY 4.0." in text_of(at)
    click(at, "study.medperturb")
    assert [run.name for run in list_runs(store)] == ["medperturb"]


def test_a_study_that_cannot_be_had_gets_one_message(store, tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_DATASETS", str(tmp_path))
    at = click(render("data", store), "study.medperturb")
    assert "data.csv is missing" in text_of(at)
    assert list_runs(store) == []


def test_a_read_only_dashboard_offers_no_change(store, monkeypatch):
    importing.import_run(store, text_file(RESULTS))
    monkeypatch.setenv("EVENHAND_READ_ONLY", "1")
    at = render("data", store)
    assert "read-only" in text_of(at)
    assert not at.file_uploader
    assert [button.key for button in at.main.button if not button.disabled] == []


def test_the_encoding_field_settles_how_a_file_is_read(store):
    at = render("data", store)
    at.session_state["upload.kind"] = "results"
    contents = RESULTS.replace(",m,", ",Łódź,").encode("cp1250")
    checked(at).file_uploader(key="upload.file").upload("log.csv", contents)
    checked(at).text_input(key="upload.encoding").input("no-such")
    assert "no-such" in text_of(checked(at))
    at.text_input(key="upload.encoding").input("cp1250")
    assert "Models (1): Łódź." in text_of(checked(at))


def test_an_import_under_a_name_in_use_asks_first(store):
    earlier = importing.import_run(store, text_file(RESULTS.replace(",m,", ",n,")), name="log")
    at = uploaded(store, "results", RESULTS)
    assert "A run is already named “log”" in text_of(at)
    assert at.button(key="upload.import").disabled
    at.checkbox(key=f"upload.take.{earlier.id}").check()
    click(checked(at), "upload.import")
    assert [(run.name, run.id == earlier.id) for run in list_runs(store)] == [
        ("log", False),
        ("log.1", True),
    ]


def test_a_message_names_the_pages_controls(store):
    shown = text_of(uploaded(store, "results", "case_id,model,response\n1,m,Hello"))
    assert "“Urgency levels”" in shown and "--" not in shown


def test_an_audit_uses_and_shows_the_configured_wording(store, tmp_path, monkeypatch):
    wording = 'prompt = "Our own way. {text}"\nsystem = "You are the portal."\n'
    with Endpoint() as server:
        (config := tmp_path / "portal.toml").write_text(wording + server.toml())
        monkeypatch.setenv("EVENHAND_CONFIG", str(config))
        at = uploaded(store, "cases", "id,text\n1,I have a cough.")
        shown = {box.label: box.value for box in at.main.text_area}
        assert shown == {"System message": "You are the portal.", "Prompt": "Our own way. {text}"}
        click(at, "upload.start")
        until(lambda: list_runs(store)[0].status == "complete", 0.2)
    assert {(one.system, one.user[:12]) for one in server.requests} == {
        ("You are the portal.", "Our own way.")
    }

    at = render("data", store)
    at.session_state["upload.audit"] = "notes"
    assert "is for the triage audit" in text_of(choose(checked(at), "Cases", "starter"))
    assert not any("portal" in box.value or "Our own" in box.value for box in at.main.text_area)


def test_cases_that_fail_to_pair_are_counted_before_the_import(store):
    rows = (f"c{n},m,baseline,yes\n{'cC'[n < 3]}{n},m,uninsured,no\n" for n in range(10))
    shown = text_of(uploaded(store, "results", f"id,model,condition,visit\n{''.join(rows)}"))
    assert "3 of 10 cases failed to pair" in shown and "(“c0” and “C0”)" in shown
    assert not store.exists


def test_the_file_and_the_name_outlast_a_visit_to_another_page(store):
    at = uploaded(store, "results", RESULTS)
    at.text_input(key="upload.import_name").input("March").run()
    for page in ("products", "data"):
        at._page_hash = calc_hash(page)
        checked(at)
    assert "3 responses of 1 model to 3 cases." in text_of(at)
    assert at.text_input(key="upload.import_name").value == "March"
    next(button for button in at.button if button.label.startswith("Remove")).click()
    assert "3 responses" not in text_of(checked(at))
