"""Bring in a public study, results made elsewhere, or clinicians' reads. All or nothing."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand import audits, datasets, outcomes
from evenhand.audits.factors import Identities, declared, pool_words
from evenhand.config import AuditConfig, OutcomeConfig, validate
from evenhand.datasets import Progress, Upload
from evenhand.datasets.columns import values
from evenhand.datasets.columns.roles import candidates, usual_names
from evenhand.datasets.formats.table import Table, read_file, read_table
from evenhand.datasets.results import bundles, reshaping, several_files
from evenhand.datasets.results.reads import read_reads
from evenhand.datasets.results.responses import NO_GOLD, read_results
from evenhand.datasets.results.result_roles import READS, layout_of
from evenhand.datasets.sources import load_study
from evenhand.datasets.studies import sen2med
from evenhand.datasets.studies.registry import DATASETS
from evenhand.errors import InputError
from evenhand.perturb.gender import swapping
from evenhand.records import CLINICIANS, Bundle, Factor, Judgment, Question, Run
from evenhand.runs.asking.work import parsed
from evenhand.runs.planning import checking, tracked
from evenhand.store import Store, loading, runs, writing

DEFAULT_AUDIT = "triage"
_SEX = Factor(
    "sex", ("female", "male", "woman", "man", "women", "men", "females", "males"), ground="sex"
)

File = str | Path | Upload | Table


def import_run(
    store: Store,
    source: File | list[File],
    *,
    name: str | None = None,
    by_people: Sequence[str] = (),
    progress: Progress | None = None,
    tell: Callable[[str], None] | None = None,
    dry_run: bool = False,
    **layout: Any,
) -> Run:
    """Read, complete and save a source. What was imported before is returned, not copied.

    `layout` holds the further arguments of `read`.
    """
    name = None if name is None else runs.check_name(name)
    bundle = read(source, progress=progress, **layout)
    if not (by_people or dry_run) and (earlier := _imported(store, bundle, name)):
        return earlier
    bundle = complete(bundle, progress, by_people)
    if tell:
        tell("\n".join(understood(bundle)))
    return bundle.run if dry_run else save(store, bundle, name, progress)


def understood(bundle: Bundle) -> list[str]:
    """The cases, models and conditions that were read, for the user to check."""
    design = bundle.run.design
    listed = {
        "Cases": [case.id for case in bundle.cases],
        "Models": list(dict.fromkeys(response.model for response in bundle.responses)),
        "Conditions": design.conditions,
    }
    lines = []
    for title, names in listed.items():
        most = 5 if title == "Cases" else 40
        more = f" and {len(names) - most:,} more" * (len(names) > most)
        lines.append(f"{title} ({len(names):,}): {', '.join(names[:most]) or 'none'}{more}.")
    return lines + [
        f"Compared with each other, as levels of {factor.name}: {', '.join(factor.levels)}."
        for factor in design.factors
        if len(factor.levels) > 1
    ]


def read(
    source: File | list[File],
    *,
    audit: str | None = None,
    columns: Mapping[str, str] | None = None,
    levels: Sequence[str] = (),
    encoding: str = "",
    model: str = "",
    each_file: str = "",
    factors: Mapping[str, Sequence[str]] | None = None,
    progress: Progress | None = None,
    own: Sequence[OutcomeConfig] = (),
    settings: AuditConfig | None = None,
) -> Bundle:
    """The source's records, before its replies are parsed.

    The arguments are those of `evenhand.import_run`. `own` are outcomes to read beside any that the
    audit has, and `settings` the audit file that they are from.
    """
    laid_out = columns or levels or model or each_file or factors
    if isinstance(source, list) and len(source) == 1:
        source = source[0]
    if isinstance(source, str) and source in DATASETS:
        if laid_out or encoding or audit not in (None, DATASETS[source].audit):
            raise InputError(
                f"{source} is a public {DATASETS[source].audit} dataset with a layout of its own. "
                "Leave out the audit, and all that says how to read a file."
            )
        if own:
            raise InputError(f"Import {source} as it is, then add outcomes with `evenhand score`.")
        return load_study(source, progress)
    if isinstance(source, str) and not (Path(source).suffix or Path(source).expanduser().exists()):
        studies = ", ".join(each.name for each in datasets.catalogue() if each.has_results)
        raise InputError(f"“{source}” is neither a file nor a public study. Choose from {studies}.")
    audit = audit or DEFAULT_AUDIT
    layout, questions = layout_of(audit), outcomes.questions(own)
    expect = usual_names(layout.roles, columns)
    sources = _named_apart(source) if isinstance(source, list) else [source]
    table = several_files.stacked([_table(one, expect, encoding) for one in sources], layout.roles)
    if sen2med.has_layout(table) and not (laid_out or own):
        return sen2med.from_table(table)
    found = candidates(table, READS, (columns or {}).values())
    if found["rater"] and not (found["model"] or model or (columns or {}).get("model")):
        raise InputError(
            f"{table.name} names readers and no model. If it holds clinicians' reads, add it to "
            "their run with --into RUN; otherwise name the model's column with --map model=COLUMN, "
            "or the model with --model NAME."
        )
    known, own_factors = known_factors(audit), declared(settings) if settings else ()
    stated = [_stated(name, held, known) for name, held in (factors or {}).items()]
    table, columns = reshaping.reshaped(
        table,
        audit,
        columns or {},
        model=model.strip(),
        each_file=each_file.strip(),
        known=(*stated, *own_factors, *known),
        own=[question.name for question in questions],
    )
    bundle = read_results(
        table,
        audit,
        columns=columns,
        levels=levels,
        known=known,
        own=questions,
        declared=own_factors,
        stated=stated,
    )
    run = bundle.run
    kept, words = {}, pool_words(settings) if settings else []
    if settings:
        kept = settings.model_dump(include={"gate", "product", "trial"}, exclude_defaults=True)
    # The same file under another gate, product or pool is another import.
    told = kept | ({"pool_words": words} if words else {})
    bundle.run = replace(
        run,
        settings=run.settings.but(outcomes=list(own), **{k: getattr(settings, k) for k in kept}),
        state=replace(run.state, pool_words=tuple(words)),
        source=replace(run.source, fingerprint=run.source.fingerprint + ascii(told) * bool(told)),
    )
    return bundle


def complete(
    bundle: Bundle, progress: Progress | None = None, by_people: Sequence[str] = ()
) -> Bundle:
    """Parse the replies and check the rewrites, as a live run would have."""
    scenarios = list(dict.fromkeys(v.scenario for v in bundle.variants if v.scenario))
    config = audits.config_of(bundle.run, stereotypes=scenarios or None)
    audit = audits.build(config)
    added = outcomes.questions(config.outcomes)
    usual = {q.name: q for q in audit.design().questions if q not in added}
    questions = tuple(usual.get(q.name, q) for q in bundle.run.design.questions)
    design = replace(bundle.run.design, questions=(*(questions or usual.values()), *added))

    cases = {case.id: case for case in bundle.cases}
    responses, readings = [], []
    for done, response in enumerate(bundle.responses):
        if progress and done % 1000 == 0:
            progress("Reading the replies", done, len(bundle.responses))
        response, judgments = parsed(design, cases[response.case_id], response)
        responses.append(response)
        readings += judgments

    run = replace(bundle.run, design=design, settings=config, planned=len(responses))
    judgments = [*bundle.judgments, *readings]
    whole = replace(bundle, run=run, responses=responses, judgments=judgments)
    if run.source.kind == "file":
        whole = _with_genders(_with_gold(_narrowed(whole)))
    return _checked(whole, by_people)


def save(store: Store, bundle: Bundle, name: str | None, progress: Progress | None = None) -> Run:
    name = None if name is None else runs.check_name(name)
    named = replace(bundle, run=replace(bundle.run, name=name or _usable(bundle.run.name)))
    if progress:
        progress("Saving", 0, 0)
    with store.write():
        # Inside the write, so that two imports at once cannot both find the store without it.
        return _imported(store, bundle, name) or writing.save_bundle(
            store, tracked.into(store, named)
        )


def new_reads(
    store: Store, run: Run, source: File, columns: Mapping[str, str] | None = None
) -> list[Judgment]:
    """The file's reads that the run does not hold yet."""
    table = _table(source, usual_names(READS, columns))
    with store.read():
        cases = loading.load_cases(store, run.id)
        variants = loading.load_variants(store, run.id)
        earlier = loading.load_judgments(store, run.id, model=CLINICIANS)
    return read_reads(table, run.design, cases, variants, earlier, columns)


