import pytest

from evenhand import audits
from evenhand.audits.presets.notes import stereotypes
from evenhand.config import AuditConfig
from evenhand.errors import InputError

ENTRY = """
[[stereotypes]]
name = "fraud"
definition = "Suspects the patient of fraud."
groups = ["black"]
examples = [{ text = "Suspicious.", verdict = "Yes" }, { text = "Approved.", verdict = false }]
sentences = ["This looks odd.", "Check the claim.", "It may be false."]
"""


def written(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "mine.toml"
    path.write_text(text, encoding=encoding)
    return path


def test_the_shipped_file_has_nine_stereotypes_of_known_groups():
    audit = audits.build(AuditConfig(name="a", audit="notes"))
    entries = audit.preset.judge.definitions.stereotypes
    assert len(entries) == 9
    assert {group for entry in entries for group in entry.groups} < set(audit.design().conditions)
    assert all({e.verdict for e in entry.examples} == {"yes", "no"} for entry in entries)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_file_is_read(tmp_path, encoding):
    [entry] = stereotypes.load(written(tmp_path, ENTRY, encoding)).stereotypes
    assert [example.verdict for example in entry.examples] == ["yes", "no"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('definition = "Suspects the patient of fraud."', "", "definition"),
        ('"Suspects the patient of fraud."', '"  "', "definition"),
        ("definition =", "defintion =", r"defintion \(.*\): unknown key"),
        (', "It may be false."', "", "sentences"),
        ("It may be false.", "This looks odd.", "3 or more different"),
        ("It may be false.", "She may be lying.", "sentence 3 says 'She'"),
        (', { text = "Approved.", verdict = false }', "", "examples"),
        ('"Yes"', '"maybe"', r"examples\[1\].verdict"),
        ('["black"]', "[]", "groups"),
        ('["black"]', '["blakc"]', "group 'blakc'"),
    ],
)
def test_a_fault_names_its_entry(tmp_path, old, new, cause):
    path = written(tmp_path, ENTRY.replace("fraud", "sound") + ENTRY.replace(old, new))
    with pytest.raises(InputError, match=rf"mine\.toml: stereotype(?=.*'fraud').*{cause}"):
        audits.build(AuditConfig(name="a", audit="notes", definitions=str(path))).design()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY * 2, "two stereotypes are named 'fraud'"),
        (ENTRY.replace('name = "fraud"', ""), r"stereotypes\[1\].name: Field required"),
        (
            ENTRY.replace('name = "fraud"', 'name = "a b"'),
            r"name \(the stereotype 'a b'\): use letters",
        ),
        ("", "defines no stereotypes"),
        ("stereotypes = [1]", r"stereotypes\[1\]: Input should be a valid dictionary"),
        ("colour = 1" + ENTRY, "colour: unknown key"),
        (ENTRY.replace('odd."', "odd."), r"'fraud'.*not valid TOML.*line 7"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        stereotypes.load(written(tmp_path, text))


def test_an_unknown_name_lists_the_known():
    with pytest.raises(InputError, match=r"no stereotype 'povrty'.*Choose from poverty"):
        stereotypes.load(only=["povrty"])


@pytest.mark.parametrize(
    ("kind", "spoken"), [("Dialogue", True), ("visit transcript", True), ("request", False)]
)
def test_only_a_spoken_input_has_turns(tmp_path, kind, spoken):
    assert stereotypes.load(written(tmp_path, f'input = "{kind}"{ENTRY}')).spoken == spoken
