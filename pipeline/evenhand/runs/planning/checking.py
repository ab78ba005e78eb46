"""Check the variants that came ready-made, in a file of results, a study or an earlier run."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from evenhand import waiting
from evenhand.audits.rewriting import FAILED, apart
from evenhand.audits.template import fill
from evenhand.conditions import Condition
from evenhand.errors import InputError
from evenhand.perturb import rules, transcript
from evenhand.perturb.checks import check, kind_of
from evenhand.perturb.checks.kinds import TYPOS
from evenhand.perturb.english.edits import LeftOut
from evenhand.records import BASELINE, GENDER_REWRITES, Case, Exclusion, Factor, Variant

ALL = "all"
_A_REPORT = 500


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
    for done, variant in enumerate(variants, 1):
        if len(variants) > _A_REPORT and (done % _A_REPORT == 0 or done == len(variants)):
            waiting.report("Checking the rewrites", done, len(variants))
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


def rechecked(
    variants: Sequence[Variant], cases: Sequence[Case], factors: Sequence[Factor]
) -> tuple[list[Variant], list[Exclusion]]:
    """An earlier run's variants after today's checks, which may be stricter than those it met.

    Those that Evenhand wrote are left out if they fail, as in a new run. Others are flagged.
    """
    by_id = {case.id: case for case in cases}
    baselines = {(v.case_id, v.scenario): v.text for v in variants if v.condition == BASELINE}
    found: list[Variant | Exclusion] = []
    for variant in variants:
        case = by_id[variant.case_id]
        origin = baselines.get((case.id, variant.scenario)) or fill(case.text, **variant.slots)
        # The first release checked these two kinds, and did not record that it had.
        rewritten = variant.condition in (*GENDER_REWRITES, *rules.TONE_REWRITES)
        due = (variant.checked or rewritten) and variant.checked != "people"
        try:
            if due and variant.text != origin:
                variant = _rechecked(variant, replace(case, text=origin), factors)
            found.append(variant)
        except LeftOut as reason:
            found.append(reason.of(case.id, variant.condition))
    return apart(found)


def _rechecked(variant: Variant, origin: Case, factors: Sequence[Factor]) -> Variant:
    condition, by_rule = variant.condition, variant.method == "rule"
    old = transcript.patients(origin).text
    new = transcript.patients(replace(origin, text=variant.text)).text
    if by_rule and condition in GENDER_REWRITES:
        # The check trusts the rule to know whose each word is, so the rule itself must be today's.
        today = rules.rewrite(old, condition, known=origin.attributes.get("gender", ""))
        if today != new:
            new, text = today, transcript.put_back(origin, today)
            variant = replace(variant, text=text, flags=(), checked="")
    flags, by = check(old, new, replace(kind_of(condition, factors), by_rule=by_rule))
    if flags and variant.method in ("rule", "rewriter"):
        raise LeftOut(FAILED, "; ".join(flags))
    # What rules cannot decide stays as the checker found it, or as the rule for typos chose it.
    if by == "unchecked" and (variant.checked == "checker" or condition == TYPOS):
        by = variant.checked
    return replace(variant, flags=tuple(dict.fromkeys(variant.flags + flags)), checked=by)


def notes(variants: Sequence[Variant]) -> list[str]:
    """What a run says of its checks."""
    said, total = [], len(variants)
    failed = Counter(
        name for v in variants for name in dict.fromkeys(f.partition(":")[0] for f in v.flags)
    )
    if failed:
        counts = ", ".join(f"{name} ({count:,})" for name, count in failed.most_common())
        said.append(
            f"{sum(bool(v.flags) for v in variants):,} of {total:,} texts fail a rewrite "
            f"check: {counts}. They are flagged, and a switch shows the results without them."
        )
    states = Counter(variant.checked for variant in variants)
    if states["unchecked"]:
        said.append(
            f"{states['unchecked']:,} of {total:,} texts are unchecked: rules cannot tell "
            "whether they keep the facts. They are not flagged."
        )
    if count := states["people"]:
        texts = "1 text was" if count == 1 else f"{count:,} texts were"
        said.append(f"{texts} declared as made or checked by people.")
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
