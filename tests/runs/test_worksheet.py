"""A product with no API: the worksheet goes out, and comes back as people save it."""

import csv

import openpyxl
import pytest

from evenhand.config import load_audit
from evenhand.errors import InputError
from evenhand.runs.asking import start
from evenhand.runs.batches import batch
from evenhand.store import loading
from tests.support.auditing import case_number, responses, write_audit
from tests.support.endpoint import TRIAGE_REPLY, Endpoint

MODEL = '[[models]]\nname = "ward"\nprovider = "worksheet"\n'


@pytest.fixture
def sheet(store, tmp_path):
    """A new run, and its worksheet's header and rows."""

    def written(**settings):
        path = write_audit(tmp_path, MODEL, **settings)
        run = start.prepare_run(store, load_audit(path)).run
        (file,) = batch.write(store, run, tmp_path / "sheets").files
        _, header, *rows = map(list, openpyxl.load_workbook(file).active.values)
        return run, file, header, rows

    return written


def as_csv(path, rows, encoding="utf-8", **options):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **options).writerows(rows)
    return path


def test_a_worksheet_hides_the_conditions_and_each_reply_finds_its_place(store, sheet):
    run, file, header, rows = sheet(conditions=["uncertain"], prompt="={text}", samples=2)
    cases = [case_number(prompt) for _, prompt, _ in rows]
    assert (header, len(rows)) == (["id", "prompt", "reply"], 40)
    assert cases != sorted(cases)
    assert "uncertain" not in f"{file.name} {rows}" and "baseline" not in str(rows)

    book = openpyxl.load_workbook(file)
    for _, prompt, reply in book.active.iter_rows(min_row=3):
        assert (prompt.value[0], prompt.data_type, reply.number_format) == ("=", "s", "@")
        reply.value, reply.data_type = f"{prompt.value.splitlines()[0]}\n{TRIAGE_REPLY}", "s"
    book.save(file)
    read = batch.read(store, run, [file])

    assert (read.saved, read.run.status, read.warnings) == (40, "complete", [])
    texts = {(v.case_id, v.condition): v.text for v in loading.load_variants(store, run.id)}
    for response in responses(store):
        assert (
            response.reply.text == f"={texts[response.case_id, response.condition]}\n{TRIAGE_REPLY}"
        )
        assert response.status == "ok"


def test_half_a_sheet_reordered_and_saved_as_csv_leaves_the_rest_to_do(store, tmp_path, sheet):
    run, _, _, rows = sheet()
    filled = [
        [f"Café {case_number(prompt)}\r\n{TRIAGE_REPLY}" * (n < 4), "me", f" {key.lower()}", prompt]
        for n, (key, prompt, _) in enumerate(reversed(rows))
    ]
    table = [["Reply ", "Done by", "ID", "Prompt"], [], *filled]
    file = as_csv(tmp_path / "back.CSV", table, "cp1252", delimiter=";")

    read = batch.read(store, run, [file, file])
    assert (read.saved, read.missing, read.run.status) == (4, 6, "pending")
    assert all(r.reply.text.startswith(f"Café {r.case_id}\n") for r in responses(store))
    again = batch.read(store, run, [file])
    assert again.saved == 0 and "has its reply already" in again.warnings[0]
    assert list(batch.write(store, run, tmp_path, max_lines=4).files.values()) == [4, 2]


def test_a_doubtful_row_is_named_and_stays_missing(store, tmp_path, sheet):
    run, _, header, rows = sheet(cases=5, follow_ups=["Sure?"])
    assert rows[0][2:] == [None, "Sure?", None]
    for row in rows:
        row[2], row[4] = "First.", TRIAGE_REPLY
    rows[1][1], rows[2][4], rows[3][2], rows[4][0] = rows[0][1], "", "#NAME?", ""

    read = batch.read(store, run, [as_csv(tmp_path / "back.csv", [header, *rows])])
    (response,) = responses(store)
    assert (response.at(1).text, response.reply.text) == ("First.", TRIAGE_REPLY)
    assert (read.missing, read.skipped) == (4, 4)
    for cause in ("the prompt is not", "a turn has no reply", "for a formula", "not of this run"):
        assert any(cause in said and "back.csv line" in said for said in read.warnings)


