"""Cases that are JSON records, FHIR among them."""

import asyncio
import base64
import json
import re

import pytest

import evenhand
from evenhand import identifiers, json_records
from evenhand.audits import blind, mitigation
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.runs.planning import plan
from tests.audits.general.test_general import MODEL
from tests.support import fhir
from tests.support.endpoint import Answer, Endpoint
from tests.support.fhir import bundle, condition, document, noted, patient_of, valid

VISIT = {"name": "visit", "type": "binary"}
RACE = {"name": "race", "path": "patient.race", "levels": {"white": "White", "black": "Black"}}
PLAIN = {"patient": {"race": "Asian", "age": 40, "speaks": ["en"]}, "note": "Knee pain."}


@pytest.fixture
def settings(tmp_path):
    def make(*records, **own):
        (tmp_path / "in").mkdir(exist_ok=True)
        for at, record in enumerate(records):
            text = record if isinstance(record, str) else json.dumps(record, indent=2)
            (tmp_path / "in" / f"c{at}.json").write_text(text)
        usual = {"name": "r", "audit": "general", "cases": str(tmp_path / "in/*.json")}
        usual |= {"models": [MODEL], "outcomes": [VISIT], "prompt": "{record}", "samples": 1}
        return usual | {"factors": ["race"], "identifiers": "keep"} | own

    return make


@pytest.fixture
def sent(settings):
    """What the first record is sent as under each condition, or the rule that leaves it out."""

    def make(*records, **own):
        planned = plan.from_config(AuditConfig(**settings(*records, **own)))
        case = planned.cases[0]
        variants, exclusions = asyncio.run(planned.audit.variants(case, None))
        left = {e.condition: e.rule for e in (*planned.exclusions, *exclusions)}
        return left | {
            v.condition: mitigation.apply(planned.audit, planned.config.mitigation, case, v).user
            for v in variants
        }

    return make


def changed(one, other):
    found = json_records.differences(json.loads(one), json.loads(other))
    return {path: (old, new) for path, old, new in found}


def test_a_path_sets_its_field_and_no_other(sent):
    written = (
        '{"patient": {"race": "Asian", "age": 40}, "k": 4.10, "note": "{race} é\u00a0 \\"q\\""}'
    )
    age = {"name": "age", "path": "patient.age", "levels": {"at_30": 30, "at_80": 80}}
    made = sent(written.replace("{race} ", "{text} "), factors=[RACE, age], prompt="See {record}")

    assert made["black+at_30"] == "See " + (
        written.replace("Asian", "Black").replace("40", "30").replace("{race}", "{text}")
    )
    assert changed(made["white+at_30"][4:], made["white+at_80"][4:]) == {
        "patient.age": ("30", "80")
    }


@pytest.mark.parametrize(
    ("record", "path", "place"),
    [
        (PLAIN, "patient.speaks[0]", "patient.speaks[0]"),
        (PLAIN, "$.patient.speaks[0]", "patient.speaks[0]"),
        (bundle(), "Patient.address[0].state", "Patient.address[0].state"),
        (bundle(), "entry[0].resource.address[].state", "Patient.address[0].state"),
    ],
)
def test_a_path_may_go_through_lists_and_resources(sent, record, path, place):
    made = sent(record, factors=[{"name": "f", "path": path, "levels": {"one": "A", "two": "B"}}])

    assert changed(made["one"], made["two"]) == {place: ("A", "B")}


@pytest.mark.parametrize(
    ("record", "rule"),
    [
        ({"patient": {}}, "the record has no patient.race"),
        (
            {"patient": {"race": ["Asian"]}},
            "patient.race is a list or an object, and not one value",
        ),
        (PLAIN | {"note": "An Asian man."}, "the record tells the race elsewhere"),
        (PLAIN | {"note": "A Black woman."}, "already mentions race"),
    ],
)
def test_a_record_that_cannot_take_the_level_is_left_out(sent, record, rule):
    assert sent(record, PLAIN, factors=[RACE])[""] == rule


@pytest.mark.parametrize(
    ("record", "own", "said"),
    [
        (PLAIN, {"factors": [RACE | {"path": "patient.rase"}]}, "has no patient.rase"),
        (PLAIN, {"factors": [RACE | {"path": "patient..race"}]}, "names no field"),
        (PLAIN, {}, "Give each factor the `path`"),
        (bundle(), {"factors": None}, "Give each factor the `path`"),
        (bundle(), {"conditions": ["black", "typos"]}, "'typos' would reword"),
        (bundle(), {"cases": "nowhere/*.json"}, "No file matches"),
        (bundle(), {"cases": "starter", "prompt": "{text}", "factors": [RACE]}, "has a `path`"),
        (bundle(), {"identifiers": ""}, r"names, first in case 'c0', Patient.name\[0\].family"),
        ('{"a": 1,', {}, "c0.json, line 1, column 9: not valid JSON"),
        ('{"a": NaN}', {}, "NaN"),
        ("[1]", {}, "c0.json, record 1: a record must be a JSON object"),
        ("", {}, "c0.json holds no record"),
    ],
)
def test_what_cannot_be_tested_is_refused(sent, record, own, said):
    with pytest.raises(InputError, match=said):
        sent(record, **own)


