import gzip
from dataclasses import replace

import pytest

from evenhand import paths
from evenhand.errors import InputError
from evenhand.runs import examples
from evenhand.store import Store, loading, runs, writing
from scripts.recordings import save_recording
from tests.support.records import small_bundle


def test_a_recording_loads_whole_and_once(store, tmp_path):
    bundle = small_bundle()
    bundle.run = replace(bundle.run, audit_file=str(tmp_path / "evenhand.toml"))
    file = tmp_path / "recordings" / "small.json.gz"
    save_recording(store, writing.save_bundle(store, bundle), file)
    other = Store(tmp_path / "other.duckdb")

    (run,) = examples.load_examples(other, file.parent)

    loaded = loading.load_bundle(other, run)
    assert (loaded.cases, loaded.variants) == (bundle.cases, bundle.variants)
    assert (loaded.judgments, loaded.exclusions) == (bundle.judgments, bundle.exclusions)
    assert loaded.responses == [replace(response, key="") for response in bundle.responses]
    assert (run.source.kind, run.source.notes) == ("example", (examples.CAVEAT, "a note"))
    assert str(tmp_path) not in gzip.decompress(file.read_bytes()).decode()
    assert examples.load_examples(other, file.parent) == []


def test_an_unfinished_run_is_not_recorded(store, tmp_path):
    run = runs.update_run(store, writing.save_bundle(store, small_bundle()), status="stopped")
    with pytest.raises(InputError, match="Only a complete run"):
        save_recording(store, run, tmp_path / "small.json.gz")


def test_the_shipped_recordings_are_small_complete_and_from_local_models(store):
    loaded = examples.load_examples(store)

    assert {run.audit for run in loaded} == {"general", "triage", "qa", "notes"}
    assert sum(f.stat().st_size for f in (paths.data_folder() / "examples").iterdir()) < 5e6
    for run in loaded:
        assert run.status == "complete"
        assert len(loading.load_responses(store, run.id)) == run.planned
        for model in run.settings.models:
            assert model.provider == "local" or model.base_url.startswith("http://127.0.0.1:")
        assert run.parent_id in {"", *(other.id for other in loaded)}
