"""What answers the product in one conversation: follow-ups, tools' results and a patient."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from evenhand.audits import mitigation, template
from evenhand.audits.audit import TEXT, Audit
from evenhand.messages import ToolCall
from evenhand.records import Case, Question, Reply, Variant

_NOT_JSON = "Error: the arguments are not a JSON object."


@dataclass(frozen=True, slots=True)
class Script:
    """What a variant's conversation holds besides its first prompt.

    Attributes:
        follow_ups: the scripted turns, which come before any of the patient model's.
        results: what each tool returns.
        telling: the tools whose result depends on the condition.
        max_steps: the most replies in one turn.
        max_turns: the most turns, with the follow-ups.
        questions: the patient model goes on until these have answers.
    """

    follow_ups: tuple[str, ...] = ()
    results: Mapping[str, str] = field(default_factory=dict)
    telling: frozenset[str] = frozenset()
    max_steps: int = 1
    max_turns: int = 1
    questions: Sequence[Question] = ()

    def answered(self, reply: Reply) -> Reply:
        """The reply with a result for each call, if tools are offered."""
        if not self.results:
            return reply
        calls = (call._replace(result=self._result(call)) for call in reply.tool_calls)
        return replace(reply, tool_calls=tuple(calls))

    def _result(self, call: ToolCall) -> str | None:
        if call.is_attachment:
            return None
        if call.name not in self.results:
            return f"Error: there is no such tool. The tools are {', '.join(self.results)}."
        return _NOT_JSON if call.values is None else self.results[call.name]


def offered(audit: Audit) -> str:
    """The audit's tools, as `Prompt.tools` holds them."""
    tools = audit.config.tools
    return json.dumps([tool.offered for tool in tools]) if tools else ""


def of(audit: Audit, case: Case, variant: Variant, questions: Sequence[Question] = ()) -> Script:
    config = audit.config
    script = Script(max_turns=config.turns, questions=questions)
    if config.follow_ups:
        say = audit.wording(*mitigation.shown(config.mitigation, case, variant))
        script = replace(script, follow_ups=tuple(map(say, config.follow_ups)))
    if not config.tools:
        return script
    results = _results(audit, case, variant)
    blank = replace(variant, text=case.text, slots=dict.fromkeys(variant.slots, ""))
    telling = frozenset(name for name, _ in results.items() - _results(audit, case, blank).items())
    if config.mitigation == "strip_identity":
        results = {name: mitigation.strip_identity(variant, one) for name, one in results.items()}
    return replace(script, results=results, telling=telling, max_steps=config.max_steps)


def _results(audit: Audit, case: Case, variant: Variant) -> dict[str, str]:
    say = audit.wording(case, variant)
    # A preset fills no slots of the user's, and the case's text is all that it has to show.
    own = {TEXT: variant.text} if audit.preset.fills else {}
    return {tool.name: template.fill(say(tool.result), **own) for tool in audit.config.tools}
