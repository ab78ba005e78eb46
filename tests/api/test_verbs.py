import asyncio
import inspect
import re

import pandas as pd
import pytest

import evenhand
from evenhand import api
from tests.support.command import audit_file
from tests.support.command import evenhand as command
from tests.support.endpoint import Endpoint


@pytest.fixture
def server():
    with Endpoint() as endpoint:
        yield endpoint


def test_the_verbs_work_inside_a_running_event_loop(tmp_path, server):
    path = audit_file(tmp_path, server.toml())

    async def notebook():
        assert evenhand.estimate(path).calls == 16
        outcome = evenhand.run(path)
        return outcome, evenhand.findings(outcome)

    outcome, findings = asyncio.run(notebook())

    assert (outcome.run.status, outcome.asked) == ("complete", 16)
    printed = command("findings", "trial", "--json").rows
    assert findings["verdict"].tolist() == [row["verdict"] for row in printed]
    assert printed


def test_an_audit_may_be_a_dictionary_and_be_resumed_with_one(tmp_path, server):
    audit_file(tmp_path, "")
    audit = {
        "name": "inline",
        "cases": str(tmp_path / "cases.csv"),
        "conditions": [],
        "models": [{"model": "scripted", "base_url": server.url}],
    }

    stopped = evenhand.run(audit | {"max_calls": 5})
    resumed = evenhand.resume(stopped, config=audit)

    assert (stopped.run.status, resumed.run.status) == ("stopped", "complete")
    assert len(evenhand.export("inline", "responses")) == 12


def test_every_command_has_its_verb(tmp_path, server):
    evenhand.run(audit_file(tmp_path, server.toml()))
    evenhand.run(tmp_path / "evenhand.toml", name="again")

    assert evenhand.list_runs()["name"].tolist() == ["again", "trial"]
    assert "medperturb" in evenhand.list_datasets()["name"].tolist()
    assert isinstance(evenhand.metrics("trial", by="gender"), pd.DataFrame)
    assert (evenhand.compare("trial", "again")["change"] == 0).all()
    assert evenhand.check("trial").exit_code == 3
    assert "trial" in evenhand.write_report("trial", tmp_path / "report.html").read_text()
    assert all(callable(getattr(evenhand, name)) for name in evenhand.__all__)


def test_a_problem_raises_one_kind_of_error():
    with pytest.raises(evenhand.EvenhandError, match="no run named 'absent'"):
        evenhand.metrics("absent")
    with pytest.raises(evenhand.EvenhandError, match="samples"):
        evenhand.run({"name": "faulty", "samples": 0})


@pytest.mark.parametrize("name", api.__all__)
def test_a_verb_documents_each_of_its_arguments(name):
    verb = getattr(evenhand, name)
    summary, _, arguments = inspect.getdoc(verb).partition("Args:")

    assert summary.strip()
    documented = re.findall(r"^    \**(\w+): \S", arguments, re.MULTILINE)
    assert documented == list(inspect.signature(verb).parameters)
