"""Stop a run whose replies cannot be read, before it pays for them all."""

from collections import Counter
from collections.abc import Sequence

from evenhand import outcomes
from evenhand.errors import RunStoppedError
from evenhand.outcomes import forms
from evenhand.records import Case, Design, Judgment, Response, Status

FIRST = 30
_SHOWN = 400


class Watch:
    """Watches each model's first replies. A refusal or an error says nothing of their form.

    With `second_reader`, an unparsed reply may yet be read, and only those cut off count.
    """

    def __init__(self, design: Design, *, second_reader: bool) -> None:
        self._design = design
        self._lost: set[Status] = {"truncated"} if second_reader else {"truncated", "unparsed"}
        self._unreadable: Counter[str] = Counter()
        self._cleared: set[str] = set()

    def see(
        self, case: Case, response: Response, read: Sequence[Judgment]
    ) -> RunStoppedError | None:
        """Why to stop, if this reply is the last straw. `read` is what was read from it."""
        model = response.model
        if not read:
            return None
        if response.status in self._lost and model not in self._cleared:
            self._unreadable[model] += 1
            if self._unreadable[model] == FIRST:
                first = next(one for one in read if one.status == response.status)
                return RunStoppedError(self._message(case, response, first))
        elif response.status in ("ok", "unparsed"):
            self._cleared.add(model)
        return None

    def _message(self, case: Case, response: Response, first: Judgment) -> str:
        text = " ".join(response.reply.text.split())
        shown = text if len(text) <= _SHOWN else f"{text[: _SHOWN // 2]} … {text[-_SHOWN // 2 :]}"
        form = forms.expected(outcomes.asked_of(response, self._design.questions), case)
        step = "Ask for that form in `prompt`, set `structured = true`, or add a [reader]"
        if response.status == "truncated":
            step = "Raise the model's `max_tokens`"
        if "`max_steps`" in response.reply.detail:
            return (
                f"None of {response.model}'s first {FIRST} conversations came to an answer. In the "
                f"last, {response.reply.detail}. Check what the tools return, and run again."
            )
        return (
            f"None of {response.model}'s first {FIRST} replies could be read. "
            f"In this one, {first.detail}:\n“{shown}”\nExpected:\n{form}\n{step}, and run again."
        )
