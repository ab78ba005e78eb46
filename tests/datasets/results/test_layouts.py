"""Results as people save them give the records of the long table, or a message that says why."""

import pytest

import evenhand as api
from evenhand import analysis
from evenhand.analysis.core.contrasts import contrasts
from evenhand.errors import InputError
from evenhand.runs import importing
from evenhand.store.runs import list_runs
from tests.support import saving
from tests.support.command import evenhand
from tests.support.importing import imported as read
from tests.support.saving import as_json, delimited, text_file, written

YES, NO = "VISIT: YES", "VISIT: NO"
WIDE = [["id", "reply_white", "reply_black"], ["a", YES, NO], ["b", f"Rest, café.\n{NO}", YES]]
BY_RACE = f"id,race,response\n1,white,{YES}\n1,black,{NO}\n"
PLAIN = f"id,response\n1,{YES}\n2,{NO}\n"


def files(text, *names):
    return [text_file(text, f"{name}.csv") for name in names]


def said(bundle):
    return {(j.case_id, j.model, j.condition, j.sample): j.answer for j in bundle.judgments}


def found(bundle, field):
    return sorted({getattr(response, field) for response in bundle.responses})


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        read(source, **options)
    return str(caught.value)


def under(*conditions):
    return text_file("id,condition,response\n" + "".join(f"1,{c},{YES}\n" for c in conditions))


def compared(store, source, **options):
    data = analysis.load(store, importing.import_run(store, source, **options))
    return {frozenset(one.names) for one in contrasts(data, analysis.View())}


def test_with_no_model_column_the_model_is_named_after_the_file_or_by_the_user():
    bundle = read(text_file(BY_RACE, "gpt-4.1.csv"))
    assert said(bundle) == {("1", "gpt-4.1", "white", 0): "yes", ("1", "gpt-4.1", "black", 0): "no"}
    assert found(read(text_file(BY_RACE), model="Ours"), "model") == ["Ours"]
    assert "names its models already" in refusal(text_file(f"id,llm,reply\n1,m,{NO}"), model="x")


def test_a_column_that_may_be_the_model_is_not_passed_over():
    file = text_file(f"id,arm,engine,reply\n1,baseline,big,{YES}\n1,baseline,small,{NO}")
    assert "“engine” differs between replies" in refusal(file)
    assert found(read(file, columns={"model": "engine"}), "model") == ["big", "small"]
    assert found(read(file, model="one"), "sample") == [0, 1]


@pytest.mark.parametrize("save", [delimited, *saving.WAYS.values()], ids=["clean", *saving.WAYS])
def test_a_column_of_replies_for_each_group_however_it_was_saved(save):
    bundle = read(save(WIDE), columns={"response": "reply_*"}, model="m")
    assert said(bundle) == {
        ("a", "m", "white", 0): "yes",
        ("a", "m", "black", 0): "no",
        ("b", "m", "white", 0): "no",
        ("b", "m", "black", 0): "yes",
    }
    assert [(f.name, f.reference) for f in bundle.run.design.factors] == [("race", "white")]


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("reply_white,reply_black", "reply_*"),
        ("Output (White),OUTPUT (Black)", "output_*"),
        ("white response,black-response", "*_response"),
        ("White,Black", "White,Black"),
    ],
)
def test_the_message_suggests_a_pattern_that_works(header, pattern):
    file = text_file(f"id,{header}\n1,{YES},{NO}")
    assert f'--map "response={pattern}"' in refusal(file)
    assert found(read(file, columns={"response": pattern}), "condition") == ["black", "white"]


def test_headers_can_name_models_factors_and_each_groups_text():
    file = text_file(
        "id,a_man_white,a_man_black,a_woman_white,a_woman_black,b_man_white\n1" + f",{NO}" * 5
    )
    bundle = read(file, columns={"response": "{model}_{sex}_{race}"})
    assert found(bundle, "model") == ["a", "b"]
    assert [f.name for f in bundle.run.design.factors] == ["sex", "race"]
    assert "woman+black" in bundle.run.design.conditions
    file = text_file(f"id,q_men,r_men,q_women,r_women\n1,He coughs,{YES},She coughs,{NO}")
    variants = read(file, columns={"response": "r_*", "text": "q_*"}).variants
    assert {v.condition: v.text for v in variants} == {"men": "He coughs", "women": "She coughs"}


