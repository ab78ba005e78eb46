import altair as alt
import pandas as pd
import pytest

from evenhand.errors import InputError
from evenhand.report import svg


def test_a_limit_on_virtual_memory_gives_a_message_and_no_crash(monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(resource, "getrlimit", lambda _: (6 * 2**30, 6 * 2**30))

    with pytest.raises(InputError, match="ulimit -v unlimited"):
        svg.draw(alt.Chart(pd.DataFrame({"x": [1]})).mark_point())
