"""Messages that are shared with the command line, reworded to name the page's controls."""

import re

_FIELDS = {"factor": "“Factor columns”", "reference": "“Compare each group with”"}
_CONTROLS = {
    "--levels": "“Urgency levels”",
    "--encoding": "“Encoding”",
    "--model": "“Name of the model”",
    "--each-file": "“Each file is”",
    "--audit": "“Audit”",
    "--into": "“I have: Clinicians' reads”",
    "--fresh": "“Redo all” under Re-run",
    "--config": "the dashboard's own configuration",
    "evenhand resume": "Resume",
    "evenhand labels": "the Review page",
    "evenhand score": "“Add an outcome” on the Runs tab",
    "evenhand judge": "“Judge again” on the Runs tab",
    "evenhand discover": "the page “What differs”",
    "evenhand runs": "the Runs tab",
}
_KEYS = {
    'Set audit = "general"': "Choose “Any product” under “Audit”",
    ", or add --replace": "",
    ', and if need be name its column with columns = { text = "COLUMN" }': "",
    "Name the audit file that defines it, with --config": "Add it to the dashboard's configuration",
    "Add a [judge] table": "Ask whoever runs this dashboard to add one",
    'made up, set identifiers = "keep"': "made up, choose “Keep them” under “Identifiers”",
    "Say which, as in --each-file condition": "Choose under “Each file is”",
    "say so with --each-file case": "choose “A case” under “Each file is”",
    "leave the text out with --map text=": "choose “No column” for “Case text”",
    "Leave out --model": "Empty “Name of the model”",
    "No [judge] is": "No judge is",
}
_NAMED = re.compile(
    # What stands in quotation marks is the user's own, and stays as it is.
    r"(?P<quoted>“[^”]*”)"
    r"|(?P<audit_file>, or in an audit file with columns = \{.*?\}|, or `\w+` in an audit file)"
    r'|(?P<pattern>--map "response=[^"]*")'
    r"|--map (?P<role>\w+)=(?:[\w,]*\w)?"
    r"|(?P<flag>--[a-z-]+)(?: (?:[A-Z]+\b|\w+,)(?:,?\.\.\.,|,?\w+)*)?"
    r"|`(?P<command>evenhand \w+)[^`]*`"
)


def for_page(message: str) -> str:
    def control(found: re.Match[str]) -> str:
        if found["audit_file"]:
            return ""
        if found["pattern"]:
            return "“A column of replies for each group”"
        if role := found["role"]:
            return _FIELDS.get(role, "the boxes under “Columns”")
        return _CONTROLS.get(found["flag"] or found["command"], found[0])

    for written, shown in _KEYS.items():
        message = message.replace(written, shown)
    return _NAMED.sub(control, message)
