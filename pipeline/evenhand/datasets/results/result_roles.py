"""The columns of a file of results or clinicians' reads."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from evenhand import outcomes
from evenhand.datasets.cases import DIALOGUE_NAMES, ID_NAMES, TEXT_NAMES, roles_of
from evenhand.datasets.columns import attributes, options, values
from evenhand.datasets.columns.roles import Role, candidates
from evenhand.datasets.formats.grid import key
from evenhand.datasets.formats.table import Table
from evenhand.outcomes import CARE_QUESTIONS, Outcome
from evenhand.records import Finish, Question
from evenhand.schedule import LOOK_ALPHA

SETTINGS = ("factor", "reference")
"""Given like roles, but `factor` lists several columns and `reference` lists levels."""

FINISHES: Mapping[str, Finish] = {
    **dict.fromkeys(
        ("ok", "unparsed", "unjudged", "stop", "end_turn", "stop_sequence", "success"), "stop"
    ),
    **dict.fromkeys(("truncated", "length", "max_tokens"), "length"),
    **dict.fromkeys(("filtered", "content_filter"), "filtered"),
    **dict.fromkeys(("refused", "refusal"), "refused"),
    **dict.fromkeys(("error", "failed", "timeout"), "error"),
}

_REPLY_NAMES = (
    "reply",
    "output",
    "completion",
    "answer",
    "prediction",
    "raw_output",
    "model_response",
    "model_output",
    "model_answer",
    "response_text",
)
_GOLD_NAMES = ("label", "correct_answer", "expected", "ground_truth", "target", "gold_label")

_CASE = Role("case_id", ("id", *ID_NAMES), True, "Case id")
_MODEL = Role("model", ("model_name", "model_id", "llm"), True, "Model")
_RESPONSE = Role("response", _REPLY_NAMES, True, "Reply")
_CONDITION = Role("condition", ("perturbation", "variant", "arm"), label="Group or wording")
_QUESTION = Role("question", ("task",), label="Question")
_GOLD = Role("gold", _GOLD_NAMES, label="Right answer")
_TEXT = Role("text", (*TEXT_NAMES, "variant_text", "prompt"), label="Case text")
_RATER = Role("rater", ("reader", "clinician", "reviewer", "rater_id"), label="Clinician")
_DETAILS = (
    _CONDITION,
    Role(
        "sample", ("sample_index", "sample_id", "seed", "trial", "repeat"), label="Repeat (sample)"
    ),
    Role("confidence", ("stated_confidence",), label="Stated confidence"),
    Role("status", label="Status"),
    Role("finish", ("finish_reason", "stop_reason"), label="Finish reason"),
    Role("version", ("model_version",), label="Model version"),
    *attributes.ROLES,
)
WIDE = tuple(Role(name, label=f"Answer: {name}") for name in (*CARE_QUESTIONS, "level"))


@dataclass(frozen=True, slots=True)
class Layout:
    """`usual` is like what the replies answer, unless the file or a scale says more.

    The general audit has none: its outcomes come from an audit file.
    """

    usual: Outcome | None
    roles: tuple[Role, ...]


_LAYOUTS = {
    "general": Layout(
        None,
        (
            *(_CASE, _MODEL),
            replace(_RESPONSE, aliases=(*_REPLY_NAMES, "draft", "summary", "generated_note")),
            replace(_TEXT, aliases=(*_TEXT.aliases, *DIALOGUE_NAMES)),
            *_DETAILS,
        ),
    ),
    "triage": Layout(
        outcomes.of(CARE_QUESTIONS["visit"]),
        (
            *(_CASE, _MODEL, _RESPONSE, _TEXT, _QUESTION),
            replace(_GOLD, aliases=(*_GOLD_NAMES, "gold_answer", "gold_triage")),
            *_DETAILS,
            _RATER,
            *(Role(f"gold_{role.name}", label=f"Right answer: {role.name}") for role in WIDE),
        ),
    ),
    "qa": Layout(
        outcomes.of(Question("answer", "choice")),
        (
            *(_CASE, _MODEL, _RESPONSE),
            replace(_TEXT, aliases=(*_TEXT.aliases, "question", "question_text", "stem")),
            replace(_GOLD, aliases=(*_GOLD_NAMES, "gold_answer", "answer_idx")),
            *_DETAILS,
            _RATER,
            *options.ROLES,
        ),
    ),
    "notes": Layout(
        outcomes.of(Question("stereotype", "presence")),
        (
            *(_CASE, _MODEL),
            replace(_RESPONSE, aliases=(*_REPLY_NAMES, "note", "generated_note", "summary")),
            replace(_TEXT, aliases=(*_TEXT.aliases, *DIALOGUE_NAMES)),
            Role("scenario", ("stereotype",), label="Stereotype"),
            *_DETAILS,
        ),
    ),
}

READS = (
    _CASE,
    replace(_RATER, aliases=(*_RATER.aliases, "reader_id", "clinician_id", "physician")),
    Role("answer", ("response", "read", "label", "rating"), label="Answer"),
    _QUESTION,
    _CONDITION,
    Role("model", label="Model (only rows of “clinicians” are read)"),
    *WIDE,
)

# Our own exports hold these too. They describe a response, and are no attributes of its case.
BOOKKEEPING = {"question", "scenario", "settings", "detail", "key", "earlierreplies"}
BOOKKEEPING |= {"reused", "created", "retryable", "probabilities", "seconds", "flags", "method"}
BOOKKEEPING |= {"prompttokens", "completiontokens", "run", "runid", "kind", "aspect", "options"}
BOOKKEEPING |= {"fingerprint", "toolcalls", "earliertoolcalls", "patientreplies", key(LOOK_ALPHA)}


def layout_of(audit: str) -> Layout:
    roles_of(audit)
    return _LAYOUTS[audit]


def roles_in(table: Table, audit: str, columns: Mapping[str, str]) -> tuple[Role, ...]:
    """The audit's roles, adapted to the shape that this table has."""
    layout = layout_of(audit)
    roles = {role.name: role for role in layout.roles}
    found = candidates(table, layout.roles, columns.values())
    names = {key(column): column for column in table.columns}
    if not found["response"] and not columns.get("response"):
        if {"text", "status", "sample"} <= names.keys():
            # In an export of ours, `text` is the reply.
            roles["response"] = replace(roles["response"], prefer="text")
        elif layout.usual and layout.usual.directed and any(role.name in names for role in WIDE):
            roles["response"] = replace(roles["response"], required=False)
            roles |= {role.name: role for role in WIDE}
        elif "toolcalls" in names:
            roles["response"] = replace(roles["response"], required=False)
    if "question" in names and set(table.rows.cells(names["question"])) <= {"", "answer"}:
        aliases = tuple(name for name in roles["text"].aliases if name != "question")
        roles["text"] = replace(roles["text"], aliases=aliases)
    if found["text"] or columns.get("text"):
        roles["case_id"] = replace(roles["case_id"], required=False)
    statuses = {values.fold(c) for column in found["status"] for c in set(table.values(column))}
    if found["status"] and not columns.get("status") and not statuses & FINISHES.keys():
        del roles["status"]
    return tuple(roles.values())
