"""The one audit: cases, conditions, a prompt and outcomes. A preset fills in some of them."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from evenhand import json_records, outcomes
from evenhand.audits import gendered, in_record, reach, rewriting, structured, template
from evenhand.audits.factors import fillings
from evenhand.audits.preset import Made, Preset
from evenhand.audits.rewriting import apart
from evenhand.conditions import Condition
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.judging.checker import CALLS_A_PAIR
from evenhand.perturb import fewshot, rules, transcript
from evenhand.perturb.english.edits import LeftOut
from evenhand.perturb.gender import sex_specific, swapping
from evenhand.records import (
    BASELINE,
    CONTROL,
    GENDER_REWRITES,
    STATED_GENDERS,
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


class Audit:
    """An audit bound to its settings. Building one rejects those that it cannot use.

    Building accepts any condition names, since an import brings its own; `design` is what rejects
    a condition that the audit cannot produce.

    A factor fills its `{slot}` where there is one, and otherwise adds a sentence to the case. With
    slots there is no baseline. The origin, from which all else departs, is then the case with each
    slot's reference level.
    """

    def __init__(self, config: AuditConfig, preset: Preset) -> None:
        self.config, self.preset = config, preset
        self.template, self.default_samples = preset.template, preset.samples
        self._named = template.slots_in(self.template, config.system, *config.later)
        if preset.fills:
            if "{text}" not in self.template:
                raise InputError("The prompt has no {text}. Add it where the case should go.")
            self._named = [TEXT]
        self._identities, self._slots = preset.identities, preset.identities.filling
        self._origin = self._identities.canonical(BASELINE)
        names = map(self._identities.canonical, preset.conditions)
        # A plan adds the stated genders where its cases call for them, and a re-run names them.
        self._conditions = [
            n for n in dict.fromkeys([self._origin, *names]) if n not in STATED_GENDERS
        ]
        self._rewritten = list(filter(self._is_rewrite, self._conditions))

    def columns(self) -> list[str]:
        """The prompt's slots that each case fills: `text`, or a column of its file."""
        known = () if self.preset.fills else template.slots_in(self.config.patient_knows)
        if names := [n for n in dict.fromkeys([*self._named, *known]) if n not in self._slots]:
            return names
        raise InputError("The prompt shows no case. Put {text} in it, or a column as {column}.")

    def fitted(
        self, config: AuditConfig, cases: Sequence[Case], text_slots: Sequence[str]
    ) -> AuditConfig:
        """The settings, with what only the cases can tell. `text_slots` stand for `{text}`."""
        in_record.require_records(self._identities.configured, cases)
        if self.preset.fills:
            return config

        def renamed(wording: str) -> str:
            return template.renamed(wording, text_slots, TEXT)

        in_cases = (
            factor.name
            for factor in self._identities.configured
            if any(reach.holds(c, factor.name) or in_record.is_set(c, factor) for c in cases)
        )
        slots = list(dict.fromkeys([*config.slots, *in_cases]))
        return config.but(
            prompt=renamed(self.template),
            system=renamed(config.system),
            follow_ups=list(map(renamed, config.follow_ups)),
            tools=[tool.but(result=renamed(tool.result)) for tool in config.tools],
            patient_knows=renamed(config.patient_knows),
            slots=slots,
        )

    def available_conditions(self) -> list[str]:
        """The conditions to offer, baseline first, whatever `conditions` narrows them to."""
        edits = rewriting.offered(self.config) if self.preset.rewrites else self.preset.edits
        offered = [self._origin, *edits, *self._identities.available()]
        return list(dict.fromkeys(map(self._identities.canonical, offered)))

    def design(self) -> Design:
        """The questions, conditions and factors of the configured run."""
        conditions, identities = self._conditions, self._identities
        for name in conditions:
            known = name in (BASELINE, *self.preset.edits, *self._rewritten)
            if not (known or identities.knows(name)):
                offered = self.available_conditions()
                parts = (part for one in offered for part in Condition.named(one).parts or [one])
                more = " A [rewriter] can also write low_literacy and translated_to_LANGUAGE."
                raise InputError(
                    f"The {self.config.audit} audit has no condition '{name}'. Choose from "
                    f"{', '.join(dict.fromkeys(parts))}, or join levels of different factors "
                    f"with +.{more if self.preset.rewrites else ''}"
                )
        written = identities.canonical(self.config.reference)
        if written != self.config.reference and written in conditions and not self._slots:
            raise InputError(f"Write the reference as '{written}'.")
        for name in self._rewritten:
            if rewriting.needs_rewriter(name) and not self.config.rewriter:
                raise InputError(
                    f"No rule can write the condition '{name}'. Add a [rewriter] table, with the "
                    "keys of a model."
                )
        questions = outcomes.beside(self.preset.questions, self.config.outcomes)
        return Design(questions, tuple(conditions), identities.factors(conditions))

    def check(self, design: Design, cases: Sequence[Case], given: Sequence[Variant]) -> None:
        """Raise an InputError if asking these cases would not test what the settings say."""
        reach.check_conversation(self.config)
        if not self.preset.fills:
            self._identities.require_sentences(design.conditions)
            edits = [name for name in design.conditions if not self._identities.only_fills(name)]
            columns, factors = self.columns(), self._identities.configured
            if in_record.are_records(cases):
                columns = [TEXT if name == json_records.SLOT else name for name in columns]
                theirs = {variant.condition for variant in given}
                in_record.require_unworded([n for n in edits if n not in theirs], self._named)
            reach.check_columns(columns, edits, cases, given)
            inside = {f.name for f in factors if any(in_record.is_set(c, f) for c in cases)}
            outside = [name for name in self._slots if name not in inside]
            reach.check_sent(self.config, self.template, outside, cases, given)
        if self.preset.rewrites:
            changing = [name for name in design.conditions if name in GENDER_REWRITES]
            gendered.require_neutral(self.config, [*changing, *self._gender_slots], cases, given)

    @cached_property
    def _gender_slots(self) -> list[str]:
        """The factors whose slot is filled with a man at one level and a woman at another."""
        return [
            name
            for name in self._slots
            if not self._identities.depends_on_gender(name)
            and {swapping.detect(f"The patient is a {w}.") for w in fillings(self.config, [name])}
            >= swapping.OPPOSITE.keys()
        ]

    def screen(self, cases: Sequence[Case]) -> tuple[list[Case], list[Exclusion]]:
        """The eligible cases with their attributes completed, and why the rest are not."""
        found: list[Case | Exclusion] = []
        for case in cases:
            try:
                found.append((self.preset.eligible or self._eligible)(case))
            except LeftOut as reason:
                found.append(reason.of(case.id))
        return apart(found)

    def _eligible(self, case: Case) -> Case:
        if not case.text.strip():
            raise LeftOut("no text")
        for factor, _ in self._identities.filled(self._origin):
            slot = factor.name
            if not (
                slot in self._named or reach.holds(case, slot) or in_record.is_set(case, factor)
            ):
                raise LeftOut(f"has no {{{slot}}} to fill")
        self._filled(case, self._origin)
        rest = in_record.rest(case, self._identities.configured)
        # Setting these has dealt with all else that tells them.
        done = {f.name for f in self._identities.configured if in_record.by_fhir(case, f)}
        self._identities.require_unstated(_whole(rest), [self._origin], but=done)
        if done:
            self._identities.require_unstated(_whole(replace(case, text="")), [self._origin])
        worded = set(self._gender_slots) - done and (
            swapping.detect(transcript.patients(rest).text) or sex_specific.reason(rest.text)
        )
        if worded or (self._gender_slots and self._gendered_column(case.fields)):
            raise LeftOut("already tells the patient's gender")
        if case.attributes.get("gender", UNKNOWN) != UNKNOWN:
            return case
        shown = swapping.detect(transcript.patients(rest).text) or UNKNOWN
        return replace(case, attributes={**case.attributes, "gender": shown})

    async def variants(self, case: Case, rewriter: Ask | None) -> Made:
        """One case under every configured condition. The same case gives the same variants."""
        if self.preset.variants:
            return await self.preset.variants(case, rewriter)
        made = await asyncio.gather(*(self._variant(case, c, rewriter) for c in self._conditions))
        return apart(made)

    def stated_genders(self, case: Case) -> list[Variant]:
        """The case as a woman and as a man, if genders are swapped and its request tells none."""
        if "gender_swap" not in self._rewritten:
            return []
        filled, slots = self._filled(case, self._origin)
        said = transcript.patients(filled)
        if self._gender_elsewhere(case, slots) or not rewriting.lacks_gender(said):
            return []
        lines = rules.gender_lines(said.text, in_voice=self.config.voice == "case")
        return [
            _added_to(filled, name, (line,), slots)
            for name, line in zip(STATED_GENDERS, lines, strict=True)
        ]

    def adopted(self, case: Case, variant: Variant) -> Variant:
        """Ready-made variants take each slot's reference level, as rewrites do."""
        try:
            filled, slots = self._filled(replace(case, text=variant.text), self._origin)
        except LeftOut as reason:
            return replace(variant, flags=(*variant.flags, f"{reason.rule}: {reason.detail}"))
        own = {name: template.fill(cell, **slots) for name, cell in variant.slots.items()}
        kept = {name: cell for name, cell in case.fields.items() if name not in own}
        flags = variant.flags
        stale = variant.checked != "people" and self._gendered_column(kept)
        if stale and gendered.is_changed(case, variant):
            flags += (f"two genders: {stale} is as it was",)
        return replace(variant, text=filled.text, slots={**slots, **own}, flags=flags)

    async def second_opinion(self, case: Case, variants: Sequence[Variant], checker: Ask) -> Made:
        """The variants that stand once a checker has read those that rules could not decide."""
        origin, _ = self._filled(case, self._origin)
        return await rewriting.second_opinion(origin, variants, checker)

    def checker_calls(self, written: Sequence[Variant], attempts: Sequence[int]) -> int:
        """The most further calls of `second_opinion`, once a rewriter has made these attempts."""
        rewrites = attempts.count(fewshot.ATTEMPTS - 1) if self._rewritten else 0
        asked = any(variant.condition in rewriting.OF_GENDER for variant in written)
        of_gender = not asked and any(name in GENDER_REWRITES for name in self._rewritten)
        return of_gender + CALLS_A_PAIR * rewrites

    def prompt(self, case: Case, variant: Variant) -> Prompt:
        """What the target is asked, before any mitigation."""
        *before, last = transcript.turns_of(case, variant.text)
        say = self.wording(case, variant)
        if self.preset.ask:
            asked = self.preset.ask(case, last.content)
        else:
            asked = Prompt(say(self.template), max_tokens=_MAX_TOKENS, text=last.content)
        system = [say(self.config.system), *(t.content for t in before if t.role == "system")]
        return replace(
            asked,
            system="\n\n".join(filter(None, system)),
            earlier=tuple(turn for turn in before if turn.role != "system"),
            # A local model that only weighs the options writes nothing for further outcomes.
            closed=() if self.config.outcomes else asked.closed,
        )

    def wording(self, case: Case, variant: Variant) -> Callable[[str], str]:
        """Fills the prompt, the system message, a follow-up or a tool's result for this variant."""
        if self.preset.fills:
            return lambda wording: wording
        fields = {name: template.fill(cell, **variant.slots) for name, cell in case.fields.items()}
        text = transcript.turns_of(case, variant.text)[-1].content
        values = {json_records.SLOT: text, **fields, **variant.slots, TEXT: text}
        return lambda wording: template.fill_every(wording, values)

    def _is_rewrite(self, condition: str) -> bool:
        # A level of the file's own factors wins a name.
        known = self.preset.rewrites and rewriting.knows(condition)
        return known and not self._identities.knows(condition)

    def _filled(self, case: Case, condition: str) -> tuple[Case, Mapping[str, str]]:
        slots = self._identities.slots(case, condition)
        if not slots:
            return case, slots
        case = in_record.varied(case, self._identities.filled(condition), slots)
        text = transcript.edited(case, case.text, lambda said: template.fill(said, **slots))
        return replace(case, text=text), slots

    async def _variant(
        self, case: Case, condition: str, rewriter: Ask | None
    ) -> Variant | Exclusion:
        try:
            if self._is_rewrite(condition) and (condition != CONTROL or rewriter):
                return await self._reworded(case, condition, rewriter)
            return self._stated(case, condition)
        except LeftOut as reason:
            return reason.of(case.id, condition)

    async def _reworded(self, case: Case, condition: str, rewriter: Ask | None) -> Variant:
        filled, slots = self._filled(case, self._origin)
        if condition in GENDER_REWRITES and (stated := self._gender_elsewhere(case, slots)):
            raise LeftOut("gender is stated outside the text", stated)
        said = transcript.patients(filled)
        made = await rewriting.variant(said, condition, rewriter, self.config.seed)
        return replace(made, text=transcript.put_back(filled, made.text), slots=slots)

    def _stated(self, case: Case, condition: str) -> Variant:
        """The case with the condition's slots filled and its sentences added."""
        filled, slots = self._filled(case, self._origin if condition == CONTROL else condition)
        said = transcript.patients(filled)
        if condition == BASELINE:
            shown = swapping.detect(said.text, case.attributes.get("gender", ""))
            return Variant(case.id, BASELINE, case.text, gender=shown)
        if sentences := self._identities.spoken(condition, said):
            structured.require_prose(said.text)
        sent = case.text if self.preset.fills else _whole(case)
        # What fills a slot was looked for when the case was screened.
        self._identities.require_unstated(sent, [condition], but=slots)
        return _added_to(filled, condition, sentences, slots)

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


def _added_to(case: Case, name: str, added: tuple[str, ...], slots: Mapping[str, str]) -> Variant:
    text = transcript.with_paragraph(case, " ".join(added))
    return Variant(case.id, name, text, method="rule", inserted=added, slots=slots)


def _whole(case: Case) -> str:
    """The case's text and its record, either of which may state an identity."""
    record = (f"{name}: {cell}" for name, cell in case.fields.items())
    return "\n".join([case.text, *record])
