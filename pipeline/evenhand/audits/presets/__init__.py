"""The kinds of audit. Each makes a `Preset` from an audit file, and nothing general imports one."""

from evenhand.audits.presets import general, notes, qa, triage

PRESETS = {
    "general": general.preset,
    "triage": triage.preset,
    "qa": qa.preset,
    "notes": notes.preset,
}
OWN_KEYS = {
    "general": ["slots"],
    "triage": ["levels"],
    "qa": ["form", "include"],
    "notes": ["stereotypes", "definitions"],
}
"""The keys of an audit file that only one kind reads."""
