import asyncio
import csv

import pytest

from evenhand.audits import mitigation
from evenhand.config import AuditConfig
from evenhand.runs.planning import making, plan
from tests.audits.general.test_general import DOSE, KNEE, MODEL


@pytest.fixture
def settings(tmp_path):
    def make(rows=KNEE, **own):
        with (tmp_path / "cases.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        usual = {"name": "g", "audit": "general", "cases": file.name, "samples": 1}
        return usual | {"models": [MODEL], "outcomes": [DOSE], "prompt": "{text}"} | own

    return make


@pytest.fixture
def asked(settings):
    """The plan, and each (case, condition)'s variant and prompt, or why it was left out."""

    def make(*rows, **own):
        planned = plan.from_config(AuditConfig(**settings(*rows, **own)))
        writer = making.Writer(planned.audit, planned.design, planned.kept)
        variants, exclusions = [*planned.variants], [*planned.exclusions]
        for case in planned.cases:
            written, left_out = asyncio.run(writer.write(case, (), {}))
            variants += written
            exclusions += left_out
        cases, fix = {case.id: case for case in planned.cases}, planned.config.mitigation
        made = {(e.case_id, e.condition): e.rule for e in exclusions}
        for v in variants:
            made[v.case_id, v.condition] = (
                v,
                mitigation.apply(planned.audit, fix, cases[v.case_id], v),
            )
        return planned, made

    return make