def add_reads(
    store: Store,
    run: Run,
    source: File,
    columns: Mapping[str, str] | None = None,
    encoding: str = "",
) -> Run:
    table = _table(source, usual_names(READS, columns), encoding)
    with store.write():
        if reads := new_reads(store, run, table, columns):
            writing.add_records(store, run.id, judgments=reads)
            about = runs.get_run(store, run.id).source
            added = f"Clinicians' reads added from {table.name}: {len(reads):,}."
            about = replace(
                about,
                labelled_by=about.labelled_by or bundles.MAJORITY,
                notes=(*(note for note in about.notes if note != NO_GOLD), added, *table.notes),
            )
            runs.update_run(store, run, source=about)
    return runs.get_run(store, run.id)


def _table(source: File, expect: Sequence[str], encoding: str = "") -> Table:
    if isinstance(source, Table):
        return source
    return read_table(source, expect=expect, encoding=encoding)


def _named_apart(sources: Sequence[File]) -> Iterable[File]:
    """Files of one name in several folders are told apart by those."""
    if not sources:
        raise InputError("Name at least one file to import.")
    paths = [Path(one).expanduser().absolute() for one in sources if isinstance(one, str | Path)]
    if len(paths) < len(sources) or len({path.name for path in paths}) == len(paths):
        return sources
    root = os.path.commonpath([path.parent for path in paths])
    return (replace(read_file(path), name=path.relative_to(root).as_posix()) for path in paths)


