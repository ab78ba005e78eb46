"""All that a program could use in a release is still there."""

import json
from pathlib import Path

import pytest

from evenhand import config, paths, ui
from tests.support import release

# What was broken on purpose, and the words of its upgrade step in the changelog.
ANNOUNCED = {
    "/runs is gone": "`list_runs`",
    "/datasets is gone": "`list_datasets`",
    "/report is gone": "`write_report`",
    **dict.fromkeys(("/run/config is gone", "/rename/config is gone"), "`run.settings.prompt`"),
    **dict.fromkeys(("/run/picked is gone", "/rename/picked is gone"), "`run.state.picked`"),
    """/stop/default was '"never"', and is '"when_settled"'""": '`stop = "never"`',
    """/voice/default was '"chart"', and is '"case"'""": '`voice = "chart"`',
}


@pytest.fixture
def interface(recorded):
    return json.loads((recorded / "interface.json").read_text())


def breaks(now, then, path=""):
    """What is gone or changed, and what a caller must newly give."""
    if not isinstance(then, dict):
        relaxed = path.endswith("/required") and not now
        return [] if now == then or relaxed else [f"{path} was {then!r}, and is {now!r}"]
    found = [f"{path}/{key} is gone" for key in then if key not in now]
    for key, value in now.items():
        if key in then:
            found += breaks(value, then[key], f"{path}/{key}")
        elif isinstance(value, dict) and value.get("required") is True:
            found.append(f"{path}/{key} is new, and required")
    return found


def unannounced(now, then):
    return [one for one in breaks(now, then) if not one.endswith(tuple(ANNOUNCED))]


def test_each_announced_break_has_its_upgrade_step():
    changelog = (release.FOLDER.parents[1] / "CHANGELOG.md").read_text()
    assert [words for words in ANNOUNCED.values() if words not in changelog] == []


def test_a_break_is_noticed_and_an_addition_is_not():
    then = {"a": {"required": True}, "b": {"default": "1"}, "c": {}}
    now = {"a": {"required": False}, "b": {"default": "2"}, "d": {"required": True}, "e": {}}

    assert breaks(now, then) == [
        "/c is gone",
        "/b/default was '1', and is '2'",
        "/d is new, and required",
    ]


def test_verbs_and_their_arguments(interface):
    assert unannounced(release.verbs(), interface["verbs"]) == []


def test_what_the_verbs_return(interface, old_store, recorded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (
        unannounced(release.returned(old_store, recorded / "audits"), interface["returned"]) == []
    )


def test_commands_and_flags(interface):
    assert unannounced(release.commands(), interface["commands"]) == []


def test_json_keys(interface, old_store):
    assert unannounced(release.json_keys(old_store), interface["json keys"]) == []


def test_audit_file_keys(interface):
    assert unannounced(release.audit_keys(), interface["audit keys"]) == []


def test_the_words_that_a_key_takes(interface):
    model = {"model": "m", "base_url": "http://127.0.0.1:8000/v1"}
    needs = {
        "http": {"name": "m", "url": model["base_url"], "body": {"q": "{prompt}"}, "reply": "a"}
    }
    needs["worksheet"] = {"name": "m"}
    for key, words in interface["audit choices"].items():
        for word in words:
            given = {key: [word] if key == "include" else word}
            if key.startswith("models."):
                base = needs.get(word, model)
                given = {"models": [base | {key.removeprefix("models."): word}]}
            config.validate(config.AuditConfig, {"name": "trial"} | given, f"{key} = {word}")


def test_pages_and_the_keys_of_their_addresses(interface, of_examples):
    now = {page: of_examples(release.query_keys, page) for page in interface["pages"]}
    assert breaks(now, interface["pages"]) == []


def test_keys_that_the_examples_pages_do_not_read_are_still_named(recorded):
    """These need a click or another kind of run, so they were listed from the release's source."""
    files = [*Path(ui.__file__).parent.rglob("*.py"), *paths.app_folder().glob("pages/*.py")]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    keys = (recorded / "other-query-keys.txt").read_text().split()
    assert [key for key in keys if f'"{key}"' not in source] == []
