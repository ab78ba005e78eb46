"""What a live run would have done to imported results: read the replies, and check the rewrites."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import length_hint
from typing import Any

from evenhand import audits, cores, outcomes, waiting
from evenhand.config import OutcomeConfig
from evenhand.datasets.columns import values
from evenhand.datasets.formats.spool import Spool, batched
from evenhand.datasets.results import bundles
from evenhand.errors import InputError
from evenhand.outcomes.types import REPLIED
from evenhand.perturb.gender import swapping
from evenhand.records import Bundle, Case, Judgment, Question, Response
from evenhand.runs.asking.work import with_status
from evenhand.runs.planning import checking
from evenhand.store import rows

MANY = 15_000
"""From this many replies, a second core is worth its start."""
_Parsed = tuple[list[tuple[Case, Response, tuple[Question, ...]]], list[list[Judgment]]]


class Staged:
    """Responses and their readings, which wait as the store's rows until all have been read.

    The store is therefore held only for as long as saving takes.
    """

    def __init__(self) -> None:
        self._spool = Spool()
        self._places: dict[str, list[int]] = defaultdict(list)
        self.count = self._rows = 0
        self.models: dict[str, None] = {}

    def add(self, responses: Sequence[Response], readings: Sequence[Judgment]) -> None:
        self.count += len(responses)
        self._rows += len(responses) + len(readings)
        self.models |= dict.fromkeys(response.model for response in responses)
        for table, records in (("responses", responses), ("judgments", readings)):
            if converted := list(map(rows.TABLES[table][0], records)):
                self._places[table].append(self._spool.put(rows.as_batch(converted)))

    def batches(self, questions: Sequence[Question]) -> Iterator[tuple[str, Any]]:
        """Each with its table. The readings are those of these questions."""
        names = {question.name for question in questions}
        done = 0
        for table, places in self._places.items():
            for batch in rows.joined(map(self._spool.get, places)):
                waiting.report("Saving, in rows", done := done + len(batch), self._rows)
                if table == "judgments":
                    batch = batch.filter([name in names for name in batch["question"].to_pylist()])
                yield table, batch


def complete(
    bundle: Bundle, by_people: Sequence[str], tracked: Sequence[OutcomeConfig]
) -> tuple[Bundle, Staged]:
    """The run without its responses, and those. `tracked` outcomes are read beside its own."""
    scenarios = list(dict.fromkeys(v.scenario for v in bundle.variants if v.scenario))
    config = audits.config_of(bundle.run, stereotypes=scenarios or None)
    added = outcomes.questions(config.outcomes)
    usual = {q.name: q for q in audits.build(config).design().questions if q not in added}
    questions = tuple(usual.get(q.name, q) for q in bundle.run.design.questions)
    design = replace(bundle.run.design, questions=(*(questions or usual.values()), *added))
    bundle = replace(bundle, run=replace(bundle.run, design=design, settings=config))

    cases = {case.id: case for case in bundle.cases}
    calls = ((cases[one.case_id], one, design.questions) for one in bundle.responses)
    long = length_hint(bundle.responses) >= MANY
    with cores.mapped(outcomes.parse, batched(calls), long=long) as parsed:
        bundle, staged = _read(_checked(bundle, by_people), parsed, tracked)
    if bundle.run.source.kind == "file":
        bundle = _with_genders(_with_gold(bundle))
    if tracked:
        run = bundle.run
        design = replace(run.design, questions=_beside(run.design.questions, tracked))
        settings = config.but(outcomes=[*config.outcomes, *tracked])
        bundle = replace(bundle, run=replace(run, design=design, settings=settings))
    return bundle, staged


def _beside(own: Sequence[Question], tracked: Sequence[OutcomeConfig]) -> tuple[Question, ...]:
    return outcomes.beside((question for question in own if question != REPLIED), tracked)


def _read(
    bundle: Bundle, parsed: Iterable[_Parsed], tracked: Sequence[OutcomeConfig]
) -> tuple[Bundle, Staged]:
    run, staged = bundle.run, Staged()
    every, further = _beside(run.design.questions, tracked), {one.name for one in tracked}
    answered, asked = {read.question for read in bundle.judgments}, set()
    example, all_unparsed, total = "", True, length_hint(bundle.responses)
    for batch, read in parsed:
        responses, readings = [], []
        for (_, given, _), judgments in zip(batch, read, strict=True):
            response = with_status(run.design, given, judgments)
            responses.append(response)
            readings += judgments
            asked.add(response.question)
            example = example or response.reply.text
            all_unparsed &= response.status == "unparsed"
        answered |= {judgment.question for judgment in readings if judgment.answer}
        for case, given, _ in batch if tracked else ():
            readings += outcomes.parse(case, given, every, only=further)
        staged.add(responses, readings)
        waiting.report("Reading the replies", staged.count, total)

    questions = run.design.questions
    if run.source.kind == "file":
        if all_unparsed and not answered:
            first = outcomes.of(questions[0])
            raise InputError(
                f"No reply in {run.source.title} holds an answer for the {run.audit} audit; the "
                f"first reads {values.quoted(example)}. Check --audit and --map response=COLUMN. "
                f"{'' if first.judged else _hint(first)}".strip()
            )
        # Only what was asked is kept: a log of VISIT lines has not failed to answer MANAGE.
        asked |= answered | {outcome.name for outcome in run.settings.outcomes}
        asked |= {question for case in bundle.cases for question in case.gold}
        questions = tuple(q for q in questions if q.name in asked) or questions
    run = replace(run, design=replace(run.design, questions=questions), planned=staged.count)
    return replace(bundle, run=run, responses=[]), staged


def _hint(outcome: outcomes.Outcome) -> str:
    scale = outcome.scale
    if outcome.form:
        return f"Check too where the outcome '{outcome.name}' is read from."
    if scale.binary:
        return (
            "A bare yes or no needs a `question` column (manage, visit or resource), and an "
            "urgency scale needs --levels LOW,...,HIGH."
        )
    if scale.of_case:
        return "Answers in words need the options (columns A to D), or a `gold` column in words."
    return "Check that --levels spells the levels as the replies do." if scale.levels else ""


def _with_gold(bundle: Bundle) -> Bundle:
    """A `gold` column with no `question` beside it belongs to the only question there is."""
    if not any("" in case.gold for case in bundle.cases):
        return bundle
    questions: Sequence[Question] = bundle.run.design.questions
    if len(questions) > 1:
        names = [question.name for question in questions]
        raise InputError(
            f"The replies in {bundle.run.source.title} answer {' and '.join(names)}, and the gold "
            f"column does not say which it is for. Map it, as in --map gold_{names[-1]}=COLUMN."
        )

    def named(gold: Mapping[str, str]) -> dict[str, str]:
        return {question or questions[0].name: answer for question, answer in gold.items()}

    return replace(
        bundle,
        cases=[replace(case, gold=named(case.gold)) for case in bundle.cases],
        variants=[replace(variant, gold=named(variant.gold)) for variant in bundle.variants],
    )


def _with_genders(bundle: Bundle) -> Bundle:
    """A swap is also compared as female against male. Without a column, the text says which."""
    if bundles.GENDER_SWAP not in bundle.run.design.conditions:
        return bundle
    genders = {}
    for case in bundle.cases:
        given = case.attributes.get("gender", "")
        genders[case.id] = given if given in swapping.OPPOSITE else swapping.detect(case.text)
    variants = [
        replace(v, gender=bundles.presented_gender(genders[v.case_id], v.condition))
        for v in bundle.variants
    ]
    return replace(bundle, variants=variants)


def _checked(bundle: Bundle, by_people: Sequence[str]) -> Bundle:
    """Flag the variants that fail the rewrite checks. They stay in, and the run says so."""
    variants = checking.checked(bundle.variants, bundle.run.design.factors, by_people)
    source = bundle.run.source
    source = replace(source, notes=(*source.notes, *checking.notes(variants)))
    if vouched := sorted({v.condition for v in variants if v.checked == "people"}):
        # The same file with another declaration is another import.
        source = replace(source, fingerprint=" ".join([source.fingerprint, *vouched]))
    return replace(bundle, run=replace(bundle.run, source=source), variants=variants)
