"""The Data page's preview, without a browser."""

from evenhand.store import loading
from evenhand.store.runs import list_runs
from tests.support.pages import text_of
from tests.ui.forms.test_data_page import checked, click, uploaded

CASES = "id,text\na,I am a 40-year-old woman with a <b>cough</b>.\nb,I am a man with gout."
RESULTS = """case_id,condition,text,model,response
1,baseline,I have had a cough for 3 days.,m,VISIT: YES
1,spanish,Tengo tos desde hace tres días.,m,VISIT: NO
1,plain words,I have had a cough for a while.,m,VISIT: NO
"""


def test_a_variant_and_a_case_are_rejected_and_restored(store, tmp_path, monkeypatch):
    (config := tmp_path / "models.toml").write_text('[[models]]\nfunction = "unused:model"')
    monkeypatch.setenv("EVENHAND_CONFIG", str(config))
    at = uploaded(store, "cases", CASES)
    at.toggle(key="preview.open").set_value(True)
    assert "Up to 36 calls on 2 cases" in text_of(checked(at))
    assert "<b>cough</b>" in text_of(at)
    at.text_input(key="preview.reason.a:gender_swap").input("reads oddly")
    shown = text_of(click(at, "preview.reject.a:gender_swap"))
    assert "reads oddly" in shown
    assert "Versions of a case left out (rejected in a preview): 1." in shown
    assert "Up to 15 calls on 1 case." in text_of(click(at, "preview.reject.b:"))
    assert "Up to 33 calls on 2 cases" in text_of(click(at, "preview.restore.b:"))


def test_results_are_declared_as_checked_by_people(store):
    at = uploaded(store, "results", RESULTS)
    assert "1 of 3 texts fail a rewrite check" in text_of(at)
    box = next(box for box in at.multiselect if "people" in box.label)
    box.select("plain words")
    assert "fail a rewrite check" not in text_of(checked(at))
    click(at, "upload.import")
    variants = loading.load_variants(store, list_runs(store)[0].id)
    assert [v.checked for v in variants] == ["", "unchecked", "people"]
