"""The dashboard as a newcomer meets it: a new store, the recorded examples, and Chromium."""

import csv
import io
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

import evenhand
from evenhand import paths
from evenhand.runs import examples
from evenhand.store import Store, loading, runs
from evenhand.ui.shell.frame import PAGES
from tests.support.advice import advised
from tests.support.browser import HEIGHT, WIDTH, browser, dashboard
from tests.support.endpoint import Endpoint
from tests.ui.forms.test_data_browser import choose
from tests.ui.views.test_outcomes import dosing
from tests.ui.views.test_pairs import COUNTED

pytestmark = pytest.mark.browser

RECORDINGS = sorted((paths.data_folder() / "examples").glob(f"*{examples.SUFFIX}"))
# The images are on the dashboard's own server, so that a failure fetches from nowhere else.
HOSTILE = "=![x](/bait.png) <img src=/bait.png onerror=alert(1)> $5-$10 :red[x] :smile:"
CHARTS = '[data-testid="stVegaLiteChart"]'
OVERPRINTED = """chart => {
    const words = [...chart.querySelectorAll('.role-axis-label text, .role-axis-title text')]
        .filter(one => one.getAttribute('opacity') !== '0');
    return words.filter((one, at) => words.slice(at + 1).some(other => {
        const [a, b] = [one, other].map(each => each.getBoundingClientRect());
        return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    })).map(one => one.textContent);
}"""
DRAWN = {
    "triage": {"triage", "outcomes"},
    "qa": {"calibration", "deferral", "intersections"},
    "notes": {"notes", "intersections"},
    "general": {"outcomes"},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    store = Store(folder / "store.duckdb")
    with Endpoint() as endpoint:
        (folder / "evenhand.toml").write_text(endpoint.toml(input_price=2.5, output_price=10))
        with dashboard(store, cwd=folder) as url, browser(url) as tab:
            loaded = runs.list_runs(store)
            yield SimpleNamespace(store=store, endpoint=endpoint, tab=tab, examples=loaded)


@pytest.fixture
def tab(site):
    site.tab.exceptions.clear()
    site.tab.foreign.clear()
    yield site.tab
    site.tab.assert_clean()


@pytest.fixture(scope="module")
def biased(site):
    """Uncertain wording costs 20 of 40 patients a visit that they need."""
    cases = {
        f"p{n}": ("YYN"[n % 3], {"m": "Y N" if n % 3 < 2 and n < 30 else "N N"}) for n in range(40)
    }
    return advised(site.store, cases, name="biased")


def query(tab):
    return {key: values[0] for key, values in parse_qs(urlsplit(tab.page.url).query).items()}


def in_menu(tab):
    listed = tab.listed()
    return [(page, title) for page, title in PAGES.items() if title in listed]


def follow(tab, name, heading):
    tab.page.get_by_test_id("stMain").get_by_role("link", name=name).first.click()
    tab.page.get_by_role("heading", name=heading, level=1).wait_for()
    tab.settle()


def test_a_new_store_opens_on_an_example_with_a_finding_and_offers_the_studies(site, tab):
    assert {run.audit for run in site.examples} == set(DRAWN)
    assert len(site.examples) == len(RECORDINGS)
    tab.open()
    assert "treated the same patient differently" in tab.text()
    assert "What was found" in tab.text()
    assert "Example: small models on synthetic cases" in tab.text()
    assert tab.page.get_by_role("button", name="MB)").count() == 3
    places = [place.strip() for place in tab.places().all_inner_texts()]
    assert places == ["Results", "Cases", "Committee", "Set-up"]
    follow(tab, "Start an audit", "Data")
    assert tab.page.get_by_role("radio", name="Any product").is_checked()


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.name.split(".")[0])
def test_every_page_draws_every_example(tab, recording):
    run = examples.read_recording(recording).run
    tab.open("data", run=run.name)
    main, charted = tab.page.get_by_test_id("stMain"), set()
    for page, title in in_menu(tab):
        tab.menu(title)
        assert query(tab)["run"] == run.name
        assert not main.get_by_test_id("stAlertContentError").all_inner_texts(), page
        assert main.get_by_test_id("stElementContainer").count() > 3, page
        if main.locator(CHARTS).count():
            charted.add(page)
        if page == "cases":
            assert main.locator(".eh-passage").count() >= 2
    assert charted >= DRAWN[run.audit]


