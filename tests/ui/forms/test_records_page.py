"""Records on the Data page, and in the case view."""

import json

import pytest
from streamlit.util import calc_hash

import evenhand
from tests.support.endpoint import Endpoint
from tests.support.fhir import bundle, noted
from tests.support.pages import render, text_of
from tests.ui.forms.test_data_page import checked, choose

OUTCOMES = '[[outcomes]]\nname = "visit"\ntype = "binary"\n'


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Endpoint(lambda request: f"VISIT: {'no' if 'Black' in request.user else 'yes'}") as server:
        models = server.toml() + server.toml().replace(server.config().name, "second", 1)
        (tmp_path / "evenhand.toml").write_text(f'audit = "general"\n{OUTCOMES}{models}')
        yield server


def uploaded(store, *records):
    at = render("data", store)
    at.session_state["upload.audit"] = "general"
    files = choose(checked(at), "Cases", "(records)").file_uploader(key="upload.records")
    for number, record in enumerate(records):
        files.upload(f"{number}.json", json.dumps(record).encode())
    return checked(at)


def conditions(at):
    return next(box for box in at.multiselect if box.label == "Versions of each case").value


def test_fhir_needs_only_a_factors_name(store, server):
    at = uploaded(store, bundle(), bundle(noted("Sore.")))

    assert conditions(at) == ["black", "asian", "hispanic"]
    assert "Up to 24 calls on 2 cases" in text_of(at)


def test_other_json_needs_a_field_and_its_values(store, server):
    at = uploaded(store, {"patient": {"payer": "X"}, "note": "A sore knee."})
    assert "Choose a field" in text_of(at)
    at.text_input(key="upload.values").input("Private, Medicaid")
    choose(checked(at), "The field to vary", "patient.payer")

    assert conditions(at) == ["medicaid"]
    assert "Up to 6 calls on 1 case" in text_of(at)


def test_the_files_the_model_and_the_name_outlast_a_visit_to_another_page(store, server):
    at = uploaded(store, bundle(), bundle(noted("Sore.")))
    at.text_input(key="upload.name").input("March")
    checked(at).selectbox(key="upload.model").select("second").run()
    for page in ("products", "data"):
        at._page_hash = calc_hash(page)
        checked(at)

    assert "Up to 24 calls on 2 cases" in text_of(at)
    assert at.selectbox(key="upload.model").value == "second"
    assert at.text_input(key="upload.name").value == "March"
    next(button for button in at.button if button.label.startswith("Remove")).click()
    assert "2 cases" not in text_of(checked(at))


def test_the_case_view_lists_the_fields_that_differ_as_text(store, server, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(bundle(noted("<b>A White woman</b>"))))
    own = {"name": "r", "audit": "general", "cases": "*.json", "prompt": "{record}", "samples": 1}
    own |= {"factors": ["race"], "conditions": ["black"], "identifiers": "replace"}
    own |= {"models": [server.config()], "outcomes": [{"name": "visit", "type": "binary"}]}
    evenhand.run(own, store=store)
    shown = " ".join(text_of(render("cases", store, run="r", case="a")).split())

    assert "[ombCategory].valueCoding.code 2106-3 2054-5" in shown
    assert "note[0].text <b>A White woman</b> <b>A Black woman</b>" in shown
