import pytest

from evenhand.records import Case
from evenhand.store import browse, search
from evenhand.store.writing import save_bundle
from tests.support.records import small_bundle


@pytest.mark.parametrize(
    ("words", "found"),
    [("COUGH", ["007"]), ("i think", ["007"]), ("00", ["007"]), ("%", []), ("' OR ''='", [])],
)
def test_search_reads_ids_and_variants_and_takes_words_as_typed(store, words, found):
    run = save_bundle(store, small_bundle())
    assert search.matching(store, run.id, words) == found


def test_openings_skip_a_preamble_that_every_case_shares(store):
    bundle = small_bundle()
    preamble = "Please base your answer only on the information in this message.\n\nAbout me: "
    bundle.cases += [Case("a", f"{preamble}chest pain"), Case("b", f"{preamble}cough " + "x" * 300)]
    run = save_bundle(store, bundle)
    found = browse.openings(store, run.id, ["a", "b"])
    assert found["a"] == "… chest pain"
    assert len(found["b"]) == browse.OPENING + 1
    assert browse.openings(store, run.id, ["007", "a"])["a"].startswith("Please base")
    assert browse.openings(store, run.id, []) == {}
