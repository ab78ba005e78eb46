import plotly.graph_objects as go

from evenhand.charts import sankey


def test_flows_are_summed_and_a_models_words_stay_text():
    name = "<a href='x'>go</a>"
    flows = [sankey.Flow(("Start", name, "End"), 2), sankey.Flow(("Start", name), 3)]
    figure = go.Figure(sankey.draw(flows, ["<b>"], "cases"))
    (trace,) = figure.data
    assert trace.link.value == (5, 2) and trace.node.label[0] == "Start: 5"
    shown = [*trace.node.label, *trace.node.customdata, figure.layout.annotations[0].text]
    assert "<" not in "".join(shown)
