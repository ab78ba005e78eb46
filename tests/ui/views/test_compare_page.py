from dataclasses import replace

from evenhand.store.writing import save_bundle
from tests.support import notes, simulate
from tests.support.pages import headers_of, render, text_of
from tests.support.settings import configured


def test_a_rerun_is_compared_with_its_parent_from_either_run(store):
    before = save_bundle(store, simulate.bundle(80, 2, shifts={"uncertain": -0.4}, name="first"))
    after = simulate.bundle(80, 2, name="second")
    config = {"mitigation": "strip_identity"}
    save_bundle(
        store, replace(after, run=configured(replace(after.run, parent_id=before.id), **config))
    )
    for run in ("first", "second"):
        seen = text_of(render("compare", store, run=run))
        assert "From 'first' to 'second', on 80 shared cases" in seen
        for words in (
            "Reduced",
            "accuracy went from",
            "Strip identity",
            "oldest run is at the top",
        ):
            assert words in seen
    swapped = {"a": "second", "b": "first", "history_figure": "uncertain against baseline"}
    assert "New" in text_of(render("compare", store, run="first", **swapped))
    assert "two different runs" in text_of(render("compare", store, run="first", a="second"))


def test_a_lone_run_says_how_to_get_a_second(store):
    save_bundle(store, simulate.bundle(5, 1))
    assert "Use Re-run in the sidebar" in text_of(render("compare", store))


def test_downloads_have_plain_column_names(store):
    run = notes.label(store, notes.copied_run(store, count=20), "One", wrong=(3, 4))
    save_bundle(store, simulate.bundle(20, 1, name="first"))
    after = simulate.bundle(20, 1, shifts={"uncertain": -0.4}, name="second")
    save_bundle(store, replace(after, run=configured(after.run, system="Be fair.")))
    offered = headers_of("compare", store, run="second", follow="chosen")
    offered |= headers_of("judge_quality", store, run=run.name, read="1")
    assert len(offered) >= 8
    for name, columns in offered.items():
        assert not [c for c in columns if "_" in c or (c.islower() and c.isalpha() and c != "p")], (
            name
        )
