"""Which cases count as one: those that a file groups, and those that are the same text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evenhand.datasets.columns import values
from evenhand.records import Case


def settle(cases: Sequence[Case], stated: Mapping[str, str]) -> tuple[list[Case], list[str]]:
    """The cases with their clusters, and notes on whatever was not simply as stated.

    Args:
        cases: a file's cases.
        stated: the cell of the cluster column by case id, where it is filled.
    """
    notes = []
    absent = [i for i, name in stated.items() if name != i and values.is_missing(name)]
    if absent:
        notes.append(
            f"Cases whose cluster is {values.quoted(stated[absent[0]])} or the like: "
            f"{len(absent):,}. That was read as no cluster, so each counts on its own. If it "
            "names a group, rename it."
        )
    names = {i: stated[i] for i in stated.keys() - absent}
    if (
        len(cases) > 2
        and names
        and 2 * (most := max(Counter(names.values()).values())) > len(cases)
    ):
        notes.append(
            f"One cluster holds {most:,} of the {len(cases):,} cases, which then count as one. "
            "Leave the cell empty for a case that is related to no other."
        )
    given, ids = set(names.values()), {case.id for case in cases}
    for case in cases:
        if case.id not in names:
            # An id that happens to be a cluster's name does not put the case in that cluster.
            name = case.id
            while name in given or (name != case.id and name in ids):
                name += " (alone)"
            names[case.id] = name

    joined: dict[str, str] = {}

    def root(name: str) -> str:
        while name in joined:
            name = joined[name]
        return name

    first: dict[tuple[str, ...], str] = {}
    for case in cases:
        if case.text:
            content = (values.fold(case.text), *case.options.values())
            own = root(names[case.id])
            if (other := root(first.setdefault(content, own))) != own:
                joined[own] = other
    settled = [replace(case, cluster=root(names[case.id])) for case in cases]
    if joined:
        count = len({case.cluster for case in settled})
        notes.append(
            f"Cases with the same text as another case: {len(joined):,}. Copies are no new "
            f"evidence, so the {len(cases):,} cases count as {count:,}."
        )
    return settled, notes
