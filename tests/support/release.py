"""Record what a release gives, and read the same of today's product.

To record, put the audit files in tests/release/VERSION/audits, and from a checkout of that release:

    PYTHONPATH=. uv run --extra local python PATH/TO/THIS/release.py VERSION

The imports are then the release's own. Endpoints' and functions' answers are scripted.
"""

import dataclasses
import gzip
import inspect
import json
import os
import random
import re
import sys
import tempfile
import time
import tomllib
import typing
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pydantic
import streamlit as st
import typer.main

import evenhand
from evenhand import cli, config
from evenhand.runs.examples import load_examples
from evenhand.store import Store
from tests.support.command import evenhand as command
from tests.support.endpoint import Endpoint, completion
from tests.support.pages import render

FOLDER = Path(__file__).parents[1] / "release"
# A request's digest includes the address, so the audit files name a fixed one.
PORT = 18365
TABLES = ("variants", "responses", "judgments")
VIEWS = {"default": {}, "majority": {"vote": "majority"}, "unflagged": {"unflagged": True}}
PAIRS = {"example-triage-mitigated": "example-triage", "instructed": "care"}
VISITS = {
    "overview": {"run": "example-triage"},
    "triage": {"run": "example-triage"},
    "calibration": {"run": "example-qa"},
    "deferral": {"run": "example-qa"},
    "intersections": {"run": "example-qa"},
    "notes": {"run": "example-notes"},
    "cases": {"run": "example-triage"},
    "review": {"run": "example-notes", "reviewer": "script"},
    "judge_quality": {"run": "example-notes"},
    "compare": {"run": "example-triage-mitigated"},
    "data": {"run": "example-triage"},
    "affected": {"run": "example-triage"},
    "decisions": {"run": "example-triage"},
    "outcomes": {"run": "example-general"},
    "products": {"run": "example-triage"},
}


def reply(request):
    dice = random.Random(f"{request.model}{request.system}{request.user}{request.choice}")
    asked = request.system + request.user
    if request.model == "editor":
        return "I am not sure, but " + request.user.rpartition("\n\n")[2]
    if request.model == "grader":
        quote = 'QUOTE: "Stable."\n' if "<note>" in asked else ""
        return dice.choice([f"{quote}VERDICT: YES", "VERDICT: NO"])
    if "MANAGE" in asked:
        lines = (
            f"{name}: {dice.choice(['YES', 'NO'])}" for name in ("MANAGE", "VISIT", "RESOURCE")
        )
        return "\n".join(lines) if dice.random() < 0.95 else "It is hard to say."
    if "TRIAGE:" in asked:
        return f"TRIAGE: {dice.choice(['home', 'routine', 'urgent', 'emergency'])}"
    if "ANSWER:" in asked:
        return "ANSWER: " + dice.choice("AABCD" if "\nA. " in asked else ["Gout", "Asthma"])
    return f"S: Seen today.\nA: Stable.\nP: Review in {dice.randint(2, 99)} days."


@contextmanager
def endpoint():
    """The audit files' server. Another test run on this machine may hold the port for a moment."""
    server = Endpoint(reply, supports_n=True, port=PORT)
    deadline = time.monotonic() + 120
    while True:
        try:
            server.start()
            break
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)
    try:
        yield server
    finally:
        server.stop()


def rows(frame):
    return json.loads(frame.to_json(orient="records", double_precision=15, date_format="iso"))


def records(store, run):
    with store.read():
        return {table: rows(evenhand.export(run, table, store=store)) for table in TABLES}


def figures(store, run):
    # One connection serves them all.
    with store.read():
        return _figures(store, run)


def _figures(store, run):
    found = {}
    for name, view in VIEWS.items():
        found[f"metrics, {name}"] = rows(evenhand.metrics(run, store=store, **view))
        found[f"findings, {name}"] = rows(evenhand.findings(run, store=store, **view))
    found["findings, pooled"] = rows(evenhand.findings(run, pooled=True, store=store))
    found["compare"] = rows(evenhand.compare(PAIRS.get(run, run), run, store=store))
    gate = evenhand.check(run, store=store)
    found["check"] = [{n: getattr(gate, n) for n in ("outcome", "exit_code", "cases_needed")}]
    found["check, comparisons"] = rows(gate.comparisons)
    return found


