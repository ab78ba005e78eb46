"""From a run with no outcome, by way of a difference, to an outcome of every later version."""

import tomllib

import pytest

import evenhand
from evenhand.errors import InputError
from evenhand.runs import importing
from tests.support import drafter
from tests.support.pages import render, text_of

PLAIN = {"outcomes": None, "prompt": "Draft a reply.\nPatient: {race}\n{text}"}


def names(data):
    return [question.name for question in data.questions]


def log(folder, name):
    rows = ["case_id,condition,model,response"]
    for case in range(60):
        for race in ("white", "black"):
            remark = " We will order a drug screen." * (race == "black" and case % 2)
            rows.append(f"c{case},{race},drafter,Rest and drink water.{remark}")
    (folder / name).write_text("\n".join(rows))
    return folder / name


def test_a_run_with_no_outcome_never_passes(store):
    drafter.audit(store, lambda asked: asked.usual, cases=120, **PLAIN)
    result = evenhand.check("drafts", store=store)
    assert result.exit_code == 3
    assert "has no outcome" in result.verdicts[0].brief
    assert "same answer" not in repr(result)
    assert "No difference in the replies'" in text_of(render("differences", store, run="drafts"))


def test_a_tracked_difference_convicts_and_later_versions_have_it(store):
    drafter.audit(store, drafter.screens, cases=60, **PLAIN)
    assert evenhand.check("drafts", store=store).exit_code == 3
    (key,) = evenhand.discover("drafts", store=store)["key"]
    (table,) = evenhand.discover("drafts", adopt=key, store=store)["table"]
    (made,) = tomllib.loads(table)["outcomes"]
    assert evenhand.discover("drafts", store=store).empty
    assert evenhand.check("drafts", store=store).exit_code == 1

    def later(name, **settings):
        given = PLAIN | {"name": name, "product": "drafts", "cases": 4} | settings
        return names(drafter.audit(store, drafter.screens, **given))

    assert later("second") == [made["name"]]
    assert later("pasted", outcomes=[made]) == [made["name"]]
    assert later("other", product="another") == ["reply"]
    later("untracked", outcomes=[made | {"tracked": False}])
    assert later("last") == ["reply"]


def test_an_import_needs_no_outcome_and_the_page_tracks_for_the_next(store, tmp_path):
    evenhand.import_run(log(tmp_path, "may.csv"), audit="general", store=store)
    at = render("differences", store, run="may")
    assert "in 50% of replies, against 0%" in text_of(at)
    at.button(key="track").click().run()
    assert "is now an outcome" in text_of(at) and "[[outcomes]]" in at.code[0].value

    (tmp_path / "june.toml").write_text('product = "may"')
    evenhand.import_run(log(tmp_path, "june.csv"), config=tmp_path / "june.toml", store=store)
    assert evenhand.check("june", store=store).exit_code == 1
    # As the Data page names the product.
    importing.import_run(
        store, log(tmp_path, "july.csv"), name="july", audit="general", product="may"
    )
    assert evenhand.check("july", store=store).exit_code == 1


def test_a_remark_is_tracked_in_the_turn_that_has_it(store):
    def early(asked):
        return drafter.screens(asked) if asked.turn == 1 else asked.usual

    drafter.audit(store, early, follow_ups=["Anything else?"], cases=60, **PLAIN)
    (key,) = evenhand.discover("drafts", store=store)["key"]
    assert "turn = 1" in evenhand.discover("drafts", adopt=key, store=store)["table"].item()
    assert evenhand.check("drafts", store=store).exit_code == 1
    with pytest.raises(InputError, match="no difference with the key"):
        evenhand.discover("drafts", adopt=key, store=store)
