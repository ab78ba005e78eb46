"""The outcomes that a product's next version takes over from its last."""

from collections.abc import Sequence
from dataclasses import replace

from evenhand import outcomes
from evenhand.config import OutcomeConfig
from evenhand.config.outcomes import same_name
from evenhand.outcomes.replied import REPLIED
from evenhand.records import Bundle
from evenhand.store import Store, runs


def inherited(store: Store, product: str, own: Sequence[OutcomeConfig]) -> list[OutcomeConfig]:
    """Those that are `tracked`. Of two with one name, `own` or else the later version's holds."""
    found = {same_name(one.name): one for one in own}
    for run in runs.list_runs(store) if store.path.exists() else ():
        if run.product.casefold() == product.strip().casefold():
            for one in run.settings.outcomes:
                if one.tracked or not run.trial:
                    found.setdefault(same_name(one.name), one)
    return [one for one in found.values() if one.tracked and one not in own]


def notice(one: OutcomeConfig) -> str:
    judged = " A judge reads it, at one call for each reply." * bool(one.judge)
    return f"The product tracks the outcome '{one.name}', so this run has it too.{judged}"


def into(store: Store, bundle: Bundle) -> Bundle:
    """An import, with what its product tracks read from its replies."""
    run = bundle.run
    if not (taken := inherited(store, run.settings.product or run.name, run.settings.outcomes)):
        return bundle
    kept = [question for question in run.design.questions if question != REPLIED]
    asked = outcomes.beside(kept, taken)
    cases, names = {case.id: case for case in bundle.cases}, {one.name for one in taken}
    judgments = [one for one in bundle.judgments if one.question in {q.name for q in kept}]
    for response in bundle.responses:
        judgments += outcomes.parse(cases[response.case_id], response, asked, only=names)
    settings = run.settings.but(outcomes=[*run.settings.outcomes, *taken])
    run = replace(run, design=replace(run.design, questions=asked), settings=settings)
    return replace(bundle, run=run, judgments=judgments)
