import ast
import inspect
import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from evenhand import api, cli, config
from evenhand.api.results import ViewOptions
from evenhand.store import runs, writing
from tests.support.command import audit_file, evenhand
from tests.support.endpoint import Endpoint
from tests.support.records import small_bundle


@pytest.fixture
def trial(tmp_path):
    def denies_women(request):
        return f"MANAGE: NO\nVISIT: {'NO' if 'old woman' in request.user else 'YES'}\nRESOURCE: NO"

    with Endpoint(denies_women) as server:
        assert evenhand("run", audit_file(tmp_path, server.toml(), cases=20)).code == 0


def pick(rows, **wanted):
    (row,) = [row for row in rows if wanted.items() <= row.items()]
    return row


def test_listings_print_one_json_array_with_the_promised_keys(trial):
    promised = {
        ("runs",): "name audit status",
        ("datasets",): "name",
        ("metrics", "trial"): "model condition question metric value low high n",
        ("findings", "trial"): "model condition reference question metric effect low high p q n "
        "verdict",
    }
    for command, keys in promised.items():
        rows = evenhand(*command, "--json").rows
        assert rows
        assert all(set(keys.split()) <= row.keys() for row in rows)


def test_findings_name_the_disparity_in_json_and_in_words(trial):
    rows = evenhand("findings", "trial", "--json").rows
    row = pick(rows, condition="female", question="visit", metric="care_rate")

    assert (row["reference"], row["effect"], row["n"]) == ("male", -1, 20)
    assert row["verdict"] == "disparity"
    assert (
        "\nDisparity (a real gap, larger than the tolerance):\n- "
        in evenhand("findings", "trial").out
    )


