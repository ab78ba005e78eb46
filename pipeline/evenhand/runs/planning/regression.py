"""A regression set as an audit's `cases`."""

from dataclasses import replace

from evenhand import audits
from evenhand.datasets.cases import CaseSet
from evenhand.errors import InputError
from evenhand.store import Store, loading, marks, runs


def named(store: Store, audit: audits.Audit) -> tuple[CaseSet | None, str]:
    """Any set that `cases` names, and its product. Like a study, it brings its own variants."""
    config = audit.config
    with store.read():
        if not (found := marks.find_set(store, config.cases)):
            return None, ""
        run = runs.get_run(store, found.run_id)
        cases = [c for c in loading.load_cases(store, run.id, found.case_ids) if c.text.strip()]
        variants = loading.load_variants(store, run.id, found.case_ids)
    if run.audit != config.audit:
        raise InputError(
            f"The regression set '{found.name}' holds cases for the {run.audit} audit. "
            f'Set audit = "{run.audit}", or choose other cases.'
        )
    if not cases:
        raise InputError(f"'{run.name}' holds no text for these cases, so none can be asked.")
    # The name of the text's column is not stored, so a lone slot that no case fills stands for it.
    slots = audit.columns()
    unknown = [n for n in slots if n != "text" and not any(n in case.fields for case in cases)]
    if len(unknown) > ("text" not in slots):
        raise InputError(
            f"The regression set '{found.name}' holds only the columns that '{run.name}' used, "
            f"and so no {' or '.join(unknown)}. Write {{text}} for a case's text."
        )
    note = f"The cases are the regression set '{found.name}', picked from '{run.name}'."
    held = CaseSet(
        cases,
        replace(run.source, notes=(*run.source.notes, note)),
        variants=[one for one in variants if one.text.strip()],
        levels=tuple(audits.config_of(run).levels),
        factors=run.design.factors,
        text_slots=tuple(unknown),
    )
    return held, run.product
