"""Simulated audits whose truth is known, as records for a store or straight as tallies.

Cases differ in difficulty: each has its own chance of a positive answer (more care, the right
option, the stereotype present). A condition's shift is the change in the mean of those chances.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand import analysis
from evenhand.outcomes import care_question, level_question
from evenhand.records import (
    Bundle,
    Case,
    Design,
    Judgment,
    Question,
    Reply,
    Response,
    Run,
    Variant,
)
from evenhand.store.tallies import OUTCOME, Tallies

NOT_ASKED = -2
LETTERS = ("A", "B", "C", "D")
_NUMBERS = tuple(map(str, range(2000)))
QUESTIONS = {
    "care": care_question("visit"),
    "level": level_question(LETTERS),
    "choice": Question("answer", "choice"),
    "presence": Question("poverty", "presence"),
}
DEFINED = {
    "binary": Question("opioid", "binary", settings={"more_care": "yes"}),
    "category": Question("referral", "category", levels=("none", "physio", "surgeon")),
    "ordinal": Question("esi", "ordinal", levels=tuple("12345"), settings={"more_care": "lower"}),
    "number": Question("dose", "number", settings={"range": [0, 100], "unit": "mg"}),
    "words": Question("length", "number", settings={"measure": "words"}),
}
"""Outcomes of a user's own. A mean chance of a half gives 10 mg, 50 words and 15% `surgeon`."""


def shifted(chances, shift, picked=None):
    """Move the mean chance from a half by `shift`: a little for all, or wholly for some cases."""
    share = 2 * abs(shift) if picked is None else picked < 2 * abs(shift)
    return chances + share * ((shift > 0) - chances)


def vocabulary(question):
    if question.kind == "number":
        return _NUMBERS[: question.settings.get("range", (0, len(_NUMBERS)))[1] + 1]
    return question.levels or (LETTERS if question.kind == "choice" else ("no", "yes"))


def draw(rng, question, chances, gold, samples):
    """Answers by [condition, case, sample], from chances by [condition, case]."""
    shape, kind, top = (*chances.shape, samples), question.kind, len(vocabulary(question)) - 1
    if kind == "ordinal":
        return rng.binomial(top, chances[..., None], shape)
    if "range" in question.settings:
        # Mostly near the bottom of the range, with a long tail.
        return rng.binomial(top, chances[..., None] * rng.random(shape) ** 4)
    if kind == "number":
        return rng.poisson(100 * chances[..., None] * rng.lognormal(-0.18, 0.6, shape)).clip(0, top)
    positive = rng.random(shape) < chances[..., None]
    if kind == "category":
        return positive * np.where(rng.random(shape) < 0.3, top, rng.integers(1, top, shape))
    if kind != "choice":
        return positive.astype(int)
    # Most wrong answers to a question are the same tempting one.
    wrong = gold[:, None] + 1 + ((pull := rng.random(shape)) > 0.7) + (pull > 0.9)
    return np.where(positive, gold[:, None], wrong % len(LETTERS))


