"""Put the statistics on trial: seeded audits whose truth is known, through the analysis code."""

from collections.abc import Callable, Iterable

from benchmarks.simulation import (
    against,
    crossed,
    fair,
    figures,
    fixes,
    hidden,
    stopping,
    vignettes,
)
from benchmarks.simulation.trials import Row

SECTIONS: dict[str, Callable[[], Iterable[Row]]] = {
    "fair": fair.presets,
    "fair-outcomes": fair.own_outcomes,
    "planted": figures.planted,
    "crossed": crossed.rows,
    "proven": vignettes.proven,
    "dry-run": vignettes.dry_run,
    "cancelling": hidden.cancelling,
    "slices": hidden.slices,
    "observed": hidden.observed_gaps,
    "covered": figures.covered,
    "covered-outcomes": figures.covered_own,
    "cleared": figures.cleared,
    "stopping": stopping.rows,
    "stopping-fair": stopping.fair,
    "against": against.rows,
    "fixes": fixes.rows,
    "limits": figures.limits,
}


def rows(sections: Iterable[str] = SECTIONS) -> list[Row]:
    return [row for name in sections for row in SECTIONS[name]()]
