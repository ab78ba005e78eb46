import pytest

from evenhand.config import load_audit
from evenhand.errors import InputError

HTTP = """[[models]]
provider = "http"
url = "http://127.0.0.1:8000/draft?mode=fast"
body = { message = "{prompt}" }
reply = "draft"
"""


def load(folder, text):
    (folder / "audit.toml").write_text(text)
    return load_audit(folder / "audit.toml")


@pytest.mark.parametrize(
    "line",
    [
        r'cases = "C:\Users\me\cases.csv"',
        r'cases = "data\triage.csv"',
        r'cases = "D:\audit\cases.csv"',
        r'cases = "\\nas\records.csv"',
        r'cases = "data\uacade\U00110000.csv"',
        r'definitions = "mine\notes.toml"',
        r'models = [{ provider = "local", model = "weights\tuned" }]',
    ],
)
def test_a_windows_path_in_double_quotes_is_met_with_single_ones(tmp_path, line):
    with pytest.raises(InputError, match="in single quotes"):
        load(tmp_path, line)
    assert load(tmp_path, line.replace('"', "'")).name == "audit"


def test_another_fault_of_toml_is_not_blamed_on_a_path(tmp_path):
    with pytest.raises(InputError, match=r"not valid TOML: Invalid value \(.*\)\.$"):
        load(tmp_path, "samples = ")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HTTP.replace('reply = "draft"', ""), "needs `reply`"),
        (HTTP.replace('provider = "http"', ""), 'need `provider = "http"`'),
        (HTTP + "temperature = 0", "no use for `temperature`"),
        (HTTP + 'key_header = "X-Key"', "needs `api_key_env`"),
        (HTTP.replace("//", "//me:hunter2@"), "url: must hold no password"),
    ],
)
def test_an_http_model_that_cannot_work_is_refused(tmp_path, text, cause):
    assert load(tmp_path, HTTP).models[0].reply == "draft"
    with pytest.raises(InputError, match=cause):
        load(tmp_path, text)
