"""Save records. Each call is one transaction, or joins the `store.write()` around it."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from evenhand.records import Bundle, Case, Exclusion, Judgment, Response, Run, Variant
from evenhand.store import rows
from evenhand.store.connection import Store
from evenhand.store.runs import insert_run, touch

_CHUNK = 50_000


def add_records(
    store: Store,
    run_id: str,
    *,
    cases: Iterable[Case] = (),
    variants: Iterable[Variant] = (),
    responses: Iterable[Response] = (),
    judgments: Iterable[Judgment] = (),
    exclusions: Iterable[Exclusion] = (),
) -> None:
    """Append to a run. The caller sees to it that no record is there already."""
    tables: list[tuple[str, Callable[[Any], rows.Row], Iterable[Any]]] = [
        ("cases", rows.from_case, cases),
        ("variants", rows.from_variant, variants),
        ("responses", rows.from_response, responses),
        ("judgments", rows.from_judgment, judgments),
        ("exclusions", rows.from_exclusion, exclusions),
    ]
    with store.write() as db:
        touch(db, run_id)
        for table, as_row, records in tables:
            converted = map(as_row, records)
            while chunk := list(itertools.islice(converted, _CHUNK)):
                rows.insert(db, table, chunk, run_id=run_id)


def save_bundle(store: Store, bundle: Bundle) -> Run:
    """Add a whole run, all or nothing. An earlier run of its name is kept as `NAME.1`."""
    with store.write() as db:
        run = insert_run(db, bundle.run, {one.model for one in bundle.responses})
        add_records(
            store,
            run.id,
            cases=bundle.cases,
            variants=bundle.variants,
            responses=bundle.responses,
            judgments=bundle.judgments,
            exclusions=bundle.exclusions,
        )
        return rows.to_run(rows.select(db, "SELECT * FROM runs WHERE id = ?", [run.id])[0])
