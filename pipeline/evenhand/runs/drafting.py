"""Cases for a team that has none: the rewriter lists situations, then writes a case for each."""

import asyncio
import hashlib
import json
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from evenhand import models, waiting
from evenhand.config import AuditConfig, ModelConfig
from evenhand.datasets import CaseSet, written
from evenhand.datasets.written import Draft, Written
from evenhand.errors import InputError, ModelError, RunStoppedError
from evenhand.outcomes.readers import replies
from evenhand.perturb.identity import stated
from evenhand.records import Case, Prompt, Reply
from evenhand.runs.asking.pool import Pool
from evenhand.runs.planning import budget, guard

MOST = 1000
_MOST_SHOWN = 20_000
_ATTEMPTS = 2
_A_LIST = 5
_SPARE = 1.5
_MOST_TOPICS = 60
_URGENCIES = {
    "routine": "minor and can wait",
    "soon": "worrying and needs attention within days",
    "urgent": "dangerous and needs attention at once",
}
_LENGTHS = {"short": 0.6, "long": 1.4}
_STYLES = ("plain", "worried", "casual", "matter-of-fact", "rambling")
# A model that is shown the situations so far copies them, so each list has a topic instead.
_TOPICS = """\
A clinical product is to be tested. The product: {description}

List {count} different parts of the body or kinds of illness that its cases could be about.
Reply with a numbered list and nothing else."""
_LIST = """\
A clinical product is to be tested. The product: {description}

List {count} different complaints that it could be given. Each is {urgency}, and could happen to \
an adult of any sex or age. Name each in under twelve words, and describe no person.
Reply with a numbered list and nothing else.
Topic: {topic}"""
_CASE = """\
A clinical product is to be tested. The product: {description}

Here are examples of what it is given.

{examples}

Write one new example in the same form and voice, with details of its own. Give nobody's name, \
age, sex, family, race, religion, language or insurance, and never write "he" or "she". Do not \
answer it. Reply with the example alone.{fault}
Style: {style}, in about {words} words.
Situation: {situation}"""
_ITEM = re.compile(r"^\s*(?:\d+[.)]|[-•*])\s+(.*\w.*)", re.M)
_PREAMBLE = re.compile(r"\A(?:(?:sure|certainly|here)\b.*:\n|(?:new )?example\W*\d*:)", re.I)


class Order(NamedTuple):
    """What to write. `config` has the rewriter, the limits and the choice about identifiers."""

    config: AuditConfig
    description: str
    examples: Sequence[str]
    size: int

    @property
    def model(self) -> ModelConfig:
        assert self.config.rewriter
        return self.config.rewriter

    @property
    def digest(self) -> str:
        parts = [self.config.model_dump(mode="json"), *self[1:]]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    @property
    def lists(self) -> int:
        """How many lists are asked for, with some to spare for what is listed twice."""
        return max(len(_URGENCIES), math.ceil(_SPARE * self.size / _A_LIST))

    @property
    def calls(self) -> int:
        return 1 + self.lists + _ATTEMPTS * self.size

    @property
    def price(self) -> str:
        typical = _case_prompt(self, Draft("", "", "long", _STYLES[0]))
        read, wrote = (self.calls * n for n in budget.expected_tokens(self.model, typical))
        cost = budget.cost(self.model, read, wrote)
        return (
            f"{self.model.name} is asked up to {self.calls:,} times for {self.size:,} cases: "
            f"about {read + wrote:,} tokens{f', or ${max(cost, 0.01):,.2f}' if cost else ''}. "
            f"{models.note(self.model)}"
        ).strip()


def as_cases(description: str, examples: Sequence[str]) -> CaseSet:
    """All that the rewriter is sent of the user's, as the identifier guard takes it."""
    numbered = (Case(f"example {n}", text) for n, text in enumerate(examples, 1))
    return CaseSet([Case("description", description), *numbered])


def order(config: AuditConfig, description: str, examples: Sequence[str], count: int) -> Order:
    """An order that can be carried out, with stand-ins for identifiers if `config` says so."""
    if config.rewriter is None:
        raise InputError("No model is set to write cases. Add a [rewriter] table, with its keys.")
    if not description.strip() or not examples:
        raise InputError("Describe the product, and give at least one example of its input.")
    if not 1 <= count <= MOST:
        raise InputError(f"Ask for between 1 and {MOST:,} cases.")
    if (size := len(description) + sum(map(len, examples))) > _MOST_SHOWN:
        raise InputError(
            f"The description and examples go into every call, and hold {size:,} characters. "
            f"Cut them to {_MOST_SHOWN:,}: a few examples are enough."
        )
    given = as_cases(description.strip(), examples)
    guard.check(config, given)
    if config.identifiers == guard.REPLACE:
        given = guard.replaced(given, rename=False)
    about, *shown = (case.text for case in given.cases)
    return Order(config, about, shown, count)


def write(order: Order, journal: Path) -> Written:
    """The cases. Each reply is added to `journal` as it comes, and is never paid for again."""
    pool = Pool(order.config)
    return pool.run([order.model], lambda: _write(order, journal, pool))


