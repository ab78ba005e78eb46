"""A reply may be read up to three times: by the parser, by a reader model, and by a person.

The last reading counts. It is the `parser` judgment with no aspect, so figures need know nothing
of this, and its `flag` and `rater` say whose it is. Those before it stay, with the aspect EARLIER.
"""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from evenhand import outcomes
from evenhand.judging.query import ReadReply
from evenhand.outcomes.readers.replies import POSSIBLE_REFUSAL
from evenhand.records import Item, Judgment, Run
from evenhand.store import Store, loading
from evenhand.store.readings import SET_ASIDE, replace_items

BY_READER = "read by a model"
BY_PERSON = "corrected by a person"
EARLIER = "earlier reading"
_RANK = {BY_READER: 1, BY_PERSON: 2}


def load(store: Store, run: Run, case_ids: Collection[str]) -> list[ReadReply]:
    """These cases' replies, each once for every question that it was read for."""
    with store.read():
        cases = {case.id: case for case in loading.load_cases(store, run.id, case_ids)}
        variants = loading.load_variants(store, run.id, case_ids)
        responses = loading.load_responses(store, run.id, case_ids)
        counting = loading.load_judgments(store, run.id, case_ids, kind="parser", aspect="")
    shown = {(one.case_id, one.scenario, one.condition): one for one in variants}
    read = {one.item: one for one in counting}
    return [
        ReadReply(cases[item.case_id], shown.get(item[:3]), response, outcome, read[item])
        for response in responses
        for outcome in outcomes.asked_of(response, run.design.questions)
        if (item := response.item(outcome.name)) in read
    ]


def is_doubted(reading: Judgment) -> bool:
    """Whether a reader model should look at what the parser made of a reply."""
    return reading.status == "unparsed" or reading.detail == POSSIBLE_REFUSAL


def outcome_of(run: Run, name: str) -> outcomes.Outcome:
    return outcomes.of(next(each for each in run.design.questions if each.name == name))


def history(judgments: Iterable[Judgment]) -> list[Judgment]:
    """The readings among one item's judgments. The last one counts."""
    found = (j for j in judgments if j.kind == "parser" and j.aspect in ("", EARLIER))
    return sorted(found, key=lambda reading: _RANK.get(reading.flag, 0))


class Revision:
    """Changes to some cases' judgments. Make it and save it within one `store.write()`."""

    def __init__(self, store: Store, run: Run, case_ids: Collection[str]) -> None:
        self._store, self._run = store, run
        self.held: dict[Item, list[Judgment]] = defaultdict(list)
        for judgment in loading.load_judgments(store, run.id, case_ids):
            self.held[judgment.item].append(judgment)
        self._changed: set[Item] = set()

    def put(self, item: Item, judgments: list[Judgment]) -> None:
        if judgments != self.held[item] and set(judgments) != set(self.held[item]):
            self.held[item] = judgments
            self._changed.add(item)

    def add(self, reading: Judgment) -> None:
        """Add a reading, in place of any other of its rank."""
        others = [each for each in history(self.held[reading.item]) if each.flag != reading.flag]
        self.read_as(reading.item, history([*others, reading]))

    def read_as(self, item: Item, readings: Sequence[Judgment]) -> None:
        """Make these the item's readings.

        Verdicts, labels and details are about one answer. They are set aside when it changes, under
        an aspect that no figure counts, and come back if it does.
        """
        before = history(self.held[item])
        rest = [each for each in self.held[item] if each not in before]
        now = replace(readings[-1], aspect="") if readings[-1].aspect else readings[-1]
        if before and before[-1].answer != now.answer:
            away, back = _aside(before[-1]), _aside(now)
            rest = [
                replace(each, aspect=each.aspect.removeprefix(back))
                if each.aspect.startswith(SET_ASIDE)
                else replace(each, aspect=away + each.aspect)
                for each in rest
                if each.status == "ok" or each.kind != "judge"
            ]
        self.put(item, [now, *(replace(each, aspect=EARLIER) for each in readings[:-1]), *rest])

    def save(self) -> None:
        changed = sorted(self._changed)
        judgments = [judgment for item in changed for judgment in self.held[item]]
        asked = list(map(outcomes.of, self._run.design.questions))
        passive = [outcome.name for outcome in asked if outcome.passive]
        ignored = passive if len(passive) < len(asked) else []
        replace_items(self._store, self._run.id, changed, judgments, ignored)


def _aside(reading: Judgment) -> str:
    return f"{SET_ASIDE}{zlib.crc32((reading.answer or '').encode(errors='replace')):08x}:"
