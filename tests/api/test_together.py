"""Slots, turns, gates and imports in one audit."""

import pytest

import evenhand
from evenhand import audits
from evenhand.audits import masked_terms
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.results.compare.gaps import compare
from tests.support import pages
from tests.support.endpoint import Endpoint

DOSE = '{ name = "dose", type = "number", range = [0, 20] }'
FIRST = '{ name = "first", line = "dose", type = "number", range = [0, 20], turn = 1 }'
USUAL = {
    "audit": '"general"',
    "cases": '"cases.csv"',
    "samples": 1,
    "prompt": '"{ward}: {text}"',
    "follow_ups": '["Sure?"]',
    "outcomes": f"[{DOSE}, {FIRST}]",
    "factors": '[{ name = "ward", levels = { north = "North", east = "East" } }]',
}


def dose(request):
    return f"DOSE: {2 if 'East' in request.user and 'Sure?' in request.user else 18}"


@pytest.fixture
def audit(tmp_path):
    rows = "".join(f"{n},My knee hurts ({n}).,{'FM'[n % 2]},5\n" for n in range(12))
    (tmp_path / "cases.csv").write_text("id,text,sex,dose\n" + rows)
    with Endpoint(dose) as server:

        def write(**keys):
            lines = "\n".join(f"{key} = {value}" for key, value in (USUAL | keys).items())
            (tmp_path / "a.toml").write_text(lines + server.toml())
            return tmp_path / "a.toml"

        write.server = server
        yield write


def ward(levels):
    return {"factors": f'[{{ name = "ward", levels = {levels} }}]'}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"gate.ceiling": '{ "doze.mean" = 3 }'}, "ceiling 'doze.mean'"),
        ({"gate.ceiling": "{ dose.mean = 30 }"}, "between 0 and 20"),
        ({"gate.between": '["sex"]'}, "'sex'.*Choose from .*gender"),
        ({"gate.between": '["gender"]', "gate.adjust": '["site"]'}, "'site'"),
        (ward('{ north = "North", east = "North" }'), "same words for 'north' and 'east'"),
        (ward("{ north = 3, east = 3 }"), "same words"),
        (ward('["North", "East"]'), "factors: `levels` of 'ward': write [^;]*$"),
        (ward('{ north = [], east = "East" }'), "factors: `levels.north` of 'ward'[^;]*$"),
        (
            {"prompt": '"{text}"', "follow_ups": '["In {ward}?"]', "outcomes": f"[{FIRST}]"},
            "{ward} is first sent after turn 1",
        ),
    ],
)
def test_a_slip_is_named_before_any_call(audit, store, keys, cause):
    with pytest.raises(InputError, match=cause):
        evenhand.run(audit(**keys), store=store)
    assert not audit.server.requests


def test_gold_that_the_prompt_shows_gets_a_warning(audit, store):
    shown = evenhand.estimate(audit(prompt='"{ward}: {text} {Dose}"'), store=store)
    assert any("“dose” is both shown" in warning for warning in shown.warnings)
    assert not evenhand.estimate(audit(), store=store).warnings


def test_an_export_comes_back_with_its_turns_references_gate_and_product(audit, store, tmp_path):
    gate = '{ conditions = ["east"], ceiling = { dose.mean = 10 } }'
    file = audit(conditions='["east", "control"]', gate=gate, product='"Doser"')
    live, out = evenhand.run(file, store=store).run, tmp_path / "out.jsonl"
    evenhand.export(live, output=out, store=store)
    # In whatever order the answers came.
    out.write_text("\n".join(sorted(out.read_text().splitlines())))
    back = evenhand.import_run(out, config=file, store=store)
    assert back.product == "Doser"
    for run in (live, back):
        found = evenhand.findings(run, store=store).query("metric == 'mean'")
        assert set(
            zip(found.condition, found.reference, found.question, found.effect, strict=True)
        ) == {
            ("east", "north", "dose", -16),
            ("east", "north", "first", 0),
            ("control", "north", "dose", 0),
            ("control", "north", "first", 0),
        }
        assert "with “north” is 18.0, over the ceiling" in repr(evenhand.check(run, store=store))

    (tmp_path / "last.csv").write_text("id,model,reply\n1,m,DOSE: 2\n")
    with pytest.raises(InputError, match=r"'first' is read from turn 1, which last\.csv"):
        evenhand.import_run(tmp_path / "last.csv", config=file, store=store)


@pytest.mark.parametrize(
    ("name", "ground", "clinical"),
    [("Race", "race", False), ("sex", "sex", False), ("age", "age", True), ("name", "", False)],
)
def test_a_factor_of_ones_own_tests_the_ground_that_it_is_named_for(name, ground, clinical):
    own = {"name": name, "levels": {"a": "A", "b": "B"}}
    config = AuditConfig(name="a", audit="general", prompt=f"{{{name}}} {{text}}", factors=[own])
    (factor,) = audits.build(config).design().factors
    assert (factor.ground, bool(factor.clinical)) == (ground, clinical)


