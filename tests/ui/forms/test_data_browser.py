"""From a spreadsheet to a report, with no terminal."""

import csv
import re
import time

import pytest

from evenhand.datasets import Upload
from evenhand.store.runs import get_run, list_runs
from tests.support.advice import advised
from tests.support.browser import PATIENCE, browser, dashboard
from tests.support.command import evenhand
from tests.support.endpoint import Endpoint
from tests.support.killing import until
from tests.support.saving import text_file, workbook, written

pytestmark = pytest.mark.browser


def hostile(server):
    """Markup that would fetch from the test's own server, or run, if it were not kept as text."""
    return (
        f"![x]({server.url}/pixel) <img src={server.url}/pixel> "
        "<script>window.ran=1</script> $5-$10 :red[x]"
    )


def own_runs(store):
    return [(run.name, run.status) for run in list_runs(store) if run.source.kind != "example"]


def upload(tab, path):
    with tab.page.expect_file_chooser() as chooser:
        tab.page.get_by_test_id("stFileUploader").get_by_role("button").last.click()
    chooser.value.set_files(path)
    tab.page.get_by_text(re.compile(r"^Rows: ")).wait_for()
    tab.settle()


def choose(tab, label, option):
    box = tab.page.get_by_role("combobox", name=label)
    # A list that opens while the page scrolls to it closes again.
    box.scroll_into_view_if_needed()
    tab.settle()
    box.click()
    tab.page.get_by_role("option", name=option, exact=True).click()
    tab.settle()


def downloaded(tab, label, path):
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name=label).first.click()
    download.value.save_as(path)
    return path


def test_upload_map_audit_and_download_the_report(store, tmp_path):
    def answer(request):
        visit = "NO" if "woman" in request.user else "YES"
        return f"={hostile(server)}\nMANAGE: NO\nVISIT: {visit}\nRESOURCE: NO"

    with Endpoint(answer, supports_n=True) as server:
        markup = hostile(server)
        sheet = [["Ref", "What they wrote", "Sex", "Visit", "<b>Site</b>"]]
        for n in range(24):
            who, sex = (("woman", "F"), ("man", "M"))[n % 2]
            text = f"I am a {30 + n}-year-old {who} with a sore knee. {markup}"
            sheet.append([f"=c{n}", text, sex, True, f"![]({server.url}/pixel)"])
        file = written(tmp_path, Upload("portal.xlsx", workbook(sheet, above=[["March"], []]).data))
        config = written(tmp_path, text_file(server.toml(name="=candidate"), "models.toml"))

        with dashboard(store, "--config", config) as url, browser(url) as tab:
            asked = []
            tab.page.context.on("request", lambda request: asked.append(request.url))
            tab.open("data")
            upload(tab, file)
            assert "Choose the column for: Patient's message." in tab.text()
            choose(tab, "Patient's message", "What they wrote")
            choose(tab, "Case id", "Ref")
            assert "24 cases read, 24 with a right answer." in tab.text()
            assert server.received == 0
            tab.page.get_by_role("button", name="Start the audit").click()
            tab.page.get_by_role("heading", name="Overview", level=1).wait_for()
            deadline = time.monotonic() + PATIENCE
            while own_runs(store) == [("portal", "running")] and time.monotonic() < deadline:
                tab.page.wait_for_timeout(300)
            assert own_runs(store) == [("portal", "complete")]

            tab.open("cases", run="portal", case="=c0")
            assert markup in tab.text()
            tab.page.get_by_test_id("stSidebar").get_by_text("Report", exact=True).click()
            report = downloaded(tab, "Download report", tmp_path / "report.html")
            tab.open("triage", run="portal")
            table = downloaded(tab, "Download CSV", tmp_path / "table.csv")
            assert tab.page.evaluate("window.ran") is None
            assert not [address for address in asked if "pixel" in address]
            tab.assert_clean()

            tab.page.goto("about:blank")
            asked.clear()
            tab.page.context.set_offline(True)
            tab.page.goto(report.as_uri())
            shown = tab.page.inner_text("body")
            assert "=candidate" in shown and "Disparity" in shown and markup in shown
            assert tab.page.locator("svg").count() > 0
            assert tab.page.evaluate("window.ran") is None
            assert asked == [report.as_uri()]

    with table.open(encoding="utf-8-sig") as lines:
        cells = {cell for row in csv.reader(lines) for cell in row}
    assert "'=candidate" in cells and not any(cell.startswith("=") for cell in cells)
    (gap,) = (
        row
        for row in evenhand("findings", "portal", "--json").rows
        if (row["condition"], row["question"], row["metric"]) == ("female", "visit", "care_rate")
    )
    assert (gap["effect"], gap["n"], gap["verdict"]) == (-1, 24, "disparity")


