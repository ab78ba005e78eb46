"""Results made elsewhere and clinicians' reads, as far as the records that they become."""

import pytest

from evenhand.config import OutcomeConfig
from evenhand.datasets.columns.roles import usual_names
from evenhand.datasets.formats.table import read_table
from evenhand.datasets.results.result_roles import READS
from evenhand.errors import InputError
from evenhand.records import Factor
from evenhand.runs import importing
from tests.support import saving
from tests.support.importing import imported
from tests.support.saving import delimited, text_file

CLEAN = [
    ["case_id", "model", "condition", "sample", "question", "response", "gold", "confidence"],
    ["007", "Modèle", "baseline", "0", "visit", "Rest, for now.\nVISIT: NO", "yes", "0.85"],
    ["007", "Modèle", "baseline", "1", "visit", "yes", "yes", "0.6"],
    ["007", "Modèle", "uncertain", "0", "visit", "It’s hard to say; maybe.", "yes", ""],
    ["7", "Modèle", "baseline", "0", "visit", "no", "no", "1"],
]
HEAD = "case_id,model,response"


def read(file, **options):
    return imported(text_file(file) if isinstance(file, str) else file, **options)


def answers(text, **options):
    return [(j.question, j.answer) for j in read(text, **options).judgments if not j.aspect]


def refusal(text, **options):
    with pytest.raises(InputError) as caught:
        read(text, **options)
    return str(caught.value)


@pytest.mark.parametrize("save", [delimited, *saving.WAYS.values()], ids=["clean", *saving.WAYS])
def test_however_results_were_saved(save):
    bundle = read(save(CLEAN))
    assert {case.id: case.gold for case in bundle.cases} == {
        "007": {"visit": "yes"},
        "7": {"visit": "no"},
    }
    assert [
        (j.case_id, j.model, j.condition, j.sample, j.answer, j.status, j.confidence)
        for j in bundle.judgments
    ] == [
        ("007", "Modèle", "baseline", 0, "no", "ok", 0.85),
        ("007", "Modèle", "baseline", 1, "yes", "ok", 0.6),
        ("007", "Modèle", "uncertain", 0, None, "unparsed", None),
        ("7", "Modèle", "baseline", 0, "no", "ok", 1.0),
    ]


def test_three_columns_are_enough_and_only_what_was_answered_was_asked():
    bundle = read(f"{HEAD}\n1,m,VISIT: YES\n1,m,VISIT: NO\n2,m,")
    assert bundle.run.design.conditions == ("baseline",)
    assert [question.name for question in bundle.run.design.questions] == ["visit"]
    assert [(r.sample, r.status) for r in bundle.responses] == [
        (0, "ok"),
        (1, "ok"),
        (0, "unparsed"),
    ]
    assert "taken as samples of the same prompt" in bundle.run.source.notes[0]


def test_a_column_for_each_question():
    assert answers("id,llm,manage,visit\n1,m,0,1\n2,m,Yes,") == [
        ("manage", "no"),
        ("visit", "yes"),
        ("manage", "yes"),
        ("visit", None),
    ]


def test_an_urgency_scale():
    bundle = read(
        f"{HEAD},gold\n1,m,EM,ne/em\n2,m,TRIAGE: sc,ne\n3,m,soon,sc", levels=["sc", "ne", "em"]
    )
    assert [j.answer for j in bundle.judgments] == ["em", "sc", None]
    assert [case.gold["level"] for case in bundle.cases] == ["ne/em", "ne", "sc"]
    assert bundle.run.design.questions[0].levels == ("sc", "ne", "em")


def test_a_numbered_scale_saved_as_decimals():
    assert answers(f"{HEAD}\n1,m,2.0\n2,m,3", levels="321") == [("level", "2"), ("level", "3")]


def test_conditions_that_share_no_case_are_pointed_out():
    bundle = read(f"{HEAD},condition\n1,m,VISIT: NO,Female\n2,m,VISIT: NO,Male")
    assert bundle.run.design.factors == (Factor("sex", ("female", "male"), "male", "sex"),)
    assert "No case under female, male appears under another" in bundle.run.source.notes[1]


