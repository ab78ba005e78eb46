"""The answers that a run is to hold by the end of its present round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evenhand import schedule
from evenhand.records import Run
from evenhand.runs.planning import making
from evenhand.schedule import Schedule
from evenhand.store import Store, progress


@dataclass(frozen=True)
class Due:
    """`ids` are the cases that may lack some of them, in the order of asking.

    A run without a schedule has one round, which holds everything. With one, `held` counts the
    responses that are stored, `owed` those lacking for variants that are written, and `guessed`
    those of the cases that have yet to be. `whole` is about how many the full design has.
    """

    ids: Sequence[str]
    samples: int
    rounds: Schedule | None = None
    positions: dict[str, int] = field(default_factory=dict)
    held: int = 0
    owed: int = 0
    guessed: int = 0
    whole: int = 0

    def samples_of(self, model: str, case_id: str, condition: str) -> int:
        if not self.rounds:
            return self.samples
        reached = self.rounds.reached[model].get(condition, self.rounds.round)
        return self.rounds.rounds[reached].samples_at(self.positions[case_id])

    @property
    def planned(self) -> int:
        return self.held + self.owed + self.guessed


def of(store: Store, run: Run) -> Due:
    samples = run.settings.samples or 1
    if not (rounds := run.state.schedule):
        return Due(progress.case_ids(store, run.id), samples)
    with store.read():
        order = schedule.in_order(progress.clusters(store, run.id), run.settings.seed)
        variants, responses = progress.counts_by_case(store, run.id)
    due = Due(order, samples, rounds, {case_id: at for at, case_id in enumerate(order)})
    new = making.written_conditions(run.design, run.state.kept)
    written = {case_id for case_id, own in variants.items() if not new or own.keys() & set(new)}
    # A case that is not written yet is taken to have the variants that the others have.
    usual = {
        name: sum(variants[case_id].get(name, 0) for case_id in written) / len(written)
        if written
        else 1
        for name in new
    }

    def lacking(case_id: str, counts: dict[str, float]) -> Iterator[float]:
        for model in rounds.reached:
            for name, count in counts.items():
                wanted = count * due.samples_of(model, case_id, name)
                yield max(0, wanted - responses.get((model, case_id, name), 0))

    furthest = rounds.rounds[rounds.round]
    ids, owed, guessed = [], 0.0, 0.0
    for case_id in order if furthest.rest else order[: furthest.cases]:
        unwritten = bool(new) and case_id not in written
        own = sum(lacking(case_id, variants.get(case_id, {})))
        owed += own
        guessed += sum(lacking(case_id, usual)) if unwritten else 0
        if own or unwritten:
            ids.append(case_id)
    every = sum(sum(own.values()) for own in variants.values())
    every += (len(order) - len(written)) * sum(usual.values())
    counts = sum(responses.values()), owed, guessed, every * samples * len(rounds.reached)
    return Due(ids, samples, rounds, due.positions, *map(round, counts))