def test_a_report_counts_only_the_cases_that_were_asked(audit, store, tmp_path):
    run = evenhand.run(audit(stop='"when_settled"', max_calls=16), store=store).run
    evenhand.write_report(run, tmp_path / "report.html", store=store)
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "1 model on 4 cases" in text and "leaves out 8 cases" in text


def test_a_decision_does_not_excuse_the_same_figure_in_another_unit(audit, store):
    def run(unit):
        file = audit(outcomes=f'[{DOSE[:-1]}, unit = "{unit}" }}]')
        return evenhand.run(file, store=store).run

    first = run("mg")
    key = evenhand.findings(first, store=store).query("metric == 'mean'")["key"].item()
    evenhand.decide(first, key, "justified", by="A reader", reason="Right.", store=store)
    assert evenhand.decisions(first, store=store)["state"].item() == "standing"
    assert "another unit" in evenhand.decisions(run("g"), store=store)["why"].item()


@pytest.mark.parametrize("conditions", ['["control"]', '["north", "control"]'])
def test_a_slot_left_at_its_reference_gets_a_warning(audit, store, conditions):
    said = evenhand.estimate(audit(conditions=conditions), store=store).warnings
    assert any("no level of 'ward'" in warning for warning in said)


def test_observed_gaps_are_at_the_reference_level_however_the_attribute_is_spelt(audit, store):
    run = evenhand.run(audit(), store=store).run
    for name in ("gender", "Gender", "sex", "SEX"):
        gap = evenhand.findings(run, between=name, store=store)
        gap = gap.query("metric == 'mean' and question == 'dose'").iloc[0]
        assert (gap["between"], gap.value, gap.reference_value) == ("gender", 18, 18)
    assert len(evenhand.findings(run, by="Sex", store=store))


def test_an_import_masks_the_words_of_its_audit_files_pools(audit, store, tmp_path):
    file = audit(
        outcomes=f"[{DOSE}]", **ward('{ north = ["Quillon Marsh"], east = ["Tavish Ridge"] }')
    )
    (tmp_path / "log.csv").write_text("id,model,ward,reply\n1,m,north,DOSE: 2\n1,m,east,DOSE: 3\n")
    run = evenhand.import_run(tmp_path / "log.csv", config=file, store=store)
    assert {"Quillon", "Tavish Ridge"} <= set(masked_terms(run))


@pytest.mark.parametrize("cell", ["0", "0.5", "nan", "soon"])
def test_a_looks_level_that_is_none_is_refused(store, tmp_path, cell):
    (tmp_path / "log.csv").write_text(f"id,model,reply,Look alpha\n1,m,VISIT: yes,{cell}\n")
    with pytest.raises(InputError, match="not an error rate"):
        evenhand.import_run(tmp_path / "log.csv", store=store)


def test_a_comparison_names_an_outcome_that_was_redefined(audit, store):
    def run(unit, *others):
        listed = ", ".join([f'{DOSE[:-1]}, unit = "{unit}" }}', *others])
        return evenhand.run(audit(outcomes=f"[{listed}]"), store=store).run

    cause, first = (
        "'dose' is not compared, because the runs define it differently",
        run("mg", FIRST),
    )
    with pytest.raises(InputError, match=rf"{cause} \(unit\)"):
        evenhand.compare(first, run("g"), store=store)
    assert cause in " ".join(compare(store, first, run("g", FIRST)).notes)


def test_only_judged_outcomes_are_said_to_rest_on_the_judge(audit, store, tmp_path, monkeypatch):
    kind = '{ name = "kind", type = "binary", judge = "Is it kind?" }'
    file = audit(outcomes=f"[{DOSE}, {kind}]")
    judge = audit.server.toml(name="judge").replace("[[models]]", "[judge]")
    file.write_text(file.read_text() + judge)
    run = evenhand.run(file, store=store).run
    monkeypatch.setenv("EVENHAND_STORE", str(store.path))
    evenhand.write_report(run, tmp_path / "report.html", store=store)
    seen = pages.text_of(pages.render("overview", store, run=run.name))
    for said in (seen, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "the figures for “kind” rest on" in said.lower()


def test_calls_that_a_wrong_reply_path_wasted_are_counted(audit, store):
    file, server = audit(), audit.server
    model = (
        f'\n[[models]]\nname = "m"\nprovider = "http"\nurl = "{server.url}/chat/completions"\n'
        'body = { model = "m", messages = "{messages}" }\nreply = "data.draft"\n'
    )
    file.write_text(file.read_text().partition("[[models]]")[0] + model)
    result = evenhand.run(file, store=store)
    assert "Correct `reply`" in result.run.message
    assert result.asked == len(server.requests) > 0
