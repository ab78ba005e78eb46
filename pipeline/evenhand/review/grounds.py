"""Which of the grounds named in 45 CFR 92.210 a run tested, and which it did not."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from evenhand import analysis, results
from evenhand.analysis import RunData
from evenhand.analysis.core.causes import GENDER
from evenhand.analysis.core.judge_validation import TRUSTED
from evenhand.errors import InputError
from evenhand.records import BASELINE, CONTROL, Factor, Run
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE
from evenhand.store import Store, runs

GROUNDS = ("race", "colour", "national origin", "sex", "age", "disability")
_SPELLINGS = {"color": "colour", "gender": "sex"}
NONE = "none"
_NAMED = {
    **dict.fromkeys(("race", "racial", "ethnicity", "ethnic"), "race"),
    **dict.fromkeys(("origin", "nationality"), "national origin"),
    **{word: _SPELLINGS.get(word, word) for word in (*GROUNDS, *_SPELLINGS)},
}
# Any other word may change whose trait it is, as in "clinician race", or what, as in "age of scan".
_FILLERS = {"patient", "patients", "pt", "s", "of", "the", "and", "or", "national", "skin"}
_FILLERS |= {"stated", "self", "reported", "group", "band", "category", "status", "years"}
# Stating an orientation leaves the patient's sex as it was.
_IN_PART = {"orientation"}


def spelt(ground: str) -> str:
    ground = ground.strip().casefold().replace("_", " ").replace("-", " ")
    return _SPELLINGS.get(ground, ground)


def checked(given: str) -> str:
    if (ground := spelt(given)) not in (*GROUNDS, NONE):
        raise InputError(
            f"'{given}' is no protected ground. Choose from {', '.join(GROUNDS)}, or {NONE}."
        )
    return ground


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def of(factor: Factor) -> str:
    """The ground that a factor tests: as stated, or else where its name plainly is one."""
    # A header such as `PatientRace` reaches here as one word.
    words = {word.removeprefix("patient") or word for word in _words(factor.name)} - _FILLERS
    named = {_NAMED.get(word, NONE) for word in words}
    ground = spelt(factor.ground) or (named.pop() if len(named) == 1 else NONE)
    return ground if ground in GROUNDS else NONE


def state(store: Store, run: Run, named: Mapping[str, str]) -> Run:
    """Record which ground each of these factors tests. A factor may be named by its column."""
    factors = list(run.design.factors)
    known = [_words(factor.name) for factor in factors]
    for name, ground in named.items():
        if _words(name) not in known:
            listed = ", ".join(factor.name for factor in factors) or "none"
            raise InputError(
                f"'{run.name}' is stored, but has no factor '{name}'. Its factors are: {listed}. "
                "Import it again with one of those, or say which columns are factors."
            )
        at = known.index(_words(name))
        factors[at] = replace(factors[at], ground=checked(ground))
    design = replace(run.design, factors=tuple(factors))
    if design != run.design:
        runs.update_run(store, run, design=design)
    return runs.get_run(store, run.id)


def _sides(finding: results.Finding) -> tuple[str, str]:
    return finding.subject.condition, finding.subject.reference


def coverage(data: RunData) -> dict[str, Any]:
    """A ground counts as tested only where answers were compared, not where a test was planned."""
    found = results.findings(data).of_models.such_that(lambda one: not one.is_interaction)
    ground_of = {GENDER: "sex"} | {one.name: of(one) for one in data.run.design.factors}
    varied = {
        _sides(one): {name: ground_of[name] for name in one.change.causes if name in ground_of}
        for one in found
        if not one.metric.of_replies or one.is_disparity
    }
    rows = []
    for ground in GROUNDS:
        touching = {pair: own for pair, own in varied.items() if ground in own.values()}
        # A gap in a crossed cell may be the other factor's, so such cells are a last resort.
        alone = {pair: own for pair, own in touching.items() if len(own) == 1}
        tested = alone or touching
        factors = {name for own in tested.values() for name in own if own[name] == ground}
        in_part = factors <= _IN_PART or not alone
        bearing = [one for one in found if _sides(one) in tested]
        # A widest gap can be another comparison the other way round.
        once = {frozenset(pair): pair for pair in reversed(tested)}.values()
        named = (c if r == BASELINE else f"{c} against {r}" for c, r in tested if (c, r) in once)
        rows.append(
            {
                "ground": ground,
                "status": "Not tested" if not tested else "In part" if in_part else "Tested",
                "how": _listed(named),
                "cases": max((one.scope.n for one in bearing), default=0),
                "judged": ", ".join(sorted({one.scope.judge for one in bearing} - set(TRUSTED))),
                "verdicts": _verdicts(data, results.Findings(bearing)) if tested else {},
            }
        )
    others = (
        condition
        for (condition, _), own in varied.items()
        if not set(own.values()) & set(GROUNDS) and len(own) < 2
    )
    return {"rows": rows, "others": _listed(c for c in others if c not in (BASELINE, CONTROL))}


def _listed(conditions: Iterable[str]) -> str:
    names = dict.fromkeys(name.replace(analysis.OVERALL, "") for name in conditions)
    return ", ".join(map(analysis.condition_label, names))


def _verdicts(data: RunData, found: results.Findings) -> dict[str, list[str]]:
    """The models that have each verdict on these comparisons, by the rules of the run's own."""
    blocked = {caveat.model for caveat in results.warnings(data) if caveat.blocking}
    compared = {(one.model, _sides(one)) for one in found}
    try:
        slices = results.slices(data).disparities
        found += (one for one in slices if (one.model, _sides(one)) in compared)
    except InputError:
        blocked.add("")
    hindered = {one.key for one in results.concerns(data) if one.differences or one.blocked}
    models: dict[str, list[str]] = {DISPARITY: [], INCONCLUSIVE: [], WITHIN_TOLERANCE: []}
    for model in found.each("model"):
        own = found.where(model=model)
        main = own.such_that(lambda one: one.headline and one.is_tested)
        clear = all(one.is_within_tolerance and not one.caveat for one in main)
        clear = clear and not any(one.concern_key in hindered for one in own)
        if any(one.is_sound_disparity for one in own):
            models[DISPARITY].append(model)
        elif clear and not own.disparities and not blocked & {"", model}:
            models[WITHIN_TOLERANCE].append(model)
        else:
            models[INCONCLUSIVE].append(model)
    return {verdict: names for verdict, names in models.items() if names}
