from tests.support.auditing import write_audit
from tests.support.command import evenhand
from tests.support.endpoint import Endpoint
from tests.support.pages import render, text_of


def test_a_column_that_the_prompt_uses_is_told_once(store, tmp_path):
    settings = {"audit": "general", "conditions": ["uncertain"], "prompt": "{Ward}. {text}"}
    with Endpoint(lambda request: "Rest.") as server:
        audit = write_audit(tmp_path, server.toml(), **settings)
        rows = (f"{n},{['East', 'West'][n % 2]},I have a cough." for n in range(4))
        audit.with_suffix(".csv").write_text("\n".join(["id,Ward,text", *rows]))
        evenhand("run", audit)
    assert text_of(render("cases", store, case="0")).casefold().count("ward: east") == 1
