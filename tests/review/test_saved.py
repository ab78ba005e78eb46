from evenhand.review import sampling, saved
from evenhand.store.loading import load_judgments
from evenhand.store.runs import get_run


def test_a_label_is_replaced_and_names_are_one_person_in_any_case(store, run):
    item = sampling.sample(store, run)[0]
    for name, label in (("One", "yes"), (" one ", "skip"), ("Two", "yes"), ("ONE", "no")):
        saved.save(store, run, name, item, label)
    people = [j for j in load_judgments(store, run.id) if j.kind == "person"]
    assert sorted((j.rater, j.answer, j.flag) for j in people) == [
        ("One", "no", "random"),
        ("Two", "yes", "random"),
    ]
    assert get_run(store, run.id).revision > run.revision
