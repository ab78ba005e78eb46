"""The three ways in: a wheel, a git URL, and the README's command in a fresh clone."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.browser import browser, dashboard

ROOT = Path(__file__).parents[1]
# With these, uv would install the copy over the environment that the other tests are running in.
OUR_ENVIRONMENT = ("UV_PROJECT_ENVIRONMENT", "UV_NO_SYNC")
pytestmark = pytest.mark.install


def run(*command, cwd=None):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def _a_strangers_machine(monkeypatch):
    for name in ("EVENHAND_DATASETS", "VIRTUAL_ENV", "PYTHONPATH", *OUR_ENVIRONMENT):
        monkeypatch.delenv(name, raising=False)


def lend_bytecode(environment):
    """Spare a new environment compiling its libraries. Python ignores bytecode that is stale."""
    ours = Path(sysconfig.get_path("purelib"))
    (theirs,) = environment.glob("lib/*/site-packages")
    for cache in ours.rglob("__pycache__"):
        target = theirs / cache.relative_to(ours)
        if target.parent.is_dir() and not target.exists():
            # Another worker may be writing to the cache.
            with suppress(shutil.Error):
                shutil.copytree(cache, target)


@pytest.fixture
def repository(tmp_path):
    """A repository of the tracked files as they are now, committed or not."""
    copy = tmp_path / "repository"
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*who, "commit", "--no-verify", "-m", "Copy"]):
        run("git", *command, cwd=copy)
    return copy


def assert_opens_with_theme_and_examples(store, command, cwd):
    theme = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())["theme"]["light"]
    red, green, blue = bytes.fromhex(theme["textColor"][1:])
    with dashboard(store, command=command, cwd=cwd) as url, browser(url) as tab:
        tab.open("triage", run="example-triage")
        assert tab.page.locator(".st-key-chart-point .role-mark.mark-symbol path").count()
        colour = tab.page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).color")
        assert colour == f"rgb({red}, {green}, {blue})"
        tab.assert_clean()
    listed = json.loads(run(*command, "runs", "--json", "--store", store.path, cwd=cwd))
    assert len(listed) == len(list((ROOT / "data/examples").glob("*.json.gz")))
    assert {(row["source"], row["status"]) for row in listed} == {("example", "complete")}


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_opens_outside_the_checkout(store, tmp_path, repository, route):
    source = f"git+{repository.as_uri()}"
    if route == "wheel":
        run("uv", "build", "--wheel", "-o", tmp_path / "dist", cwd=repository)
        (source,) = (tmp_path / "dist").glob("*.whl")
    environment = tmp_path / "environment"
    run("uv", "venv", "--python", sys.executable, environment)
    run("uv", "pip", "install", "--python", environment, source, cwd=tmp_path)
    shutil.rmtree(repository)

    (record,) = environment.glob("lib/*/site-packages/evenhand-*.dist-info/RECORD")
    installed = {line.split("/")[0] for line in record.read_text().splitlines()}
    assert installed - {"..", record.parent.name} == {"evenhand"}
    assert not (record.parents[1] / "torch").exists()
    lend_bytecode(environment)
    assert_opens_with_theme_and_examples(store, [str(environment / "bin/evenhand")], tmp_path)


def test_the_readmes_command_opens_in_a_fresh_clone(store, repository):
    assert "uv run evenhand " in (ROOT / "README.md").read_text()
    run("uv", "run", "evenhand", "--version", cwd=repository)
    lend_bytecode(repository / ".venv")
    assert_opens_with_theme_and_examples(store, ["uv", "run", "evenhand"], repository)
