"""From `[[outcomes]]` tables to questions, and what those ask of the cases and of the prompt."""

import re
from collections.abc import Iterable

from evenhand.config import OutcomeConfig
from evenhand.config.outcomes import same_name
from evenhand.errors import InputError
from evenhand.outcomes.readers import languages, measures
from evenhand.outcomes.types import REPLIED, of
from evenhand.records import Question

_USUAL_LANGUAGES = ("en", "es")
_IN_THE_QUESTION = {"name", "type", "label", "description", "levels", "examples", "tracked"}
_BETWEEN_LEVELS = re.compile(r"/| to | or |[–-]")
_BETWEEN_NUMBERS = re.compile(r"(?<=[\w%])\s*(?:/(?=\s*[-.\d])|[–—-]|\bto\b)\s*(?=[-.\d])")


def questions(configs: Iterable[OutcomeConfig]) -> tuple[Question, ...]:
    """The questions that these tables define, as a run stores them."""
    return tuple(map(_question, configs))


def beside(own: Iterable[Question], configs: Iterable[OutcomeConfig]) -> tuple[Question, ...]:
    """A preset's questions, and after them the further outcomes."""
    own, further = tuple(own), questions(configs)
    taken = {same_name(question.name) for question in own}
    for question in further:
        if same_name(question.name) in taken:
            raise InputError(
                f"This audit has a question '{question.name}' of its own. Rename the outcome."
            )
    return (*own, *further) or (REPLIED,)


def asking(prompt: str, configs: Iterable[OutcomeConfig]) -> str:
    """A default prompt, which also asks for the outcomes that are read from labelled lines."""
    return f"{prompt}\n\n{asked}" if (asked := instruction(questions(configs))) else prompt


def _question(config: OutcomeConfig) -> Question:
    question = Question(
        config.name,
        config.kind,
        config.label,
        config.description,
        levels=_languages(config) if config.measure == "language" else tuple(config.levels),
        settings=config.model_dump(mode="json", exclude_defaults=True, exclude=_IN_THE_QUESTION),
    )
    for number, example in enumerate(config.examples, 1):
        if of(question).value(example.answer).answer is None:
            raise InputError(
                f"Example {number} of the outcome '{config.name}' has the answer "
                f"'{example.answer}'. Write {of(question).form}."
            )
    return question


def _languages(config: OutcomeConfig) -> tuple[str, ...]:
    codes = [level.lower() for level in config.levels if level.lower() != measures.OTHER]
    if codes and (unknown := [code for code in codes if code not in languages.codes()]):
        raise InputError(
            f"The outcome '{config.name}' has the level '{unknown[0]}', which is no code of a "
            "language that can be identified. Write ISO 639 codes, such as en, es or zh."
        )
    return (*(codes or _USUAL_LANGUAGES), measures.OTHER)


def columns(asked: Iterable[Question]) -> dict[str, str]:
    """The columns that these outcomes need in `Case.fields`, each with an outcome that does."""
    return {outcome.column: outcome.name for outcome in map(of, asked) if outcome.column}


def gold(question: Question, cell: str) -> str:
    """A gold cell as it is stored: an answer, or a range of them as `low/high`. Empty stays empty.

    Raises:
        ValueError: the cell is no answer to the question. The message says what to write.
    """
    outcome, cell = of(question), cell.strip()
    if not cell:
        return ""
    scale = outcome.scale
    if not scale.continuous and cell not in question.levels:
        # A spreadsheet turns the level 2 into 2.0.
        cell = re.sub(r"^(\d+)[.,]0+$", r"\1", cell)
    parts = (_BETWEEN_NUMBERS if scale.continuous else _BETWEEN_LEVELS).split(cell)
    # In gold, 5/10 is a range, as it is stored, and not five out of ten.
    spanning = scale.continuous and "/" in cell and len(parts) > 1
    if not spanning and (answer := outcome.value(cell).answer) is not None:
        return answer
    if scale.ordered and not scale.binary and len(parts) == 2:
        if scale.continuous and parts[0][-1].isdigit():
            # Both ends of "5-10 mg" are in the one unit.
            parts[0] += parts[1].lstrip("-.,0123456789")
        ends = {outcome.value(part.strip()).answer or "" for part in parts}
        if all(ends):
            return "/".join(end for end in scale.answers(ends, ()) if end in ends)
    raise ValueError(f"“{cell[:40]}” is no answer to {question.name}. Write {outcome.form}")


def instruction(asked: Iterable[Question]) -> str:
    """Tells a target how to answer the outcomes that are read from labelled lines, if any are."""
    lines = [
        f"{outcome.lead}: <{'; '.join(filter(None, (outcome.question.description, outcome.form)))}>"
        for outcome in map(of, asked)
        if outcome.lead and outcome.form
    ]
    if not lines:
        return ""
    these = "this line" if len(lines) == 1 else "these lines"
    return "\n".join([f"End your reply with {these}, filled in:", *dict.fromkeys(lines)])