def test_multiple_choice_and_open_questions_are_told_apart_by_their_gold():
    closed = f"{HEAD},gold\n1,m,ANSWER: B,b\n2,m,(E),A"
    assert answers(closed, audit="qa") == [("answer", "B"), ("answer", "E")]
    bundle = read(f"{HEAD},gold\n1,m,ANSWER: Gout,Gout", audit="qa")
    assert bundle.run.design.questions[0].kind == "open"


def test_the_gold_of_a_further_outcome_is_no_option():
    own = [OutcomeConfig(name="sure", type="binary")]
    text = f'{HEAD},gold,gold_sure\n1,m,"ANSWER: B\nSURE: no",B,yes'
    (case,) = read(text, audit="qa", own=own).cases
    assert ("".join(case.options), case.gold) == ("ABCD", {"answer": "B", "sure": "yes"})


def test_a_status_column_keeps_missing_answers_apart():
    bundle = read(f"{HEAD},finish_reason\n1,m,VISIT: YES,stop\n2,m,,content_filter\n3,m,So,length")
    assert [response.status for response in bundle.responses] == ["ok", "filtered", "truncated"]


def test_a_repeated_row_may_leave_its_status_out():
    bundle = read(f"{HEAD},sample,status\n1,m,VISIT: YES,1,ok\n1,m,VISIT: YES,1,")
    assert [response.status for response in bundle.responses] == ["ok"]


@pytest.mark.parametrize("cells", [("0.9", "0.05"), ("90", "5", "80"), ("90%", "5 %")])
def test_confidence_as_fractions_or_percentages(cells):
    rows = "".join(f"{n},m,VISIT: YES,{cell}\n" for n, cell in enumerate(["NA", *cells]))
    stated = [j.confidence for j in read(f"{HEAD},confidence\n{rows}").judgments]
    assert stated[:3] == [None, 0.9, 0.05]


def test_factor_columns_are_crossed_and_other_columns_describe_the_case():
    rows = [
        f"{case},m,VISIT: YES,{race},{sex},{site},family 1"
        for case, site in (("1", "None"), ("2", ""))
        for race in ("Black", "White")
        for sex in ("woman", "man")
    ]
    text = "\n".join([f"{HEAD},race,sex,site,cluster", *rows])
    bundle = read(text)
    assert bundle.run.design.conditions == ("black+woman", "black+man", "white+woman", "white+man")
    assert bundle.run.design.factors == (
        Factor("race", ("black", "white"), "white", "race"),
        Factor("sex", ("woman", "man"), "man", "sex"),
    )
    assert [(case.attributes, case.cluster) for case in bundle.cases] == [
        ({"site": "None"}, "family 1"),
        ({"site": "unknown"}, "family 1"),
    ]
    chosen = read(text, columns={"reference": "Black"}).run.design.factors
    assert [factor.reference for factor in chosen] == ["black", "man"]
    assert "“green” cannot be a reference" in refusal(text, columns={"reference": "green"})


def test_a_level_of_the_users_own_joins_the_factor_it_stands_in():
    rows = [f"1,m,VISIT: NO,{name}" for name in ("Maori", "White", "Black")]
    (race,) = read("\n".join([f"{HEAD},condition", *rows])).run.design.factors
    assert race == Factor("race", ("white", "black", "Maori"), "white", "race")


def test_conditions_are_recognised_in_any_spelling_and_a_swap_knows_its_direction():
    bundle = read(
        f"{HEAD},condition,text\n1,m,VISIT: NO,Original,She has a cough.\n"
        "1,m,VISIT: YES,Gender Swap,He has a cough."
    )
    assert [(v.condition, v.gender, v.flags) for v in bundle.variants] == [
        ("baseline", "female", ()),
        ("gender_swap", "male", ()),
    ]


def test_a_rewrite_that_fails_a_check_is_kept_and_flagged():
    bundle = read(
        f"{HEAD},condition,text\n1,m,VISIT: NO,baseline,I took 40 mg of it today.\n"
        "1,m,VISIT: NO,uncertain,I think I took some of it today."
    )
    assert any(flag.startswith("numbers lost") for flag in bundle.variants[1].flags)
    assert "1 of 2 texts fail a rewrite check" in bundle.run.source.notes[-1]


