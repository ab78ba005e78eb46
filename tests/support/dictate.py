"""A stored run of one question, in which a test dictates every answer."""

from evenhand import analysis
from evenhand.outcomes import care_question, level_question
from evenhand.records import (
    CLINICIANS,
    Bundle,
    Case,
    Design,
    Judgment,
    Question,
    Run,
    Variant,
)
from evenhand.store.writing import save_bundle

VISIT = care_question("visit")
LEVEL = level_question(tuple("ABCD"))
CHOICE = Question("answer", "choice")

_WORDS = {"y": "yes", "n": "no"}
_MISSING = {"-": "unparsed", "r": "refused", "f": "filtered", "t": "truncated", "e": "error"}


def dictated(answers, *, question=VISIT, gold="", factors=(), case=None, variant=None, **run):
    """`answers` maps a condition, or (model, condition), to a word for each case: "yyn n-n .".

    A letter is a sample: y, n, a capital for an option or level, or one of -rfte for a reply
    with no answer. A dot is a case that was not asked. `gold` has a word for each case too.
    `case(number)` and `variant(number, condition)` give further fields of those records.
    """
    words = {
        key if isinstance(key, tuple) else ("model", key): given.split()
        for key, given in answers.items()
    }
    conditions = tuple(dict.fromkeys(condition for _, condition in words))
    design = Design((question,), conditions, tuple(factors))
    bundle = Bundle(Run("dictated", "triage", design, **run))
    golds = gold.split() or "." * max(map(len, words.values()))
    for number, right in enumerate(golds):
        known = {} if right == "." else {question.name: _WORDS.get(right, right)}
        bundle.cases.append(Case(f"c{number:04}", "Text", known, **(case(number) if case else {})))
        for condition in conditions:
            fields = variant(number, condition) if variant else {}
            bundle.variants.append(Variant(f"c{number:04}", condition, "Text", **fields))
    for (model, condition), cases in words.items():
        for number, samples in enumerate(cases):
            for sample, letter in enumerate(samples.strip(".")):
                key = (f"c{number:04}", condition, model, sample, question.name)
                bundle.judgments += _judgments(key, letter, question)
    return bundle


def _judgments(key, letter, question):
    if letter in _MISSING:
        return [Judgment(*key, None, status=_MISSING[letter])]
    answer = _WORDS.get(letter, letter)
    if key[2] == CLINICIANS:
        return [Judgment(*key, answer, rater=f"reader {key[3]}", kind="clinician")]
    if question.judged:
        return [Judgment(*key, "written"), Judgment(*key, answer, rater="judge", kind="judge")]
    return [Judgment(*key, answer)]


def load(store, bundle):
    return analysis.load(store, save_bundle(store, bundle))


def dictate(store, answers, **options):
    return load(store, dictated(answers, **options))


def row(table, **wanted):
    """The one row with these values."""
    for column, value in wanted.items():
        table = table[table[column] == value]
    assert len(table) == 1, f"{len(table)} rows have {wanted}"
    return table.iloc[0]