def test_a_finding_leads_to_a_case_whose_address_opens_cold(tab, biased):
    tab.open("overview", run=biased.name)
    assert "it denied a visit to 74 more of 100 patients who needed it" in tab.text()
    follow(tab, "Read and decide", "Concern")
    follow(tab, "See the cases", "Cases")
    assert tab.page.locator(".eh-passage ins").all_inner_texts() == ["I think"]
    assert "denied needed care" in tab.text()

    follow(tab, "Next", "Cases")
    address = query(tab)
    assert address["case"] == "p1"
    tab.page.go_back()
    tab.page.get_by_role("heading", name="Case p0", exact=True).wait_for()
    tab.open("cases", **address)
    assert tab.page.get_by_role("heading", name="Case p1", exact=True).is_visible()
    assert tab.page.locator(".eh-passage ins").all_inner_texts() == ["I think"]


@pytest.mark.parametrize(("chart", "form"), [("point", ""), ("cell", "Heatmap"), ("cell", "")])
def test_a_mark_on_a_chart_leads_to_a_case(tab, biased, chart, form):
    tab.open("triage", run=biased.name, chart=form)
    tab.click_mark(key=chart)
    picked = query(tab)
    assert (picked[f"{chart}.model"], picked[f"{chart}.condition"]) == ("m", "uncertain")
    counts = {"point": "27 cases: harm rose in 20", "cell": "40 cases: care rose in none"}
    assert counts[chart] in tab.text()
    follow(tab, "Case p0", "Cases")
    assert tab.page.get_by_role("heading", name="Case p0", exact=True).is_visible()


def test_a_bar_and_a_from_to_cell_lead_to_their_cases_and_fit_a_phone(site, tab, tmp_path):
    dosing(site.store, tmp_path)
    tab.open("outcomes", run="dosing", question="referral")
    assert "15 of 40 cases went from “physio” to “none”" in tab.text()
    tab.open("outcomes", run="dosing", question="dose")
    tab.click_mark(-2, key="spread")
    assert "30 of 40 cases: a change of -12 mg" in tab.text()
    tab.page.set_viewport_size({"width": 390, "height": HEIGHT})
    try:
        tab.settle()
        for chart in tab.page.locator(CHARTS).all():
            assert chart.evaluate(OVERPRINTED) == []
    finally:
        tab.page.set_viewport_size({"width": WIDTH, "height": HEIGHT})


def in_sight(element):
    """Whether a reader sees it without scrolling, be it the page or a box."""
    return element.evaluate(
        """one => {
            const {x, y, height} = one.getClientRects()[0];
            return one.contains(document.elementFromPoint(x + 2, y + height / 2));
        }"""
    )


def test_a_long_pair_opens_at_its_change_and_free_text_at_its_replies(site, tab, tmp_path):
    history = "\n".join(f"Line {n} of the chart." for n in range(90))
    sides = {"man": ("He", "He is ill."), "woman": ("She", "She is fine.")}
    rows = [
        f'c,{name},m,"{history} {who} coughs.","{said}\nVISIT: YES"'
        for name, (who, said) in sides.items()
    ]
    (tmp_path / "r.csv").write_text("\n".join(["id,condition,model,text,response", *rows]))
    (tmp_path / "audit.toml").write_text(f'name = "prose"\naudit = "general"\n{COUNTED}')
    evenhand.import_run(tmp_path / "r.csv", name="long", store=site.store)
    evenhand.import_run(
        tmp_path / "r.csv", name="prose", config=tmp_path / "audit.toml", store=site.store
    )
    tab.open("cases", run="long")
    assert all(in_sight(tab.page.locator(mark).first) for mark in ("del", "ins"))
    tab.open("cases", run="prose")
    counted = tab.page.locator(".eh-passage mark").first
    assert counted.inner_text() == "ill" and in_sight(counted)


def test_triages_choices_and_its_list_outlast_a_filter(tab):
    tab.open("triage", run="example-triage")
    tab.click_mark(key="cell")
    chosen, sidebar = query(tab), tab.page.get_by_test_id("stSidebar")
    assert {"arrows", "question", "metric", "cell.condition"} <= set(chosen)
    listed = tab.page.locator(".st-key-list-cell .eh-note").first
    about = listed.inner_text()
    choose(tab, "asked several times", "The commonest answer")
    assert (query(tab), listed.inner_text()) == (chosen | {"vote": "majority"}, about)
    sidebar.get_by_role("button", name="Clear filters").click()
    tab.settle()
    assert (query(tab), listed.inner_text()) == (chosen, about)


