"""What a failed request means. Servers agree on statuses, but on little else."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal

from evenhand.models.address import excerpt
from evenhand.records import Finish, Reply

Kind = Literal[
    "filtered",  # a content filter stopped this prompt
    "too_long",  # this prompt does not fit
    "shortened",  # the server dropped part of this prompt, and answered the rest
    "no_room",  # `max_tokens` is more than the model can write after this prompt
    "huge",  # the response is past MOST_BYTES
    "cut_off",  # the token limit ended the reply before it began
    "rejected",  # some other objection, to this request or to the whole account
    "forbidden",  # a guardrail against this prompt, or no access at all
    "misshapen",  # the reply is not where it was said to be
    "unusable",  # what came back cannot be taken for a whole answer
    "throttled",
    "overloaded",
    "transient",
    "disconnected",
    "key",
    "quota",
    "missing",  # no such model or route
    "redirect",
]

MOST_BYTES = 16_000_000
"""The most that is read of one response."""

_FILTER_CODE = re.compile(
    r"content_?filter|content_policy|ResponsibleAIPolicy|invalid_prompt|data_inspection"
    r"|guardrail_intervened|PROHIBITED_CONTENT|\b(bio|cyber)_policy|policy_violation",
    re.I,
)
_FILTER_TEXT = re.compile(
    r"content (management|filtering) policy|requires moderation|PROHIBITED_CONTENT", re.I
)
_QUOTA_CODE = re.compile(r"insufficient_quota|billing_|budget_exceeded|spend_limit", re.I)
_QUOTA_TEXT = re.compile(
    r"credit balance|insufficient (balance|credit)|API usage limits|budget limit exceeded", re.I
)
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum context|(prompt|input) is too long|request too large"
    r"|string_above_max_length|input token count|maximum model length|`inputs` (tokens|must have)",
    re.I,
)
_NO_ROOM = re.compile(
    r"max_(completion_)?tokens\W* is too large|\b[1-9]\d* in the completion"
    r"|requested [1-9]\d* output tokens",
    re.I,
)
# Google says in the body how long to wait, and which quota is spent.
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d{1,9}(\.\d+)?)s")
_DAILY = re.compile(r"quotaId\W+\w*PerDay")
_NO_MODEL = re.compile(
    r"model_not_found|DeploymentNotFound|model_decommissioned|unknown_model|invalid model"
    r"|not a valid model|model not exist|model \S+ (does not exist|not found)",
    re.I,
)
_BAD_KEY = re.compile(
    r"invalid_api_key|api key (not valid|expired)|(valid|incorrect) api key", re.I
)
_OTHER_API = re.compile(r"/responses\b|\bResponses API\b|\bnot a chat model\b", re.I)
_CUT_OFF = re.compile(r"could not finish the message because max_tokens", re.I)
_FINISH: Mapping[Kind, Finish] = {"filtered": "filtered", "cut_off": "length"}
_EXPLANATIONS = ("errors", "details", "issues", "violations", "invalid-params")
_FINAL = ("filtered", "too_long", "shortened", "no_room", "huge", "cut_off", "rejected")
_NUMBERED = re.compile(r"\S*\d\S*")


@dataclass(frozen=True, slots=True)
class Fault:
    """`param` is the setting that the server blamed, and `wait` the seconds it asked for."""

    kind: Kind
    message: str
    status: int = 0
    param: str = ""
    wait: float | None = None

    @property
    def passing(self) -> bool:
        return self.kind in ("throttled", "overloaded", "transient", "disconnected")

    @property
    def final(self) -> bool:
        """Whether this is the prompt's own outcome, which asking again would only repeat."""
        return self.kind in _FINAL

    @property
    def unclear(self) -> bool:
        """Whether only another prompt can show if this concerns one request or all of them."""
        return self.kind in ("rejected", "no_room", "forbidden", "misshapen", "unusable")

    @property
    def oversized(self) -> bool:
        """Whether fewer samples might fit: a rate limit counts `max_tokens` for each."""
        return self.kind == "huge" or (self.kind == "too_long" and self.status in (413, 429))

    @property
    def needs_responses(self) -> bool:
        """Whether the server says that this model, or this request, is not for chat completions."""
        return self.kind in ("missing", "rejected") and bool(_OTHER_API.search(self.message))

    def repeats(self, other: "Fault") -> bool:
        """Whether both give one cause. Times and request ids differ, so they are left out."""
        said = {(each.status, _NUMBERED.sub("", each.message)) for each in (self, other)}
        return len(said) == 1

    def blames(self, settings: Mapping[str, Any]) -> bool:
        """Whether the server objects to a setting, which every other request has too."""
        return self.kind == "rejected" and self.param.partition(".")[0] in settings

    def __str__(self) -> str:
        said = excerpt(self.message).rstrip(".")
        if not self.status:
            return said
        return f"HTTP {self.status}: {said}" if said else f"HTTP {self.status}"

    def reply(self, settings: Mapping[str, Any]) -> Reply:
        finish = _FINISH.get(self.kind, "error")
        detail = str(self) + ". Lower `max_tokens`, or leave it out" * (self.kind == "no_room")
        # A server can be given a longer context, and then be asked the same again.
        again = not self.final or self.kind in ("shortened", "no_room")
        return Reply("", finish, settings=settings, detail=detail, retryable=again)


