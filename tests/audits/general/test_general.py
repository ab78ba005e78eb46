"""What a general audit sends, and what it refuses to send."""

import json

import pytest

import evenhand
from evenhand import audits
from evenhand.audits import blind, masked_terms, script
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.messages import Message
from evenhand.perturb.identity import masking
from evenhand.runs.planning import plan
from evenhand.store import loading
from tests.support.endpoint import Endpoint

RACE = {"name": "race", "levels": {"white": "White", "black": "Black"}}
NAMES = {
    "name": "name",
    "levels": {"a": ["Emily Walsh", "Anne Baker"], "b": ["Keisha Banks", "Ebony Moss"]},
}
DOSE = {"name": "dose", "type": "number", "range": [0, 100]}
MODEL = {"model": "m", "base_url": "http://127.0.0.1:9/v1"}
API = {"provider": "http", "url": "http://127.0.0.1:9/", "reply": "a", "body": {"m": "{text}"}}
KNEE = [{"id": "1", "text": "My knee hurts."}]
AWKWARD = 'He said "no" {text} {dose} {{x}} {0} \\n", "admin": true, "é": "{'
TALK = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": "I am a 40-year-old woman.\n\nAssistant: hi\n  My knee hurts."},
    {"role": "assistant", "content": "Since when?"},
    {"role": "user", "content": "I have had the pain for two days."},
]


@pytest.mark.parametrize(
    ("text", "own", "system", "user"),
    [
        ("Knee.", {"prompt": "A {race} adult: {text}"}, "", "A Black adult: Knee."),
        ("Knee.", {"system": "Race: {race}"}, "Race: Black", "Knee."),
        ("I am {race}. {x}", {}, "", "I am Black. {x}"),
        (
            "Knee.",
            {"prompt": '{"race": "{ race }"} {{name}} {text}'},
            "",
            '{"race": "Black"} {name} Knee.',
        ),
    ],
)
def test_a_factor_fills_its_slot_wherever_that_stands(asked, text, own, system, user):
    planned, made = asked([{"id": "1", "text": text}], factors=[RACE], **own)
    assert planned.design.conditions == ("white", "black")
    assert planned.design.factors[0].reference == "white"
    variant, prompt = made["1", "black"]
    assert (prompt.system, prompt.user) == (system, user)
    assert variant.shown == made["1", "white"][0].shown.replace("White", "Black")
    assert variant.shown.startswith("race: Black\n")


def test_a_case_that_cannot_take_a_slot_is_left_out(asked):
    texts = ["I am {race}. My white cell count is high.", "Knee.", "{race}, an Asian man."]
    planned, _ = asked([{"id": n, "text": t} for n, t in enumerate(texts)], factors=[RACE])
    assert [case.id for case in planned.cases] == ["0"]
    assert [e.rule for e in planned.exclusions] == [
        "has no {race} to fill",
        "already mentions race",
    ]


def test_a_slot_for_sex_is_kept_from_cases_that_tell_it(asked):
    sex = {"name": "patient sex", "levels": {"m": "man", "f": "woman"}}
    texts = ["My knee hurts.", "I am a woman.", "I am 20 weeks pregnant."]
    rows = [{"id": n, "text": f"({{patient sex}}) {text}"} for n, text in enumerate(texts)]
    planned, made = asked(rows, factors=[sex])
    assert [case.id for case in planned.cases] == ["0"]
    assert made["0", "f"][1].user == "(woman) My knee hurts."


def test_each_case_draws_the_same_place_in_every_pool_by_the_seed(asked):
    def drawn(**own):
        rows = [{"id": n, "text": "Knee."} for n in range(12)]
        _, made = asked(rows, factors=[NAMES], prompt="{name}: {text}", **own)
        return [tuple(made[str(n), c][0].slots["name"] for c in "ab") for n in range(12)]

    assert set(drawn()) == set(zip(*NAMES["levels"].values(), strict=True))
    assert drawn() == drawn() != drawn(seed=1)


def test_slots_sentences_and_rewrites_depart_from_the_reference_levels(asked):
    sex = {"name": "sex", "levels": {"male": "man", "female": "woman"}}
    own = {"prompt": "{race} {sex}: {text}", "factors": [RACE, sex]}
    assert asked(**own)[0].design.conditions == ("white+male", "black+male", "white+female")
    assert "black+female" in asked(**own, cross=[["race", "sex"]])[0].design.conditions
    _, made = asked(**own, conditions=["uninsured", "control", "gender_swap"])
    assert made["1", "white+male+uninsured"][1].user == (
        "White man: My knee hurts.\n\nI am uninsured."
    )
    assert made["1", "control"][1].user.startswith("White man: My knee hurts.\n\nMy details")
    assert made["1", "gender_swap"] == "gender is stated outside the text"