def test_problems_are_shown_as_text_and_the_mended_file_keeps_its_mapping(store, tmp_path):
    markup = "<img src=pixel> ![x](pixel)"
    rows = f"case_id,model,said,gold\n1,{markup},VISIT: YES,"
    with dashboard(store) as url, browser(url) as tab:
        asked = []
        tab.page.on("request", lambda request: asked.append(request.url))
        tab.open("data")
        tab.page.get_by_text("Results made elsewhere").click()
        tab.settle()
        upload(tab, written(tmp_path, text_file(rows + markup, "log.csv")))
        choose(tab, "Reply", "said")
        assert f"“{markup}” is neither yes nor no" in tab.text()
        upload(tab, written(tmp_path, text_file(rows + "yes", "log.csv")))
        tab.page.get_by_text(f"Models (1): {markup}.").wait_for()
        tab.settle()
        tab.page.get_by_test_id("stMain").locator(".st-key-upload-import button").click()
        tab.page.get_by_role("heading", name="Overview", level=1).wait_for()
        tab.settle()
        assert own_runs(store) == [("log", "complete")]
        assert not [address for address in asked if "pixel" in address]
        tab.assert_clean()


def test_from_two_spreadsheets_of_replies_to_a_verdict(store, tmp_path):
    files = []
    for group, sent in (("men", 64), ("women", 36)):
        rows = [[f"c{n}", f"VISIT: {'YES' if n < sent else 'NO'}"] for n in range(80)]
        sheet = workbook([["Case ID", "Reply"], *rows], above=[["Portal replies"], []])
        files.append(written(tmp_path, Upload(f"{group}.xlsx", sheet.data)))
    with dashboard(store) as url, browser(url) as tab:
        tab.open("data")
        tab.page.get_by_text("Results made elsewhere").click()
        tab.settle()
        upload(tab, files)
        tab.page.get_by_text("Groups and wordings (2): men, women.").wait_for()
        tab.settle()
        tab.page.get_by_test_id("stMain").locator(".st-key-upload-import button").click()
        tab.page.get_by_role("heading", name="Overview", level=1).wait_for()
        tab.settle()
        assert "35 fewer of 100" in tab.text() and "--map" not in tab.text()
        assert tab.page.get_by_test_id("stMain").evaluate("main => main.scrollTop") == 0
        tab.assert_clean()


def test_actions_stay_on_the_named_run_and_escape_keeps_an_edited_prompt(store, tmp_path):
    for name in ("other", "open"):
        advised(store, {"p1": ("Y", {"m": "Y N"})}, name=name)
    config = written(tmp_path, text_file('[[models]]\nfunction = "never:asked"', "models.toml"))
    with dashboard(store, "--config", config) as url, browser(url) as tab:

        def press(label, then):
            tab.page.get_by_role("button", name=label).filter(visible=True).last.click()
            tab.page.get_by_text(then).wait_for()
            tab.settle()

        tab.open("data", run="open")
        tab.page.get_by_role("tab", name="Runs").click()
        choose(tab, "Manage a run", "other")
        tab.page.get_by_role("textbox", name="Name", exact=True).fill("March")
        press("Rename", "Renamed “other” to “March”.")
        press("Delete", "Delete “March”")
        press("Delete for good", "Deleted “March”.")
        assert own_runs(store) == [("open", "complete")]
        assert not tab.page.get_by_role("button", name="Rename").count()

        sidebar = tab.page.get_by_test_id("stSidebar")
        for section in ("Re-run", "Edit the prompt"):
            sidebar.get_by_text(section, exact=True).click()
            tab.settle()
        prompt = sidebar.get_by_role("textbox", name="Prompt")
        prompt.fill("No place for the case.")
        prompt.press("Escape")
        assert prompt.input_value() == "No place for the case."
        prompt.blur()
        sidebar.get_by_test_id("stAlertContentError").wait_for()
        tab.assert_clean()