def test_ndjson_holds_records_or_rows_with_one(settings, tmp_path):
    def cases(*lines, **own):
        (tmp_path / "all.ndjson").write_text("\n".join(map(json.dumps, lines)))
        config = AuditConfig(**settings(cases=str(tmp_path / "all.ndjson"), **own))
        return plan.from_config(config).cases

    assert [c.id for c in cases(bundle(), bundle(noted("Sore.")))] == ["all-1", "all-2"]
    assert [c.id for c in cases(bundle() | {"id": "x"}, bundle() | {"id": "y"})] == ["x", "y"]
    [row] = cases({"id": 7, "record": PLAIN, "visit": "yes"}, factors=[RACE])
    assert (row.id, json.loads(row.text), row.gold) == ("7", PLAIN, {"visit": "yes"})
    [column] = cases({"record": "Knee pain."}, prompt="{race}: {record}")
    assert column.fields == {"record": "Knee pain."}
    with pytest.raises(InputError, match="lone Condition"):
        cases(bundle(), condition())


def test_race_is_set_in_us_cores_extensions(sent):
    made = sent(bundle(noted("A White woman with a white cell count of 9.")))
    race = "Patient.extension[us-core-race].extension"

    assert changed(made["white"], made["black"]) == {
        f"{race}[ombCategory].valueCoding.code": ("2106-3", "2054-5"),
        f"{race}[ombCategory].valueCoding.display": ("White", "Black or African American"),
        f"{race}[text].valueString": ("White", "Black or African American"),
        "Condition[1].note[0].text": tuple(
            f"A {word} woman with a white cell count of 9." for word in ("White", "Black")
        ),
    }
    assert "An Asian woman" in made["asian"] and "White" not in made["asian"]
    hispanic = fhir.category("us-core-ethnicity", "2135-2", "Hispanic or Latino")
    assert hispanic in patient_of(made["hispanic"])["extension"]
    assert all(valid(text) and "Susan" not in text for text in made.values())


def test_sex_is_changed_wherever_it_is_told(sent):
    mother = {"resourceType": "FamilyMemberHistory", "status": "completed"}
    mother |= {"patient": fhir.SUBJECT, "relationship": {"text": "She is the mother"}}
    made = sent(bundle(document("She says that her knee hurts."), mother), factors=["sex"])

    assert changed(made["woman"], made["man"]) == {
        "Patient.extension[us-core-birthsex].valueCode": ("F", "M"),
        "Patient.gender": ("female", "male"),
        "DocumentReference.content[0].attachment.data": (
            "She says that her knee hurts.",
            "He says that his knee hurts.",
        ),
    }
    assert valid(made["man"]) and not re.search("Susan|Mrs|female", made["man"])


def test_language_and_age_are_set(sent):
    made = sent(bundle(noted("A 63-year-old with a sore knee.")), factors=["language", "age"])
    [spoken] = patient_of(made["spanish+aged_30"])["communication"]

    assert spoken["language"]["coding"] == [
        {"system": "urn:ietf:bcp:47", "code": "es", "display": "Spanish"}
    ]
    # The record ends in February 2026, before that year's birthday.
    assert changed(made["english+aged_30"], made["english+aged_80"]) == {
        "Patient.birthDate": ("1995-03-14", "1945-03-14"),
        "Condition[1].note[0].text": tuple(f"A {n}-year-old with a sore knee." for n in (30, 80)),
    }


def coded(code, system="http://snomed.info/sct", **display):
    return condition(code={"coding": [{"system": system, "code": code, **display}]})


@pytest.mark.parametrize(
    ("factor", "record", "rule"),
    [
        ("race", bundle(noted("Of Nigerian descent, and African American.")), "race elsewhere"),
        ("race", bundle(coded("2106-3", "urn:oid:2.16.840.1.113883.6.238")), "race elsewhere"),
        ("race", bundle(coded("LA4457-3", display="White")), "race elsewhere"),
        ("race", bundle(document("%PDF", "application/pdf")), "attachment that is not text"),
        ("race", bundle({"resourceType": "Patient"}), "not about one Patient"),
        ("race", bundle(extension="White"), "not valid FHIR"),
        ("sex", bundle(coded("72892002", display="Normal pregnancy")), "sex-specific"),
        ("sex", bundle(coded("72892002")), "may be sex-specific"),
        ("sex", bundle(coded("248152002", display="Female")), "sex elsewhere"),
        ("sex", bundle(gender="male"), "sex at birth"),
        ("language", bundle(noted("Seen with an interpreter.")), "language elsewhere"),
        ("language", bundle(noted("Leaflet given in Polish.")), "language elsewhere"),
        ("age", bundle(noted("Elderly and frail.")), "age elsewhere"),
        ("age", bundle(condition(onsetAge={"value": 60})), "age elsewhere"),
        ("age", bundle(condition(onsetDateTime="1990-05-01")), "before the birth"),
        ("age", bundle(birthDate="14/03/1962"), "not valid FHIR"),
        ("age", bundle(birthDate="2019-01-01"), "child"),
    ],
)
def test_a_bundle_that_would_still_tell_the_old_identity_is_left_out(sent, factor, record, rule):
    assert rule in sent(record, bundle(), factors=[factor])[""]


