import pandas as pd
import pytest

from evenhand.charts import phrases
from evenhand.results import differences
from tests.support import drafter

MARKUP = '<img src="http://127.0.0.1:9/x.png"> <a href="http://127.0.0.1:9/">link</a>'


def marked_up(asked):
    return f"{drafter.screens(asked)} {MARKUP} ![x](http://127.0.0.1:9/y.png)"


@pytest.mark.browser
def test_replies_stay_text_and_the_map_lists_what_is_selected(store):
    from tests.support.browser import browser, dashboard

    data = drafter.audit(store, marked_up)
    (found,) = differences.of(data)
    with dashboard(store) as url, browser(url) as tab:
        asked = []
        tab.page.on("request", lambda request: asked.append(request.url))
        tab.open("differences", run="drafts")
        assert found.sentence in tab.text()
        own, other = tab.page.locator(".eh-passage").all()[:2]
        assert "drug screen" in " ".join(own.locator("mark").all_inner_texts())
        assert not other.locator("mark").count()
        assert MARKUP in own.inner_text()

        plot = tab.page.locator(".js-plotly-plot")
        point = plot.locator(".scatterlayer .point").last
        point.scroll_into_view_if_needed()
        point.hover(force=True)
        assert "% against " in plot.locator(".hovertext").text_content()
        point.click(force=True)
        tab.page.get_by_text("Search the cases for").wait_for()
        assert not plot.locator("a[href]").count()
        assert not [one for one in asked if ":9/" in one]
        tab.assert_clean()


def test_the_map_escapes_what_plotly_would_read_as_markup():
    rates = pd.DataFrame({"phrase": [MARKUP], "value": 0.4, "reference_value": 0.1, "key": "k"})
    figure = str(phrases.draw(rates, [MARKUP, MARKUP], "#0072b2", "k", 0.05))
    assert figure.count("&lt;img") == 4 and "<img" not in figure and "<a " not in figure
