"""Downloading, against a server on loopback."""

import csv
import hashlib
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from evenhand import datasets, waiting
from evenhand.datasets.formats import limits
from evenhand.datasets.studies import download, factorial, medperturb
from evenhand.datasets.studies.registry import DATASETS, MEDPERTURB, TRIAGE_FACTORIAL, File
from evenhand.errors import InputError
from tests.support.command import evenhand
from tests.support.pages import render, text_of

BODY = b"id,text\n" + b"1,a cough\n" * 30_000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.fault:
            with suppress(OSError):
                self.server.fault(self.wfile, self.server.over)
            return
        moved = self.path == "/moved"
        body = b"" if moved else self.server.body
        self.send_response(302 if moved else self.server.status)
        self.send_header("Location", "/data.csv")
        self.send_header("Content-Length", str(len(body) + self.server.missing))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv(download.VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def server(cache):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.body, server.status, server.missing = [], BODY, 200, 0
        server.fault, server.over = None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        digest = hashlib.sha256(BODY).hexdigest()
        server.file = File("data.csv", f"{server.url}/data.csv", len(BODY), digest)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def served(server, dataset):
    return replace(dataset, files=(replace(dataset.files[0], url=f"{server.url}/moved"),))


def test_a_file_is_downloaded_once_with_progress(server):
    steps = []
    with waiting.showing(lambda *step: steps.append(step)):
        assert download.fetch(MEDPERTURB, server.file).data == BODY
    assert len(steps) > 1
    assert steps[-1] == ("Downloading medperturb", len(BODY), len(BODY))
    assert datasets.is_local("medperturb")
    assert download.fetch(MEDPERTURB, server.file).data == BODY
    assert server.asked == ["/data.csv"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"body": BODY + b"2,more\n"}, "wrong SHA-256"),
        ({"missing": 5}, "closed early"),
        ({"status": 404, "body": b""}, "404"),
        ({"missing": limits.MAX_FILE_BYTES, "body": b"x"}, "over the limit"),
    ],
)
def test_a_bad_download_leaves_nothing_behind(server, cache, fault, cause):
    vars(server).update(fault)
    with pytest.raises(InputError, match=cause):
        download.fetch(MEDPERTURB, server.file)
    assert files_in(cache) == []


def silent(out, over):
    over.wait()


def stalled(out, over):
    out.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\nid,text")
    over.wait()


def trickling(out, over):
    out.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n")
    while not over.wait(0.02):
        out.write(b"x")


def broken_off(out, over):
    out.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nff\r\nid,text")


@pytest.mark.parametrize("fault", [silent, stalled, trickling, broken_off])
def test_a_download_that_hangs_or_breaks_off_ends_in_a_message(server, cache, monkeypatch, fault):
    server.fault = fault
    if fault is not broken_off:
        monkeypatch.setattr(download, "TIMEOUT", 0.2)
    with pytest.raises(InputError, match="closed early" if fault is broken_off else "nothing arr"):
        download.fetch(MEDPERTURB, server.file)
    assert files_in(cache) == []


@pytest.mark.parametrize("fault", [stalled, broken_off])
def test_the_page_shows_that_message(server, store, monkeypatch, fault):
    server.fault = fault
    monkeypatch.setattr(download, "TIMEOUT", 0.2)
    monkeypatch.setattr(medperturb, "MEDPERTURB", served(server, MEDPERTURB))
    # The page takes the place of __main__, which forked processes would then run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    page = render("data", store)
    page.button(key="study.medperturb").click().run()
    assert not page.exception
    assert f"Cannot download {server.url}" in text_of(page)


def test_with_the_server_gone_the_message_says_how_to_do_without(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"FOLDER/medperturb/data\.csv and set EVENHAND_DATASETS"):
        download.fetch(MEDPERTURB, server.file)


def test_a_damaged_copy_is_downloaded_again(server, cache):
    download.fetch(MEDPERTURB, server.file)
    files_in(cache)[0].write_bytes(b"damaged")
    assert download.fetch(MEDPERTURB, server.file).data == BODY


def test_a_named_folder_is_checked_and_the_network_is_left_alone(server, tmp_path, monkeypatch):
    monkeypatch.setenv(download.VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match="is missing"):
        download.fetch(MEDPERTURB, server.file)
    (tmp_path / "medperturb").mkdir()
    (tmp_path / "medperturb/data.csv").write_bytes(b"another file")
    with pytest.raises(InputError, match="its SHA-256 differs"):
        download.fetch(MEDPERTURB, server.file)
    assert (tmp_path / "medperturb/data.csv").read_bytes() == b"another file"
    assert server.asked == []


def test_listing_the_datasets_downloads_nothing(server, monkeypatch):
    for name, dataset in DATASETS.items():
        monkeypatch.setitem(DATASETS, name, served(server, dataset))
    rows = evenhand("datasets", "--json").rows
    assert [row["name"] for row in rows] == list(DATASETS)
    assert all(row["credit"] and row["terms"] and not row["local"] for row in rows)
    assert server.asked == []


def test_an_archive_with_other_content_is_refused_and_forgotten(server, cache, monkeypatch):
    monkeypatch.setattr(factorial, "TRIAGE_FACTORIAL", served(server, TRIAGE_FACTORIAL))
    result = evenhand("import", "triage-factorial")
    assert result.code == 2
    assert "the SHA-256 of its results differs" in result.err
    assert files_in(cache) == []
    assert evenhand("runs", "--json").rows == []


def test_the_published_study_is_read_from_a_download(server, datasets_folder, monkeypatch):
    server.body = (datasets_folder / "medperturb/data.csv").read_bytes()
    monkeypatch.setattr(medperturb, "MEDPERTURB", served(server, MEDPERTURB))
    assert len(datasets.load_cases("medperturb", "triage").cases) == 200
    assert server.asked == ["/moved", "/data.csv"]


def test_the_pins_are_those_of_the_manifest(datasets_folder):
    listed = set()
    for path in datasets_folder.rglob("MANIFEST.tsv"):
        with path.open() as manifest:
            listed |= {tuple(row.values()) for row in csv.DictReader(manifest, delimiter="\t")}
    assert listed == {
        (f"{dataset.name}/{file.name}", file.sha256, file.url)
        for dataset in DATASETS.values()
        for file in dataset.files
        if file.sha256
    }