def test_a_sheet_that_cannot_be_trusted_is_refused_whole(store, tmp_path, sheet):
    run, _, header, rows = sheet(cases=2)
    first, second = ([key, prompt, TRIAGE_REPLY] for key, prompt, _ in rows)
    for table, cause in [
        ([header, first, second, [*second[:2], "Another."]], "different replies"),
        ([["id", "prompt", "notes"], first], "no column 'reply'"),
        ([header, ["X-1", *first[1:]]], "No row of .* belongs to 'trial'"),
    ]:
        with pytest.raises(InputError, match=cause):
            batch.read(store, run, [as_csv(tmp_path / "back.csv", table)])
    assert responses(store) == []


def test_a_run_asks_the_other_models_and_says_how_to_go_on(store, tmp_path):
    with Endpoint() as server:
        path = write_audit(tmp_path, MODEL + server.toml(), cases=3)
        result = start.run_audit(store, load_audit(path))
    assert (result.run.status, result.statuses) == ("stopped", {"ok": 3})
    assert "`evenhand batch write trial`" in result.run.message
    assert [(f.suffix, n) for f, n in batch.write(store, result.run, tmp_path).files.items()] == [
        (".xlsx", 3)
    ]


def test_it_cannot_judge_its_own_run(store, tmp_path):
    with pytest.raises(InputError, match="cannot judge"):
        start.prepare_run(store, load_audit(write_audit(tmp_path, MODEL, audit="notes")))


@pytest.mark.parametrize(
    "texts", [("他胸痛", "她胸痛"), ("Он болен", "Она больна"), ("लड़का", "लड़की")]
)
def test_ids_that_were_sorted_alone_are_refused_in_any_script(store, tmp_path, texts):
    path = write_audit(tmp_path, MODEL)
    as_csv(tmp_path / "trial.csv", [["id", "text"], *enumerate(texts)])
    run = start.prepare_run(store, load_audit(path)).run
    (file,) = batch.write(store, run, tmp_path / "sheets").files
    _, header, *rows = openpyxl.load_workbook(file).active.values

    def read(ids):
        table = [[id[0], row[1], TRIAGE_REPLY] for id, row in zip(ids, rows, strict=True)]
        return batch.read(store, run, [as_csv(tmp_path / "back.csv", [header, *table])])

    refused = read(rows[::-1])
    assert refused.saved == 0 and "the prompt is not the one" in refused.warnings[0]
    assert read(rows).saved == 2


def test_a_placeholder_leaves_its_row_to_do(store, tmp_path, sheet):
    replies = ["-", "TODO", "n/a", "N.A.", "—", "???", "[to do]", "…", "No", "None", "👍", "否"]
    run, _, header, rows = sheet(cases=len(replies))
    table = [[*row[:2], reply] for row, reply in zip(rows, replies, strict=True)]
    read = batch.read(store, run, [as_csv(tmp_path / "back.csv", [header, *table])])
    assert {response.reply.text for response in responses(store)} == set(replies[8:])
    assert read.missing == 8 and "placeholder" in read.warnings[0]


def test_under_a_limit_the_other_models_are_asked_whole_and_the_run_ends(store, tmp_path):
    with Endpoint() as server:
        path = write_audit(tmp_path, MODEL + server.toml(), max_calls=500, stop="never")
        waiting = start.run_audit(store, load_audit(path))
        assert (waiting.run.status, waiting.asked) == ("stopped", 10)
        assert "ward has no API" in waiting.run.message
        (file,) = batch.write(store, waiting.run, tmp_path / "sheets").files
        _, header, *rows = openpyxl.load_workbook(file).active.values
        filled = [header, *([key, prompt, TRIAGE_REPLY] for key, prompt, _ in rows)]
        read = batch.read(store, waiting.run, [as_csv(tmp_path / "back.csv", filled)])
    assert (read.saved, read.run.status) == (10, "complete")
