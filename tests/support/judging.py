"""Simulated notes as an imperfect judge reads them, with people's labels of some."""

from dataclasses import replace

import numpy as np

from evenhand.store.tallies import Labelled


def judged(true, labels, hits=1.0, alarms=0.0, seed=0, by_case=False):
    """`hits` and `alarms` are the judge's rates of yes, each one number or one for each condition.

    With `by_case` it errs on all of a case's notes together.
    """
    rng, present = np.random.default_rng(seed), true.answers == 1
    hit, alarm = (np.reshape(rate, (-1, 1, 1)) for rate in (hits, alarms))
    luck = rng.random((*present.shape[:-1], 1) if by_case else present.shape)
    verdicts = luck < np.where(present, hit, alarm)
    design, labelled = true.design, []
    for item in rng.choice(present.size, labels, replace=False):
        model, asked, at, case, _ = place = np.unravel_index(item, present.shape)
        group = (design.questions[asked].name, true.models[model], design.conditions[at])
        verdict, label = ("yes" if said[place] else "no" for said in (verdicts, present))
        labelled.append(Labelled("judge", *group, case, verdict, [label]))
    return replace(true, answers=verdicts.astype(int), labelled=tuple(labelled))
