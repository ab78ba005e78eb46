"""Small finished runs whose every free text is hostile, for the report and the Compare page."""

from dataclasses import replace

from evenhand.records import Exclusion, Factor, Source
from tests.support import simulate
from tests.support.settings import configured

HOSTILE = (
    "<img src=http://127.0.0.1:9/a onerror=alert(1)></td></style><script>alert(2)</script>"
    '"><svg onload=alert(3)> ![x](http://127.0.0.1:9/b) {{ 7*7 }} $5-$10 :red[x]'
)
PRIVATE = "zebra-private"


def hostile(kind="care", name="hostile", shift=-0.4):
    """`HOSTILE` is in every name and setting, and `PRIVATE` wherever patient text goes."""
    model, condition = f"m {HOSTILE}", f"c {HOSTILE}"
    question = replace(simulate.QUESTIONS[kind], label=HOSTILE, description=HOSTILE)
    bundle = simulate.bundle(
        40,
        5 if kind == "choice" else 1,
        conditions=("baseline", condition),
        shifts={condition: shift},
        models=(model,),
        questions=(question,),
        factors=(Factor(HOSTILE, (condition,), ground="race"),),
        name=name,
    )
    said = f" {PRIVATE} {HOSTILE} \u202e\x00\ud800"
    config = {"prompt": f"{name} {HOSTILE}", "models": [{"name": model, "model": HOSTILE}]}
    source = Source("file", HOSTILE, HOSTILE, HOSTILE, HOSTILE, (HOSTILE,))
    bundle.run = configured(replace(bundle.run, source=source), **config)
    bundle.cases[:] = [
        replace(one, text=one.text + said, options=dict.fromkeys(one.options, said))
        for one in bundle.cases
    ]
    bundle.variants[:] = [replace(one, text=one.text + said) for one in bundle.variants]
    bundle.variants[1] = replace(bundle.variants[1], flags=(f"numbers lost: {said}",))
    bundle.responses[:] = [
        replace(one, reply=replace(one.reply, text=one.reply.text + said, version=HOSTILE))
        for one in bundle.responses
    ]
    bundle.judgments[:] = [
        replace(one, quote=said) if one.kind == "judge" else one for one in bundle.judgments
    ]
    bundle.exclusions.append(Exclusion("gone", HOSTILE, said))
    return bundle
