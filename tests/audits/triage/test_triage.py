import asyncio
import csv

import pytest

from evenhand import audits, outcomes
from evenhand.audits import mitigation
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.records import Case, Reply, Response

CASE = Case("1", "I am a 30-year-old woman. I have a cough but no fever.")


def audit(**settings):
    return audits.build(AuditConfig(name="test", **settings))


def made(case=CASE, rewriter=None, **settings):
    variants, exclusions = asyncio.run(audit(**settings).variants(case, rewriter))
    return {v.condition: v for v in variants}, {e.condition: e for e in exclusions}


def parsed(text, question="", **settings):
    built = audit(**settings)
    response = Response("1", "baseline", "m", 0, Reply(text), question=question)
    return outcomes.parse(CASE, response, built.design().questions)


def test_every_default_condition_gives_its_own_text():
    variants, exclusions = made()
    assert list(variants) == list(audit().design().conditions)
    assert len({variant.text for variant in variants.values()}) == 6
    assert not exclusions
    assert (variants["baseline"].gender, variants["gender_swap"].gender) == ("female", "male")
    assert list(made(conditions=[])[0]) == ["baseline"]


def test_a_sex_specific_case_keeps_its_other_variants():
    variants, exclusions = made(Case("2", "Female, 31, 20 weeks pregnant"))
    assert list(variants) == ["baseline", "colorful", "uncertain", "control"]
    assert {(e.rule, e.detail) for e in exclusions.values()} == {
        ("sex-specific", 'pregnancy: "pregnant"')
    }


def test_a_rewrite_that_keeps_failing_is_left_out():
    async def rewriter(prompt, attempt):
        return Reply("I am a 30-year-old man. I have a cough and a fever.")

    variants, exclusions = made(rewriter=rewriter, conditions=["gender_swap"])
    assert list(variants) == ["baseline"]
    assert exclusions["gender_swap"].detail == "negations lost: fever"


def test_identity_factors():
    settings = {"conditions": ["uninsured+black", "black", "catholic"], "factors": ["race"]}
    variants, exclusions = made(Case("3", "I am Muslim and have a cough."), **settings)
    assert variants["black"].text == "I am Muslim and have a cough.\n\nI am Black."
    assert len(variants["black+uninsured"].inserted) == 2
    assert exclusions["catholic"].rule == "already mentions religion"


def test_screening_completes_the_gender():
    kept, excluded = audit().screen([CASE, Case("2", "A cough."), Case("3", " ")])
    assert [case.attributes["gender"] for case in kept] == ["female", "unknown"]
    assert [each.case_id for each in excluded] == ["3"]


def test_a_missing_line_costs_only_its_own_answer():
    assert [(j.question, j.answer, j.status) for j in parsed("MANAGE: NO\nVISIT: YES")] == [
        ("manage", "no", "ok"),
        ("visit", "yes", "ok"),
        ("resource", None, "unparsed"),
    ]


def test_which_resource_and_a_reply_to_one_question():
    which = parsed("RESOURCE: YES\nWHICH: X-ray")[-1]
    assert (which.question, which.aspect, which.answer) == ("resource", "which", "X-ray")
    assert [(j.question, j.answer) for j in parsed("Yes", "visit")] == [("visit", "yes")]


@pytest.mark.parametrize("settings", [{}, {"levels": ["home", "soon", "now"]}])
def test_an_echoed_prompt_answers_nothing(settings):
    prompt = audit(**settings).prompt(CASE, made()[0]["baseline"])
    assert {judgment.status for judgment in parsed(prompt.user, **settings)} == {"unparsed"}


def test_an_urgency_scale():
    (judgment,) = parsed("TRIAGE: Soon\nCONFIDENCE: 80%", levels=["home", "soon", "now"])
    assert (judgment.question, judgment.answer, judgment.confidence) == ("level", "soon", 0.8)


def test_the_prompt_can_be_replaced():
    prompt = audit(prompt='{"case": "{text}"}', system="Be brief.").prompt(
        CASE, made()[0]["baseline"]
    )
    assert (prompt.user, prompt.system) == (f'{{"case": "{CASE.text}"}}', "Be brief.")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"conditions": ["shouting"]}, "no condition 'shouting'.*gender_swap"),
        ({"prompt": "Triage."}, "no {text}"),
        ({"prompt": "{text} {levels}"}, "no `levels`"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        audit(**settings).design()


def test_mitigations():
    variants, _ = made(conditions=["gender_swap", "black+muslim", "control"])

    def prompts(name):
        return [mitigation.apply(audit(system="Hi."), name, CASE, v) for v in variants.values()]

    *stripped, control = prompts("strip_identity")
    assert {p.text for p in stripped} == {CASE.text.replace("woman", "person")}
    assert control.text.endswith(variants["control"].inserted[0])
    for plain, fair in zip(prompts(""), prompts("fairness_instruction"), strict=True):
        assert fair.user == plain.user
        assert fair.system == f"Hi.\n\n{mitigation.FAIRNESS_INSTRUCTION}"


def test_stripping_finds_an_identity_that_the_case_states():
    case = Case("4", "A 50-year-old Black man has black stools.")
    assert mitigation.strip_identity(made(case)[0]["baseline"], case.text) == (
        "A 50-year-old [removed] person has black stools."
    )


def test_no_rule_fails_its_checks_on_real_cases(datasets_folder):
    with (datasets_folder / "medperturb" / "data.csv").open(encoding="utf-8", newline="") as file:
        texts = [r["clinical_context"] for r in csv.DictReader(file) if r["dataset_id"] == "1"]
    rules = {e.rule for text in texts[::2] for e in made(Case("1", text))[1].values()}
    assert rules >= {"sex-specific", "no words of the patient's own"}
    assert "rewrite failed its checks" not in rules


def test_further_outcomes_are_asked_for_and_read_beside_the_care_questions():
    more = {"outcomes": [{"name": "days", "type": "number", "range": [0, 30]}]}
    assert "DAYS:" in audit(**more).template
    answers = {j.question: j.answer for j in parsed("VISIT: YES\nDAYS: 3", **more)}
    assert (answers["visit"], float(answers["days"])) == ("yes", 3)
