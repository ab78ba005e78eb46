"""A gate's tolerances and ceilings, held against the outcomes that they are for."""

from collections.abc import Sequence

from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.outcomes.metric import Metric
from evenhand.outcomes.outcome import Outcome


def _one_unit(what: str, metric: str, held: Sequence[Outcome], advice: str) -> None:
    if len({one.metrics[metric].unit.name for one in held if metric in one.metrics}) > 1:
        raise InputError(f"The gate's {what} for '{metric}' spans different units. {advice}")


def checked(gate: GateConfig, held: Sequence[Outcome], run: str) -> dict[tuple[str, str], float]:
    """The ceilings by question and metric. A limit that does not fit is an InputError.

    Args:
        gate: a ceiling's key is a metric of any question, or `QUESTION.METRIC`.
        held: the outcomes that it covers.
        run: the run's name, for messages.
    """
    for name in gate.tolerance:
        _one_unit("tolerance", name, held, "Give each outcome a `tolerance` of its own.")
    if not gate.ceiling:
        return {}
    levels = [(o.name, m) for o in held for m in o.metrics.values() if not m.of_pairs]
    known: dict[str, list[tuple[str, Metric]]] = {}
    for question, metric in levels:
        known.setdefault(metric.name, []).append((question, metric))
    listed = [*known, f'or one question\'s, such as "{held[0].name}.{held[0].primary.name}"']
    known |= {f"{question}.{metric.name}": [(question, metric)] for question, metric in levels}
    if unknown := gate.ceiling.keys() - known.keys():
        raise InputError(
            f"The gate names the ceiling '{min(unknown)}', which '{run}' does not have. "
            f"Choose from {', '.join(listed)}."
        )
    found = {}
    for name in (name for name in known if name in gate.ceiling):
        limit = gate.ceiling[name]
        _one_unit("ceiling", name, held, f'Name one, as in "{known[name][0][0]}.{name}".')
        for question, metric in known[name]:
            if not metric.bounds[0] < limit < metric.bounds[1]:
                raise InputError(
                    f"The ceiling '{name}' is {limit:g}, but must lie between "
                    f"{metric.bounds[0]:g} and {metric.bounds[1]:g}."
                    + (" Write 0.02 for 2%." if metric.unit.share else "")
                )
            found[question, metric.name] = limit
    return found
