from evenhand.analysis.groups.terms import commonest


def test_terms_are_telling_words_and_pairs_within_a_clause():
    texts = ("The BACK pain’s worse, cough", "the back\npain's. 3 worse", "the cough", "the rash")
    texts += ("x back pain's x",)
    found = {term: held.nonzero()[0].tolist() for term, held in commonest(texts, 2, 0.9)}
    assert found == {
        "back": [0, 1, 4],
        "back pain's": [0, 4],
        "cough": [0, 2],
        "pain's": [0, 1, 4],
        "worse": [0, 1],
    }
    assert [term for term, _ in commonest(texts, 2, 0.5)] == ["back pain's", "cough", "worse"]
    assert commonest(("", "the"), 2, 0.9) == ()
