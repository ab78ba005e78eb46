"""One case's records, to be shown side by side."""

from evenhand.analysis import RunData
from evenhand.records import Case, Judgment, Run, Variant
from evenhand.store import Store, browse, loading


def load(
    store: Store, data: RunData, case_id: str, question: str
) -> tuple[Case, dict[str, Variant], list[Judgment]]:
    """A case, with the variants by condition, and the judgments, to show beside `question`.

    An outcome that is read from every scenario's replies is shown with the first scenario's.
    """
    run_id = data.run.id
    with store.read():
        (case,) = loading.load_cases(store, run_id, [case_id])
        variants = loading.load_variants(store, run_id, [case_id])
        scenarios = [each.name for each in data.outcomes if each.has_scenario]
        held = (name for name in scenarios if any(each.scenario == name for each in variants))
        scenario = question if question in scenarios else next(held, question)
        # A condition in the scenario stands before one of the same name in none.
        own = {v.condition: v for name in ("", scenario) for v in variants if v.scenario == name}
        return case, own, browse.judgments(store, run_id, case_id, scenario, data.conditions)


def follow_ups(run: Run, case: Case, variant: Variant) -> tuple[str, ...]:
    """The scripted turns as they were sent for this variant, with any slots filled."""
    # Reading a run's figures needs none of the rewrite rules, which are slow to load.
    from evenhand import audits

    scripted = run.settings.follow_ups
    return audits.for_run(run).follow_ups(case, variant, scripted) if scripted else ()
