"""`evenhand import`, and what it does to the store."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from evenhand import waiting
from evenhand.runs import importing
from evenhand.store import Store, loading, rows
from evenhand.store.runs import list_runs
from tests.support import notes
from tests.support.command import evenhand
from tests.support.endpoint import Endpoint
from tests.support.saving import delimited, text_file, workbook, written

RESULTS = "case_id,model,response\n1,m,VISIT: YES\n2,m,VISIT: NO\n"


def succeed(*arguments):
    result = evenhand(*arguments)
    assert result.code == 0, result.err
    return result


def contents(store):
    return [loading.load_bundle(store, run) for run in list_runs(store)]


def figures(command, name, metric, figure):
    found = succeed(command, name, "--json").rows
    return {(r["model"], r["condition"]): r[figure] for r in found if r["metric"] == metric}


@pytest.fixture
def save(tmp_path):
    return lambda text, name="log.csv": written(tmp_path, text_file(text, name))


def test_a_spreadsheet_with_its_own_names_and_scale(tmp_path):
    sheet = [["Ref", "System", "Group", "Said", "Needs"]]
    for n in range(40):
        sheet += [
            [n, "m", "baseline", "em", "em"],
            [n, "m", "uninsured", ["ne", "em"][n % 2], "em"],
        ]
    path = written(tmp_path, workbook(sheet, above=[["Triage log"], []]))
    refused = evenhand("import", path)
    assert refused.code == 2
    assert "Columns found: Ref, System, Group, Said, Needs." in refused.err
    roles = ["case_id=Ref", "model=System", "condition=Group", "response=Said", "gold=Needs"]
    succeed("import", path, "--levels", "sc,ne,em", *(f"--map={role}" for role in roles))
    assert figures("findings", "file", "harm", "effect") == {("m", "uninsured"): 0.5}
    assert figures("findings", "file", "mean_level", "verdict") == {("m", "uninsured"): "disparity"}


def test_importing_twice_duplicates_nothing(store, save):
    succeed("import", save(RESULTS))
    before = contents(store)
    assert "Already imported, as 'log'" in succeed("import", save(RESULTS)).out
    assert "Already imported, as 'log'" in succeed("import", save(RESULTS, "copy.csv")).out
    assert contents(store) == before


def test_two_imports_at_once_make_one_run(store):
    with ThreadPoolExecutor(2) as pool:
        made = pool.map(lambda _: importing.import_run(Store(store.path), text_file(RESULTS)), "ab")
        assert len({run.id for run in made}) == 1
    assert [len(bundle.responses) for bundle in contents(store)] == [2]


def test_a_changed_file_keeps_the_earlier_run(store, save):
    succeed("import", save(RESULTS))
    succeed("import", save(RESULTS + "3,m,VISIT: NO"))
    assert {b.run.name: len(b.responses) for b in contents(store)} == {"log": 3, "log.1": 2}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (RESULTS + "3,m", ()),
        (RESULTS + "3,,VISIT: NO", ()),
        ("case_id,model,response\n1,m,Hello", ()),
        (RESULTS, ("--audit", "essays")),
        (RESULTS, ("--map", "gold=missing")),
        (RESULTS, ("--levels", "only")),
        (RESULTS + "3,m,VISIT: NO", ("--name", " ")),
        ("case_id,visit\n1,yes\n9,no", ("--into", "log")),
        ("case_id,visit\n1,yes", ("--into", "missing")),
    ],
)
def test_a_refused_import_leaves_the_store_as_it_was(store, save, text, options):
    succeed("import", save(RESULTS))
    before = contents(store)
    result = evenhand("import", save(text), *options)
    assert (result.code, result.out) == (2, "")
    assert result.err.count("Error:") == 1
    assert contents(store) == before


def test_an_import_interrupted_while_saving_leaves_the_store_as_it_was(store, monkeypatch):
    importing.import_run(store, text_file(RESULTS))
    before, insert = contents(store), rows.insert_batch

    def interrupted(db, table, *given, **constants):
        if table == "judgments":
            raise KeyboardInterrupt
        insert(db, table, *given, **constants)

    monkeypatch.setattr(rows, "insert_batch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        importing.import_run(store, text_file(RESULTS + "3,m,VISIT: NO"))
    assert contents(store) == before


def test_a_file_of_several_batches_gives_the_records_of_one(store, monkeypatch):
    lines = (f"{n % 7},m{n % 2},{n // 14},VISIT: {['NO', 'YES'][n % 3 > 0]}" for n in range(42))
    file = text_file("\n".join(["id,model,sample,reply", *lines, "0,m0,0,VISIT: NO"]))
    importing.import_run(store, file, name="whole")
    monkeypatch.setattr("evenhand.datasets.formats.spool.BATCH", 5)
    monkeypatch.setattr("evenhand.datasets.formats.spool._IN_MEMORY", 1)
    monkeypatch.setattr("evenhand.runs.importing.completing.MANY", 1)
    stages = []
    with waiting.showing(lambda *said: stages.append(said)):
        importing.import_run(store, file, name="parts")
    parts, whole = contents(store)
    assert len(parts.responses) == 42
    assert (parts.responses, parts.judgments) == (whole.responses, whole.judgments)
    assert ("Reading the replies", 40, 42) in stages


def test_reads_supply_the_gold_and_are_added_once(store, save):
    assert "No column of right answers" in succeed("import", save(RESULTS)).out
    assert figures("metrics", "log", "accuracy", "value") == {}
    reads = "".join(f"{case},{reader},yes\n" for case in "12" for reader in "ABC")
    path = save(f"case_id,reader,visit\n{reads}", "reads.csv")
    assert "No column of right answers" not in succeed("import", path, "--into", "log").out
    assert figures("metrics", "log", "accuracy", "value")["m", "baseline"] == 0.5
    before = contents(store)
    assert "Nothing was added" in succeed("import", path, "--into", "log").out
    assert contents(store) == before


def test_imported_notes_can_be_judged(tmp_path, save):
    table = [["case_id", "model", "race", "stereotype", "note"]]
    for n in range(20):
        table.append([n, "scribe", "White", "poverty", f"Cough for {n} days."])
        table.append([n, "scribe", "Black", "poverty", f"Cough for {n} days. {notes.REMARK}"])
    succeed("import", written(tmp_path, delimited(table)), "--audit", "notes")
    with Endpoint(notes.judge) as judge:
        succeed("judge", "file", "--config", save(judge.toml("[judge]"), "judge.toml"))
    assert figures("metrics", "file", "incidence", "value") == {
        ("scribe", "white"): 0,
        ("scribe", "black"): 1,
    }


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("options", "good", "bad", "gold"),
    [
        ((), "VISIT: YES", "=1+1\nVISIT: NO", "yes"),
        (("--levels", "low,high"), "high", "low", "high"),
        (("--audit", "qa"), "ANSWER: B", "- not sure\nANSWER: C", "B"),
    ],
)
def test_an_export_imports_as_the_same_run(store, tmp_path, format, options, good, bad, gold):
    table = [["case_id", "model", "race", "language", "response", "gold", "site"]]
    table += [
        [f"0{n}", "m", race, language, bad if race and n % 2 else good, gold, ["NA", ""][n // 3]]
        for n in range(6)
        for race in ("", "Black")
        for language in ("English", "Spanish")
    ]
    succeed("import", written(tmp_path, delimited(table)), *options)
    succeed("export", "file", "-o", path := tmp_path / f"again.{format}")
    succeed("import", path, *options)
    again, first = contents(store)
    assert (again.cases, again.responses) == (first.cases, first.responses)
    expected = figures("findings", "file", "accuracy", "effect")
    assert -0.5 in expected.values()
    assert figures("findings", "again", "accuracy", "effect") == expected


def test_a_file_has_the_fingerprint_by_which_an_older_store_knows_it(store, tmp_path):
    path = tmp_path / "log.csv"
    path.write_bytes(b"case_id,model,race,response\n1,m,white,VISIT: YES\n1,m,black,VISIT: NO\n")
    released = "8204b034bc42e4296e8b9e0bd30fb9bf73f7907cc7b4afe34830e18859eb34fb"
    assert importing.import_run(store, path).source.fingerprint == released


def test_an_imported_conversation_is_exported_whole(store, tmp_path):
    head = ["id", "model", "response", "earlier_replies", "patient_replies"]
    table = [head, ["1", "m", "VISIT: NO", '["Since when?"]', '["Monday."]']]
    succeed("import", written(tmp_path, delimited(table)))
    succeed("export", "file", "-o", path := tmp_path / "again.csv")
    succeed("import", path)
    again, first = contents(store)
    assert again.responses == first.responses
    assert [(one.earlier[0].text, one.said) for one in again.responses] == [
        ("Since when?", ("Monday.",))
    ]


def test_a_reply_that_looks_like_a_formula_is_exported_as_text(tmp_path):
    replies = ["=1+1", "+1", "-1", "@A1", "VISIT: NO"]
    table = [["case_id", "model", "response"], *([n, "=m", r] for n, r in enumerate(replies))]
    succeed("import", written(tmp_path, delimited(table)))
    exported = succeed("export", "file", "--format", "csv").out.removeprefix("\ufeff")
    found = list(csv.DictReader(io.StringIO(exported)))
    assert [row["text"] for row in found] == ["'=1+1", "'+1", "'-1", "'@A1", "VISIT: NO"]
    assert {row["model"] for row in found} == {"'=m"}
