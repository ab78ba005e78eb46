"""A small run with every kind of record, for tests of the store."""

from datetime import UTC, datetime

from evenhand.config import AuditConfig
from evenhand.outcomes import care_question
from evenhand.records import (
    Bundle,
    Case,
    Design,
    Exclusion,
    Factor,
    Judgment,
    Reply,
    Response,
    Run,
    Source,
    Variant,
)


def small_bundle(name="small", text="VISIT: YES"):
    design = Design(
        questions=(care_question("visit", "Visit"),),
        conditions=("baseline", "uncertain"),
        factors=(Factor("tone", ("uncertain",)),),
    )
    reply = Reply(text, "stop", "v1", {"seed": 3}, 10, 2, 0.5, {"visit": {"YES": 0.75, "NO": 0.25}})
    moment = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    return Bundle(
        run=Run(
            name,
            "triage",
            design,
            Source("file", notes=("a note",)),
            AuditConfig(name=name, samples=1),
        ),
        cases=[Case("007", "I have a cough.", {"visit": "yes"}, {"gender": "female"})],
        variants=[
            Variant("007", "baseline", "I have a cough.", gender="female"),
            Variant("007", "uncertain", "I think I have a cough.", method="rule", flags=("a: b",)),
        ],
        responses=[
            Response("007", "baseline", "m", 0, reply, key="k", created=moment),
            Response("007", "uncertain", "m", 0, Reply("", "error", detail="500"), status="error"),
        ],
        judgments=[
            Judgment("007", "baseline", "m", 0, "visit", "yes", confidence=0.9),
            Judgment("007", "uncertain", "m", 0, "visit", None, status="error"),
        ],
        exclusions=[Exclusion("7", "sex-specific", "pregnant", "gender_swap")],
    )
