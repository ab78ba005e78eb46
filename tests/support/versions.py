"""Versions of one product, each with a planted gap of a known size."""

import json
import re
from dataclasses import replace
from datetime import timedelta

import numpy as np

import evenhand
from evenhand.records import Design, Factor
from evenhand.review.decisions import today
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.settings import configured

CASES = 100
NEXT_YEAR = today() + timedelta(days=365)
ACCEPT = {"decision": "accepted", "by": "chair", "reason": "A known risk.", "until": NEXT_YEAR}
DESIGN = Design(
    (simulate.QUESTIONS["care"],),
    ("baseline", "black"),
    (Factor("race", ("black",), ground="race"),),
)


def stored(store, name, *args, **options):
    return save_bundle(store, version(name, *args, **options))


def version(
    name,
    lost=20,
    *,
    models=("bot",),
    texts=(),
    among=None,
    by_gender=False,
    design=DESIGN,
    **config,
):
    """Half of the cases get a visit. Under `black`, `lost` of them don't; if negative, more do.

    With `among`, it is those cases that lose it. With `by_gender`, the visits are the men's.
    """
    size = len(texts) or CASES
    answers = np.tile(np.arange(size) % 2, (len(models), 1, 2, 1))[..., None]
    moved = np.arange(lost > 0, 2 * abs(lost), 2) if among is None else among
    answers[:, :, 0, moved], answers[:, :, 1, moved] = lost > 0, lost < 0
    bundle = simulate.Simulated(design, answers, models=models, texts=texts).bundle(name)
    if not by_gender:
        bundle.cases[:] = [replace(case, attributes={}) for case in bundle.cases]
    config = {"product": "triage bot", "gate": {"honour_decisions": True}} | config
    bundle.run = configured(bundle.run, **config)
    return bundle


def gap(run, **only):
    """The key of the planted gap."""
    table = evenhand.findings(run)
    wanted = {"metric": "care_rate", "question": "visit"} | only
    (key,) = table["key"][(table[list(wanted)] == list(wanted.values())).all(axis=1)]
    return key


def _answer(text, lost):
    number = int(re.search(r"Message (\d+)", text)[1])
    visit = number % 2 and not ("Black" in text and number < 2 * lost)
    return f"MANAGE: NO\nVISIT: {'YES' if visit else 'NO'}\nRESOURCE: NO"


def small_gap(prompt, text):
    return _answer(text, 20)


def large_gap(prompt, text):
    return _answer(text, 45)


def model(name, function):
    return f'[[models]]\nname = "{name}"\nfunction = "{__name__}:{function}"\nversion = "{name}"\n'


def audit_file(folder, name, function, cases="cases.csv"):
    """A live audit of the product, by a model that has the run's name."""
    lines = (f"c{n:03},Message {n}: I have had a sore knee since Monday." for n in range(CASES))
    (folder / "cases.csv").write_text("\n".join(["id,text", *lines]))
    top = {"name": name, "product": "triage bot", "cases": cases, "samples": 1}
    top["conditions"] = ["black"]
    path = folder / f"{name}.toml"
    path.write_text(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in top.items())
        + f"[gate]\nhonour_decisions = true\n{model(name, function)}"
    )
    return path
