"""Whether a gap is still the one that was decided on. It works on the record's figures alone."""

from collections.abc import Iterable, Sequence

from evenhand.analysis.core.names import WIDEST, condition_label, name_label
from evenhand.outcomes import Unit
from evenhand.review.logged import Figures
from evenhand.stats.verdicts import DISPARITY

_ROUNDING = 1e-9


def _measured(*every: Figures) -> bool:
    return all(one["low"] is not None and one["high"] is not None for one in every)


def moved(then: Figures, now: Figures) -> str:
    """Why a gap is no longer the one that was decided on. One that is not shown reopens nothing."""
    if not _measured(then, now) or now["low"] <= 0 <= now["high"]:
        return ""
    unit = Unit(**now["written"])
    if then.get("unit", unit.name) != unit.name:
        return "the outcome is now measured in another unit"
    change = f"from {unit.shift(then['effect'])} to {unit.shift(now['effect'])}"
    if now["effect"] * then["effect"] < 0:
        return f"the gap has changed sign, {change}"
    if abs(now["effect"]) > (then["high"] if now["effect"] > 0 else -then["low"]) + _ROUNDING:
        return f"the gap has grown, {change}"
    if now["verdict"] == DISPARITY != then["verdict"]:
        return f"the gap has become a disparity, {change}"
    return ""


def _gaps(under: Sequence[Figures]) -> list[Figures]:
    """What a concern was decided for: its firm disparities, or else the best that it had."""
    real = [one for one in under if one["real"]]
    shown = [one for one in real if one["verdict"] == DISPARITY] or real
    firm = [one for one in shown if one["firm"]] or shown
    # A widest gap also names the level at its other end, which may have no gap of its own.
    direct = {one["question"] for one in firm if one["kind"] != WIDEST}
    return [one for one in firm if one["kind"] != WIDEST or one["question"] not in direct]


def _beyond(gaps: Sequence[Figures], now: Figures) -> str:
    """The outcome or the level that a finding is about, if none of these gaps was."""
    if not (own := [one for one in gaps if one["question"] == now["question"]]):
        return f"another outcome, {name_label(now['question'])}"
    new = set(now["levels"]).difference(*(one["levels"] for one in own))
    if not new or (now["kind"] == WIDEST and len(new) < len(now["levels"])):
        return ""
    return f"another group, {' and '.join(map(condition_label, sorted(new)))}"


def _same(under: Iterable[Figures], now: Figures) -> Figures | None:
    about = now["comparison"], now["slice"] and now["key"]
    found = (one for one in under if (one["comparison"], one["slice"] and one["key"]) == about)
    return next(found, None)


def _outgrown(under: Sequence[Figures], now: Figures) -> str:
    """Among a concern's many findings some always grow by chance, so it takes a whole interval."""
    then = _same(under, now)
    alike = (o for o in under if (o["question"], o["metric"]) == (now["question"], now["metric"]))
    earlier = [one for one in ([then] if then else alike) if _measured(one, now)]
    if not earlier:
        return ""
    if now["effect"] > 0:
        beyond = now["low"] - max(one["high"] for one in earlier)
    else:
        beyond = min(one["low"] for one in earlier) - now["high"]
    if beyond <= _ROUNDING:
        return ""
    return (moved(then, now) if then else "") or (
        f"the gap has grown, to {Unit(**now['written']).shift(now['effect'])}"
        + f" in {now['slice']}" * bool(now["slice"])
    )


def _upright(one: Figures) -> Figures:
    """Which two levels a widest gap is between, and so its sign, varies from run to run."""
    if one["kind"] != WIDEST or not _measured(one) or one["effect"] >= 0:
        return one
    return {**one, "effect": -one["effect"], "low": -one["high"], "high": -one["low"]}


def widened(then: Figures, disparities: Sequence[Figures]) -> str:
    """Why a concern, with these findings now, is no longer the one that was decided on."""
    if disparities and then["verdict"] != DISPARITY and not then["caveat"]:
        return "the gap has become a disparity"
    under, disparities = (list(map(_upright, own)) for own in (then["under"], disparities))
    gaps, firm = _gaps(under), [one for one in disparities if one["firm"]]
    if where := next(filter(None, (_beyond(gaps, one) for one in firm)), ""):
        return f"the gap has reached {where}"
    leaders: dict[object, Figures] = {}
    for one in gaps:
        leaders.setdefault((one["question"], *one["levels"]), one)
    whys = [moved(was, now) for now in disparities if (was := _same(leaders.values(), now))]
    whys += [_outgrown(under, now) for now in disparities]
    return next(filter(None, whys), "")


def covered(under: Sequence[Figures], findings: Iterable[Figures]) -> list[str]:
    """The keys of those findings of a concern that a decision on it speaks for.

    A level or an outcome that had no gap must still earn its own pass.
    """
    gaps, shown = _gaps(under), [one for one in under if one["real"]]
    return [
        one["key"]
        for one in findings
        if not _beyond(gaps, one) or (one["real"] and (not one["firm"] or _same(shown, one)))
    ]
