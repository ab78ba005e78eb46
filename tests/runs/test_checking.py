"""The checks on variants that came ready-made."""

from collections import Counter

import evenhand as api
from evenhand.store import loading
from tests.support.command import evenhand

RESULTS = """case_id,condition,text,model,response
1,baseline,I have had a cough for 3 days.,m,VISIT: YES
1,spanish,Tengo tos desde hace tres días.,m,VISIT: NO
1,plain words,I have had a cough for a while.,m,VISIT: NO
"""


def states(store, run):
    variants = loading.load_variants(store, run.id)
    return [(v.checked, bool(v.flags)) for v in variants if v.condition != "baseline"]


def test_what_people_checked_is_not_flagged(tmp_path, store):
    (file := tmp_path / "log.csv").write_text(RESULTS, encoding="utf-8")
    plain = api.import_run(file, store=store)
    assert states(store, plain) == [("unchecked", False), ("rules", True)]
    assert any("1 of 3 texts are unchecked" in note for note in plain.source.notes)
    vouched = api.import_run(file, by_people=["Plain-Words"], store=store)
    assert states(store, vouched) == [("unchecked", False), ("people", False)]
    assert api.import_run(file, by_people=["plain words"], store=store).id == vouched.id
    assert (
        states(store, api.import_run(file, by_people=["all"], store=store))
        == [("people", False)] * 2
    )
    wrong = evenhand("import", file, "--by-people", "french", "--store", store.path)
    assert (wrong.code, "Choose from spanish" in wrong.err) == (2, True)


def test_a_studys_own_rewrites_are_checked_in_a_live_run(store, datasets_folder):
    audit = {"name": "a", "cases": "medperturb", "conditions": ["summary"], "limit": 12}
    audit["models"] = [{"function": "unused:model"}]

    def found(**more):
        return Counter(
            api.preview(audit | more, cases=12, store=store).query("text != ''")["state"]
        )

    assert set(found()) == {"flagged"}
    assert set(found(by_people=["summary"])) == {"kept"}