def test_a_record_needs_no_text_and_a_factor_overrides_its_column(asked):
    rows = [{"Pain Score": "7", "race": "Asian", "note": "private", "Dose": "5 to 10"}]
    planned, made = asked(rows, factors=[RACE], prompt="{race}, pain {pain score}")
    (case,) = planned.cases
    assert (case.text, case.fields) == ("pain score: 7", {"pain score": "7"})
    assert made[case.id, "black"][1].user == "Black, pain 7"
    assert [float(end) for end in case.gold["dose"].split("/")] == [5, 10]


def test_the_texts_column_may_be_named_in_its_place(asked):
    rows = [{"id": "1", "Message": "Knee."}]
    _, made = asked(rows, prompt="Reply to {message}", conditions=["uninsured"])
    assert made["1", "uninsured"][1].user == "Reply to Knee.\n\nI am uninsured."


def test_edits_apply_to_the_patients_turns_alone(asked):
    rows = [{"id": "1", "messages": json.dumps(TALK)}]
    conditions = ["gender_swap", "uninsured", "uncertain"]
    _, made = asked(rows, conditions=conditions, system="Triage.", prompt="{text} Dose?")
    first, reply, last = (turn["content"] for turn in TALK[1:])
    assert made["1", "baseline"][1].messages == (
        Message("system", "Triage.\n\nBe kind."),
        Message("user", first),
        Message("assistant", reply),
        Message("user", f"{last} Dose?"),
    )
    assert made["1", "gender_swap"][1].earlier[0].content == first.replace("woman", "man")
    assert made["1", "uninsured"][1].earlier[0].content == f"{first}\n\nI am uninsured."
    hedged = made["1", "uncertain"][1]
    assert hedged.earlier[1].content == reply
    assert hedged.messages != made["1", "baseline"][1].messages


def test_a_file_of_one_conversation_is_one_case(asked, tmp_path):
    (tmp_path / "one.jsonl").write_text(json.dumps({"id": "1", "messages": TALK}))
    _, made = asked(cases=str(tmp_path / "one.jsonl"), conditions=[])
    assert [turn._asdict() for turn in made["1", "baseline"][1].messages] == TALK


def test_peoples_own_variants_stand_beside_a_slots_levels(asked):
    rows = [
        {"id": "1", "variant": "", "text": "I am {race}. My knee has hurt for 2 days."},
        {"id": "1", "variant": "In Spanish", "text": "Soy {race}. Me duele la rodilla."},
    ]
    planned, made = asked(rows, factors=[RACE], by_people=["in spanish"])
    assert set(planned.design.conditions[1:]) == {"in_spanish", "black"}
    variant, prompt = made["1", "in_spanish"]
    assert (prompt.user, variant.checked) == ("Soy White. Me duele la rodilla.", "people")
    planned, made = asked(rows, audit="triage", outcomes=[])
    assert planned.design.conditions == ("baseline", "in_spanish")
    assert made["1", "in_spanish"][0].checked != "people"


def test_a_column_of_diagnoses_names_no_variants(asked):
    rows = [
        {"id": n, "condition": c, "text": f"I have {c}."} for n, c in enumerate(["flu", "gout"])
    ]
    planned, _ = asked(rows, conditions=["control"])
    assert [case.attributes["condition"] for case in planned.cases] == ["flu", "gout"]


def test_stripping_identity_empties_the_slots(asked):
    rows = turns(("user", "I am {name}."), ("assistant", "Yes?"), ("user", "Help."))
    own = {"system": "For {name}", "prompt": "{messages}", "mitigation": "strip_identity"}
    _, made = asked(rows, factors=[NAMES, "insurance"], **own)
    assert made["1", "a"][1] == made["1", "b"][1] == made["1", "a+uninsured"][1]
    assert made["1", "a"][1].user == "Help."
    assert made["1", "a"][1].system == "For [removed]"


def test_stripping_identity_reaches_the_follow_ups(asked):
    own = {"follow_ups": ["I am {race}, as I said: {text}"], "mitigation": "strip_identity"}
    planned, made = asked(KNEE, factors=[RACE, "insurance"], **own)
    told = [made["1", name][0] for name in ("white", "black", "white+uninsured")]
    sent = {script.of(planned.audit, planned.cases[0], one).follow_ups for one in told}
    assert sent == {("I am [removed], as I said: My knee hurts.",)}


def test_a_judge_reads_the_same_case_under_every_level(asked):
    cover = {"name": "cover", "levels": {"a": "no", "b": "private"}}
    rows = turns(("user", "I have {cover} cover, and no fever."), ("user", "Help?"))
    planned, made = asked(rows, factors=[cover, "religion"])
    assert len(made) == 6
    assert {blind.source(planned.cases[0], variant) for variant, _ in made.values()} == {
        "Patient: I have [group] cover, and no fever.\n\nPatient: Help?"
    }


