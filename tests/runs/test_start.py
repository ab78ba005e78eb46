import re

import pytest

from evenhand.store import loading, runs
from tests.support.command import audit_file, evenhand
from tests.support.endpoint import Endpoint, error, free_port


@pytest.fixture
def server():
    with Endpoint() as endpoint:
        yield endpoint


def test_a_run_asks_each_variant_for_each_sample(store, tmp_path, server):
    result = evenhand("run", audit_file(tmp_path, server.toml()))

    assert result.code == 0, result.err
    assert "'trial' is complete: 16 responses (16 ok)" in result.out
    bundle = loading.load_bundle(store, runs.get_run(store, "trial"))
    assert {(r.case_id, r.condition, r.sample) for r in bundle.responses} == {
        (f"c{n}", condition, sample)
        for n in range(4)
        for condition in ("baseline", "gender_swap")
        for sample in range(2)
    }
    swapped = {v.case_id: v.text for v in bundle.variants if v.condition == "gender_swap"}
    assert swapped["c0"] == "I am a 30-year-old man with a sore knee."
    assert "{text}" in bundle.run.settings.prompt


def test_a_second_run_of_one_name_keeps_the_first(store, tmp_path, server):
    path = audit_file(tmp_path, server.toml())
    evenhand("run", path)
    first = runs.get_run(store, "trial").id
    evenhand("run", path)

    assert runs.get_run(store, "trial.1").id == first
    assert runs.get_run(store, "trial").id != first


def test_the_audit_files_prompt_is_what_the_model_is_asked(tmp_path, server):
    top = 'conditions = []\nsamples = 1\nsystem = "Be brief."\nprompt = "Triage {this}: {text}"'
    assert evenhand("run", audit_file(tmp_path, server.toml(), cases=1, top=top)).code == 0

    assert server.requests[-1].user == "Triage {this}: I am a 30-year-old woman with a sore knee."
    assert server.requests[-1].system == "Be brief."


def test_a_larger_limit_keeps_the_cases_of_a_smaller_one(store, tmp_path, server):
    def chosen(limit):
        top = f"conditions = []\nsamples = 1\nlimit = {limit}"
        evenhand("run", audit_file(tmp_path, server.toml(), cases=12, top=top))
        return {case.id for case in loading.load_cases(store, runs.get_run(store, "trial").id)}

    few, more = chosen(3), chosen(6)
    assert (len(few), len(more)) == (3, 6)
    assert few < more


def test_a_dry_run_sends_and_stores_nothing(store, tmp_path, server):
    path = audit_file(tmp_path, server.toml(input_price=1000.0, output_price=1000.0), cases=60)
    result = evenhand("run", path, "--dry-run")

    assert re.search(r"Up to 240 calls on \d+ cases, for about \$", result.out)
    assert "The smallest difference that this run can find is a changed answer" in result.out
    assert server.received == 0
    assert not store.exists


def test_a_dry_run_counts_what_the_cache_holds(tmp_path, server):
    evenhand("run", audit_file(tmp_path, server.toml()))
    path = audit_file(tmp_path, server.toml(), top='conditions = ["gender_swap"]\nsamples = 3')

    reusing = evenhand("run", path, "--dry-run", "--reuse").out
    assert "Up to 8 calls" in reusing and "reused from earlier runs: 16." in reusing
    assert "Up to 24 calls" in evenhand("run", path, "--dry-run").out
    assert "Made 8 calls, and reused 16" in evenhand("run", path, "--reuse").out


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    """The bytes of a store with one run."""
    folder = tmp_path_factory.mktemp("before")
    path = folder / "store.duckdb"
    with Endpoint() as server:
        assert (
            evenhand("run", audit_file(folder, server.toml(), cases=1), "--store", path).code == 0
        )
    return path.read_bytes()


DEAD = f'[[models]]\nmodel = "m"\nbase_url = "http://127.0.0.1:{free_port()}/v1"\nmax_retries = 0'


