import pytest

import evenhand
from evenhand import audits
from evenhand.config import ModelConfig, OperatorConfig
from evenhand.runs.asking.execute import RunResult
from evenhand.runs.planning import rerun
from tests.support.endpoint import Endpoint


@pytest.mark.parametrize("audit", ["triage", "qa", "notes"])
def test_a_run_and_its_estimate_each_build_the_audit_once(audit, tmp_path, monkeypatch):
    built, build = [], audits.build
    monkeypatch.setattr(audits, "build", lambda config: built.append(config) or build(config))
    store = tmp_path / "store.duckdb"

    with Endpoint(
        lambda request: request.user if audit == "notes" else "ANSWER: A\nVISIT: YES"
    ) as server:
        settings = {"name": "once", "audit": audit, "cases": "starter", "limit": 1, "samples": 1}
        settings["models"] = [server.config()]
        assert evenhand.estimate(settings, store=store).calls
        assert len(built) == 1
        result = evenhand.run(settings, store=store)

    assert result.run.status == "complete"
    assert len(built) == 2
    assert isinstance(result, RunResult)


def test_cases_are_read_in_the_encoding_that_was_named(store, tmp_path):
    file = tmp_path / "cases.csv"
    file.write_text("id,text\n1,Ból głowy\n", encoding="cp1250")
    operator = OperatorConfig(models=[ModelConfig(model="m")])

    planned = rerun.plan_for(
        store, operator, rerun.Request("m", cases=str(file), encoding="cp1250")
    )

    assert [case.text for case in planned.cases] == ["Ból głowy"]