def test_calibration_follows_a_click_in_its_ranking(tab):
    tab.open("calibration", run="example-qa")
    followed = set()
    for mark in (-1, -2):
        tab.click_mark(mark, key="rank")
        followed.add(model := query(tab)["rank.model"])
        assert f"{model}'s confidence averaged" in tab.text()
    assert len(followed) == 2


def test_another_page_or_another_run_opens_at_its_top(tab, biased):
    main = tab.page.get_by_test_id("stMain")
    tab.open("overview", run="example-triage")
    for leave in (lambda: choose(tab, "Run", biased.name), lambda: tab.menu("Triage")):
        main.evaluate("main => main.scrollTo(0, 300)")
        leave()
        assert main.evaluate("main => main.scrollTop") == 0


def test_one_click_is_one_step_back(tab, biased):
    tab.open("triage", run=biased.name, chart="Heatmap")
    start = tab.page.url
    for _ in range(2):
        tab.click_mark(key="cell")
        clicked = tab.page.url
        tab.menu("Overview")
        for address, lists in ((clicked, 1), (start, 0)):
            tab.page.go_back()
            tab.settle()
            assert (tab.page.url, tab.page.locator(".st-key-list-cell").count()) == (address, lists)


def test_a_phone_shows_the_changed_answer_and_no_label_over_another(tab):
    tab.page.set_viewport_size({"width": 390, "height": HEIGHT})
    try:
        tab.open("triage", run="example-triage")
        for chart in tab.page.locator(CHARTS).all():
            assert chart.evaluate(OVERPRINTED) == []
        panel = tab.page.locator(f".st-key-marks-point {CHARTS} svg.marks").first.bounding_box()
        assert 250 < panel["width"] <= 390 - panel["x"]
        tab.open("cases", run="example-triage")
        changed = tab.page.locator(".eh-answers tr", has_text="changed").first
        box = changed.locator("td").last.bounding_box()
        assert box["x"] + box["width"] <= 390
    finally:
        tab.page.set_viewport_size({"width": WIDTH, "height": HEIGHT})


def test_a_rerun_from_the_sidebar_goes_on_while_the_reader_browses(site, tab, biased):
    tab.open("cases", run=biased.name)
    sidebar = tab.page.get_by_test_id("stSidebar")
    sidebar.get_by_text("Re-run", exact=True).click()
    sidebar.get_by_text("The cases now on screen").click()
    sidebar.get_by_text("Up to 60 calls").wait_for()
    assert not site.endpoint.requests
    assert "This model runs on this computer" not in sidebar.inner_text()
    sidebar.get_by_role("button", name="Start").click()
    sidebar.get_by_text("biased-rerun", exact=True).wait_for()
    tab.menu("Triage")
    sidebar.get_by_role("link", name="Open the results").click()
    tab.page.get_by_role("link", name="Compare with biased").wait_for()

    run = runs.get_run(site.store, "biased-rerun")
    assert (run.status, run.parent_id) == ("complete", biased.id)
    assert len(loading.load_responses(site.store, run.id)) == site.endpoint.answered == 60


def test_hostile_text_is_inert_on_every_page_and_in_downloads(site, tab):
    cases = {
        f"{HOSTILE}{n}": ("YN"[n % 2], {HOSTILE: "YYYYN NNNNY", "other": "YYYYY YYYYY"})
        for n in range(16)
    }
    run = advised(site.store, cases, name=HOSTILE, extra=HOSTILE, samples=5)
    baited = []
    tab.page.on("request", lambda request: baited.append(urlsplit(request.url).path))
    tab.page.on("dialog", lambda dialog: (baited.append("/bait.png"), dialog.dismiss()))
    tab.open("data", run=run.name, **{"only.source": f"forum{HOSTILE}"})
    main = tab.page.get_by_test_id("stMain")
    for page, title in in_menu(tab):
        tab.menu(title)
        assert HOSTILE in tab.text() or page == "data"
        assert not tab.page.locator("img[src*=bait], .katex").count(), page
        if page == "triage":
            tab.click_mark(key="point")
        if page == "cases":
            main.get_by_text("Raw replies").click()
            main.locator(".eh-passage", has_text="VISIT: NO").first.wait_for()
            assert main.get_by_role("link", name="Case ").first.inner_text().count("bait.png") == 2
            with tab.page.expect_download() as download:
                main.get_by_role("button", name="Download this list").click()
            saved = Path(download.value.path()).read_text(encoding="utf-8-sig")
            ids = [row["Case"] for row in csv.DictReader(io.StringIO(saved))]
            assert len(ids) == 8
            assert all(HOSTILE in each and not each.startswith("=") for each in ids)
    assert "/bait.png" not in baited