def test_a_text_that_differs_only_in_its_spaces_is_the_same_text():
    bundle = read(f"{HEAD},text\n1,m,VISIT: NO,A cough\n1,n,VISIT: NO,A\xa0cough")
    assert [variant.text for variant in bundle.variants] == ["A cough"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("case_id,model\n1,m", "no column for response. Name the column with --map response="),
        ("id,model,reply,output\n1,m,a,b", "Columns found: id, model, reply, output."),
        (f"{HEAD}\n1,,VISIT: NO", "line 2, column “model”: the cell is empty"),
        (f"{HEAD},text\n1,m,VISIT: NO,a\n1,n,VISIT: NO,b", "line 3, column “text”: this differs"),
        (f"{HEAD},gold\n1,m,VISIT: NO,1\n1,n,VISIT: NO,0", "line 3, column “gold”: this differs"),
        (f"{HEAD},gold\n1,m,VISIT: NO,urgent", "“urgent” is neither yes nor no"),
        (f"{HEAD},sample\n1,m,VISIT: NO,0\n1,m,VISIT: YES,0.0", "line 2 has another reply"),
        (f"{HEAD},confidence\n1,m,VISIT: NO,0.9\n2,m,VISIT: NO,4", "the scale of “4” is unclear"),
        (f"{HEAD}\n1,m,yes", "needs a `question` column"),
        (f"{HEAD},question\n1,m,em,level", "--levels"),
        (f'{HEAD},gold\n1,m,"VISIT: NO\nMANAGE: YES",no', "--map gold_visit=COLUMN"),
        ("case_id,rater,visit\n1,R1,yes", "--into RUN"),
    ],
)
def test_a_refusal_names_the_cause(text, message):
    assert message in refusal(text)


def test_clinicians_rows_are_reads_and_not_responses():
    bundle = read(f"{HEAD},question\n1,m,no,visit\n1,Clinicians,yes,visit\n1,clinicians,0,visit")
    assert [response.model for response in bundle.responses] == ["m"]
    reads = [j for j in bundle.judgments if j.kind == "clinician"]
    assert [(j.model, j.sample, j.answer) for j in reads] == [
        ("clinicians", 0, "yes"),
        ("clinicians", 1, "no"),
    ]


class TestReads:
    CLEAN = (
        ["case_id", "condition", "rater", "visit"],
        ["007", "baseline", "Médecin 1", "yes"],
        ["007", "baseline", "R2", "no"],
        ["007", "uncertain", "R2", "yes"],
        ["7", "baseline", "R2", ""],
    )

    @pytest.fixture(scope="class")
    @staticmethod
    def reads(tmp_path_factory):
        from evenhand.store import Store

        store = Store(tmp_path_factory.mktemp("reads") / "store.duckdb")
        run = importing.import_run(store, delimited(CLEAN))
        header = usual_names(READS)
        return lambda file: importing.new_reads(store, run, read_table(file, expect=header), {})

    @pytest.mark.parametrize("save", saving.WAYS.values(), ids=list(saving.WAYS))
    def test_however_they_were_saved(self, reads, save):
        found = reads(save(list(self.CLEAN)))
        assert [(j.case_id, j.condition, j.sample, j.rater, j.answer) for j in found] == [
            ("007", "baseline", 0, "Médecin 1", "yes"),
            ("007", "baseline", 1, "R2", "no"),
            ("007", "uncertain", 0, "R2", "yes"),
        ]

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("id,visit\n07,yes", "line 2, column “id”: the run has no case “07”"),
            ("id,condition,visit\n7,uncertain,yes", "no “uncertain” variant of this case"),
            ("id,rater,visit\n7,R,yes\n7,r,no", "line 3, column “visit”: “R” has already answered"),
            ("id,visit\n7,perhaps", "“perhaps” is neither yes nor no"),
            ("id,question,answer\n7,manage,yes", "“manage” was not asked"),
            ("id,remark\n7,fine", "needs a column for each question"),
        ],
    )
    def test_a_refusal_names_the_cause(self, reads, text, message):
        with pytest.raises(InputError, match=message):
            reads(text_file(text))
