"""The Re-run form of a run whose cases hold identifiers."""

from tests.support.advice import advised
from tests.support.endpoint import Endpoint
from tests.support.pages import render, text_of


def test_a_rerun_offers_stand_ins_first(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    advised(store, {"p1": ("Y", {"m": "Y N"})}, extra=" MRN 00482913.", samples=1)
    with Endpoint() as server:
        (tmp_path / "evenhand.toml").write_text(server.toml())
        at = render("overview", store)
        at.session_state["rerun.open"] = True
        at.run()
    (choice,) = (one for one in at.sidebar.radio if one.label == "Identifiers")
    assert choice.value == "replace" and not at.exception and not at.sidebar.error
    assert "1 record number, first in case" in text_of(at.sidebar)
