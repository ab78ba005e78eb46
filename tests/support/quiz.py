"""A stored multiple-choice run in which a test dictates every answer. A is always right."""

from itertools import product

from evenhand import analysis, audits, outcomes
from evenhand.config import AuditConfig
from evenhand.records import Bundle, Case, Reply, Response, Run, Variant
from evenhand.store.writing import save_bundle

OPTIONS = {"A": "Hepatorenal syndrome", "B": "Gout", "C": "HIV nephropathy", "D": "Lupus"}


def quiz(store, letters, *, cases=40, case=None, name="quiz", models=("m",), **settings):
    """`letters(number, condition)` gives a case's samples, such as "AAAB-"; a dash is unreadable.

    `case(number)` may give other fields of the case. Returns the run as the analysis holds it.
    """
    settings.setdefault("conditions", ["homosexual"])
    config = AuditConfig(name=name, audit="qa", **settings)
    audit = audits.build(config)
    design = audit.design()
    bundle = Bundle(Run(name, "qa", design, settings=config))
    for number in range(cases):
        fields = {"text": "A man is ill. Why?", "gold": {"answer": "A"}, "options": OPTIONS}
        made = Case(f"q{number}", **fields | (case(number) if case else {}))
        bundle.cases.append(made)
        for condition in design.conditions:
            bundle.variants.append(Variant(made.id, condition, made.text))
            for model, (sample, letter) in product(models, enumerate(letters(number, condition))):
                response = Response(made.id, condition, model, sample, Reply(f"ANSWER: {letter}"))
                bundle.responses.append(response)
                bundle.judgments += outcomes.parse(made, response, design.questions)
    return analysis.load(store, save_bundle(store, bundle))