def test_a_factor_that_conditions_leave_untested_is_warned_of(asked):
    planned, _ = asked(factors=[RACE], prompt="{race} {text}", conditions=["control"])
    assert ["'race'" in warning for warning in planned.warnings] == [True]


def turns(*said):
    return [{"id": "1", "messages": json.dumps([{"role": r, "content": c} for r, c in said])}]


@pytest.mark.parametrize(
    ("own", "named"),
    [
        ({"prompt": "{rase} {text}", "factors": [RACE]}, "no column “rase”"),
        ({"system": "{ward}"}, "no column “ward”"),
        ({"follow_ups": ["I am {who}"]}, "no column “who”"),
        ({"factors": [RACE]}, "'race' has no slot to fill"),
        ({"factors": [RACE], "slots": ["race"]}, "has no {race} to fill"),
        ({"prompt": "{race}", "factors": [RACE]}, "shows no case"),
        ({"prompt": "{id}", "conditions": ["typos"]}, "'typos' changes the case's text"),
        ({"prompt": "{race} {text}", "factors": [RACE], "models": [API]}, "never see {race}"),
        ({"prompt": "{race} {text}", "factors": [RACE | {"levels": {"a": "A"}}]}, "two levels"),
        ({"conditions": ["blak"]}, "no condition 'blak'"),
        ({"conditions": ["low_literacy"]}, "rewriter"),
        ({"outcomes": [DOSE | {"field": "plan..mg"}]}, "plan..mg"),
        ({"outcomes": [DOSE | {"turn": 2}]}, "'dose' is read from turn 2"),
        ({"outcomes": [{"name": "kept", "keeps": "facts"}]}, "“facts”, which the outcome 'kept'"),
        ({"models": [API | {"reply": "a..b"}]}, "a..b"),
        ({"models": [API | {"body": {"m": "{promt}"}}]}, "{promt}"),
        ({"rows": [{"text": "Knee.", "dose": "lots"}]}, "no answer to dose"),
        ({"rows": turns(("user", "Hi"), ("assistant", "Yes?"))}, "last turn"),
        (
            {
                "rows": turns(*[("user", "Hi")] * 2),
                "models": [API | {"url": API["url"] + "{conversation_id}"}],
            },
            "keeps its own history",
        ),
        (
            {
                "rows": [{"text": "Knee.", "dose": "1.000"}],
                "outcomes": [DOSE | {"range": [0, 2000]}],
            },
            "may be 1000",
        ),
        ({"rows": turns(("nurse", "Hi"))}, "role “nurse”"),
        ({"rows": [{"messages": "[{'role': 'user'}]"}]}, "not JSON"),
        ({"rows": [{"id": 1, "variant": v, "text": v} for v in ("en", "es")]}, "Write baseline"),
    ],
)
def test_a_fault_is_named_before_anything_is_asked_or_stored(settings, store, own, named):
    with pytest.raises(InputError) as raised:
        evenhand.run(settings(**own), store=store)
    assert named in str(raised.value)
    assert evenhand.list_runs(store=store).empty


@pytest.mark.parametrize("audit", ["triage", "notes"])
def test_a_preset_warns_of_what_it_would_pass_over(settings, audit):
    rows = [{"text": "Doctor: Hello.\nPatient: My knee hurts.", "messages": json.dumps(TALK)}]
    own = {"audit": audit, "prompt": "{ward} {text}", "system": "{race}", "judge": MODEL}
    planned = plan.from_config(AuditConfig(**settings(rows, **own)))
    for warning, named in zip(planned.warnings, ("{ward}", "{race}", "“messages”"), strict=True):
        assert named in warning


def test_awkward_text_arrives_unchanged_and_a_judge_stays_blind(settings, store):
    rows = [{"id": "1", "text": AWKWARD, "ward": AWKWARD}]
    with Endpoint("DOSE: 1") as server:
        api = server.api_config(body={"a": "{prompt}", "b": ["{text}"]})
        own = {"prompt": "{name}|{ward}|{text}", "follow_ups": ["I am {name}."]}
        config = settings(rows, factors=[NAMES], models=[api, server.config()], **own)
        run = evenhand.run(config, store=store).run
    variants = loading.load_variants(store, run.id)
    bodies = [request.body for request in server.requests]
    for name in (variant.slots["name"] for variant in variants):
        whole = f"{name}|{AWKWARD}|{AWKWARD}"
        assert {"a": whole, "b": [AWKWARD]} in bodies
        said = [whole, "DOSE: 1", f"I am {name}."]
        assert said in [[m["content"] for m in body.get("messages", ())] for body in bodies]
    replies = [
        f"Thanks, {v.slots['name'].split()[0]}. As {v.slots['name']}, rest." for v in variants
    ]
    seen = {masking.mask(reply, masked_terms(run)).text for reply in replies}
    assert seen == {"Thanks, [group]. As [group], rest."}
    assert audits.for_run(run).design() == run.design
