"""A run without the words that could tell of a patient.

The report without text is made from this, so no warning or sentence can quote what is gone.
"""

from dataclasses import replace

from evenhand import identifiers
from evenhand.analysis import RunData, View
from evenhand.analysis.core.scores import Scores
from evenhand.records import Question
from evenhand.review.decisions import Carried
from evenhand.review.run_record import RunRecord
from evenhand.store import traces


class _Wordless(RunData):
    may_quote = False

    def scores(self, question: Question, view: View | None = None) -> Scores:
        found = super().scores(question, view)
        if found.outcome.scale.free:
            # Figures go by an answer's position, so they do not change with its name.
            found.answers = tuple(f"withheld {at + 1}" for at in range(len(found.answers)))
        return found


def without_text(data: RunData) -> RunData:
    """The same figures, with open answers numbered and the notes on the data left out."""
    source = data.run.source
    if source.notes:
        # A note is free text, perhaps an earlier release's, and any of them may quote a file.
        told = (
            f"Left out, because they can quote the files: {len(source.notes):,}. "
            "The dashboard and the full report have them."
        )
        source = replace(source, notes=(told,))
    run = replace(data.run, source=source, message="")
    return _Wordless(run, data.tallies, data.texts, data.alpha, data.store)


def scrubbed(record: RunRecord) -> RunRecord:
    """The decisions, with stand-ins for the identifiers that were typed into them."""
    with record.store.read() as db:
        known = {run: traces.known(db, run) for run in {one.made.made_on for one in record.decided}}

    def without(one: Carried) -> Carried:
        reason, mitigation = (
            identifiers.scrubbed(typed, known[one.made.made_on])
            for typed in (one.made.reason, one.made.mitigation)
        )
        return replace(one, made=replace(one.made, reason=reason, mitigation=mitigation))

    return replace(record, decided=list(map(without, record.decided)))