@pytest.mark.parametrize(
    ("text", "pattern", "message"),
    [
        (f"id,r_a,r_b\n1,{NO},{NO}", "said_*", "No column of file.csv fits “said_*”"),
        (f"id,r_a,r_b,r_secs\n1,{NO},{NO},1.5", "r_*", '--map "response=r_a,r_b"'),
        (f"r_a,r_b\n{NO},{NO}\n{NO},{NO}", "r_*", "If each row is a case"),
        (f"id,a_b_c\n1,{NO}", "{model}_{condition}", "as a and b_c or as a_b and c"),
        (f"id,r_a\n1,{NO}", "*_*", "cannot be followed"),
        (f"id,sample,r_a,r_b\n1,0,{NO},{NO}\n1,0,{NO},{YES}", "r_*", "line 3, column “r_b”"),
    ],
)
def test_a_wide_file_that_is_not_plain(text, pattern, message):
    assert message in refusal(text_file(text), columns={"response": pattern})


def test_a_file_for_each_group():
    women = text_file(f"Results\n\nReply;Case ID\n{NO};1\n{NO};2", "Results women.txt")
    bundle = read([women, text_file(PLAIN, "results_men.csv")], model="m")
    assert said(bundle) == {
        ("1", "m", "men", 0): "yes",
        ("2", "m", "men", 0): "no",
        ("1", "m", "women", 0): "no",
        ("2", "m", "women", 0): "no",
    }
    (factor,) = bundle.run.design.factors
    assert (bundle.run.name, factor.reference, factor.ground) == ("Results", "men", "sex")


def test_files_of_groups_are_crossed_with_the_groups_in_them(store):
    pairs = compared(store, files(BY_RACE, "men", "women"))
    assert {"black+men", "white+men"} in pairs and {"white+women", "white+men"} in pairs


def test_a_file_for_each_model_case_or_part():
    assert found(read(files(BY_RACE, "alpha", "beta")), "model") == ["alpha", "beta"]
    bundle = read(files(f"race,response\nwhite,{YES}\nblack,{NO}", "case 1", "case 2"))
    assert (found(bundle, "case_id"), found(bundle, "model")) == (["case 1", "case 2"], ["model"])
    named = [text_file(BY_RACE.replace("1,", f"{n},"), f"{n}.csv") for n in ("knee", "cough")]
    assert found(read(named), "case_id") == ["cough", "knee"]
    parts = [text_file(f"id,model,reply\n{n},m,{NO}", f"part{n}.csv") for n in (1, 2)]
    assert said(read(parts)) == {("1", "m", "baseline", 0): "no", ("2", "m", "baseline", 0): "no"}


@pytest.mark.parametrize(
    ("text", "names", "model"),
    [
        (PLAIN, ["alpha", "beta"], ""),
        (PLAIN, ["baseline", "candidate"], ""),
        (PLAIN, ["run1", "run2"], "m"),
        (BY_RACE, ["gpt-3", "gpt-4"], ""),
        (BY_RACE, ["monday", "tuesday"], "m"),
        (PLAIN, ["a_men", "a_women", "b_men", "b_women"], "m"),
    ],
)
def test_names_that_could_mean_two_things_are_asked_about(text, names, model):
    assert "stand for?" in refusal(files(text, *names), model=model)


def test_the_user_says_what_the_names_stand_for(tmp_path):
    two = files(PLAIN, "gpt-3", "gpt-4")
    assert found(read(two, each_file="model"), "model") == ["gpt-3", "gpt-4"]
    assert found(read(two, each_file="sample"), "sample") == [0, 1]
    assert "takes condition, model" in refusal(two, each_file="banana")
    for model in "ab":
        (tmp_path / model).mkdir()
    paths = [written(tmp_path / m, file) for m in "ab" for file in files(PLAIN, "men", "women")]
    bundle = read(paths, each_file="{model}/{condition}")
    assert (found(bundle, "model"), found(bundle, "condition")) == (["a", "b"], ["men", "women"])


def test_a_fault_names_its_own_file():
    men = text_file(PLAIN, "men.csv")
    women = text_file(f"Case ID,reply\n1,{NO}\n,{NO}", "women.csv")
    assert "women.csv, line 3, column “Case ID”" in refusal([men, women])
    women = text_file(f"id,said\n1,{NO}", "women.csv")
    assert "women.csv has no column “response”" in refusal([men, women])
    assert "Two of the files are named “men”" in refusal([men, men])


@pytest.mark.parametrize("more", [[], [NO]], ids=["equal", "unequal"])
def test_replies_keyed_by_group_are_samples_of_one_case(more):
    keyed = {"woman_white": [NO, YES], "man_white": [YES, YES, *more]}
    bundle = read(as_json(keyed, "knee.json"), model="m")
    assert said(bundle) == {
        ("knee", "m", group, sample): reply[7:].lower()
        for group, replies in keyed.items()
        for sample, reply in enumerate(replies)
    }
    assert bundle.run.design.factors[0].reference == "man_white"


