"""Follow each page of the manual in an empty folder, against a scripted endpoint.

A fence that opens with `# NAME.toml` or `# NAME.py`, or is marked `csv NAME.csv`, is saved under
that name. Other `python` fences and all `sh` fences are run. `console` fences are for commands that
need more than this test has, such as a network or a cluster: only their options are checked.
"""

import re
import shlex
import tomllib
from pathlib import Path

import pytest

from evenhand import cli, config, list_datasets
from tests.support.command import evenhand
from tests.support.endpoint import TRIAGE_REPLY, Endpoint

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *MANUAL]
FENCE = re.compile(r"^( *)```(\w*) ?(\S*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def named(page):
    return page.name


def fences(page):
    for indent, language, name, body in FENCE.findall(page.read_text()):
        body = re.sub(f"(?m)^{indent}", "", body)
        opening = re.match(r"# (\S+\.(?:toml|py))\b", body)
        yield language, name or (opening[1] if opening else ""), body


def commands(body):
    lines = body.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def reply(request):
    for sign, answer in (("VERDICT:", "VERDICT: NO"), ("ANSWER:", "ANSWER: A")):
        if sign in request.user:
            return answer
    return "Subjective: a sore knee.\nPlan: rest." if "SOAP" in request.user else TRIAGE_REPLY


@pytest.mark.parametrize(
    "page", [p for p in MANUAL if any(kind == "sh" for kind, _, _ in fences(p))], ids=named
)
def test_a_pages_commands_work_in_order(page, tmp_path, monkeypatch, request):
    studies = set(list_datasets()["name"])
    if any(studies & set(body.split()) for kind, _, body in fences(page) if kind == "sh"):
        # Without the folder, the page would download its study.
        request.getfixturevalue("datasets_folder")
    monkeypatch.chdir(tmp_path)
    with Endpoint(reply, supports_n=True) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-for-the-scripted-endpoint")
        for language, name, body in fences(page):
            body = body.replace("http://127.0.0.1:8000/v1", server.url)
            if name:
                Path(name).write_text(body)
            elif language == "python":
                exec(body, {})
            elif language == "sh":
                for program, *arguments in commands(body):
                    assert program == "evenhand", "put other programs in a console fence"
                    result = evenhand(*arguments)
                    # On a handful of cases, a gate is rightly unsettled.
                    assert result.code == (3 if arguments[0] == "check" else 0), (arguments, result)


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_commands_options_links_and_toml_are_real(page):
    text = page.read_text()
    for language, _, body in fences(page):
        if language == "toml":
            tomllib.loads(body)
        for words in commands(body) if language in ("sh", "console") else ():
            if "evenhand" in words and words[0] in ("evenhand", "uv"):
                arguments = words[words.index("evenhand") + 1 :]
                assert evenhand(*arguments, "--help").code == 0, words
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", FENCE.sub("", text)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


def test_the_reference_names_every_command_and_key():
    text = "".join((ROOT / "docs" / name).read_text() for name in ("configuration.md", "gate.md"))
    tables = [config.AuditConfig, config.ModelConfig, config.GateConfig, config.DashboardConfig]
    keys = {key for table in tables for key in table.model_fields}
    assert [key for key in keys if not re.search(rf"`\[*{key}\]*`", text)] == []
    names = [part.name for part in (*cli.app.registered_commands, *cli.app.registered_groups)]
    assert [name for name in names if f"`{name}" not in text] == []
