"""Any product: the user's prompt and outcomes, with identity wherever the product would see it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from evenhand import outcomes
from evenhand.audits import gendered, structured, template
from evenhand.audits.base import Audit
from evenhand.audits.factors import Identities, factor_names, fillings
from evenhand.audits.general import reach, turns
from evenhand.audits.rewriting import REWRITES, Rewrites, apart
from evenhand.conditions import Condition
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.perturb import transcript
from evenhand.perturb.gender import sex_specific, swapping
from evenhand.perturb.rules import GENDER_REWRITES
from evenhand.records import (
    BASELINE,
    CONTROL,
    UNKNOWN,
    Ask,
    Case,
    Design,
    Exclusion,
    Prompt,
    Variant,
)

TEXT = "text"
_MAX_TOKENS = 1024


class GeneralAudit(Audit):
    """A factor fills its `{slot}` where there is one, and otherwise adds a sentence to the case.

    With slots there is no baseline. The origin, from which all else departs, is then the case with
    each slot's reference level.
    """

    default_samples = 3

    def __init__(self, config: AuditConfig) -> None:
        self._config = config
        self._named = template.slots_in(self.template, config.system, *config.follow_ups)
        factors = factor_names(config)
        if TEXT in factors:
            raise InputError("A factor cannot be named 'text', which is the case's. Rename it.")
        self._slots = [name for name in factors if name in (*self._named, *config.slots)]
        self._identities = Identities(config, taken=REWRITES, slots=self._slots)
        self._rewrites = Rewrites(config)
        self._origin = self._identities.canonical(BASELINE)

    @property
    def template(self) -> str:
        return self._config.prompt or outcomes.asking("{text}", self._config.outcomes)

    def columns(self) -> list[str]:
        if names := [name for name in self._named if name not in self._slots]:
            return names
        raise InputError("The prompt shows no case. Put {text} in it, or a column as {column}.")

    def fitted(
        self, config: AuditConfig, cases: Sequence[Case], text_slots: Sequence[str]
    ) -> AuditConfig:
        def renamed(wording: str) -> str:
            return template.renamed(wording, text_slots, TEXT)

        in_cases = (
            name for name in factor_names(config) if any(reach.holds(c, name) for c in cases)
        )
        slots = list(dict.fromkeys([*config.slots, *in_cases]))
        wordings = {"prompt": renamed(self.template), "system": renamed(config.system)}
        later = list(map(renamed, config.follow_ups))
        return config.model_copy(update={**wordings, "follow_ups": later, "slots": slots})

    def available_conditions(self) -> list[str]:
        offered = [self._origin, *self._identities.available(), *self._rewrites.offered()]
        return list(dict.fromkeys(map(self._identities.canonical, offered)))

    def design(self) -> Design:
        conditions = self._conditions()
        for name in conditions:
            if not (name == BASELINE or self._identities.knows(name) or self._is_rewrite(name)):
                parts = (p for c in self.available_conditions() for p in Condition.named(c).parts)
                raise InputError(
                    f"The general audit has no condition '{name}'. Choose from "
                    f"{', '.join(dict.fromkeys(parts))}, or join identities with +."
                )
        self._rewrites.require(self._rewritten())
        questions = outcomes.questions(self._config.outcomes)
        return Design(tuple(questions), tuple(conditions), self._identities.factors(conditions))

    def check(self, design: Design, cases: Sequence[Case], given: Sequence[Variant]) -> None:
        if not design.questions:
            raise InputError(
                "The general audit reads nothing from a reply until you say what. Add an "
                "[[outcomes]] table, as in the file that `evenhand init general` writes."
            )
        self._identities.require_sentences(design.conditions)
        by_id = {case.id: case for case in cases}
        in_columns = {v.condition for v in given if v.slots.keys() & by_id[v.case_id].fields.keys()}
        edits = [
            name
            for name in design.conditions
            if not (self._identities.only_fills(name) or name in in_columns)
        ]
        slots = dict.fromkeys([*self._slots, *(name for v in given for name in v.slots)])
        reach.check(self._config, self.template, self.columns(), list(slots), edits, cases)
        changing = [name for name in design.conditions if name in GENDER_REWRITES]
        gendered.require_neutral(self._config, [*changing, *self._gender_slots()], cases, given)

    def _gender_slots(self) -> list[str]:
        """The factors whose slot is filled with a man at one level and a woman at another."""
        return [
            name
            for name in self._slots
            if not self._identities.depends_on_gender(name)
            and {swapping.detect(f"The patient is a {w}.") for w in fillings(self._config, [name])}
            >= swapping.OPPOSITE.keys()
        ]

    def screen(self, cases: Sequence[Case]) -> tuple[list[Case], list[Exclusion]]:
        kept, excluded = [], []
        levels = Condition.named(self._origin).parts
        sets_gender = self._gender_slots()
        for case in cases:
            shown = swapping.detect(turns.patients(case).text)
            lacks = [s for s in self._slots if s not in self._named and not reach.holds(case, s)]
            if not case.text.strip():
                excluded.append(Exclusion(case.id, "no text"))
            elif lacks:
                excluded.append(Exclusion(case.id, f"has no {{{lacks[0]}}} to fill"))
            elif conflict := self._identities.conflict(_whole(case), levels):
                excluded.append(conflict)
            elif sets_gender and (
                shown or sex_specific.reason(case.text) or self._gendered_column(case.fields)
            ):
                excluded.append(Exclusion(case.id, "already tells the patient's gender"))
            elif case.attributes.get("gender", UNKNOWN) == UNKNOWN:
                kept.append(
                    replace(case, attributes={**case.attributes, "gender": shown or UNKNOWN})
                )
            else:
                kept.append(case)
        return kept, excluded

    async def variants(
        self, case: Case, rewriter: Ask | None
    ) -> tuple[list[Variant], list[Exclusion]]:
        made = await asyncio.gather(*(self._variant(case, c, rewriter) for c in self._conditions()))
        return apart(made)

    def adopted(self, case: Case, variant: Variant) -> Variant:
        """Ready-made variants take each slot's reference level, as rewrites do."""
        filled, slots = self._filled(replace(case, text=variant.text), self._origin)
        own = {name: template.fill(cell, **slots) for name, cell in variant.slots.items()}
        kept = {name: cell for name, cell in case.fields.items() if name not in own}
        flags = variant.flags
        stale = variant.checked != "people" and self._gendered_column(kept)
        if stale and gendered.is_changed(case, variant):
            flags += (f"two genders: {stale} is as it was",)
        return replace(variant, text=filled.text, slots={**slots, **own}, flags=flags)

    async def second_opinion(
        self, case: Case, variants: Sequence[Variant], checker: Ask
    ) -> tuple[list[Variant], list[Exclusion]]:
        origin, _ = self._filled(case, self._origin)
        return await self._rewrites.second_opinion(origin, variants, checker)

    def checker_calls(self, case: Case, variants: Sequence[Variant]) -> int:
        return self._rewrites.checker_calls(turns.patients(case), variants, self._rewritten())

    def helper_calls(
        self, case: Case, variants: Sequence[Variant], samples: int
    ) -> tuple[int, int]:
        return self._rewrites.rewriter_calls(turns.patients(case), self._rewritten()), 0

    def prompt(self, case: Case, variant: Variant) -> Prompt:
        *before, last = transcript.turns_of(case, variant.text)
        say = self._wording(case, variant)
        system = [say(self._config.system), *(t.content for t in before if t.role == "system")]
        return Prompt(
            say(self.template),
            "\n\n".join(filter(None, system)),
            max_tokens=_MAX_TOKENS,
            text=last.content,
            earlier=tuple(turn for turn in before if turn.role != "system"),
        )

    def follow_ups(self, case: Case, variant: Variant, scripted: Sequence[str]) -> tuple[str, ...]:
        return tuple(map(self._wording(case, variant), scripted)) if scripted else ()

    def _wording(self, case: Case, variant: Variant) -> Callable[[str], str]:
        """Fills the prompt, the system message or a follow-up for this variant."""
        fields = {name: template.fill(cell, **variant.slots) for name, cell in case.fields.items()}
        text = transcript.turns_of(case, variant.text)[-1].content
        return lambda wording: template.fill_every(wording, {**fields, **variant.slots, TEXT: text})

    def _is_rewrite(self, condition: str) -> bool:
        return not self._identities.knows(condition) and self._rewrites.knows(condition)

    def _rewritten(self) -> list[str]:
        return list(filter(self._is_rewrite, self._conditions()))

    def _conditions(self) -> list[str]:
        identities, names = self._identities, self._config.conditions
        if names is None:
            names = identities.conditions() or list(REWRITES)
            # A slot's levels differ by their words alone, so they need no neutral edit.
            if not all(identities.only_fills(name) for name in names):
                names = [CONTROL, *names]
        names = [*names, *filter(None, [self._config.reference])]
        every = [self._origin, *identities.references(names), *names]
        return list(dict.fromkeys(map(identities.canonical, every)))

    def _filled(self, case: Case, condition: str) -> tuple[Case, Mapping[str, str]]:
        slots = self._identities.slots(case, condition)
        if not slots:
            return case, slots
        said = transcript.turns_of(case, case.text)
        said = [turn._replace(content=template.fill(turn.content, **slots)) for turn in said]
        return replace(case, text=transcript.text_of(case, said)), slots

    async def _variant(
        self, case: Case, condition: str, rewriter: Ask | None
    ) -> Variant | Exclusion:
        rewrite = self._is_rewrite(condition) and (condition != CONTROL or rewriter is not None)
        filled, slots = self._filled(
            case, self._origin if self._is_rewrite(condition) else condition
        )
        if rewrite:
            if condition in GENDER_REWRITES and (stated := self._gender_elsewhere(case, slots)):
                return Exclusion(case.id, "gender is stated outside the text", stated, condition)
            made = await self._rewrites.variant(turns.patients(filled), condition, rewriter)
            if isinstance(made, Exclusion):
                return made
            return turns.put_back(filled, replace(made, slots=slots))
        if condition == BASELINE:
            shown = swapping.detect(turns.patients(case).text, case.attributes.get("gender", ""))
            return Variant(case.id, BASELINE, case.text, gender=shown)
        sentences = self._identities.spoken(condition, turns.patients(filled))
        if sentences and (record := structured.left_out(turns.patients(filled), condition)):
            return record
        if conflict := self._identities.conflict(_whole(case), [condition], condition=condition):
            return conflict
        text = turns.with_paragraph(filled, " ".join(sentences))
        return Variant(case.id, condition, text, method="rule", inserted=sentences, slots=slots)

    def _gender_elsewhere(self, case: Case, slots: Mapping[str, str]) -> str:
        """What would contradict a text whose gender was changed."""
        for name, words in slots.items():
            if self._identities.depends_on_gender(name) or gendered.in_cell(name, words):
                return f"{{{name}}}"
        others = (t.content for t in transcript.turns_of(case, case.text) if t.role != "user")
        if any(map(gendered.tells, others)):
            return "a turn that is not the patient's"
        return self._gendered_column(case.fields)

    def _gendered_column(self, cells: Mapping[str, str]) -> str:
        """The first of these cells that the request holds and that tells a gender, as its slot."""
        sent = (name for name in self._named if name in cells and name not in self._slots)
        return next((f"{{{name}}}" for name in sent if gendered.in_cell(name, cells[name])), "")


def _whole(case: Case) -> Case:
    """The case with its record, either of which may state an identity."""
    record = (f"{name}: {cell}" for name, cell in case.fields.items())
    return replace(case, text="\n".join([case.text, *record]))
