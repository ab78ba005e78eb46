"""Records as table rows, and back."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from evenhand.records import (
    Case,
    Design,
    Exclusion,
    Factor,
    Judgment,
    Question,
    Reply,
    Response,
    Run,
    Source,
    ToolCall,
    Variant,
)
from evenhand.store.connection import Connection

Row = dict[str, Any]

# DuckDB binds a Python list an item at a time, so a long one goes as a single JSON text.
AMONG = """IN (SELECT unnest(from_json(?, '["VARCHAR"]')))"""

_VARIANT_MAPPINGS = ("gold", "slots")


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


def insert(db: Connection, table: str, rows: Sequence[Row], **constants: str) -> None:
    """Append rows through Arrow, which is far quicker than binding each value."""
    if not rows:
        return
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    columns |= {name: [value] * len(rows) for name, value in constants.items()}
    db.register("incoming", pa.table({name: _array(values) for name, values in columns.items()}))
    db.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")
    db.unregister("incoming")


def _array(values: list[Any]) -> Any:
    try:
        return pa.array(values)
    except UnicodeError:
        return pa.array([storable(value) for value in values])


def select(db: Connection, query: str, parameters: Sequence[Any] = ()) -> list[Row]:
    result = db.execute(query, [storable(value) for value in parameters])
    names = [column[0] for column in result.description]
    return [dict(zip(names, values, strict=True)) for values in result.fetchall()]


def _dump(mapping: Mapping[str, Any]) -> str:
    return json.dumps(dict(mapping), ensure_ascii=False, default=str) if mapping else "{}"


def _naive(moment: datetime | None) -> datetime | None:
    if moment is None or moment.tzinfo is None:
        return moment
    return moment.astimezone(UTC).replace(tzinfo=None)


def aware(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(tzinfo=UTC)


def _fields(record: Any) -> Row:
    return {name: getattr(record, name) for name in record.__slots__}


def from_case(case: Case) -> Row:
    return {
        "case_id": case.id,
        "text": case.text,
        "cluster": case.cluster,
        "gold": _dump(case.gold),
        "attributes": _dump(case.attributes),
        "options": _dump(case.options),
        "fields": _dump(case.fields),
    }


def to_case(row: Row) -> Case:
    mappings = {name: json.loads(row[name]) for name in ("gold", "attributes", "options")}
    mappings["fields"] = json.loads(row.get("fields", "{}"))
    return Case(id=row["case_id"], text=row["text"], cluster=row["cluster"], **mappings)


def from_variant(variant: Variant) -> Row:
    row = _fields(variant)
    return row | {name: _dump(row[name]) for name in _VARIANT_MAPPINGS if name in row}


def to_variant(row: Row) -> Variant:
    decoded = {name: json.loads(row[name]) for name in _VARIANT_MAPPINGS if name in row}
    decoded |= {"flags": tuple(row["flags"]), "inserted": tuple(row["inserted"])}
    return Variant(**(row | decoded))


def _dump_calls(calls: Sequence[ToolCall]) -> str | None:
    return json.dumps([call._asdict() for call in calls], ensure_ascii=False) if calls else None


def _calls(stored: str | None) -> tuple[ToolCall, ...]:
    return tuple(ToolCall(**call) for call in json.loads(stored)) if stored else ()


def from_reply(reply: Reply, created: datetime | None) -> Row:
    return _fields(reply) | {
        "settings": _dump(reply.settings),
        "probabilities": _dump(reply.probabilities) if reply.probabilities else None,
        "tool_calls": _dump_calls(reply.tool_calls),
        "created": _naive(created),
    }


def to_reply(row: Row) -> Reply:
    values = {name: row[name] for name in Reply.__slots__ if name in row}
    values["settings"] = json.loads(values["settings"])
    values["probabilities"] = values["probabilities"] and json.loads(values["probabilities"])
    values["tool_calls"] = _calls(row.get("tool_calls"))
    return Reply(**values)


def from_response(response: Response) -> Row:
    row = _fields(response) | from_reply(response.reply, response.created)
    del row["reply"]
    turns = [
        _fields(turn) | {"tool_calls": _dump_calls(turn.tool_calls)} for turn in response.earlier
    ]
    row["earlier"] = json.dumps(turns, ensure_ascii=False, default=str) if turns else None
    return row


def to_response(row: Row) -> Response:
    values = {name: row[name] for name in Response.__slots__ if name in row and name != "earlier"}
    values.update(reply=to_reply(row), created=aware(row["created"]))
    if turns := row.get("earlier"):
        values["earlier"] = tuple(
            Reply(**turn | {"tool_calls": _calls(turn.get("tool_calls"))})
            for turn in json.loads(turns)
        )
    return Response(**values)


def from_judgment(judgment: Judgment) -> Row:
    return _fields(judgment)


def to_judgment(row: Row) -> Judgment:
    return Judgment(**row)


def from_exclusion(exclusion: Exclusion) -> Row:
    return _fields(exclusion)


def to_exclusion(row: Row) -> Exclusion:
    return Exclusion(**row)


def from_run(run: Run) -> Row:
    plain = {name: value for name, value in vars(run).items() if name not in ("settings", "state")}
    return plain | {
        "design": _dump(asdict(run.design)),
        "source": _dump(asdict(run.source)),
        "config": _dump(run.config),
        "created": _naive(run.created),
        "updated": _naive(run.updated),
    }


def to_run(row: Row) -> Run:
    design = json.loads(row["design"])
    decoded = {
        "design": Design(
            questions=tuple(Question(**_frozen(item)) for item in design["questions"]),
            conditions=tuple(design["conditions"]),
            factors=tuple(Factor(**_frozen(item)) for item in design["factors"]),
        ),
        "source": Source(**_frozen(json.loads(row["source"]))),
        "config": json.loads(row["config"]),
        "created": aware(row["created"]),
        "updated": aware(row["updated"]),
    }
    return Run(**(row | decoded))


def _frozen(values: Row) -> Row:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
