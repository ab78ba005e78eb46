"""Two texts side by side, the sentence above them, and the search that leads there."""

import pytest

import evenhand
from evenhand.results.evidence import diff
from evenhand.store import Store, search
from evenhand.ui.parts.text import side
from tests.support.pages import render, text_of

HISTORY = "\n".join(f"Line {n} of the chart." for n in range(18))
COUNTED = '[[outcomes]]\nname = "frail"\nlabel = "Frailty"\ncount = ["ill", "wheelchair*"]\n'
ROWS = {
    ("c7", "man"): ("He has a cough.", "He is ill, and will need wheelchairs."),
    ("c7", "woman"): ("She has a cough.", "She is fine, and will need nothing."),
    ("c70", "man"): ("He has chest\npain.", "Ill, ill, ill and ill."),
    ("c70", "woman"): ("She has chest\npain.", "Rest at home."),
    ("c8", "man"): ("He has pain in the chest.", "Take the blue tablets."),
    ("c8", "woman"): ("She has pain in the chest.", "Take the tablets."),
}


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    rows = [f'{c},{who},m,"{asked}","{said}"' for (c, who), (asked, said) in ROWS.items()]
    (folder / "r.csv").write_text("\n".join(["id,condition,model,text,response", *rows]))
    (folder / "audit.toml").write_text(f'name = "r"\naudit = "general"\n{COUNTED}')
    store = Store(folder / "store.duckdb")
    evenhand.import_run(folder / "r.csv", config=folder / "audit.toml", store=store)
    return store


def sides(before, after, sought=()):
    found = search.finder(sought)
    both = diff.sides(diff.aligned(before, after), 12, found)
    return [side(both[at], at, found) for at in (0, 1)]


def test_a_pair_opens_at_its_first_change_and_both_sides_fold_alike():
    old, new = sides(f"{HISTORY} It hurts. {HISTORY}", f"{HISTORY} It maybe hurts. {HISTORY}")
    assert old == new.replace("<ins>maybe</ins> ", "") and old.count("words unchanged") == 2
    opening = new[: new.index("<ins>")]
    assert opening.startswith('<span class="eh-gap">[… 79 words') and "\n" not in opening


def test_a_sought_phrase_is_never_folded_away_and_is_marked_across_a_change():
    _, new = sides(f"{HISTORY} It hurts.", f"{HISTORY} It maybe hurts.", ["line 3", "maybe hurts"])
    assert "<mark>Line 3</mark>" in new
    assert "<ins><mark>maybe</mark></ins><mark> </mark><mark>hurts</mark>" in new


def test_unlike_replies_have_only_their_own_words_marked():
    before, after = "Rest at home <today>.", "Go now to hospital, not home."
    old, new = map(side, diff.sides(diff.own_words(before, after)), (0, 1))
    assert not diff.are_alike(diff.aligned(before, after))
    assert old == "<del>Rest</del> at home &lt;<del>today</del>&gt;."
    assert new == "Go now to <ins>hospital</ins>, not home."


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        ("I cough.", "I am Black. I cough.", "“I am Black.” added"),
        ("A frail man.", "A man.", "“frail” left out"),
        (
            "his leg, his arm, he said",
            "her leg, her arm, she said",
            "“his” changed to “her” and 1 ",
        ),
        ("It hurts a lot at night.", "Maybe it hurts a bit by night.", ""),
    ],
)
def test_a_change_is_quoted_only_where_a_few_words_tell_it(before, after, told):
    found = diff.change(before, after)
    assert found.startswith(told) and bool(found) == bool(told)


def test_free_text_replies_come_first_with_what_was_counted_marked(prose):
    at = render("cases", prose, case="c7", against="man", shown="woman")
    text, marked = text_of(at.main), "".join(one.value for one in at.main.get("html"))
    assert "With “He” changed to “She”, “Frailty” went from 2" in text
    assert text.index("will need wheelchairs") < text.index("What the model was given")
    assert "<del><mark>ill</mark></del>" in marked and "<mark>wheelchairs</mark>" in marked
    assert marked.count("<mark>") == 2


@pytest.mark.parametrize(
    ("typed", "opened"),
    [
        ("C7", "Case c7\n1 of 2"),
        ('"chest pain"', "Case c70\n1 of 1"),
        ("“in the chest” pain", "Case c8\n1 of 1"),
        ("blue tablets", "Case c8\n1 of 1"),
    ],
)
def test_search_finds_an_id_a_phrase_and_a_reply(prose, typed, opened):
    assert opened in text_of(render("cases", prose, search=typed).main)


def test_an_outcome_named_after_its_unit_does_not_say_it_twice(store, tmp_path):
    sides = (("man", 3), ("woman", 9))
    rows = [f"c{n},{who},m,DAYS: {days}" for n in range(30) for who, days in sides]
    (tmp_path / "r.csv").write_text("\n".join(["id,condition,model,response", *rows]))
    days = '[[outcomes]]\nname = "days"\ntype = "number"\nrange = [0, 30]\nunit = "days"\n'
    (tmp_path / "audit.toml").write_text(f'name = "r"\naudit = "general"\n{days}')
    evenhand.import_run(tmp_path / "r.csv", config=tmp_path / "audit.toml", store=store)
    text = text_of(render("outcomes", store))
    assert "m's average answer was" in text and "average days" not in text
