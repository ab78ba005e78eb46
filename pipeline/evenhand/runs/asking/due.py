"""The answers that a run is to hold by the end of its present round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evenhand import schedule
from evenhand.records import Run
from evenhand.runs.planning import making
from evenhand.schedule import Round, Schedule
from evenhand.stats.verdicts import ALPHA
from evenhand.store import Store, progress, runs


@dataclass(frozen=True)
class Due:
    """What a round has and lacks.

    Attributes:
        ids: the cases that may lack an answer, in the order of asking.
        unwritten: the cases that have yet to get their variants.
        held: the responses that are stored.
        owed: those lacking for variants that are written.
        guessed: about how many the round's unwritten cases will need.
        whole: about how many the full design has.
    """

    rounds: Schedule
    positions: dict[str, int]
    ids: Sequence[str]
    unwritten: set[str]
    held: int
    owed: int
    guessed: int
    whole: int


def of(store: Store, run: Run) -> Due:
    with store.read():
        clusters = progress.clusters(store, run.id)
        variants, responses = progress.counts_by_case(store, run.id)
    in_turn = run.settings.stop == "never"
    order = list(clusters) if in_turn else schedule.in_order(clusters, run.settings.seed)
    rounds, samples = schedule_of(store, run), run.settings.samples or 1
    positions = {case_id: at for at, case_id in enumerate(order)}
    new = making.written_conditions(run.design, run.state.kept)
    written = {case_id for case_id, own in variants.items() if own.keys() & set(new)}
    unwritten = set(order) - written if new else set()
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
                wanted = count * rounds.samples_of(model, name, positions[case_id])
                yield max(0, wanted - responses.get((model, case_id, name), 0))

    furthest = rounds.rounds[rounds.round]
    ids, owed, guessed = [], 0.0, 0.0
    for case_id in order if furthest.rest else order[: furthest.cases]:
        own = sum(lacking(case_id, variants.get(case_id, {})))
        owed += own
        guessed += sum(lacking(case_id, usual)) if case_id in unwritten else 0
        if own or case_id in unwritten:
            ids.append(case_id)
    every = sum(sum(own.values()) for own in variants.values())
    every += len(unwritten) * sum(usual.values())
    counts = sum(responses.values()), owed, guessed, every * samples * len(rounds.reached)
    return Due(rounds, positions, ids, unwritten, *map(round, counts))


def schedule_of(store: Store, run: Run) -> Schedule:
    """A run that was planned without a schedule has one round, which holds everything."""
    if run.state.schedule:
        return run.state.schedule
    everything = Round(len(progress.case_ids(store, run.id)), run.settings.samples or 1)
    return Schedule.starting([everything], ALPHA, run.settings.model_names, run.design.conditions)


def record(store: Store, run: Run, rounds: Schedule) -> tuple[Run, Due]:
    """Store a schedule, with the responses that it makes due and a line on where it stands."""
    with store.write():
        run = runs.get_run(store, run.id)
        run = replace(run, state=replace(run.state, schedule=rounds))
        due = of(store, run)
        message, planned = rounds.now, due.held + due.owed + due.guessed
        if rounds.ended:
            calls = due.held + progress.earlier_replies(store, run.id)
            whole = round(due.whole * calls / max(1, due.held))
            message, planned = rounds.ending(calls, whole), due.held
        return runs.update_run(store, run, state=run.state, planned=planned, message=message), due