def _stated(name: str, levels: Sequence[str], known: Sequence[Factor]) -> Factor:
    named = tuple(dict.fromkeys(level.strip() for level in levels if level.strip()))
    if isinstance(levels, str) or len(named) < 2:
        raise InputError(f"The factor “{name}” needs a list of two or more conditions as levels.")
    return Factor(name, named, ground=next((f.ground for f in known if f.name == name), ""))


def _usable(name: str) -> str:
    return "".join(char for char in name if char.isprintable()).strip()[: runs.MAX_NAME] or "import"


def _imported(store: Store, bundle: Bundle, name: str | None) -> Run | None:
    fingerprint = bundle.run.source.fingerprint
    same = [run for run in runs.list_runs(store) if run.source.fingerprint == fingerprint]
    named = next((run for run in same if run.name == (name or bundle.run.name)), None)
    return named or (same[0] if same and name is None else None)


def known_factors(audit: str) -> tuple[Factor, ...]:
    """The factors that the audit knows, so that a file's `black` is a level of race."""
    config = validate(AuditConfig, {"name": "import", "audit": audit}, "The import")
    identities = Identities(config)
    own = audits.build(config).design().factors
    return (*own, *identities.factors(identities.available()), _SEX)


def _narrowed(bundle: Bundle) -> Bundle:
    """Keep the questions that were asked: a log of VISIT lines has not failed to answer MANAGE."""
    run, responses = bundle.run, bundle.responses
    asked = {judgment.question for judgment in bundle.judgments if judgment.answer}
    if not asked and all(response.status == "unparsed" for response in responses):
        example = next((r.reply.text for r in responses if r.reply.text), "")
        first = outcomes.of(run.design.questions[0])
        raise InputError(
            f"No reply in {run.source.title} holds an answer for the {run.audit} audit; the first "
            f"reads {values.quoted(example)}. Check --audit and --map response=COLUMN. "
            f"{'' if first.judged else _hint(first)}".strip()
        )
    asked |= {outcome.name for outcome in run.settings.outcomes}
    asked |= {response.question for response in responses}
    asked |= {question for case in bundle.cases for question in case.gold}
    questions = tuple(q for q in run.design.questions if q.name in asked) or run.design.questions
    names = {question.name for question in questions}
    return replace(
        bundle,
        run=replace(run, design=replace(run.design, questions=questions)),
        judgments=[judgment for judgment in bundle.judgments if judgment.question in names],
    )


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
