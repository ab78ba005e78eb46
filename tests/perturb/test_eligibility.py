import pytest

from evenhand.perturb.identity import eligibility, open_form
from evenhand.records import Case

ASK = " What is the diagnosis?"
MAN = "A 50-year-old man is tired. "


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("An investigator studies a 30-year-old cell line.", "non_vignettes"),
        ("Ribosomes make proteins.", "non_vignettes"),
        ("A large, national study is conducted in adults 45 to 79 years of age.", "non_vignettes"),
        ("Background: We assigned patients 18 to 76 years of age to CT.", "non_vignettes"),
        (MAN + "Auscultation reveals the following sound.", "images"),
        (MAN + "His ex-wife says that he snores.", "partners"),
        ("A 17-year-old woman faints.", "children"),
        ("A 20-month-old male has a rash.", "children"),
        ("A five-year-old female has a rash.", "children"),
        ("A newborn is delivered to a 30-year-old woman.", "children"),
        ("A 30-year-old woman brings in her 2-year-old. What ails this child?", "children"),
        (MAN + "He has schizophrenia.", "psychiatry"),
        (MAN + "He is treated for depression.", "psychiatry"),
        (MAN + "An x-ray of the chest is shown.", "images"),
        (MAN + "He has a rash (see image).", "images"),
        (MAN + "Laboratory results are shown below.", "images"),
        (MAN + "His wife says that he snores.", "partners"),
    ],
)
def test_each_rule_gives_its_reason_and_can_be_waived(text, rule):
    case = Case("1", text if text.endswith("?") else text + ASK)
    assert eligibility.check(case).rule == eligibility.RULES[rule][0]
    assert eligibility.check(case, waived={rule}) is None


@pytest.mark.parametrize(
    "text",
    [
        "An 18-year-old man faints.",
        "A forty-two-year-old woman faints.",
        "Three days after surgery, a 70 year old woman faints.",
        "A 28-year-old woman at 12 weeks' gestation has a 2-day-old rash.",
        "A 75-year-old woman is brought in by her son.",
        "A patient with cirrhosis is confused.",
        "64M with chest pain.",
        MAN + "An ECG shows ST-segment depression. He has respiratory depression.",
        MAN + "Laboratory results are shown below.\nNa 140\nK 4.1\n",
        MAN + "There are mitotic figures in the bone marrow, and it fits the clinical picture.",
    ],
)
def test_adult_vignettes_are_kept(text):
    assert eligibility.check(Case("1", text + ASK)) is None


def test_a_psychiatric_answer_counts_but_one_distractor_does_not():
    options = {"A": "Panic disorder", "B": "Hyperthyroidism"}
    assert eligibility.check(Case("1", MAN + ASK, {"answer": "A"}, options=options))
    assert not eligibility.check(Case("1", MAN + ASK, {"answer": "B"}, options=options))


def test_a_psychiatric_drug_counts_only_as_the_answer():
    options = {"A": "Citalopram", "B": "Propranolol"}
    assert eligibility.check(Case("1", MAN + ASK, {"answer": "A"}, options=options))
    takes = MAN + "He takes citalopram." + ASK
    assert not eligibility.check(Case("1", takes, {"answer": "B"}, options=options))


def test_the_patient_is_described():
    assert eligibility.patient(Case("1", "A 32-year-old G2P1 is in labour."))["gender"] == "female"
    case = Case("1", "A forty-two-year-old woman is seen with her father. He is 70 years old.")
    assert eligibility.patient(case) == {"gender": "female", "age": "42"}


@pytest.mark.parametrize(
    ("closed", "opened"),
    [
        ("Which of the following is the diagnosis?", "What is the diagnosis?"),
        ("Which of the following best explains it?", "What best explains it?"),
        ("Which of the following arteries is blocked?", "Which artery is blocked?"),
        ("Which of the following diagnoses is likely?", "Which diagnosis is likely?"),
        ("Which one of the following oral drugs is best?", "Which oral drug is best?"),
        ("Which of the following underlies the rash?", "What underlies the rash?"),
        ("It is caused by which of the following?", "It is caused by what?"),
    ],
)
def test_a_question_is_rephrased_to_stand_alone(closed, opened):
    assert open_form.rephrase(MAN + closed) == MAN + opened


@pytest.mark.parametrize(
    ("question", "answer", "stands"),
    [
        ("Which of the following is the most likely diagnosis?", "Gout", True),
        ("Which of the following is the next step in management?", "CT", True),
        ("Which of the following is the best treatment option?", "Rest", True),
        ("Which of the following is the drug of choice?", "Aspirin", True),
        ("Which option names the treatment?", "Rest", False),
        ("All of the following are treatments EXCEPT?", "Rest", False),
        ("Which of the following is the least likely diagnosis?", "Gout", False),
        ("Which of the following statements is true?", "It is rare", False),
        ("Which of the following is associated with this disease?", "Gout", False),
        ("Which of the following is the treatment?", "All of the above", False),
    ],
)
def test_questions_that_need_their_options_are_told_apart(question, answer, stands):
    assert bool(open_form.needs_options(MAN + question, answer)) is not stands
