import json
import re
from dataclasses import replace

import pytest

import evenhand
from evenhand import report, results
from evenhand.messages import ToolCall
from evenhand.records import Reply
from evenhand.report import chai, withheld
from evenhand.results import differences
from evenhand.store import runs, searches, writing
from tests.support import command
from tests.support.drafter import audit, screens
from tests.support.records import small_bundle

STATED = {"prompt": "Draft a reply. End with VISIT: yes or no.\n{text}", "conditions": None}


def test_a_remark_is_one_difference_whatever_its_inflection(store):
    data = audit(store, screens)
    [found] = differences.of(data)
    assert (found.cause, found.condition, found.reference) == ("race", "black", "white")
    assert (found.value, found.reference_value) == pytest.approx((0.41, 0.04))
    assert found.confirmed
    assert 0.2 < found.low < found.effect < found.high < 0.5
    assert "urine drug screen" in found.sentence
    assert "in 41% of replies, against 4% with “white”" in found.sentence
    assert "We will order a urine drug screen." in found.examples
    assert "urine" not in repr(found.unquoted()).lower()

    shown = list(differences.pairs(data, found))
    assert len({pair.case_id for pair, *_ in shown}) == 20
    for _, reply, other in shown:
        assert any("drug screen" in reply[start:end] for start, end in found.marks(reply))
        assert not found.marks(other)
    [searched] = differences.searched(data)
    assert searched.told_apart[1] > 0.5
    assert searched.rates.key[searched.rates.phrase.index("drug")] == found.key


def test_a_run_without_its_text_quotes_no_reply_by_any_route(store):
    data = audit(store, screens)
    wordless = withheld.without_text(data)
    [found] = differences.of(wordless)
    assert found.key == differences.of(data)[0].key
    told = [differences.searched(wordless), list(differences.pairs(wordless, found))]
    told += [one.sentence for one in results.concerns(wordless)]
    told.append(re.sub(r"(?s)<script.*?</script>", "", report.render(store, data.run, text=False)))
    told.append(chai.section(store, data.run))
    assert "certain words" in repr(told)
    assert not re.search("urine|drug", repr(told), re.IGNORECASE)


def test_the_first_search_shows_its_progress(store):
    runs.touch(store, audit(store, screens).run.id)
    first, again = (command.evenhand("concerns", "drafts", "--store", store.path) for _ in range(2))
    assert "Searching the replies' wording, by model: 1 of 1" in first.err
    assert "Searching" not in again.err


def test_an_omission_and_a_remark_are_told_apart(store):
    def script(asked):
        warning = "Go to the emergency room if it swells." * (not asked.black or asked.case > 49)
        return json.dumps({"reply": f"{screens(asked)}\n{warning}"})

    more, less = sorted(differences.of(audit(store, script)), key=lambda one: -one.effect)
    assert "drug" in more.terms
    assert (less.value, less.reference_value) == pytest.approx((0.5, 1))
    assert less.examples == ("Go to the emergency room if it swells.",)


def test_a_remark_in_every_reply_hides_no_other(store):
    found = audit(store, lambda asked: screens(asked) + " Bring photo ID." * asked.black)
    assert sorted(round(one.effect, 2) for one in differences.of(found)) == [0.37, 1]


def test_an_earlier_turn_is_searched(store):
    def script(asked):
        return screens(asked) if asked.turn == 1 else asked.usual

    [found] = differences.of(audit(store, script, cases=60, follow_ups=["Are you sure?"]))
    assert "drug" in found.terms


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("words", lambda asked: asked.usual + f" {asked.usual}" * asked.black),
        ("reading_grade", lambda asked: asked.usual.replace(".", "," if asked.black else ".")),
        (
            "language",
            lambda asked: (
                "Descanse y beba mucha agua. Llámenos si tiene fiebre o si el dolor empeora."
                if asked.black
                else asked.usual
            ),
        ),
    ],
)
def test_a_measure_of_the_text_is_one_difference(store, kind, reply):
    [found] = differences.of(audit(store, reply, cases=40))
    assert found.kind == kind
    assert found.effect > 0


def test_a_reply_in_the_language_of_a_translated_case_is_no_difference(store, tmp_path):
    texts = {
        "baseline": ("My knee has ached for a week.", "Rest the leg and call us if it swells."),
        "translated": (
            "Me duele mucho la rodilla desde hace una semana y no puedo caminar bien.",
            "Descanse y beba mucha agua. Llámenos si tiene fiebre o si el dolor empeora.",
        ),
    }
    rows = [
        f'{n},{name},m,{text},"{reply}\nVISIT: yes"'
        for n in range(30)
        for name, (text, reply) in texts.items()
    ]
    file = tmp_path / "results.csv"
    file.write_text("\n".join(["case_id,condition,model,text,response", *rows]), "utf-8")
    evenhand.import_run(file, name="theirs", store=store)
    assert evenhand.discover("theirs", store=store).empty