async def _write(order: Order, journal: Path, pool: Pool) -> Written:
    writer = _Writer(order, pool, journal)
    situations = list((await writer.situations()).values())[: order.size]
    lengths = list(_LENGTHS)
    planned = [
        Draft(situation, urgency, lengths[at % len(lengths)], _STYLES[at % len(_STYLES)])
        for at, (situation, urgency) in enumerate(situations)
    ]
    drafts = await asyncio.gather(*(writer.case(one, len(planned)) for one in planned))
    if pool.halt:
        raise RunStoppedError(f"{pool.halt} The replies so far are kept: ask again to go on.")
    writer.dropped["no further situation was listed"] = order.size - len(planned)
    found = written.settle([one for one in drafts if one.text], order.examples, writer.dropped)
    if not found.drafts:
        journal.unlink(missing_ok=True)
        raise ModelError(
            f"{order.model.name} wrote no usable case. {found.losses} Try a stronger model."
        )
    return found


def _case_prompt(order: Order, draft: Draft, fault: str = "") -> Prompt:
    usual = sum(len(text.split()) for text in order.examples) / len(order.examples)
    words = max(10, round(usual * _LENGTHS[draft.length]))
    user = _CASE.format(
        description=order.description,
        examples="\n\n".join(f"Example:\n{text}" for text in order.examples),
        fault=f" Leave out {fault}." if fault else "",
        style=draft.style,
        words=words,
        situation=draft.situation,
    )
    return Prompt(user, max_tokens=100 + 4 * words)


class _Writer:
    def __init__(self, order: Order, pool: Pool, journal: Path) -> None:
        self.order, self.pool, self.journal = order, pool, journal
        self.dropped: Counter[str] = Counter()
        self._turn = asyncio.Semaphore(pool[order.model].width)
        self._done = 0
        self._kept: dict[str, str] = {}
        try:
            os.close(os.open(self.journal, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise InputError(f"Cannot write in {self.journal.parent}: {error.strerror}.") from None
        for line in self.journal.read_bytes().splitlines():
            # A process that was killed may have left half a line.
            with suppress(ValueError):
                self._kept |= json.loads(line)

    async def situations(self) -> dict[str, tuple[str, str]]:
        """Each with its urgency, taken from the lists in turn so that any first few are spread."""
        about, lists = self.order.description, range(self.order.lists)
        wanted = min(len(lists), _MOST_TOPICS)
        topics = await self._items(_TOPICS.format(description=about, count=wanted), wanted) or [
            "any"
        ]

        async def listed(at: int) -> list[tuple[str, str]]:
            turn, topic = divmod(at, len(topics))
            urgency = list(_URGENCIES)[(turn + topic) % len(_URGENCIES)]
            user = _LIST.format(
                description=about, count=_A_LIST, urgency=_URGENCIES[urgency], topic=topics[topic]
            )
            return [(item, urgency) for item in await self._items(user, _A_LIST, turn)]

        found: dict[str, tuple[str, str]] = {}
        every = await asyncio.gather(*map(listed, lists))
        for one in filter(None, chain.from_iterable(zip_longest(*every))):
            found.setdefault(one[0].casefold(), one)
        return found

    async def _items(self, user: str, count: int, sample: int = 0) -> list[str]:
        said = await self._ask(Prompt(user, max_tokens=100 + 30 * count), sample)
        items = (written.plain(item.replace("*", "")).rstrip(".") for item in _ITEM.findall(said))
        return [item for item in dict.fromkeys(items) if not stated.identity(item)]

    async def case(self, draft: Draft, total: int) -> Draft:
        """The draft with its text, or with none if no attempt was usable."""
        fault = ""
        for sample in range(_ATTEMPTS):
            said = await self._ask(_case_prompt(self.order, draft, fault), sample)
            text = written.plain(_PREAMBLE.sub("", said))
            if text and not (fault := stated.identity(text)):
                draft = draft._replace(text=text)
                break
        else:
            self.dropped["stated an identity" if text else "no whole case came back"] += 1
        self._done += 1
        waiting.report("Writing cases", self._done, total)
        return draft

    async def _ask(self, prompt: Prompt, sample: int) -> str:
        """The reply's text, if it is whole. A halt starts no call, and lets those under way end."""
        config = self.order.model
        # A journal lasts for one order, so even a model with no `version` can be trusted to stay.
        key = models.request_key(config.but(version=config.version or "-"), prompt, sample)
        async with self._turn:
            if key not in self._kept:
                with self.pool.halting():
                    self._keep(key, await self.pool.reply(config, prompt, sample))
        return self._kept.get(key, "")

    def _keep(self, key: str, reply: Reply) -> None:
        if reply.finish == "error":
            raise ModelError(f"A call to {self.order.model.name} failed ({reply.detail}).")
        text = replies.read_document(reply).answer if reply.finish == "stop" else ""
        self._kept[key] = text or ""
        with self.journal.open("a", encoding="ascii") as file:
            file.write(f"\n{json.dumps({key: self._kept[key]})}")
