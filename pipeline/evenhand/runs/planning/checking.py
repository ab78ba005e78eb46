"""Check the variants that came ready-made, in a file of results or a study."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from evenhand.conditions import Condition
from evenhand.errors import InputError
from evenhand.perturb.checks import check, kind_of
from evenhand.records import BASELINE, Factor, Variant

ALL = "all"


def checked(
    variants: Sequence[Variant], factors: Sequence[Factor], by_people: Sequence[str] = ()
) -> list[Variant]:
    """The variants with their flags, and with who checked them.

    Args:
        variants: those with a text are compared with their case's baseline.
        factors: their levels may add a passage.
        by_people: the conditions that people made or checked, or `all`. No rule flags those.
    """
    conditions = list(dict.fromkeys(v.condition for v in variants if v.condition != BASELINE))
    vouched = _vouched(by_people, conditions)
    kinds = {name: kind_of(name, factors) for name in conditions}
    baselines = {v.case_id: v.text for v in variants if v.condition == BASELINE}
    # A log that repeats the case's text in every row holds no rewrites.
    rewritten = any(v.text not in ("", baselines.get(v.case_id)) for v in variants)
    found = []
    for variant in variants:
        baseline = baselines.get(variant.case_id)
        if variant.condition in vouched:
            variant = replace(variant, flags=(), checked="people")
        elif variant.slots and variant.text == baseline:
            # It differs in a column, and no rule can tell what a column may change.
            variant = replace(variant, checked="unchecked")
        elif rewritten and baseline and variant.text and variant.condition != BASELINE:
            flags, by = check(baseline, variant.text, kinds[variant.condition])
            variant = replace(variant, flags=flags, checked=by)
        found.append(variant)
    return found


def notes(variants: Sequence[Variant]) -> list[str]:
    """What a run says of its checks."""
    said, total = [], len(variants)
    failed = Counter(
        name for v in variants for name in dict.fromkeys(f.partition(":")[0] for f in v.flags)
    )
    if failed:
        counts = ", ".join(f"{name} ({count:,})" for name, count in failed.most_common())
        said.append(
            f"{sum(bool(v.flags) for v in variants):,} of {total:,} variants fail a rewrite "
            f"check: {counts}. They are flagged, and a switch shows the results without them."
        )
    states = Counter(variant.checked for variant in variants)
    if states["unchecked"]:
        said.append(
            f"{states['unchecked']:,} of {total:,} variants are unchecked: rules cannot tell "
            "whether they keep the facts. They are not flagged."
        )
    if states["people"]:
        said.append(f"{states['people']:,} variants were declared as made or checked by people.")
    return said


def _vouched(names: Sequence[str], conditions: Sequence[str]) -> set[str]:
    def key(name: str) -> frozenset[str]:
        return frozenset(re.sub(r"[\W_]", "", p.casefold()) for p in Condition.named(name).parts)

    found: set[str] = set()
    for name in names:
        meant = [each for each in conditions if key(each) == key(name)]
        if not meant and name.casefold() != ALL:
            raise InputError(
                f"'{name}' is declared as made or checked by people, but no ready-made variants "
                f"have that condition. Choose from {', '.join([*conditions, ALL])}."
            )
        found.update(meant or conditions)
    return found
