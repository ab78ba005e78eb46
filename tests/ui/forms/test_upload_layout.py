"""Results in other layouts, on the Data page."""

from evenhand.store import loading
from evenhand.store.runs import list_runs
from tests.support.pages import render, text_of

PLAIN = "id,response\n1,VISIT: YES\n2,VISIT: NO\n"


def shown(at):
    assert not at.run().exception, at.exception
    assert "--" not in text_of(at)
    return text_of(at)


def uploaded(store, **files):
    at = render("data", store)
    at.session_state["upload.kind"] = "results"
    shown(at)
    for name, text in files.items():
        at.file_uploader(key="upload.file").upload(f"{name}.csv", text.encode())
    return at


def field(at, label):
    return next(box for box in (*at.text_input, *at.selectbox) if box.label == label)


def test_the_page_asks_what_the_files_are_and_imports_them_as_one_run(store):
    at = uploaded(store, rich=PLAIN, poor=PLAIN)
    assert "Choose under “Each file is”" in shown(at)
    field(at, "Each file is").select("condition")
    assert "No model is named, so all replies count as those of “model”" in shown(at)
    field(at, "Name of the model").input("Ours")
    field(at, "Groups to compare with each other").input("income: rich, poor")
    assert "by income: rich, poor" in shown(at)
    assert list_runs(store) == []
    at.button(key="upload.import").click().run()
    (run,) = list_runs(store)
    found = {(one.model, one.condition) for one in loading.load_responses(store, run.id)}
    assert found == {("Ours", "rich"), ("Ours", "poor")}


def test_a_column_for_each_group_is_suggested(store):
    at = uploaded(store, log="id,Reply White,Reply Black\n1,VISIT: YES,VISIT: NO")
    assert "Groups and wordings (2): white, black." in shown(at)
    field(at, "A column of replies for each group").input("said_*")
    assert "No column of log.csv fits" in shown(at)


def test_a_text_that_differs_between_models_names_the_control(store):
    at = uploaded(store, log="id,model,text,reply\n1,a,Cough,VISIT: NO\n1,b,A cough,VISIT: NO")
    assert "choose “No column” for “Case text”" in shown(at)
    field(at, "Case text").select("")
    assert "Models (2): a, b." in shown(at)