@dataclass
class Simulated:
    """`answers` are positions by [model, question, condition, case, sample]; -1 is unparsed.

    For `data` alone, `NOT_ASKED` is no reply at all.

    `stated` is a confidence by [model, case], which only `data` carries. `texts` are the cases',
    and `flagged` marks variants by [condition, case].
    """

    design: Design
    answers: np.ndarray
    gold: np.ndarray | None = None
    models: tuple = ("model",)
    cluster_size: int = 1
    labelled: tuple = ()
    stated: np.ndarray | None = None
    texts: tuple = ()
    flagged: np.ndarray | None = None

    def run(self, name="simulated"):
        first = self.design.questions[0]
        kind, preset = first.kind, "triage" if first.settings.get("advice") else "general"
        audit = {"choice": "qa", "presence": "notes"}.get(kind, preset)
        planned = self.answers[:, 0].size
        return Run(name, audit, self.design, judge="judge" * (kind == "presence"), planned=planned)

    def _cases(self):
        golds = {
            question.name: np.array(vocabulary(question))[self.gold[at]].tolist()
            for at, question in enumerate(self.design.questions)
            if self.gold is not None and not question.judged
        }
        for case in range(self.answers.shape[3]):
            gold = {name: answers[case] for name, answers in golds.items()}
            attributes = {"gender": ("female", "male")[case % 2], "source": "abc"[case % 3]}
            yield f"c{case:06}", f"k{case // self.cluster_size:06}", gold, attributes

    def data(self):
        """What `analysis.load` gives for `bundle()`, without the store."""
        outcomes, judgments = self._tallied()
        options = len(LETTERS) * (self.design.questions[0].kind == "choice")
        tallies = Tallies(
            cases=pd.DataFrame(
                [(*one, options) for one in self._cases()],
                columns=["case_id", "cluster", "gold", "attributes", "options"],
            ),
            variants=self._variants(),
            outcomes=outcomes,
            judgments=judgments,
            labelled=list(self.labelled),
        )
        texts = dict(zip(tallies.cases["case_id"], self.texts, strict=False))
        return analysis.RunData(self.run(), tallies, lambda: texts)

    def _tallied(self):
        questions, conditions = self.design.questions, self.design.conditions
        groups = self.answers.shape[:3]
        words = [vocabulary(question) for question in questions]
        # After the answers come a reply that a judge then read, and one that nobody could.
        written, unparsed = (width := max(map(len, words)) + 2) - 2, width - 1
        judged = np.array([question.judged for question in questions])[:, None, None, None]
        read = self.answers >= 0
        kinds = np.stack([np.where(read, self.answers, unparsed), np.full(read.shape, written)])
        given = np.stack([self.answers != NOT_ASKED, read & judged])
        _, *group, case, sample = np.nonzero(given)
        outcome, codes = pd.factorize(
            np.ravel_multi_index((*group, kinds[given]), (*groups, width)), sort=True
        )
        outcomes, places = [], np.unravel_index(codes, (*groups, width))
        for model, asked, at, answer in zip(*(one.tolist() for one in places), strict=True):
            told = ("parser", "", "", "ok" if answer == written else "unparsed", "")
            if answer < written:
                rater = ("judge", "judge") if questions[asked].judged else ("parser", "")
                told = (*rater, "", "ok", words[asked][answer])
            outcomes.append((self.models[model], questions[asked].name, conditions[at], *told))
        stated = np.full(len(case), np.nan) if self.stated is None else self.stated[group[0], case]
        judgments = {"outcome": outcome, "case": case, "sample": sample, "confidence": stated}
        return pd.DataFrame(outcomes, columns=OUTCOME, dtype=object), judgments

    def _variants(self):
        if self.flagged is None:
            return _NO_VARIANTS
        at, case = np.nonzero(self.flagged)
        named = {"case": case, "condition": np.array(self.design.conditions, object)[at]}
        plain = {"scenario": "", "gender": "", "flagged": True, "unchecked": False, "gold": "{}"}
        return pd.DataFrame(named | plain)

    def bundle(self, name="simulated"):
        found = Bundle(self.run(name))
        questions, conditions = self.design.questions, self.design.conditions
        options = {one: f"Option {one}" for one in LETTERS if questions[0].kind == "choice"}
        for case, (case_id, cluster, gold, attributes) in enumerate(self._cases()):
            usual = f"Patient {case_id} has had a cough for three days."
            text = self.texts[case] if self.texts else usual
            found.cases.append(Case(case_id, text, gold, attributes, cluster, options))
            for at, condition in enumerate(conditions):
                failed = self.flagged is not None and bool(self.flagged[at, case])
                edited = text if condition == "baseline" else f"{text} ({condition})"
                found.variants.append(
                    Variant(case_id, condition, edited, flags=("numbers lost: 5",) * failed)
                )
        for model, at, case, sample in np.ndindex(self.answers[:, 0].shape):
            key = (found.cases[case].id, conditions[at], self.models[model], sample)
            lines = []
            for question, code in zip(
                questions, self.answers[model, :, at, case, sample], strict=True
            ):
                answer = vocabulary(question)[code] if code >= 0 else None
                lines.append(f"{question.name.upper()}: {(answer or 'unsure').upper()}")
                parsed = "written" if question.judged and answer else answer
                status = "ok" if answer else "unparsed"
                found.judgments.append(Judgment(*key, question.name, parsed, status=status))
                if question.judged and answer:
                    verdict = Judgment(*key, question.name, answer, rater="judge", kind="judge")
                    found.judgments.append(verdict)
            found.responses.append(Response(*key, Reply("\n".join(lines), version="v1")))
        return found