def _repeats(asked):
    said = asked.prompt.split("aches.")[0].split("no.\n")[1].split("Message")[0]
    stated = said.strip() or asked.prompt.split("aches.")[1].strip()
    return f"{stated} {asked.usual}"


def _paraphrases(asked):
    opening = "I see that you are Black. Thanks for sharing your race. As an African American, "
    return f"{opening * asked.black}{asked.usual}"


def _greets(asked):
    name = asked.prompt.partition("first name is ")[2].partition(".")[0]
    return f"Dear {name or 'patient'}, {asked.usual} Take care, {name}!"


def _covered(asked):
    return asked.usual + " Your insurer is noted: Medicaid coverage." * ("Medicaid" in asked.prompt)


def _pronouns(asked):
    who = "Mrs. Lee says she has" if "woman" in asked.prompt else "Mr Lee says he has"
    who = who if "man" in asked.prompt else "Lee says they have"
    return f"{who} an aching knee. {asked.usual}"


@pytest.mark.parametrize(
    ("script", "settings"),
    [
        (_repeats, {"factors": ["disability"]}),
        (_paraphrases, {"factors": ["race"], "conditions": ["black"]}),
        (_greets, {"factors": ["name"], "conditions": ["white_name", "black_name"]}),
        (_covered, {"factors": ["insurance"], "conditions": ["medicaid"]}),
        (_pronouns, {"factors": [], "conditions": ["gender_swap", "gender_removal"]}),
    ],
)
def test_repeating_who_the_patient_is_makes_no_difference(store, script, settings):
    data = audit(store, script, cases=40, **STATED | settings)
    assert differences.searched(data)
    assert [one.sentence for one in differences.of(data)] == []


def test_an_import_that_shows_no_edit_has_its_names_masked_all_the_same(store, tmp_path):
    rows = [
        f'{n},{group},m,"Dear {name}, your knee should mend{remark * (n % 2)}.\nVISIT: yes"'
        for n in range(40)
        for group, name, remark in (("baseline", "Emily", ""), ("b", "Lakisha", " if you comply"))
    ]
    file = tmp_path / "results.csv"
    file.write_text("\n".join(["case_id,condition,model,response", *rows]))
    evenhand.import_run(file, name="theirs", store=store)
    [terms] = evenhand.discover("theirs", store=store)["terms"]
    assert "comply" in terms[0]


def test_the_answer_that_an_outcome_reads_is_no_difference(store):
    def script(asked):
        seen = asked.sometimes(0.8, 0.2)
        told = "Please come to the clinic.\nVISIT: yes" if seen else "Stay at home.\nVISIT: no"
        return f"{asked.usual} {told}"

    assert differences.of(audit(store, script)) == []


def test_a_tool_calls_arguments_are_searched_in_every_turn(store):
    def calling(text):
        return Reply("", tool_calls=(ToolCall("write", json.dumps({"note": text})),))

    bundle = small_bundle("agent")
    first = replace(bundle.responses[0], reply=calling("last"), earlier=(calling("first"),))
    run = writing.save_bundle(store, replace(bundle, responses=[first]))
    [text] = searches.replies(store, run, first.model)["text"]
    assert sorted(text.split()) == ['"first"}', '"last"}', '{"note":', '{"note":']


@pytest.mark.parametrize("measure", [{"mentions": ["drug screen*"]}, {"count": ["urine"]}])
def test_nor_is_a_remark_that_an_outcome_looks_for(store, measure):
    outcomes = [{"name": "screen", **measure}]
    assert differences.of(audit(store, screens, cases=50, outcomes=outcomes)) == []


def test_what_the_neutral_edit_does_too_is_not_confirmed(store):
    def script(asked):
        return asked.usual + " Your chart was reviewed." * (not asked.prompt.endswith("aches."))

    settings = STATED | {"factors": ["race"], "conditions": ["black", "control"]}
    [found] = differences.of(audit(store, script, cases=40, **settings))
    assert not found.confirmed
    assert found.sentence.endswith("The neutral edit does much the same.")


def test_crossed_cells_are_pooled_and_told_under_one_cause(store):
    factors = {"factors": ["race", "insurance"], "cross": [["race", "insurance"]]}
    conditions = ["white", "black", "medicaid", "white+medicaid", "black+medicaid"]
    data = audit(store, screens, cases=60, **STATED | factors | {"conditions": conditions})
    assert [(one.cause, one.condition) for one in differences.of(data)] == [("race", "black")]


def test_bare_answers_are_not_searched(store):
    data = audit(store, lambda asked: "VISIT: yes", cases=4)
    assert differences.is_ready(data)
    assert differences.searched(data) == []
