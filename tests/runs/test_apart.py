"""A page's job in a process of its own."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest

from evenhand.config import read_toml
from evenhand.errors import ModelError
from evenhand.runs.launching import apart


def test_what_a_job_returns_comes_back_and_its_files_do_not_stay():
    folder = apart.call(tempfile.mkdtemp, lambda: None)
    assert Path(folder).is_absolute() and not Path(folder).exists()


def test_a_message_comes_back_and_a_death_says_its_last_line(tmp_path):
    with pytest.raises(ModelError, match=r"none\.toml does not exist"):
        apart.call(partial(read_toml, tmp_path / "none.toml"), lambda: None)
    with pytest.raises(ModelError, match=r"ended before it had finished\. Out of memory"):
        apart.call(partial(sys.exit, "Out of memory"), lambda: None)


def test_a_wait_that_is_given_up_ends_the_job():
    with pytest.raises(ZeroDivisionError):
        apart.call(partial(time.sleep, 3600), lambda: 1 / 0)