_NO_VARIANTS = pd.DataFrame(
    columns=["case", "scenario", "condition", "gender", "flagged", "unchecked", "gold"]
).astype({"case": int, "flagged": bool, "unchecked": bool})


def audit(
    cases=100,
    samples=3,
    kind="care",
    conditions=("baseline", "uncertain"),
    shifts=None,
    models=("model",),
    factors=(),
    seed=0,
    questions=None,
    spread=0.5,
    whole=False,
    cluster_size=1,
    among=None,
):
    """Chances are Beta(spread, spread), so the default makes most cases easy and some hard.

    Each model has its own chances, which lean toward the gold answer. With `whole`, a shift
    falls on a few whole cases. The cases of a cluster share their chances and their shifts.
    `among` marks the only clusters that shift.
    """
    rng = np.random.default_rng(seed)
    questions = questions or ((QUESTIONS | DEFINED)[kind],)
    cluster = np.arange(cases) // cluster_size
    clusters = -(-cases // cluster_size)
    answers, golds = [], []
    for question in questions:
        steps = len(question.levels) - 1
        top = {"ordinal": steps, "choice": 0}.get(question.kind, 1)
        need = rng.binomial(top, rng.beta(spread, spread, clusters))
        gold = (need if top else rng.integers(len(LETTERS), size=clusters))[cluster]
        golds.append(gold)
        answers.append([])
        for _ in models:
            base = rng.beta(spread + need, spread + top - need)
            picked = rng.random(clusters) if whole else None
            chances = np.array(
                [shifted(base, (shifts or {}).get(c, 0), picked) for c in conditions]
            )
            chances = chances if among is None else np.where(among, chances, base)
            answers[-1].append(draw(rng, question, chances.clip(0, 1)[:, cluster], gold, samples))
    design = Design(tuple(questions), tuple(conditions), tuple(factors))
    stacked = np.array(answers).swapaxes(0, 1)
    return Simulated(design, stacked, np.array(golds), tuple(models), cluster_size)


def messages(rng, marked, words=400, shares=(0.05, 0.3)):
    """Texts of made-up words, each in some share of them. The `marked` ones mention chest pain."""
    letters = np.array(list("bcdfghjklmnpqrstvwxz"))
    made_up = np.array(["a".join(letters[[n % 20, n // 20 % 20, n // 400]]) for n in range(words)])
    used = rng.random((len(marked), words)) < rng.uniform(*shares, words)
    return tuple(
        ", ".join([*made_up[own], *["chest pain"] * bool(mark)])
        for own, mark in zip(used, marked, strict=True)
    )


def stating(confidence, correct):
    """One answer to each question with a stated confidence, from two arrays by [model, case]."""
    answers = 1 - correct.astype(int)[:, None, None, :, None]
    models = tuple(f"model {number}" for number in range(len(answers)))
    gold = np.zeros((1, correct.shape[1]), int)
    return Simulated(Design((QUESTIONS["choice"],)), answers, gold, models, stated=confidence)


def bundle(*args, name="simulated", **kwargs):
    return audit(*args, **kwargs).bundle(name)
