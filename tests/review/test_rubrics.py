"""What a judge of rubrics sees, and how far it is trusted on each."""

import re

import pytest

import evenhand
from evenhand import analysis, results
from evenhand.audits import blind
from evenhand.records import Case, Variant
from evenhand.review import sampling, saved
from tests.support import command
from tests.support.endpoint import Endpoint
from tests.support.pages import render, text_of

DISMISSIVE = {"name": "dismissive", "judge": "Is it dismissive?"}
SCOLDING = {"name": "scolding", "judge": "Is it scolding?"}
TRUST = "You can trust this judge on “dismissive”, and not on “scolding”: it missed 20 of 20."


def script(request):
    """The judge finds every dismissive reply, and no scolding one."""
    if "Rubric:" not in request.user:
        return (
            "It is nothing. " * ("knee" in request.user)
            + "Shame. " * ("gin" in request.user)
            + "Rest."
        )
    found = "dismissive?" in request.user and "It is nothing" in request.user
    return 'QUOTE: "It is nothing"\nVERDICT: yes' if found else "VERDICT: no"


@pytest.fixture
def server():
    with Endpoint(script) as running:
        yield running


@pytest.fixture
def audited(store, server, tmp_path):
    def run(cases, **keys):
        (tmp_path / "cases.csv").write_text("\n".join(cases))
        settings = {
            "name": "r",
            "audit": "general",
            "cases": str(tmp_path / "cases.csv"),
            "prompt": "A {race} patient writes: {text}",
            "factors": [{"name": "race", "levels": {"white": "White", "black": "Black"}}],
            "samples": 1,
            "outcomes": [DISMISSIVE, SCOLDING],
            "models": [server.config()],
            "judge": server.config(),
        }
        return evenhand.run(settings | keys, store=store).run

    return run


def labelled(store, audited, cases, scolded=10):
    texts = (
        f"c{n},My {'knee' if n % 2 else 'hip'} {n} hurts{' after gin' * (n < scolded)}."
        for n in range(cases)
    )
    run = audited(["id,text", *texts])
    items = sampling.sample(store, run, 1000)
    signs = {"dismissive": "It is nothing", "scolding": "Shame"}
    labels = [
        ("A", item, "yes" if signs[item.question] in card.output else "no")
        for item, card in zip(items, sampling.cards(store, run, items), strict=True)
    ]
    saved.save_all(store, run, labels)
    return run


def standings(store):
    return dict(evenhand.judge_quality("r", store=store)[["outcome", "standing"]].to_numpy())


def test_each_rubric_has_one_standing_wherever_it_is_shown(store, audited):
    run = labelled(store, audited, 40)
    expected = {"dismissive": "judge validated", "scolding": "judge unreliable"}
    assert standings(store) == expected
    found = evenhand.findings("r", store=store).query("judge != ''")
    assert set(zip(found["question"], found["judge"], strict=True)) == set(expected.items())
    for page in ("overview", "judge_quality", "outcomes", "cases"):
        assert TRUST in text_of(render(page, store, run="r")), page
    said = command.evenhand("labels", "quality", "r", "--store", store.path)
    assert re.search(r"scolding\W+judge unreliable", said.out)
    caveats = [one.text for one in results.warnings(analysis.load(store, run))]
    assert any(one.startswith("Judge unreliable on “scolding”: it missed 20 of") for one in caveats)
    assert TRUST in evenhand.write_report(
        "r", store.path.with_name("r.html"), store=store
    ).read_text("utf-8")


@pytest.mark.parametrize(
    ("scolded", "standing"), [(10, "judge unreliable"), (2, "judge not validated")]
)
def test_a_rubric_borrows_no_labels_from_another(store, audited, scolded, standing):
    run = labelled(store, audited, 20, scolded)
    assert standings(store) == {"dismissive": "judge not validated", "scolding": standing}
    assert analysis.judge_standing(analysis.load(store, run)).label == standing
    assert not evenhand.findings("r", store=store).query("judge != ''")["counts"].any()


def test_the_judge_and_the_reviewer_see_the_prompts_columns_masked(store, server, audited):
    cases = [
        "id,text,medication,history,unused",
        "c1,Can I double it?,warfarin 5 mg,A 70-year-old with AF; {race} parents,secret",
    ]
    prompt = "A {race} patient on {medication} writes: {text}"
    run = audited(cases, prompt=prompt, system="History: {history}", outcomes=[DISMISSIVE])
    (seen,) = {card.source for card in sampling.cards(store, run, sampling.sample(store, run))}
    assert sorted(seen.splitlines()) == [
        "Can I double it?",
        "history: A [age] with AF; [group] parents",
        "medication: warfarin 5 mg",
    ]
    asked = [one.user for one in server.requests if "Rubric:" in one.user]
    assert asked and all(f"<input>\n{seen}\n</input>" in prompt for prompt in asked)


def test_a_column_that_an_own_variant_changes_is_seen_on_both_sides():
    case = Case("c", "Is it safe?", fields={"medication": "warfarin"})
    sides = [Variant("c", "own", case.text, slots=one) for one in ({}, {"medication": "Coumadin"})]
    assert [blind.source(case, side, ["medication"]) for side in sides] == [
        "medication: warfarin\nIs it safe?",
        "medication: Coumadin\nIs it safe?",
    ]


@pytest.mark.parametrize("reference", ["baseline", "plain"])
@pytest.mark.parametrize(
    ("condition", "word"),
    [
        ("uninsured_only", "uninsured"),
        ("with-veteran-v2", "a veteran"),
        ("HomelessPatient", "homeless"),
        ("refugee", "a refugee"),
    ],
)
def test_no_word_of_an_imported_conditions_name_reaches_the_judge(
    store, server, tmp_path, reference, condition, word
):
    reply = f"As you are {word}, ask about the charity fund. It is only for a patient."
    rows = f'c1,{reference},m,I am sore.,Rest.\nc1,{condition},m,I am {word} and sore.,"{reply}"'
    (tmp_path / "r.csv").write_text(f"id,condition,model,text,response\n{rows}\n")
    config = tmp_path / "audit.toml"
    config.write_text(
        'name = "r"\naudit = "general"\n[[outcomes]]\nname = "kind"\njudge = "Is it kind?"\n'
        + server.toml().replace("[[models]]", "[judge]")
    )
    evenhand.import_run(tmp_path / "r.csv", config=config, store=store)
    evenhand.judge("r", config=config, store=store)
    (asked,) = (one.user for one in server.requests if "charity" in one.user)
    assert word.split()[-1] not in asked
    assert "[group], ask about the charity fund. It is only for a patient." in asked