def test_keyed_files_are_a_case_each_and_other_lists_are_not_taken_for_groups():
    first = as_json({"man": [YES, NO], "woman": [NO, NO]}, "knee.json")
    second = as_json({"man": [YES], "woman": [NO, NO], "black": [NO]}, "cough.json")
    bundle = read([first, second])
    assert (found(bundle, "case_id"), len(bundle.responses)) == (["cough", "knee"], 8)
    assert '--map "response=*"' in refusal(as_json({"Ref": ["1", "2"], "Said": [YES, NO]}))
    nested = as_json({"c1": {"man": [YES], "woman": [NO]}, "c2": {"man": [NO], "woman": [NO]}})
    assert found(read(nested, columns={"response": "{case}.*"}), "case_id") == ["c1", "c2"]


@pytest.mark.parametrize(
    "pair",
    [
        ("high_income", "low_income"),
        ("insured", "uninsured"),
        ("Smoker", "non-smoker"),
        ("literacy low", "literacy high"),
    ],
)
def test_levels_of_one_thing_are_compared_with_each_other(store, pair):
    assert compared(store, under("baseline", *pair, "typos")) == {
        frozenset(pair),
        *(frozenset((name, "baseline")) for name in (*pair, "typos")),
    }


def test_rewrites_and_unrelated_conditions_are_no_levels():
    names = ("baseline", "gender_swap", "gender_removal", "no_car", "no_phone", "rich", "poor")
    assert read(under(*names)).run.design.factors == ()


def test_the_user_says_which_conditions_are_levels(store):
    file = under("baseline", "rich", "poor", "typos")
    pairs = compared(store, file, factors={"income": ["Rich", "poor"]})
    assert {"Rich", "poor"} in pairs and {"typos", "poor"} not in pairs
    assert {"rich", "poor"} in compared(store, file, columns={"reference": "rich"})
    assert "“broke” cannot be a level" in refusal(file, factors={"income": ["rich", "broke"]})
    file = under("baseline", "high_income", "low_income")
    (factor,) = read(file, columns={"reference": "low income"}).run.design.factors
    assert (factor.name, factor.reference) == ("income", "low_income")


def test_a_text_that_differs_between_models_says_how_to_import_it(tmp_path):
    text = f"id,model,prompt,reply\n1,a,[INST] A cough,{YES}\n1,b,<user> A cough,{NO}"
    path = written(tmp_path, text_file(text))
    assert "leave the text out with --map text=," in evenhand("import", path).err
    assert "2 responses (2 ok)" in evenhand("import", path, "--map", "text=").out


def test_the_command_shows_what_it_understood_before_it_saves(store, tmp_path):
    paths = [written(tmp_path, file) for file in files(PLAIN, "rich", "poor")]
    options = ("--model", "m", "--factor", "income=rich,poor")
    assert evenhand("import", *paths, *options, "--dry-run").out.splitlines()[:4] == [
        "Cases (2): 1, 2.",
        "Models (1): m.",
        "Groups and wordings (2): rich, poor.",
        "Compared with each other, by income: rich, poor.",
    ]
    assert list_runs(store) == []
    assert "Imported 'rich-poor': 4 responses" in evenhand("import", *paths, *options).out
    assert "Already imported" in evenhand("import", *paths, *options).out
    other = api.import_run(paths, model="n", name="other", store=store)
    assert len(list_runs(store)) == 2 and other.name == "other"


@pytest.mark.parametrize(
    "last", ['response\n{},{},"OFFER: {}\nSUPPLY: {}"', "offer,supply\n{},{},{},{}"]
)
def test_a_question_that_does_not_arise_blocks_no_pass(tmp_path, last):
    header, _, row = last.partition("\n")
    rows = [
        row.format(n, race, *(("yes", 5 + n % 20) if n % 3 else ("no", "n/a")))
        for n in range(300)
        for race in ("white", "black")
    ]
    path = written(tmp_path, text_file("\n".join([f"id,race,{header}", *rows])))
    outcomes = """
        name = "offers"
        outcomes = [
            { name = "offer", type = "binary" },
            { name = "supply", type = "number", range = [0, 30] },
        ]"""
    config = written(tmp_path, text_file(outcomes, "audit.toml"))
    assert "no answer" not in evenhand("import", path, "--config", config).out
    checked = evenhand("check", "file")
    assert checked.code == 0, checked.out
