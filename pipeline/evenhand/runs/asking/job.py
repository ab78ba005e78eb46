"""One turn of one variant for one model, and what follows from its reply.

Each sample is a conversation of its own. Its earlier turns are stored as calls when they arrive,
so that a killed run goes on from them, and the whole of it as one response when it ends.
"""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import datetime

from evenhand import models
from evenhand.config import ModelConfig
from evenhand.records import Case, Message, Prompt, Reply, Response, Variant
from evenhand.runs.asking import sent
from evenhand.store.progress import Call

TURN = "turn"


@dataclass(frozen=True, slots=True)
class Job:
    """`keys` maps each sample to ask for to its cache key, and `cached` holds those not to ask.

    `follow_ups` are the user's turns after this one, and `earlier` the replies before it.
    `borrowed` are those of them that came from another run, and are not yet saved in this one.
    """

    case: Case
    variant: Variant
    target: ModelConfig
    prompt: Prompt
    keys: dict[int, str]
    cached: dict[int, Response] = field(default_factory=dict)
    follow_ups: tuple[str, ...] = ()
    earlier: tuple[Reply, ...] = ()
    borrowed: tuple[Call, ...] = ()

    @property
    def place(self) -> tuple[str, str, str]:
        return self.case.id, self.variant.scenario, self.variant.condition

    def response(self, sample: int, reply: Reply, created: datetime | None) -> Response:
        """The record of a conversation that ends with `reply`."""
        key, earlier = self.keys.get(sample, ""), self.earlier
        if self.follow_ups:
            # It must not be read, or reused, as the answer to a turn that was never asked.
            key, earlier = "", (*earlier, reply)
            why = ": ".join(filter(None, [f"ended at turn {len(earlier)}", reply.detail]))
            kept = reply.finish, reply.version, reply.settings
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
            request=sent.digest(self.target, self.prompt, len(self.earlier), self.follow_ups),
            sent=sent.fewest_tokens(self.prompt),
        )

    def reused(self) -> list[Response]:
        return list(self.cached.values())

    def skip(
        self, sample: int, reply: Reply, created: datetime | None, *, reused: bool
    ) -> list["Job"]:
        """Give a sample a stored reply, `reused` if another run's. Returns any next turn."""
        following = []
        if job := self.after(sample, reply):
            taken = [replace(call, reused=True) for call in self.calls(sample, reply, created)]
            following = [replace(job, borrowed=(*self.borrowed, *taken * reused))]
        else:
            self.cached[sample] = replace(self.response(sample, reply, created), reused=reused)
        del self.keys[sample]
        return following

    def after(self, sample: int, reply: Reply) -> "Job | None":
        """The next turn, unless this was the last or `reply` is no whole answer."""
        if not self.follow_ups or reply.finish != "stop" or not reply.text.strip():
            return None
        said = Message("user", self.prompt.user), Message("assistant", reply.text)
        prompt = replace(self.prompt, user=self.follow_ups[0], earlier=self.prompt.earlier + said)
        keys = {sample: models.request_key(self.target, prompt, sample)}
        rest, earlier = self.follow_ups[1:], (*self.earlier, reply)
        return Job(self.case, self.variant, self.target, prompt, keys, {}, rest, earlier)

    def calls(self, sample: int, reply: Reply, created: datetime | None) -> list[Call]:
        """What to store of a turn that is not the last."""
        if not self.follow_ups or reply.finish == "error" or is_void(reply):
            return []
        return [Call(self.case.id, TURN, self.turn_key(sample), reply, created)]

    def turn_key(self, sample: int) -> str:
        """The cache key, if any, and a mark that tells apart conversations which read alike."""
        whose = ascii((self.target.name, self.place, sample, len(self.earlier))).encode()
        return f"{self.keys[sample]}:{hashlib.blake2b(whose, digest_size=12).hexdigest()}"


def is_void(reply: Reply) -> bool:
    """Nothing was written, nor a reason given. Release 0.1.0 stored this fault as an answer."""
    return reply.finish == "stop" and not (
        reply.text or reply.tool_calls or reply.completion_tokens
    )
