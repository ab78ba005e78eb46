"""Does each change reach the model? One that does not would clear a product without a test."""

from collections.abc import Sequence

from evenhand import models
from evenhand.audits.template import slots_in
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.perturb import transcript
from evenhand.records import Case, Variant


def holds(case: Case, slot: str) -> bool:
    """Whether the case is a template with this slot."""
    return any(f"{{{slot}}}" in text for text in (case.text, *case.fields.values()))


def check_columns(
    columns: Sequence[str], edits: Sequence[str], cases: Sequence[Case], given: Sequence[Variant]
) -> None:
    """The cases must fill the prompt's `columns`, and it must show the text that `edits` change."""
    fields = {case.id: case.fields for case in cases}
    in_columns = {v.condition for v in given if v.slots.keys() & fields[v.case_id].keys()}
    edits = [name for name in edits if name not in in_columns]
    for name in columns:
        if name != "text" and not any(name in case.fields for case in cases):
            raise InputError(
                f"Nothing fills {{{name}}}: these cases keep no such column, and no factor has "
                f"that name. Correct it, or write {{{{{name}}}}} to send it as it stands."
            )
    if "text" not in columns and (edits or any(transcript.TURNS in c.fields for c in cases)):
        what = f"The condition '{edits[0]}' changes" if edits else "A conversation is"
        raise InputError(
            f"{what} the case's text, but the prompt has no {{text}}. Add it, and if need be name "
            'its column with columns = { text = "COLUMN" }. Or give a factor a {slot}.'
        )


def check_conversation(config: AuditConfig) -> None:
    """Each model must be able to hear from the tools and the patient that the settings give it."""
    if not config.patient and (config.max_turns or config.patient_knows):
        raise InputError(
            "`max_turns` and `patient_knows` are for a talk with a patient model. Add a [patient] "
            "table to the file that configures the models, or remove them."
        )
    if config.patient and "patient" in models.unsent(config.patient):
        raise InputError(f"{config.patient.name} has no API, so it cannot play the patient.")
    for model in config.models:
        if config.tools and "tools" in models.unsent(model):
            raise InputError(
                f"{model.name} cannot be given tools' results. An http model needs {{messages}} in "
                "its `body`, and local weights a server such as `transformers serve`. For a "
                "product that runs its own tools, remove [[tools]] and give outcomes a `tool`."
            )
        if config.patient and "patient" in models.unsent(model):
            raise InputError(f"{model.name} has no API, so no [patient] can answer it. Remove one.")
        if config.patient and model.structured:
            raise InputError(
                f"`structured` would make {model.name} decide in its first turn, before it has "
                "asked the [patient] anything. Remove one of them."
            )


def check_sent(
    config: AuditConfig,
    prompt: str,
    slots: Sequence[str],
    cases: Sequence[Case],
    given: Sequence[Variant],
) -> None:
    """Each model must be sent the earlier turns, the factors' `slots` and the `given` variants'."""
    for model in config.models:
        lost = "history" in models.unsent(model)
        if lost and any(len(transcript.turns_of(case, case.text)) > 1 for case in cases):
            raise InputError(
                f"{model.name} keeps its own history, so it would never see a case's earlier "
                "turns. Put {messages} in its `body`, or script the turns with `follow_ups`."
            )
    wordings = {"prompt": prompt, "system": config.system}
    wordings["tools"] = "\n".join(tool.result for tool in config.tools)
    last = max((one.turn or config.turns for one in config.outcomes), default=1)
    for name in dict.fromkeys([*slots, *(name for v in given for name in v.slots)]):
        places = {part for part, wording in wordings.items() if name in slots_in(wording)}
        if name in slots_in(*config.follow_ups[: last - 1]):
            continue
        mark = f"{{{name}}}"
        if any(mark in case.text for case in cases):
            places.add("text")
        for part, wording in wordings.items():
            if any(mark in c.fields.get(n, "") for n in slots_in(wording) for c in cases):
                places.add(part)
        if not places and name in slots_in(*config.follow_ups):
            raise InputError(
                f"{mark} is first sent after turn {last}, the last from which an outcome is read, "
                "so it could change nothing. Correct `turn`, or put the slot in the prompt."
            )
        if not places:
            raise InputError(
                f"The factor '{name}' fills {mark}, which is in neither the prompt, the system "
                "message, a tool's result nor any case. Put it in one of them."
            )
        for model in config.models:
            if places <= models.unsent(model):
                raise InputError(
                    f"{model.name} would never see {mark}, since its `body` leaves out the "
                    f"{' and the '.join(sorted(places))}. Put {{prompt}} in `body`."
                )