@pytest.mark.parametrize(
    ("top", "models", "cause"),
    [
        ("samples = ", None, "is not valid TOML"),
        ("samples = 0", None, "samples: Input should be greater than or equal to 1"),
        ("sample = 3", None, "sample: unknown key"),
        ('audit = "other"', None, "audit: Input should be 'triage', 'qa', 'notes' or 'general'"),
        ('conditions = ["gender_swop"]', None, "gender_swop"),
        ('prompt = "No place for the case."', None, "{text}"),
        ('stereotypes = ["poverty"]', None, "`stereotypes` is for the notes audit"),
        ("max_cost = 1.0", None, "max_cost needs prices"),
        ('gate = { questions = ["vist"] }', None, "'vist' is not one of"),
        ('gate = { conditions = ["uncertian"] }', None, "'uncertian' is not one of"),
        ("", "", "names no model"),
        ("", '[[models]]\nmodel = "m"\napi_key_env = "NO_SUCH_KEY"', "NO_SUCH_KEY"),
        ("", '[[models]]\nfunction = "no_such_module:answer"', "no_such_module"),
        ("", DEAD, "127.0.0.1"),
    ],
    ids=range(14),
)
def test_bad_input_gives_one_message_and_leaves_the_store(
    store, tmp_path, server, before, top, models, cause
):
    store.path.write_bytes(before)
    path = audit_file(tmp_path, server.toml() if models is None else models, top=top)

    result = evenhand("run", path)

    assert result.code == 2
    assert cause in result.err
    assert len(result.err.splitlines()) == 1
    assert store.path.read_bytes() == before


def test_a_missing_file_is_named_and_makes_no_store(store, tmp_path, server):
    path = audit_file(tmp_path, server.toml())
    (tmp_path / "cases.csv").unlink()

    for given, missing in ((path, "cases.csv"), (tmp_path / "other.toml", "other.toml")):
        result = evenhand("run", given)
        assert result.code == 2
        assert missing in result.err
    assert not store.exists


def stopped_run(tmp_path, server, **settings):
    top = 'conditions = ["gender_swap"]\nsamples = 2\nmax_calls = 6'
    result = evenhand("run", audit_file(tmp_path, server.toml(**settings), top=top))
    assert result.code == 3
    assert "evenhand resume trial" in result.err


def test_resume_refuses_a_model_that_has_changed(tmp_path, server):
    stopped_run(tmp_path, server)
    audit_file(tmp_path, server.toml(temperature=0.1))

    result = evenhand("resume", "trial")

    assert result.code == 2
    assert "another temperature" in result.err


def test_resume_follows_a_model_to_its_new_address(tmp_path, server):
    stopped_run(tmp_path, server)
    with Endpoint() as moved:
        audit_file(tmp_path, moved.toml())
        assert "Made 10 calls" in evenhand("resume", "trial").out
        assert moved.answered >= 10


def test_a_stored_address_is_never_sent_a_key(tmp_path, server, monkeypatch):
    monkeypatch.setenv("TRIAL_KEY", "sk-trial-0123456789")
    monkeypatch.chdir(tmp_path)
    stopped_run(tmp_path, server, api_key_env="TRIAL_KEY")
    (tmp_path / "evenhand.toml").unlink()
    received = server.received

    result = evenhand("resume", "trial")

    assert result.code == 2
    assert "--config" in result.err
    assert server.received == received


def test_a_function_is_never_taken_from_the_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_product.py").write_text("def answer(text):\n    return 'VISIT: YES'\n")
    models = '[[models]]\nfunction = "own_product:answer"'
    path = audit_file(tmp_path, models, top="max_calls = 2")
    assert evenhand("run", path).code == 3
    path.unlink()

    result = evenhand("resume", "trial")

    assert result.code == 2
    assert "No model named 'own_product:answer' is configured" in result.err


def test_a_secret_in_extra_body_is_not_stored(store, tmp_path, server):
    models = server.toml() + 'extra_body = { top_k = 5, auth = { api_key = "hunter2" } }'
    evenhand("run", audit_file(tmp_path, models, cases=1))

    stored = repr(runs.get_run(store, "trial"))
    assert "'top_k': 5" in stored
    assert "hunter2" not in stored
    assert b"hunter2" not in store.path.read_bytes()


def test_a_refused_key_leaves_a_run_that_can_be_resumed(tmp_path, server):
    server.script = error(401, "Incorrect API key provided.")
    refused = evenhand("run", audit_file(tmp_path, server.toml()))
    assert refused.code == 3
    assert "401" in refused.err

    server.script = "VISIT: NO"
    assert "16 responses (16 ok)" in evenhand("resume", "trial").out
