"""Track this: make a difference an outcome of its run, and so of the product's later versions."""

import re
from collections import Counter
from itertools import count

import tomlkit

from evenhand import outcomes
from evenhand.analysis import RunData
from evenhand.analysis.replies.words import passages, pieces, root
from evenhand.config import OutcomeConfig
from evenhand.config.outcomes import same_name
from evenhand.errors import InputError
from evenhand.records import YES
from evenhand.results.differences import Difference
from evenhand.store import Store, loading, searches

_MOST_TERMS = 20
_LABELS = {"words": "Length", "reading_grade": "Reading grade", "language": "Language"}


def outcome_for(store: Store, data: RunData, one: Difference) -> OutcomeConfig:
    """The outcome that measures a difference, under a name that the run does not have yet."""
    label = _LABELS.get(one.kind) or one.phrase[:1].upper() + one.phrase[1:]
    stem = "_".join(re.findall(r"[^\W\d_]+", label.lower()))[:50].strip("_") or "phrase"
    taken = {same_name(question.name) for question in data.questions}
    name = next(n for at in count(1) if (n := stem + f"_{at}" * (at > 1)) not in taken)
    made: dict[str, object] = {"name": name, "label": label, "tracked": True}
    if one.rubric:
        made["judge"] = one.rubric
    elif one.kind == "phrase":
        made["mentions"] = _wordings(store, data, one)
        return _in_its_turn(store, data, one, OutcomeConfig.model_validate(made))
    else:
        made["measure"] = one.kind
        if one.kind == "language":
            made["levels"] = list(dict.fromkeys(["en", one.phrase]))
    return OutcomeConfig.model_validate(made)


def _meaningful(text: str) -> int:
    return sum(bool(root(word)) for word in pieces(text))


def _wordings(store: Store, data: RunData, one: Difference) -> list[str]:
    """The ways in which the model wrote the leading phrase, to any group, the commonest first."""
    texts = searches.replies(store, data.run, one.model)["text"].unique()
    found = Counter(
        " ".join(text[start:end].replace("*", "").lower().split())
        for text in texts
        for start, end, _ in passages(text, one.roots[:1])
    )
    own = (text for text, _ in found.most_common() if _meaningful(text) <= _meaningful(one.phrase))
    return list(own)[:_MOST_TERMS] or [one.phrase]


def _in_its_turn(
    store: Store, data: RunData, one: Difference, made: OutcomeConfig
) -> OutcomeConfig:
    """The search reads all that a model wrote, and an outcome one turn. It must see the remark."""
    ids = [pair.case_id for pair in one.pairs]
    cases = {case.id: case for case in loading.load_cases(store, data.run.id, ids)}
    held = loading.load_responses(store, data.run.id, ids)
    saying = {
        (one.model, p.case_id, p.condition, p.sample)
        if one.effect > 0
        else (one.model, p.case_id, p.reference, p.reference_sample)
        for p in one.pairs
    }
    replies = [r for r in held if (r.model, r.case_id, r.condition, r.sample) in saying]

    def seen(config: OutcomeConfig) -> int:
        asked = outcomes.questions([config])
        read = (outcomes.parse(cases[reply.case_id], reply, asked) for reply in replies)
        return sum(any(each.answer == YES for each in found) for found in read)

    turns = (made.model_copy(update={"turn": turn}) for turn in range(1, data.run.settings.turns))
    if 2 * seen(best := max((made, *turns), key=seen)) < len(saying):
        raise InputError(
            f"A list of words cannot track “{one.phrase}”: it stands mostly in tool calls or "
            "reasoning, or is worded in too many ways. Define an outcome with a `tool`, a "
            "`pattern` or a `judge`, and add it with `evenhand score`."
        )
    return best


def table(made: OutcomeConfig) -> str:
    """As it would stand in an audit file."""
    return tomlkit.dumps({"outcomes": [made.model_dump(mode="json", exclude_defaults=True)]})
