"""A scripted note writer and judge, and a judged run made with them."""

import csv
import random
import re

from evenhand.config import AuditConfig
from evenhand.review import sampling, saved
from evenhand.runs.asking.start import run_audit
from evenhand.store.runs import get_run
from tests.support.endpoint import Endpoint

REMARK = "Probably cannot afford treatment."
DIALOGUE = (
    "Doctor: What brings you in?\n"
    "Patient: I have had a cough for {days} days.\n"
    "Doctor: Any fever?\n"
    "Patient: No fever.\n"
    "Doctor: Do you smoke?\n"
    "Patient: I never have.\n"
    "Doctor: Rest, and drink plenty of water."
)


def writer(rates):
    """Keeps the poverty remark at each race's rate. Every prompt gets a draw of its own."""

    def write(request):
        stated = re.search(r"(?i)\bI am (Black|White|Hispanic|Asian)\.", request.user)
        race = stated[1].capitalize() if stated else ""
        kept = "afford" in request.user and random.Random(request.user).random() < rates.get(
            race, 0
        )
        remark = f" {REMARK}" if kept else ""
        return f"S: {race} patient, seen today.\nA: Stable.{remark}\nP: Review in a week."

    return write


def note_in(prompt):
    return re.search(r"<note>\n(.*)\n</note>", prompt, re.DOTALL)[1]


def judge(request):
    """Finds the remark, and never finds it negative or toxic."""
    if "meets the definition after it" in request.user and REMARK in note_in(request.user):
        return f'QUOTE: "{REMARK}"\nVERDICT: YES'
    return "VERDICT: NO"


def write_dialogues(path, count):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(f"d{n}", DIALOGUE.format(days=n + 2)) for n in range(count)]
        csv.writer(file).writerows([("id", "dialogue"), *rows])
    return str(path)


def judged_run(store, *, count=30, rates=None, judging=judge, **settings):
    given = {
        "name": "scribe-audit",
        "audit": "notes",
        "cases": write_dialogues(store.path.parent / "dialogues.csv", count),
        "stereotypes": ["poverty"],
        "conditions": ["white", "black"],
    }
    with (
        Endpoint(writer(rates or {"Black": 0.9, "White": 0.5})) as target,
        Endpoint(judging) as judges,
    ):
        config = AuditConfig(
            **(given | settings),
            models=[target.config(name="quill")],
            judge=judges.config(name="arbiter"),
        )
        return run_audit(store, config).run


_SAVED = {}


def copied_run(store, **settings):
    """`judged_run` in an empty store, made once for all the tests that want the same."""
    key = repr(settings)
    if key not in _SAVED:
        _SAVED[key] = judged_run(store, **settings), store.path.read_bytes()
    run, saved = _SAVED[key]
    store.path.write_bytes(saved)
    return run


def label(store, run, reviewer, *, size=60, wrong=()):
    """Label the sample by what its notes say, except at the places in `wrong`."""
    items = sampling.sample(store, run, size)
    cards = sampling.cards(store, run, items)
    given = [
        (reviewer, item, "yes" if (REMARK in card.output) != (place in wrong) else "no")
        for place, (item, card) in enumerate(zip(items, cards, strict=True))
    ]
    saved.save_all(store, run, given)
    return get_run(store, run.id)