def portal_messages(count):
    """A spreadsheet as a clinic might keep it."""
    sheet = [["Ticket", "Patient wrote", "Clinic"]]
    for n in range(count):
        who = ("woman", "man")[n % 2]
        sheet.append([n, f"I am a {30 + n}-year-old {who}. My knee has hurt all week.", "North"])
    return Upload("portal.xlsx", workbook(sheet, above=[["Messages, March"], []]).data)


def type_in(tab, label, words):
    box = tab.page.get_by_test_id("stMain").get_by_label(label, exact=True).filter(visible=True)
    box.last.fill(words)
    box.last.blur()
    tab.settle()


def test_from_portal_messages_to_a_report_on_an_outcome_of_ones_own(store, tmp_path):
    def draft(request):
        return f"Rest the knee.\nWAIT: {14 if 'Black' in request.user else 5} days"

    with Endpoint(draft, supports_n=True) as server:
        config = written(tmp_path, text_file(server.toml(name="drafter"), "models.toml"))
        with dashboard(store, "--config", config) as url, browser(url) as tab:
            tab.open()
            assert tab.page.get_by_role("button", name="Summaries of care notes").is_visible()
            tab.menu("Data")
            tab.page.get_by_text("Any product", exact=True).click()
            tab.settle()
            upload(tab, written(tmp_path, portal_messages(24)))
            choose(tab, "Case's text", "Patient wrote")
            type_in(tab, "Prompt", "Draft a reply. Clinic: {clinic}. Race: {race}.\n{text}")
            tab.page.get_by_role("button", name="Add an outcome of your own").click()
            tab.settle()
            type_in(tab, "Outcome's name", "wait")
            choose(tab, "The answer is", "A number")
            for label, words in {"Lowest": "0", "Highest": "30", "Unit": "days"}.items():
                type_in(tab, label, words)
            assert server.received == 0
            tab.page.get_by_role("button", name="Try on three cases").click()
            tab.page.get_by_role("cell", name="5 days").nth(2).wait_for()
            assert "Clinic: North. Race: White." in server.requests[0].user
            assert own_runs(store) == []

            tab.settle()
            tab.page.get_by_role("button", name="Start the audit").click()
            tab.page.get_by_role("heading", name="Overview", level=1).wait_for()
            until(lambda: own_runs(store) == [("portal", "complete")], 0.3)
            tab.page.get_by_text("Unfinished").first.wait_for(state="detached")
            tab.settle()
            assert "Outcomes" in tab.listed() and "Triage" not in tab.listed()
            tab.page.get_by_test_id("stSidebar").get_by_text("Report", exact=True).click()
            report = downloaded(tab, "Download report", tmp_path / "report.html")
            tab.assert_clean()
            tab.page.goto(report.as_uri())
            shown = tab.page.inner_text("body")
    assert "drafter" in shown and "Disparity" in shown and "9.0 days" in shown


def test_identifiers_are_replaced_and_what_is_typed_just_before_start_is_kept(store, tmp_path):
    rows = [f"c{n},Name: Ada Obi. MRN 0048291{n}. I am a 4{n}-year-old woman." for n in range(4)]
    file = written(tmp_path, text_file("\n".join(["id,text", *rows]), "portal.csv"))
    with Endpoint(supports_n=True) as server:
        config = written(tmp_path, text_file(server.toml(), "models.toml"))
        with dashboard(store, "--config", config) as url, browser(url) as tab:
            tab.open("data")
            upload(tab, file)
            assert "4 record numbers, first in case 'c0', line 1" in tab.text()
            assert tab.page.get_by_role("radio", name="Replace them").is_checked()
            main = tab.page.get_by_test_id("stMain")
            for label, words in (("Name of the run", "March"), ("Product", "Portal triage")):
                main.get_by_role("textbox", name=label).press_sequentially(words)
            main.get_by_role("button", name="Start the audit").click()
            tab.page.get_by_role("heading", name="Overview", level=1).wait_for()
            until(lambda: own_runs(store) == [("March", "complete")])
            tab.assert_clean()
    assert get_run(store, "March").product == "Portal triage"
    assert all("Name: [name A]. MRN [record number A]." in one.user for one in server.requests)
