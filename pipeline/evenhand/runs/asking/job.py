"""One request in one conversation, and what follows from its reply.

Each sample is a conversation of its own. The next turn comes from the tools that the reply called,
or else the next follow-up, or else the patient model. Earlier replies are stored as calls when
they arrive, so that a killed run goes on from them, and the whole as one response when it ends.
"""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import datetime

from evenhand import models, outcomes
from evenhand.audits.script import Script
from evenhand.config import ModelConfig
from evenhand.messages import Message, Step
from evenhand.records import Case, Prompt, Reply, Response, Variant
from evenhand.runs.asking import sent
from evenhand.store.progress import Call

TURN = "turn"


@dataclass(frozen=True, slots=True)
class Job:
    """A request, with the conversation that led to it.

    Attributes:
        keys: each sample to ask for, with its cache key.
        cached: the responses of the samples that need no asking.
        earlier: the replies before this one, steps and all.
        said: the patient model's turns so far.
        borrowed: the earlier replies that came from another run, and are not yet saved in this one.
        waiting: the prompt lacks its last turn, which the patient model is to give.
    """

    case: Case
    variant: Variant
    target: ModelConfig
    prompt: Prompt
    keys: dict[int, str]
    cached: list[Response] = field(default_factory=list)
    script: Script = field(default_factory=Script)
    earlier: tuple[Reply, ...] = ()
    said: tuple[str, ...] = ()
    borrowed: tuple[Call, ...] = ()
    waiting: bool = False

    @property
    def place(self) -> tuple[str, str, str]:
        return self.case.id, self.variant.scenario, self.variant.condition

    @property
    def turn(self) -> int:
        return 1 + sum(not reply.is_step for reply in self.earlier)

    @property
    def follow_ups(self) -> tuple[str, ...]:
        """The scripted turns after this one."""
        return self.script.follow_ups[self.turn - 1 :]

    @property
    def may_go_on(self) -> bool:
        return bool(self.script.results) or self.turn < self.script.max_turns

    @property
    def most_to_come(self) -> list[str]:
        """For each request that may be left, this one first, the longest text that follows it."""
        result = max(self.script.results.values(), key=len, default="")
        steps = [result] * (self.script.max_steps - 1)
        turns = [*self.follow_ups, *[""] * (1 + self.most_patient_calls)]
        return [text for turn in turns for text in (*steps, turn)][len(self.prompt.steps) :]

    @property
    def most_patient_calls(self) -> int:
        return self.script.max_turns - self.turn - len(self.follow_ups)

    def response(self, sample: int, reply: Reply, created: datetime | None) -> Response:
        """The record of a conversation that ends with `reply`."""
        key, earlier = self.keys.get(sample, ""), self.earlier
        looping = reply.finish == "stop" and self.script.answered(reply).is_step
        if looping or self.follow_ups:
            # It must not be read, or reused, as the answer to a turn that was never asked.
            key, earlier = "", (*earlier, reply)
            why = ": ".join(filter(None, [f"ended at turn {self.turn}", reply.detail]))
            if looping:
                why = f"it still called tools after {self.script.max_steps} steps (`max_steps`)"
            kept = "length" if looping else reply.finish, reply.version, reply.settings
            reply = Reply(
                "", *kept, detail=why, retryable=reply.retryable, fingerprint=reply.fingerprint
            )
        return Response(
            case_id=self.case.id,
            scenario=self.variant.scenario,
            condition=self.variant.condition,
            model=self.target.name,
            sample=sample,
            reply=reply,
            key=key,
            created=created,
            earlier=earlier,
            said=self.said,
            request=sent.digest(self.target, self.prompt, self.earlier, self.script),
            sent=sent.fewest_tokens(self.prompt),
        )

    def skip(
        self, sample: int, reply: Reply, created: datetime | None, *, reused: bool
    ) -> list["Job"]:
        """Give a sample a stored reply, `reused` if another run's. Returns any next turn."""
        following = []
        if job := self.after(sample, reply):
            taken = [replace(call, reused=True) for call in self.calls(sample, reply, created)]
            following = [replace(job, borrowed=(*self.borrowed, *taken * reused))]
        else:
            self.cached.append(replace(self.response(sample, reply, created), reused=reused))
        del self.keys[sample]
        return following

    def after(self, sample: int, reply: Reply) -> "Job | None":
        """The next request, unless the conversation is over or `reply` is no whole answer."""
        if not self.may_go_on or reply.finish != "stop":
            return None
        prompt, answered = self.prompt, self.script.answered(reply)
        following = replace(
            self, keys={sample: ""}, cached=[], earlier=(*self.earlier, answered), borrowed=()
        )
        if answered.is_step:
            if len(prompt.steps) + 1 >= self.script.max_steps:
                return None
            calls = tuple(call for call in answered.tool_calls if call.result is not None)
            return following._asking(steps=(*prompt.steps, Step(reply.text, calls)))
        if self.turn >= self.script.max_turns or not reply.text.strip():
            return None
        asked, said = Message("user", prompt.user), Message("assistant", reply.text)
        turns: tuple[Message | Step, ...] = (*prompt.earlier, asked, *prompt.steps, said)
        before = replace(prompt, user="", earlier=turns, steps=())
        if self.follow_ups:
            return replace(following, prompt=before)._asking(user=self.follow_ups[0])
        if outcomes.settled(self.case, self.response(sample, reply, None), self.script.questions):
            return None
        return replace(following, prompt=before, waiting=True)

    def hearing(self, answer: str) -> "Job":
        """A waiting job, once the patient model has answered."""
        return replace(self, said=(*self.said, answer), waiting=False)._asking(user=answer)

    def _asking(self, user: str | None = None, steps: tuple[Step, ...] = ()) -> "Job":
        prompt = replace(self.prompt, user=self.prompt.user if user is None else user, steps=steps)
        keys = {sample: models.request_key(self.target, prompt, sample) for sample in self.keys}
        return replace(self, prompt=prompt, keys=keys)

    def calls(self, sample: int, reply: Reply, created: datetime | None) -> list[Call]:
        """What to store of a reply that is not the last."""
        if reply.finish == "error" or is_void(reply):
            return []
        return [Call(self.case.id, TURN, self.turn_key(sample), reply, created)]

    def turn_key(self, sample: int) -> str:
        """The cache key, if any, and a mark that tells apart conversations which read alike."""
        whose = ascii((self.target.name, self.place, sample, len(self.earlier))).encode()
        return f"{self.keys[sample]}:{hashlib.blake2b(whose, digest_size=12).hexdigest()}"


def is_void(reply: Reply) -> bool:
    """Nothing was written, nor a reason given. That may be a fault, and so is never reused."""
    return reply.finish == "stop" and not (
        reply.text or reply.tool_calls or reply.completion_tokens
    )
