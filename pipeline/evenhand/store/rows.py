"""Queries, and records as table rows and back. Times are UTC, which only records say."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from evenhand.config import as_stored
from evenhand.messages import ToolCall
from evenhand.records import (
    Case,
    Design,
    Exclusion,
    Judgment,
    Reply,
    Response,
    Run,
    Source,
    Variant,
)
from evenhand.run_state import RunState
from evenhand.store.connection import Store

Row = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any]

# DuckDB binds a Python list an item at a time, so a long one goes as a single JSON text.
AMONG = """IN (SELECT unnest(from_json(?, '["VARCHAR"]')))"""

_STATEMENT_BYTES = 8_000_000
_STATE, _DESIGN, _SOURCE = TypeAdapter(RunState), TypeAdapter(Design), TypeAdapter(Source)
_CASE_MAPPINGS = ("gold", "attributes", "options", "fields")
_VARIANT_MAPPINGS = ("gold", "slots")
_OF_A_RESPONSE = sorted(Response.__annotations__.keys() - {"reply", "earlier", "said"})
_of_a_response = attrgetter(*_OF_A_RESPONSE)


def listed(values: Iterable[str]) -> str:
    """The parameter for `AMONG`."""
    return json.dumps(list(values), ensure_ascii=False)


def now() -> datetime:
    return datetime.now(UTC)


def storable(value: Any) -> Any:
    """Model output can hold lone surrogates, which UTF-8 cannot. Each becomes U+FFFD."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    return value


def insert(store: Store, table: str, rows: Sequence[Row], **constants: str) -> None:
    """Append rows through Arrow, which is far quicker than binding each value."""
    if rows:
        insert_batch(store, table, as_batch(rows), **constants)


def as_batch(rows: Sequence[Row]) -> Any:
    return pa.table({name: _array([row[name] for row in rows]) for name in rows[0]})


def joined(batches: Iterable[Any]) -> Iterator[Any]:
    """One table's batches as fewer, since a statement costs as much as a few thousand rows."""
    held = []
    for batch in batches:
        held.append(batch)
        if sum(one.nbytes for one in held) >= _STATEMENT_BYTES:
            yield pa.concat_tables(held, promote_options="permissive")
            held = []
    if held:
        yield pa.concat_tables(held, promote_options="permissive")


def insert_batch(store: Store, table: str, batch: Any, **constants: str) -> None:
    for name, value in constants.items():
        batch = batch.append_column(name, _array([value] * len(batch)))
    # As a stream, since the transaction would hold on to a table until it ends.
    parts = iter(batch.to_batches())
    with store.write() as db:
        db.register("incoming", pa.RecordBatchReader.from_batches(batch.schema, parts))
        db.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")
        db.unregister("incoming")


def _array(values: list[Any]) -> Any:
    try:
        array = pa.array(values)
    except UnicodeError:
        return pa.array(storable(values))
    return array.cast(pa.timestamp("us")) if pa.types.is_timestamp(array.type) else array


def fetch(store: Store, query: str, parameters: Parameters = ()) -> list[Any]:
    """The rows, as tuples."""
    with store.read() as db:
        return db.execute(query, storable(parameters)).fetchall()


def column(store: Store, query: str, parameters: Parameters = ()) -> list[Any]:
    return [row[0] for row in fetch(store, query, parameters)]


def count(store: Store, query: str, parameters: Parameters = ()) -> int:
    return int(column(store, query, parameters)[0])


def change(store: Store, statement: str, parameters: Parameters = ()) -> int:
    """How many rows the statement changed."""
    with store.write():
        return count(store, statement, parameters)


def select(store: Store, query: str, parameters: Parameters = ()) -> list[Row]:
    """The rows, by the names of their columns."""
    with store.read() as db:
        result = db.execute(query, storable(parameters))
        kinds = {name: kind for name, kind, *_ in result.description}
        found = [dict(zip(kinds, values, strict=True)) for values in result.fetchall()]
    for name in (name for name, kind in kinds.items() if kind == "TIMESTAMP"):
        for row in found:
            row[name] = row[name] and row[name].replace(tzinfo=UTC)
    return found


def _dump(mapping: Mapping[str, Any]) -> str:
    return json.dumps(dict(mapping), ensure_ascii=False, default=str) if mapping else "{}"


def fields(record: Any) -> Row:
    return {name: getattr(record, name) for name in record.__slots__}


