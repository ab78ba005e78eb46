"""The command that lists what differs in a run's replies."""

import evenhand
from evenhand.cli import show
from evenhand.cli.options import Json, RunName, StorePath, store_at

_TERMS = 8


def discover(run: RunName, json: Json = False, store: StorePath = None) -> None:
    """List what the replies say more or less often to one group."""
    from evenhand import analysis
    from evenhand.api.places import open_run
    from evenhand.results import differences

    opened = store_at(store)
    if json:
        show.as_json(evenhand.discover(run, store=opened))
        return
    data = analysis.load(*open_run(run, opened))
    if not (searched := differences.searched(data)):
        show.say(f"'{data.run.name}' has no pairs of replies in free text to search.")
        return
    for one in differences.of(data):
        show.say(f"{one.sentence} [{one.key}]")
        along = one.terms[one.kind == "phrase" :]
        for label, terms in (("With it", along), ("The other way", one.instead)):
            if terms:
                show.say(f"  {label}: {', '.join(terms[:_TERMS])}{', …' * (len(terms) > _TERMS)}")
        for example in one.examples[:2]:
            show.say(f"  “{example}”")
        show.say()
    show.say("\n".join(one.sentence for one in searched))
    none = "" if differences.of(data) else "No difference is confirmed. "
    show.say(f"\n{none}{differences.limits(max(one.missed for one in searched))}")