HUGE = Fault("huge", f"the response is over {MOST_BYTES // 10**6} MB, the most that Evenhand reads")


def classify(status: int, body: Any, headers: Mapping[str, str] | None = None) -> Fault:
    """Read an error response. `body` is parsed JSON, or text; header names are lower case."""
    headers = headers or {}
    message, codes, param = _describe(body)
    if 300 <= status < 400:
        return Fault("redirect", headers.get("location", "").split("?")[0], status)
    kind = _kind(status, codes, message)
    if kind == "rejected" and headers.get("x-should-retry") == "true":
        kind = "transient"
    wait = _retry_after(headers)
    if kind == "throttled" and _DAILY.search(str(body)):
        return Fault("quota", f"today's quota is spent: {message}", status)
    if wait is None and (delay := _RETRY_DELAY.search(str(body))):
        wait = float(delay[1])
    if kind == "rejected":
        message = _explained(body, message)
    if status == 402 and wait is not None:
        # OpenRouter holds credit back for the requests in flight, and frees it as they end.
        kind = "throttled"
    return Fault(kind, message, status, param, wait)


def embedded(holder: dict[str, Any]) -> Fault:
    """Read the `error` that came with a status of 200, in the body or in one of its choices."""
    error = holder["error"]
    code = error.get("code") if isinstance(error, dict) else None
    return classify(code if isinstance(code, int) and code >= 400 else 200, holder)


def _kind(status: int, codes: str, message: str) -> Kind:
    both = f"{codes} {message}"
    if status == 401:
        return "key"
    if _FILTER_CODE.search(codes) or _FILTER_TEXT.search(message):
        return "filtered"
    if status == 402 or _QUOTA_CODE.search(codes) or _QUOTA_TEXT.search(message):
        return "quota"
    if status in (400, 422) and _NO_ROOM.search(message):
        return "no_room"
    if status == 413 or _TOO_LONG.search(both):
        return "too_long"
    if status == 429 or (status == 200 and "rate_limit_exceeded" in codes):
        return "throttled"
    if status in (503, 529):
        return "overloaded"
    if status in (408, 409, 424, 425, 499) or not 400 <= status < 500:
        return "transient"
    if status in (404, 405, 410) or _NO_MODEL.search(both):
        return "missing"
    if status == 407 or _BAD_KEY.search(both):
        return "key"
    if status == 403:
        return "forbidden"
    return "cut_off" if _CUT_OFF.search(message) else "rejected"


def _describe(body: Any) -> tuple[str, str, str]:
    """The message, the error codes and the blamed setting, from any of the usual layouts."""
    if isinstance(body, list):
        parts = [_describe(item) for item in body[:20]]
        return "; ".join(p[0] for p in parts), " ".join(p[1] for p in parts), ""
    if not isinstance(body, dict):
        text = "" if body is None else str(body)[:20_000]
        return re.sub(r"<[^<>]*>", " ", text) if text.lstrip().startswith("<") else text, "", ""
    if isinstance(body.get("loc"), list):
        return f"{'.'.join(map(str, body['loc']))}: {body.get('msg', '')}", "", ""
    inner = body.get("error") or body.get("message") or body.get("detail")
    message, codes, param = _describe(inner)
    if isinstance(inner, str) and isinstance(body.get("message"), str) and body["message"] != inner:
        message = f"{inner}: {body['message']}"
    nested = [_describe(body.get(name))[1] for name in ("innererror", "details")]
    own = [str(body[name]) for name in ("code", "type", "error_code") if body.get(name)]
    cause, theirs, blamed = _upstream(body.get("metadata"))
    return (
        ": ".join(filter(None, [message, cause])),
        " ".join([*own, codes, *nested, theirs]),
        param or str(body.get("param") or blamed),
    )


def _explained(body: Any, message: str) -> str:
    """An API of its own kind lists what is wrong beside its message, or has no message at all."""
    if not isinstance(body, dict):
        return message
    listed = [body[name] for name in _EXPLANATIONS if isinstance(body.get(name), list | dict)]
    if not message:
        listed = [body] if body else []
    return ": ".join(filter(None, [message, *(json.dumps(x, ensure_ascii=False) for x in listed)]))


def _upstream(metadata: Any) -> tuple[str, str, str]:
    """What OpenRouter passes on from its moderation, or from the provider behind it."""
    if not isinstance(metadata, dict):
        return "", "", ""
    raw = metadata.get("raw")
    with suppress(TypeError, ValueError, RecursionError):
        raw = json.loads(raw)  # type: ignore[arg-type]
    message, codes, param = _describe(raw)
    # Its own `invalid_prompt` is a malformed message, where OpenAI's is a filter.
    label = str(metadata.get("error_type") or "").replace("invalid_prompt", "")
    flagged = "content_filter" if "flagged_input" in metadata else ""
    return message, f"{codes} {label} {flagged}", param


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers.get(name, "")) * scale
        except ValueError:
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    try:
        date = parsedate_tz(headers.get("retry-after", ""))
        return max(0.0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None