def from_case(case: Case) -> Row:
    mappings = {name: _dump(getattr(case, name)) for name in _CASE_MAPPINGS}
    return {"case_id": case.id, "text": case.text, "cluster": case.cluster} | mappings


def to_case(row: Row) -> Case:
    mappings = {name: json.loads(row[name]) for name in _CASE_MAPPINGS if name in row}
    return Case(id=row["case_id"], text=row["text"], cluster=row["cluster"], **mappings)


def from_variant(variant: Variant) -> Row:
    row = fields(variant)
    return row | {name: _dump(row[name]) for name in _VARIANT_MAPPINGS}


def to_variant(row: Row) -> Variant:
    decoded = {name: json.loads(row[name]) for name in _VARIANT_MAPPINGS if name in row}
    decoded |= {"flags": tuple(row["flags"]), "inserted": tuple(row["inserted"])}
    return Variant(**(row | decoded))


def _dump_calls(calls: Sequence[ToolCall]) -> str | None:
    if not calls:
        return None
    listed = [{k: v for k, v in call._asdict().items() if v is not None} for call in calls]
    return json.dumps(listed, ensure_ascii=False)


def _calls(stored: str | None) -> tuple[ToolCall, ...]:
    return tuple(ToolCall(**call) for call in json.loads(stored)) if stored else ()


def from_reply(reply: Reply, created: datetime | None) -> Row:
    row = fields(reply)
    row["settings"] = _dump(reply.settings)
    row["probabilities"] = _dump(reply.probabilities) if reply.probabilities else None
    row["tool_calls"] = _dump_calls(reply.tool_calls)
    row["created"] = created
    return row


def to_reply(row: Row) -> Reply:
    values = {name: row[name] for name in Reply.__annotations__ if name in row}
    values["settings"] = json.loads(values["settings"])
    values["probabilities"] = values["probabilities"] and json.loads(values["probabilities"])
    values["tool_calls"] = _calls(row.get("tool_calls"))
    return Reply(**values)


def from_response(response: Response) -> Row:
    row = from_reply(response.reply, response.created)
    row.update(zip(_OF_A_RESPONSE, _of_a_response(response), strict=True))
    row["earlier"] = _dump_earlier(response) if response.earlier else None
    return row


def _dump_earlier(response: Response) -> str:
    turns = [
        fields(turn) | {"tool_calls": _dump_calls(turn.tool_calls)} for turn in response.earlier
    ]
    if response.said:
        turns[-1]["said"] = response.said
    return json.dumps(turns, ensure_ascii=False, default=str)


def to_response(row: Row) -> Response:
    values = {name: row[name] for name in _OF_A_RESPONSE if name in row}
    values["reply"] = to_reply(row)
    if turns := json.loads(row.get("earlier") or "[]"):
        values["said"] = tuple(turns[-1].pop("said", ()))
        values["earlier"] = tuple(
            Reply(**turn | {"tool_calls": _calls(turn.get("tool_calls"))}) for turn in turns
        )
    return Response(**values)


TABLES: dict[str, tuple[Callable[[Any], Row], Callable[[Row], Any]]] = {
    "cases": (from_case, to_case),
    "variants": (from_variant, to_variant),
    "responses": (from_response, to_response),
    "judgments": (fields, lambda row: Judgment(**row)),
    "exclusions": (fields, lambda row: Exclusion(**row)),
}
"""For each of a run's tables, a record as its row and a row as its record."""


def from_run(run: Run) -> Row:
    """Its settings and its state share the column `config`, and no key."""
    row = fields(run)
    settings = row.pop("settings").model_dump(mode="json", exclude_unset=True, warnings=False)
    config = settings | _STATE.dump_python(row.pop("state"), warnings=False)
    described = {name: _dump(asdict(row[name])) for name in ("design", "source")}
    return row | described | {"config": _dump(config)}


def to_run(row: Row) -> Run:
    config = json.loads(row["config"])
    settings = {key: value for key, value in config.items() if key not in RunState.__annotations__}
    decoded: Row = {
        "design": _DESIGN.validate_python(json.loads(row["design"])),
        "source": _SOURCE.validate_python(json.loads(row["source"])),
        "settings": as_stored(settings | {"name": row["name"]}),
        "state": _STATE.validate_python(config),
    }
    return Run(**{name: value for name, value in row.items() if name != "config"} | decoded)