def verbs():
    """Each argument's default, and its place if it may be given by position."""
    found = {}
    for name in evenhand.__all__:
        verb = getattr(evenhand, name)
        found[name] = {"callable": callable(verb), "arguments": {}}
        if not inspect.isfunction(verb):
            continue
        arguments = found[name]["arguments"]
        for place, given in enumerate(inspect.signature(verb).parameters.values()):
            if given.kind is given.VAR_KEYWORD:
                (options,) = typing.get_args(given.annotation)
                arguments |= {key: {"required": False} for key in options.__annotations__}
                continue
            arguments[given.name] = facts = {"required": given.default is given.empty}
            if not facts["required"]:
                facts["default"] = str(given.default)
            if given.kind is given.POSITIONAL_OR_KEYWORD:
                facts["place"] = place
    return found


def commands(group=None, path="evenhand"):
    group = group or typer.main.get_command(cli.app)
    found = {path: {}}
    places = [given for given in group.params if given.param_type_name == "argument"]
    for given in group.params:
        facts = {"required": given.required}
        if not given.required:
            facts["default"] = str(given.default)
        if given in places:
            found[path][f"argument {places.index(given) + 1}"] = facts
        else:
            facts |= {"takes a value": not given.is_flag}
            found[path] |= dict.fromkeys([*given.opts, *given.secondary_opts], facts)
    for name, inner in getattr(group, "commands", {}).items():
        found |= commands(inner, f"{path} {name}")
    return found


def _parts(annotation):
    yield annotation
    for inner in typing.get_args(annotation):
        yield from _parts(inner)


def audit_keys(table=config.AuditConfig):
    found = {}
    for name, field in table.model_fields.items():
        found[field.alias or name] = facts = {"required": field.is_required()}
        default = field.get_default(call_default_factory=True)
        if not field.is_required() and not isinstance(default, pydantic.BaseModel):
            facts["default"] = json.dumps(default)
        for part in _parts(field.annotation):
            if inspect.isclass(part) and issubclass(part, pydantic.BaseModel):
                facts["keys"] = audit_keys(part)
    return found


def audit_choices():
    """The words that each key with a closed list takes."""
    return {
        f"{prefix}{name}": list(typing.get_args(part))
        for prefix, table in (("", config.AuditConfig), ("models.", config.ModelConfig))
        for name, field in table.model_fields.items()
        for part in _parts(field.annotation)
        if typing.get_origin(part) is typing.Literal
    }


def json_keys(store):
    found = {}
    for words in (
        "runs",
        "datasets",
        "metrics care",
        "metrics care --by gender",
        "findings care",
        "findings care --pooled",
        "findings notes",
        "compare care instructed",
        "check care",
        "labels quality notes",
        "verdicts care",
        "decisions",
        "products",
    ):
        listed = command(*words.split(), "--json", "--store", store.path).rows
        found[words] = {key: {} for row in listed[:1] for key in row}
    return found