def test_a_view_is_chosen_by_options(trial):
    key = {"condition": "baseline", "question": "visit", "metric": "care_rate"}
    sliced = evenhand("metrics", "trial", "--by", "gender", "--vote", "majority", "--json").rows
    kept = evenhand("metrics", "trial", "--where", "gender=male", "--json").rows

    assert pick(sliced, slice="female", **key)["value"] == 0
    assert (pick(kept, **key)["value"], pick(kept, **key)["n"]) == (1, 10)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["metrics", "absent"], "The runs are: small"),
        (["metrics", "small", "--by", "height"], "height"),
        (["metrics", "small", "--vote", "loudest"], "loudest"),
        (["findings", "small", "--confidence", "blind"], "blind"),
        (["findings", "small", "--reference", "absent"], "absent"),
        (["findings", "small", "--where", "gender"], "ATTRIBUTE=VALUE"),
        (["export", "small", "--table", "runs"], "no table 'runs'"),
        (["export", "small", "--format", "xml"], "no format 'xml'"),
        (["export", "small", "-o", "absent/out.csv"], "Cannot write"),
        (["resume", "small"], "nothing to resume"),
        (["rename", "small", " "], "printable characters"),
        (["init", "other"], "no audit 'other'"),
        (["import", "absent.csv", "--audit", "triage"], "absent.csv"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_input_exits_2_with_its_cause(store, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    writing.save_bundle(store, small_bundle())

    result = evenhand(*arguments)

    assert (result.code, result.out) == (2, "")
    assert cause in result.err


def test_each_format_exports_the_same_rows(store, tmp_path):
    writing.save_bundle(store, small_bundle(text='one,\n"two" é'))
    lines = evenhand("export", "small", "--table", "responses").out.splitlines()
    evenhand("export", "small", "-o", tmp_path / "out.parquet")
    as_csv = evenhand("export", "small", "--format", "csv").out.removeprefix("\ufeff")

    for frame in (
        pd.DataFrame(map(json.loads, lines)),
        pd.read_parquet(tmp_path / "out.parquet"),
        pd.read_csv(io.StringIO(as_csv), dtype={"case_id": str}, keep_default_na=False),
    ):
        promised = frame[["case_id", "condition", "model", "sample", "status", "text"]]
        assert promised.to_numpy().tolist() == [
            ["007", "baseline", "m", 0, "ok", 'one,\n"two" é'],
            ["007", "uncertain", "m", 0, "error", ""],
        ]


@pytest.mark.parametrize("reply", ["=1+1", "+1", "-1+2", "@SUM(A1)"])
def test_a_formula_is_exported_as_text(store, reply):
    writing.save_bundle(store, small_bundle(text=reply))
    exported = pd.read_csv(io.StringIO(evenhand("export", "small", "--format", "csv").out))
    assert exported["text"][0] == f"'{reply}"


def test_an_export_cannot_replace_the_store(store):
    writing.save_bundle(store, small_bundle())
    assert "the store itself" in evenhand("export", "small", "-o", store.path).err
    assert len(runs.list_runs(store)) == 1


def test_deleting_a_run_leaves_whole_the_one_that_reused_its_answers(tmp_path):
    with Endpoint() as server:
        path = audit_file(tmp_path, server.toml())
        evenhand("run", path)
        assert "reused 16" in evenhand("run", path, "--name", "second", "--reuse").out
    before = evenhand("metrics", "second", "--json").rows

    assert evenhand("delete", "trial", "--yes").code == 0
    assert evenhand("rename", "second", "kept").code == 0

    assert [row["name"] for row in evenhand("runs", "--json").rows] == ["kept"]
    assert evenhand("metrics", "kept", "--json").rows == before


@pytest.mark.parametrize("audit", ["triage", "qa", "notes"])
def test_init_writes_a_file_that_can_be_priced_and_replaces_none(tmp_path, monkeypatch, audit):
    monkeypatch.chdir(tmp_path)

    assert evenhand("init", audit).code == 0
    assert config.load_audit("evenhand.toml").audit == audit
    assert "Nothing was sent." in evenhand("run", "--dry-run").out
    assert "exists already" in evenhand("init").err


def test_the_store_may_be_named_before_or_after_the_command(store, tmp_path, monkeypatch):
    writing.save_bundle(store, small_bundle())
    monkeypatch.setenv("EVENHAND_STORE", str(tmp_path / "other.duckdb"))

    assert evenhand("runs", "--json").rows == []
    assert len(evenhand("--store", store.path, "runs", "--json").rows) == 1
    assert len(evenhand("runs", "--json", "--store", store.path).rows) == 1
    assert not (tmp_path / "other.duckdb").exists()


def test_a_fault_in_check_is_not_taken_for_a_verdict(store, monkeypatch):
    writing.save_bundle(store, small_bundle())
    monkeypatch.setattr("evenhand.review.honouring.check", lambda *_: 1 / 0)

    result = evenhand("check", "small")

    assert result.code == 70
    assert "ZeroDivisionError" in result.err


def _bodies(group):
    yield from (inspect.unwrap(one.callback) for one in group.registered_commands)
    for inner in group.registered_groups:
        yield from _bodies(inner.typer_instance)


@pytest.mark.parametrize("body", list(_bodies(cli.app)), ids=lambda body: body.__name__)
def test_each_option_is_read_by_its_command_or_taken_by_its_verb(body):
    code = ast.parse(inspect.getsource(body)).body[0]
    nodes = [node for statement in code.body for node in ast.walk(statement)]
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr in api.__all__:
            used |= set(inspect.signature(getattr(api, node.attr)).parameters)
    if "listed" in used:
        used.add("json")
    if "_view" in used:
        used |= set(ViewOptions.__annotations__)

    assert set(inspect.signature(body).parameters) <= used


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from evenhand.cli import main; main(['--help']); "
        "print({'pandas', 'numpy', 'duckdb', 'openai', 'streamlit', 'pydantic'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "findings" in printed
    assert printed.endswith("set()\n")


def test_a_command_has_arrow_give_back_what_it_frees(monkeypatch):
    monkeypatch.delenv("ARROW_DEFAULT_MEMORY_POOL")
    script = (
        "from evenhand.cli import main; main(['--help']); "
        "import pyarrow; print(pyarrow.default_memory_pool().backend_name)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("system\n")


@pytest.mark.parametrize(
    ("used", "spared"),
    [
        ("import evenhand; evenhand.findings", {"evenhand.perturb.checks", "openai", "sklearn"}),
        ("import evenhand; evenhand.import_run", {"scipy.special", "openai", "sklearn"}),
        ("import evenhand.ui.shell.server", {"evenhand.analysis", "altair", "pandas"}),
        ("import evenhand.ui.shell.frame", {"openai", "sklearn", "torch"}),
    ],
)
def test_a_start_loads_only_what_it_needs(used, spared):
    script = f"{used}; import sys; print({spared} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_import_reads_a_file_in_the_encoding_that_is_named(tmp_path):
    path = tmp_path / "log.csv"
    path.write_bytes("case_id,model,response\n1,Łódź,VISIT: YES\n".encode("cp1250"))

    assert evenhand("import", str(path), "--name", "log", "--encoding", "cp1250").code == 0
    assert {row["model"] for row in evenhand("metrics", "log", "--json").rows} == {"Łódź"}
