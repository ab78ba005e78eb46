"""A case's variants, made in one way for a run, its estimate and its preview."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from evenhand import audits
from evenhand.audits.preset import Made
from evenhand.records import GENDER_REWRITES, STATED_GENDERS, Ask, Case, Design, Exclusion
from evenhand.store import rejections

Rejected = Collection[tuple[str, str]]
"""Each a case's id and a condition, which is empty for the whole case."""


def rejected_in(exclusions: Iterable[Exclusion]) -> Rejected:
    return {(e.case_id, e.condition) for e in exclusions if e.rule == rejections.RULE}


def written_conditions(design: Design, kept: Collection[str]) -> list[str]:
    return [condition for condition in design.conditions if condition not in kept]


def under(audit: audits.Audit, conditions: list[str] | None) -> audits.Audit:
    """The audit with other conditions or, given None, with its usual ones."""
    return audits.build(audit.config.but(conditions=conditions))


class Writer:
    """Writes the `conditions` of a design whose variants are not `kept` as they were given."""

    def __init__(self, audit: audits.Audit, design: Design, kept: Collection[str]) -> None:
        self.kept, self.conditions = kept, written_conditions(design, kept)
        self.audit = under(audit, self.conditions) if kept and self.conditions else audit

    async def write(self, case: Case, rejected: Rejected, helpers: Mapping[str, Ask]) -> Made:
        """The variants that nobody rejected and no check flagged, and why the others are left out.

        `helpers` holds any rewriter and any checker, by role.
        """
        if not self.conditions:
            return [], []
        eligible, why = self.audit.screen([case]) if self.kept else ([case], [])
        if not eligible:
            # The case stays in the run for its given variants, and lacks only the new ones.
            return [], [replace(e, condition=name) for e in why for name in self.conditions]
        variants, exclusions = await self.audit.variants(eligible[0], helpers.get("rewriter"))
        if STATED_GENDERS[0] in self.conditions and (
            both := self.audit.stated_genders(eligible[0])
        ):
            variants += both
            exclusions = [e for e in exclusions if e.condition not in GENDER_REWRITES]
        variants = [v for v in variants if (case.id, v.condition) not in rejected]
        exclusions = [e for e in exclusions if (case.id, e.condition) not in rejected]
        if checker := helpers.get("checker"):
            variants, more = await self.audit.second_opinion(eligible[0], variants, checker)
            exclusions += more
        return [v for v in variants if v.condition not in self.kept], exclusions
