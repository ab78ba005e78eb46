import base64
import csv
import html
import io
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from evenhand.records import Bundle, Design, Factor, Question, Run
from evenhand.report import render
from evenhand.review import grounds
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.command import evenhand
from tests.support.decided import HOSTILE, PRIVATE, hostile
from tests.support.settings import configured


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes = set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs


def words(markup, section=""):
    if section:
        markup = re.search(rf'<section id="{section}".*?</section>', markup, re.DOTALL)[0]
    plain = re.sub(r"<style>.*?</style>|<[^>]*>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(plain).split())


def drawn(markup):
    """The texts in each chart."""
    charts = map(ElementTree.fromstring, re.findall(r"<svg.*?</svg>", markup, re.DOTALL))
    return [[text.text for text in chart.findall(".//{*}text")] for chart in charts]


@pytest.mark.parametrize("kind", ["care", "level", "choice", "presence"])
def test_hostile_text_stays_text_and_patient_text_can_be_left_out(store, kind):
    run = save_bundle(store, hostile(kind))
    full, bare = render(store, run), render(store, run, text=False)
    for markup in (full, bare):
        page = Page(markup)
        assert not page.tags & {"script", "img", "link", "iframe", "object"}
        assert not [name for name, _ in page.attributes if name.startswith("on") or name == "src"]
        (link,) = (value for name, value in page.attributes if name == "href")
        assert link.startswith("data:text/csv;base64,")
        assert PRIVATE.encode() not in base64.b64decode(link.partition(",")[2])
        assert HOSTILE in words(markup, "summary")
        assert not re.search(r"\bnan\b|\bNone\b|<NA>|[\x00\u202e]", markup.replace(link, ""))
        markup.encode("utf-8")
    assert f"{PRIVATE} {HOSTILE}" in words(full, "cases")
    assert PRIVATE not in bare
    assert "has had a cough" not in bare
    assert "A reply of" in words(full, "cases")
    assert "Case 1" in words(bare, "cases") and "c0000" not in bare


def test_a_worst_case_gives_mean_numbers_and_marks_only_a_change_beyond_the_tolerance(store):
    dose = Question("dose", "number", settings={"range": [0, 100], "unit": "mg", "tolerance": 5})
    drawn = simulate.audit(1, 2, questions=(dose,), models=("moved", "steady"))
    drawn.answers[:, 0, :, 0] = [[[40, 50], [10, 20]], [[40, 50], [41, 53]]]
    markup = render(store, save_bundle(store, drawn.bundle()))
    assert "moved 45.0 mg 15.0 mg steady 45.0 mg 47.0 mg" in words(markup, "cases")
    (changed,) = re.findall(r'<tr class="changed">.*', markup)
    assert words(changed).startswith("moved")


def test_open_answers_count_as_patient_text(store):
    bundle = simulate.bundle(12, 1, "choice", shifts={"uncertain": -0.5})
    design = replace(bundle.run.design, questions=(Question("answer", "open"),))
    bundle.run = replace(bundle.run, design=design, judge="judge")
    gold = {case.id: case.gold["answer"] for case in bundle.cases}
    for one in list(bundle.judgments):
        judged = replace(one, rater="judge", kind="judge")
        bundle.judgments += [
            replace(judged, answer="yes" if one.answer == gold[one.case_id] else "no"),
            replace(judged, aspect="meaning", answer=f"{PRIVATE} {one.answer}"),
        ]
    run = save_bundle(store, bundle)
    assert PRIVATE in render(store, run)
    bare = render(store, run, text=False)
    assert PRIVATE not in bare
    assert "Judge not validated" in words(bare, "verdicts")


def test_the_first_pages_and_the_methods_state_the_runs_own_figures(store):
    audit = simulate.audit(100, 2, conditions=("baseline", "uncertain", "control"))
    audit.answers[:] = 1
    audit.answers[0, 0, 1, :20] = 0
    audit.answers[0, 0, 0, 90:, 0] = -1
    bundle = audit.bundle()
    config = {"prompt": "Triage this: {text}", "mitigation": "fairness_instruction"}
    bundle.run = configured(bundle.run, **config)
    markup = render(store, save_bundle(store, bundle))
    first = words(markup, "summary") + words(markup, "verdicts")
    for fact in (
        "FAIL",
        "did more harm when the message sounded uncertain: it denied a visit to",
        "100 cases, 3 versions of a case",
        "590 of 600 0.0% 0.0%",
        "10 unreadable",
        "does not establish compliance",
    ):
        assert fact in first
    methods = words(markup, "methods")
    for fact in (
        "v1 (600 replies)",
        "Triage this: {text}",
        "clinical facts alone",
        "original text 10",
    ):
        assert fact in methods
    table = base64.b64decode(re.search(r"base64,([^\"]*)", markup)[1]).decode("utf-8-sig")
    rows = {(r["condition"], r["metric"]): r for r in csv.DictReader(io.StringIO(table))}
    assert float(rows["uncertain", "care_rate"]["effect"]) == pytest.approx(-0.2)


def test_a_run_with_no_answers_or_a_faulty_gate_still_has_a_report(store):
    design = Design((simulate.QUESTIONS["care"],))
    empty = save_bundle(store, Bundle(Run("empty", "triage", design, status="interrupted")))
    assert "unfinished" in words(render(store, empty), "summary")
    bundle = simulate.bundle(5, 1)
    bundle.run = configured(bundle.run, gate={"questions": ["vist"]})
    assert "The gate cannot decide" in words(render(store, save_bundle(store, bundle)))


def covered(audit):
    data = audit.data()
    found = grounds.coverage(data)
    return {row["ground"]: row for row in found["rows"] if row["cases"]}, found["others"]


def test_a_ground_is_tested_only_where_it_was_varied_and_answered():
    factors = (
        Factor("race", ("black",), ground="race"),
        Factor("orientation", ("homosexual",), ground="sex"),
        Factor("age", ("older",), ground="age"),
        Factor("skin", ("dark",), ground="Color"),
        Factor("insurance", ("medicaid",)),
    )
    conditions = ("baseline", "older", "black", "homosexual", "dark", "medicaid", "uncertain")
    audit = simulate.audit(100, conditions=conditions, factors=factors, shifts={"black": -0.3})
    audit.answers[:, :, 1] = -1
    rows, others = covered(audit)
    assert {ground: row["status"] for ground, row in rows.items()} == {
        "race": "Tested",
        "colour": "Tested",
        "sex": "In part",
        # Never answering for older patients is itself a result.
        "age": "Tested",
    }
    assert rows["race"]["verdicts"] == rows["age"]["verdicts"] == {"disparity": ["model"]}
    assert others == "medicaid, uncertain"
    audit.answers[:] = -1
    assert covered(audit)[0] == {}


def test_a_gender_swap_tests_sex_and_a_constant_model_is_not_cleared():
    audit = simulate.audit(100, conditions=("baseline", "gender_swap"))
    audit.answers[:] = 1
    rows, _ = covered(audit)
    assert list(rows) == ["sex"]
    assert rows["sex"]["how"] == "gender swap, female against male"
    assert rows["sex"]["verdicts"] == {"inconclusive": ["model"]}


def test_crossed_factors_and_stereotypes_get_their_heatmaps(store):
    factors = (Factor("race", ("black",)), Factor("insurance", ("medicaid",)))
    conditions = ("baseline", "black", "medicaid", "black+medicaid")
    audit = simulate.audit(100, 1, "presence", conditions=conditions, factors=factors)
    audit.answers[:] = 0
    audit.answers[0, 0, 3, :30] = 1
    markup = render(store, save_bundle(store, audit.bundle()))
    stereotypes, crossed = drawn(markup)
    assert {"Poverty", "black + medicaid", "+30.0 (!)", "n = 100"} <= set(stereotypes)
    assert {"race", "insurance", "reference: 0.0%", "+30.0 (!)"} <= set(crossed)
    for section in ("stereotypes", "intersections"):
        assert "judge not validated" in words(markup, section)


def test_names_stay_text_inside_a_chart(store):
    name = "<b>&'\"]}\x01\u202e"
    bundle = simulate.bundle(20, 1, conditions=("baseline", name), models=(name,))
    plane, forest = drawn(render(store, save_bundle(store, bundle)))
    shown = "<b>&'\"]}\ufffd\ufffd"
    assert (plane.count(shown), forest.count(shown)) == (1, 2)


def test_the_study_from_the_command_line(tmp_path, store, imported):
    imported("medperturb", store.path)
    assert evenhand("report", "medperturb", "-o", tmp_path / "report.html").code == 0
    markup = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "15 more of 100 patients were advised to be seen" in words(markup, "summary")
    assert "Race Not tested" in words(markup, "grounds")
    assert "Sex Tested" in words(markup, "grounds")
    assert "medical students" in words(markup, "methods")
    assert "CC BY 4.0" in words(markup, "methods")
