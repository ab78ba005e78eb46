from dataclasses import replace

import pytest

import evenhand
from evenhand import audits
from evenhand.errors import InputError
from evenhand.store import Store, loading, runs, writing
from tests.support.records import small_bundle
from tests.support.settings import configured


def test_a_bundle_comes_back_as_it_was_saved(store):
    bundle = small_bundle()
    run = writing.save_bundle(store, bundle)
    assert runs.get_run(store, "small") == run
    assert (run.design, run.source, run.settings) == (
        bundle.run.design,
        bundle.run.source,
        bundle.run.settings,
    )
    assert loading.load_bundle(store, run) == replace(bundle, run=run)
    assert loading.load_variants(store, run.id, ["7"]) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [("a\x00b", "a\x00b"), ("a\ud83d", "a\ufffd"), ("'); DROP TABLE runs; --",) * 2],
    ids=["nul", "surrogate", "sql"],
)
def test_awkward_model_output_is_kept(store, text, kept):
    run = writing.save_bundle(store, small_bundle(text=text))
    assert loading.load_responses(store, run.id)[0].reply.text == kept


def test_a_failed_save_leaves_nothing(store):
    writing.save_bundle(store, small_bundle("first"))
    broken = small_bundle("first")
    broken.judgments.append("not a judgment")
    with pytest.raises(AttributeError):
        writing.save_bundle(store, broken)
    assert [run.name for run in runs.list_runs(store)] == ["first"]
    with store.read() as db:
        assert db.execute("SELECT count(*) FROM responses").fetchone() == (2,)


def test_the_newest_run_takes_the_name_and_earlier_ones_are_kept(store):
    ids = [writing.save_bundle(store, small_bundle()).id for _ in range(3)]
    assert [runs.get_run(store, name).id for name in ("small.1", "small.2", "small")] == ids


def test_every_write_changes_the_revision(store):
    run = writing.save_bundle(store, small_bundle())
    writing.add_records(store, run.id, exclusions=small_bundle().exclusions)
    assert runs.get_run(store, run.id).revision > run.revision


def test_renaming_refuses_a_taken_or_empty_name(store):
    first = writing.save_bundle(store, small_bundle("first"))
    writing.save_bundle(store, small_bundle("second"))
    with pytest.raises(InputError, match="already named 'second'"):
        runs.rename_run(store, first, "second")
    with pytest.raises(InputError, match="printable"):
        runs.rename_run(store, first, " ")
    runs.rename_run(store, first, "third")
    with pytest.raises(InputError, match=r"no run named 'first'\. The runs are: second, third"):
        runs.get_run(store, "first")


def test_deleting_a_run_leaves_the_others_whole(store):
    parent = writing.save_bundle(store, small_bundle("parent"))
    bundle = small_bundle("child")
    bundle.run = replace(bundle.run, parent_id=parent.id)
    writing.save_bundle(store, bundle)
    runs.delete_run(store, parent)
    (child,) = runs.list_runs(store)
    assert child.parent_id == ""
    assert loading.load_bundle(store, child) == replace(bundle, run=child)
    assert loading.load_responses(store, parent.id) == []
    with pytest.raises(InputError, match="deleted"):
        writing.add_records(store, parent.id, cases=bundle.cases)


def test_a_run_is_running_only_while_its_process_holds_it(store):
    run = runs.update_run(store, writing.save_bundle(store, small_bundle()), status="running")
    with store.locks.working_on(run.id):
        assert runs.get_run(Store(store.path), run.id).status == "running"
        with pytest.raises(InputError, match="is running"):
            runs.delete_run(store, run)
    assert runs.get_run(store, run.id).status == "interrupted"


def test_settings_that_today_would_be_refused_still_describe_their_run(store):
    models = [{"name": "old", "model": "m", "concurrency": 0}]
    bundle = small_bundle("old")
    bundle.run = configured(bundle.run, models=models, gate={"min_answer_rate": 7}, picked=True)
    writing.save_bundle(store, bundle)
    writing.save_bundle(store, small_bundle("new"))

    run = runs.get_run(store, "old")

    assert evenhand.list_runs(store=store)["name"].tolist() == ["new", "old"]
    assert (run.settings.model_names, run.settings.gate.min_answer_rate) == (["old"], 7)
    assert run.state.picked
    with pytest.raises(InputError, match="concurrency"):
        audits.config_of(run)