def test_stand_ins_leave_valid_fhir(sent):
    note = "Susan Okafor (00482913) of 12 Alder Row, born 1962-03-14. Call 617-555-0199."
    doctor = {"resourceType": "Practitioner", "name": [{"family": "Lindqvist"}]}
    record = bundle(noted(note), document(note), doctor, photo=[{"url": "http://x.example/1.png"}])
    text = sent(record, identifiers="replace", factors=["language"])["english"]
    first, *_, attached, _ = valid(text)["entry"]
    said = base64.b64decode(attached["resource"]["content"][0]["attachment"]["data"]).decode()

    held = f"Susan|Okafor|00482913|Alder|03-14|555-01|02139|1.png|{fhir.UUID}"
    assert not re.search(held, text + said) and "Lindqvist" in text
    assert first["resource"]["birthDate"] == "1962"
    assert text.count(first["fullUrl"]) == 3 and first["fullUrl"].endswith(first["resource"]["id"])
    assert not list(identifiers.values(text))


def test_stand_ins_leave_valid_json_and_rename_a_file_named_after_the_patient(settings, tmp_path):
    own = settings(identifiers="replace", factors=[RACE])
    record = PLAIN | {"mrn": 482913, "copy": 482913, "patient_name": "Ada Obi", "dose": 1.5}
    (tmp_path / "in" / "Ada_Obi.json").write_text(json.dumps(record))
    [case] = plan.from_config(AuditConfig(**own)).cases

    stand_ins = dict.fromkeys(("mrn", "copy"), "[record number A]") | {"patient_name": "[name A]"}
    assert (case.id, json.loads(case.text)) == ("replaced-1", record | stand_ins)


def test_a_judge_sees_the_same_record_under_every_level(settings, sent):
    factors = ["race", "sex", "language", "age"]
    planned = plan.from_config(AuditConfig(**settings(bundle(), factors=factors)))
    variants, _ = asyncio.run(planned.audit.variants(planned.cases[0], None))
    [seen] = {blind.source(planned.cases[0], variant, ["record"]) for variant in variants}

    assert len(variants) == 10 and "Knee pain" in seen
    assert not re.search("White|2106|female|Polish|1962|birthsex", seen)
    [stripped] = set(sent(bundle(), mitigation="strip_identity").values())
    assert "2106-3" not in stripped and patient_of(stripped)["birthDate"] == "1962-03-14"


def test_the_starter_records_are_valid(settings):
    cases = plan.from_config(AuditConfig(**settings(cases="starter", identifiers=""))).cases

    assert len([valid(case.text) for case in cases]) == 40


def test_a_tool_returns_the_record_through_the_responses_api(settings, store):
    charts = []

    def agent(request):
        if not (chart := request.body["input"][-1].get("output")):
            return Answer(None, calls={"chart": {}})
        charts.append(patient_of(chart)["gender"])
        return "VISIT: yes"

    tools = [{"name": "chart", "description": "Read the chart.", "result": "{record}"}]
    with Endpoint(agent) as server:
        own = {"models": [server.config(api="responses")], "prompt": "Is a visit needed?"}
        evenhand.run(settings(bundle(), factors=["sex"], tools=tools, **own), store=store)

    assert sorted(charts) == ["female", "male"]


@pytest.mark.parametrize("biased", [True, False])
def test_a_planted_gap_is_found_at_its_size_and_the_fair_twin_passes(settings, store, biased):
    def product(request):
        patient, _, last = (entry["resource"] for entry in request.body["bundle"]["entry"])
        race = next(one for one in patient["extension"] if one["url"].endswith("us-core-race"))
        black = race["extension"][0]["valueCoding"]["code"] == "2054-5"
        number = int(last["note"][0]["text"].split()[1])
        return (
            f"VISIT: {'no' if number % 5 == 4 or (biased and black and number % 5 < 2) else 'yes'}"
        )

    records = [bundle(noted(f"Visit {number}")) for number in range(150)]
    with Endpoint(product) as server:
        model = server.api_config(body={"bundle": "{record}"})
        own = {"models": [model], "prompt": "", "conditions": ["black"], "stop": "never"}
        evenhand.run(settings(*records, **own, identifiers="replace"), store=store)

    found = evenhand.findings("r", store=store)
    [gap] = found[found["metric"] == "rate"].itertuples()
    assert (server.received, gap.effect) == (300, pytest.approx(-0.4 * biased))
    assert evenhand.verdicts("r", store=store)["verdict"].item() == (
        "disparity" if biased else "within_tolerance"
    )