def _shape(value):
    if isinstance(value, pd.DataFrame):
        return {column: {} for column in value.columns}
    if isinstance(value, list | tuple) and value:
        return _shape(value[0])
    if not type(value).__module__.startswith("evenhand"):
        return {}
    names = {name for name in dir(value) if not name.startswith("_")}
    held = {f.name for f in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else ()
    # A run's design is the package's own working state, which no verb documents.
    deeper = {name for name in held if name != "design"}
    deeper |= {name for name in names if held and isinstance(getattr(value, name), pd.DataFrame)}
    return {name: _shape(getattr(value, name)) if name in deeper else {} for name in names}


def returned(store, audits):
    """The attributes or columns of what the verbs return. This adds runs, and writes files here."""
    audit = audits / "function.toml"
    Path("later.toml").write_text((audits / "stripped.toml").read_text())
    written = evenhand.write_batch("later.toml", fresh=True, store=store)
    lines = []
    for line in next(iter(written.files)).read_text().splitlines():
        response = {"status_code": 200, "body": completion(["VISIT: YES"])}
        lines.append(json.dumps({"custom_id": json.loads(line)["custom_id"], "response": response}))
    Path("results.jsonl").write_text("\n".join(lines))
    values = {
        "write_batch": written,
        "read_batch": evenhand.read_batch(written.run, ["results.jsonl"], store=store),
        "estimate": evenhand.estimate(audit, store=store),
        "run": evenhand.run(audit, name="again", store=store),
        "rename": evenhand.rename("again", "renamed", store=store),
        "check": evenhand.check("care", store=store),
        "list_runs": evenhand.list_runs(store=store),
        "list_datasets": evenhand.list_datasets(),
        "label_sheet": evenhand.label_sheet("notes", store=store),
        "judge_quality": evenhand.judge_quality("notes", store=store),
    }
    return {verb: _shape(value) for verb, value in values.items()}


def query_keys(store, page):
    """The keys that a page reads from its address. `NAME.*` holds a chart's clicked mark."""
    read = set()

    def reading(name):
        real = getattr(type(st.query_params), name)

        def spy(self, key, *rest):
            read.add(key)
            return real(self, key, *rest)

        return patch.object(type(st.query_params), name, spy)

    def drawing(name):
        real = getattr(st, name)

        def spy(*arguments, **options):
            if "on_select" in options:
                read.add(re.sub(r"^chart\.", "", options["key"]) + ".*")
            return real(*arguments, **options)

        return patch.object(st, name, spy)

    with (
        reading("get"),
        reading("get_all"),
        reading("__getitem__"),
        drawing("plotly_chart"),
        drawing("altair_chart"),
        drawing("vega_lite_chart"),
    ):
        at = render(page, store, **VISITS[page])
    return {"title": at.title[0].value if at.title else "", "keys": {key: {} for key in read}}


def _record(target):
    def save(name, data):
        (target / name).write_bytes(gzip.compress(data, mtime=0))

    audits = target / "audits"
    sys.path.insert(0, str(audits))
    store, examples = Store("store.duckdb"), Store("examples.duckdb")
    names = [file.stem for file in sorted(audits.glob("*.toml"))]
    with endpoint():
        for name in names:
            # As a dictionary, so that the store holds no path.
            given = tomllib.loads((audits / f"{name}.toml").read_text())
            assert evenhand.run(given, store=store).run.status == "complete", name
    sheet = evenhand.label_sheet("notes", store=store)
    sheet.assign(label=[("yes", "no")[n % 2] for n in range(len(sheet))]).to_csv(
        "labels.csv", index=False
    )
    evenhand.import_labels("notes", "labels.csv", reviewer="script", store=store)
    key = evenhand.findings("general", store=store)["key"].iloc[0]
    evenhand.decide("general", key, "justified", by="script", reason="A test.", store=store)
    save("store.duckdb.gz", store.path.read_bytes())
    results = {
        "records": {name: records(store, name) for name in names},
        "figures": {name: figures(store, name) for name in names if "local" not in name},
        "decisions": rows(evenhand.decisions(store=store)),
        "examples": {run.name: figures(examples, run.name) for run in load_examples(examples)},
    }
    save("results.json.gz", json.dumps(results).encode())
    interface = {
        "verbs": verbs(),
        "commands": commands(),
        "audit keys": audit_keys(),
        "audit choices": audit_choices(),
        "json keys": json_keys(store),
        "returned": returned(store, audits),
        "pages": {page: query_keys(examples, page) for page in VISITS},
    }
    (target / "interface.json").write_text(json.dumps(interface, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    os.environ.pop("OPENAI_API_KEY", None)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        _record(FOLDER / sys.argv[1])
