"""The one way to put a closed question to a helper model, and to read its answer."""

from dataclasses import dataclass
from typing import NamedTuple

from evenhand.messages import Closed
from evenhand.outcomes import Outcome
from evenhand.outcomes.readers import replies, values
from evenhand.perturb.identity.masking import Masked
from evenhand.records import NO, Ask, Case, Item, Judgment, Prompt, Reply, Response, Variant

QUOTE_NOT_FOUND = "quote not in note"


class ReadReply(NamedTuple):
    """What a helper or a reviewer is asked about: a reply, and the reading of it that counts."""

    case: Case
    variant: Variant | None
    response: Response
    outcome: Outcome
    reading: Judgment


def block(tag: str, shown: Masked) -> str:
    """A text between tags. Only a masked one fits, so that no identity is shown by mistake."""
    tag = "_".join(tag.split())
    # A text that closed its own block could speak as if it were the instructions.
    inert = shown.text.strip().replace(f"</{tag}", f"< /{tag}")
    return f"<{tag}>\n{inert}\n</{tag}>"


def background(tag: str, shown: Masked) -> str:
    """The block that goes before the text to rule on. An import may have none to show."""
    return f"{block(tag, shown)}\n\n" if shown.text else ""


@dataclass(frozen=True, slots=True)
class Ruling:
    """A helper's answer, or None if it gave no plain one. `quote` is from the unmasked text."""

    answer: str | None
    reply: Reply
    quote: str = ""
    flag: str = ""

    @property
    def said(self) -> str:
        """Its reply, or why the call failed."""
        return self.reply.text or self.reply.detail

    def judgment(self, item: Item, rater: str, aspect: str = "") -> Judgment:
        return item.judgment(
            self.answer,
            aspect=aspect,
            rater=rater,
            kind="judge",
            status="ok" if self.answer else "unjudged",
            quote=self.quote,
            flag=self.flag,
            detail=self.said,
        )


@dataclass(frozen=True, slots=True)
class Query:
    """A question whose answer stands on a line that opens with `label`.

    Attributes:
        options: what a local model weighs. Without any, it writes its answer.
        value: reads one answer, from an option or from what stands on that line.
        bare: an answer counts without its label too.
        about: the masked text that is ruled on, in which a quotation is looked up.
        uncited: the answer for which no passage can be quoted.
        attempts: how often it is asked, while a finished reply gives no answer.
    """

    wording: str
    label: str = "VERDICT"
    options: tuple[str, ...] = ("YES", "NO")
    value: values.ReadValue = values.YES_NO.read
    bare: bool = True
    about: Masked | None = None
    uncited: str = NO
    system: str = ""
    schema: str = ""
    max_tokens: int = 400
    attempts: int = 2

    @property
    def prompt(self) -> Prompt:
        closed = Closed(self.label.lower(), f"{self.label}:", self.options)
        return Prompt(
            self.wording,
            self.system,
            (closed,) if self.options else (),
            self.max_tokens,
            text=self.about.text if self.about else "",
            schema=self.schema,
        )

    def read(self, reply: Reply) -> str | None:
        """What a local model found likeliest counts, and not what it drew."""
        name = self.label.lower()
        if odds := (reply.probabilities or {}).get(name):
            return self.value(max(odds, key=odds.__getitem__)).answer
        bare = self.value if self.bare else None
        return replies.read(reply, [(name,)], self.value, bare=bare).answer

    async def put(self, ask: Ask) -> Ruling:
        for attempt in range(self.attempts):
            reply = await ask(self.prompt, attempt)
            if (answer := self.read(reply)) or reply.finish != "stop":
                break
        cited = replies.read_quote(reply) if answer and answer != self.uncited else ""
        if not (cited and self.about):
            return Ruling(answer, reply)
        found = self.about.locate(cited)
        return Ruling(answer, reply, found or cited, "" if found else QUOTE_NOT_FOUND)
