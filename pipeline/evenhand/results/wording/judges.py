"""How far a judge can be trusted, in the words that every page, command and report uses."""

from collections.abc import Sequence

from evenhand.analysis.core.judge_validation import MIN_KAPPA, Standing


def trust(standings: Sequence[Standing]) -> str:
    """As in: You can trust this judge on “dismissive”, and not on “scolding”: it missed 9 of 10."""
    sound = " and ".join(_name(one) for one in standings if one.reliable)
    unknown = " or ".join(_name(one) for one in standings if not one.known)
    faults = ", nor on ".join(f"{_name(one)}: {_fault(one)}" for one in standings if one.unreliable)
    parts = []
    if sound:
        parts.append(
            f"You can trust this judge on {sound}{f', and not on {faults}' * bool(faults)}."
        )
    elif faults:
        parts.append(f"You cannot trust this judge on {faults}.")
    if unknown:
        parts.append(f"Too little is labelled to trust it on {unknown}.")
    return " ".join(parts)


def doubts(standings: Sequence[Standing]) -> list[str]:
    """What is wrong with each record that cannot be trusted, and what to do about it."""
    found = []
    for one in standings:
        scope = f" on {_name(one)}" if len(standings) > 1 else ""
        if one.unreliable:
            found.append(
                f"Judge unreliable{scope}: {_fault(one)}, and its kappa against people's labels is "
                f"{one.kappa_text} on {one.items} items, under {MIN_KAPPA}. Try another judge or "
                "definition."
            )
        elif not one.reliable:
            found.append(
                f"Judge not validated{scope}: {one.wanted}. Label a sample on the Review page."
            )
    return found


def _name(standing: Standing) -> str:
    return f"“{standing.outcome}”" if standing.outcome else "the audit's own questions as a whole"


def _fault(standing: Standing) -> str:
    (_, alarms), (misses, _) = standing.table
    if not standing.binary:
        return f"it differed from people on {alarms + misses} of {standing.items}"
    if standing.sensitivity <= standing.specificity:
        return f"it missed {misses} of {standing.positives}"
    return f"it raised a false alarm on {alarms} of {standing.negatives}"
