"""However long or odd users' names are, every plot and display shows them as distinct text."""

import io
import pickle
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import rc_context
from matplotlib.text import Text
from sklearn.naive_bayes import GaussianNB

from lecturepkg import diagnostics, markets, maximin, plots, selection, stacking, trees
from lecturepkg._base.display import short_names

ODD = ["$\\frac{$ or $", "_a\x0bb\x00", "<script>[0, 1)", "'(" + "\n" * 40]
# They differ only in the middle, like the questions of a survey.
NAMES = [f"{odd}{'W' * 150} q{k} {'m' * 150}" for k, odd in enumerate(["", "", *ODD])]


def subjects():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 6)), columns=NAMES)
    y = X.sum(axis=1)
    stumps = [diagnostics.Stump(name, 0, -1, 1) for name in NAMES]
    three = NAMES[1:4]
    text = X.assign(**{NAMES[2]: NAMES * 10})
    tree = trees.TreeClassifier(random_state=0).fit(text, rng.choice(three, len(X)))
    return {
        "X": X,
        "explanation": diagnostics.explain(tree, text),
        "parts": diagnostics.decompose_margins(stumps, X, np.where(y > 0, 1, -1)),
        "effects": diagnostics.margin_effects(stumps, X, np.where(y > 0, 1, -1)),
        "selector": selection.StabilitySelection(q=3, threshold=1, n_pairs=2, random_state=0).fit(
            X, X @ [9, 0, 9, 0, 0, 9]
        ),
        "market": markets.equilibrium(pd.DataFrame(0.1 + 0.7 * np.eye(3), NAMES[3:], three)),
        "effect": maximin.maximin_effect(pd.DataFrame(rng.random((6, 2)), NAMES, NAMES[:2])),
        "bound": diagnostics.breiman_bound_from_votes([[0, 1, 1, 1], [1, 0, 1, 1]], [1] * 4),
    }


@pytest.fixture(scope="module")
def made():
    return subjects()


def square():
    return pd.DataFrame(1 + np.eye(6), pd.Index(NAMES, name=NAMES[2]), NAMES)


PLOTS = {
    "margin_distribution": lambda s: [dict.fromkeys(NAMES, (0.1, 0.5))],
    "weight_against_share": lambda s: [s["parts"]],
    "share_intervals": lambda s: [pd.DataFrame({"share": 0.1, "std_error": 0.1}, NAMES)],
    "instance_margin": lambda s: [s["parts"], 0],
    "feature_shape": lambda s: [s["parts"], s["X"], NAMES[2]],
    "margin_shift": lambda s: [s["effects"], NAMES[2]],
    "contribution_by_band": lambda s: [s["effects"]],
    "row_explanation": lambda s: [s["explanation"]],
    "explanation_overview": lambda s: [s["explanation"]],
    "feature_dependence": lambda s: [s["explanation"], NAMES[2]],
    "selection_scores": lambda s: [s["selector"]],
    "cluster_scores": lambda s: [s["selector"]],
    "stability_path": lambda s: [s["selector"]],
    "market_simplex": lambda s: [s["market"]],
    "wealth_history": lambda s: [square()],
    "regret_history": lambda s: [markets.run_market(square() / 3, [0, 1] * 3)],
    "weight_history": lambda s: [stacking.combine_forecasts(square(), range(6))],
    "maximin_hull": lambda s: [s["effect"]],
    "explained_variance_by_group": lambda s: [square()],
    "strength_correlation": lambda s: [
        {name: replace(s["bound"], strength=k / 9) for k, name in enumerate(NAMES, 1)}
    ],
}


@pytest.mark.parametrize("name", PLOTS)
def test_names_stay_in_the_figure_and_leave_room_for_the_data(made, name):
    ax = getattr(plots, name)(*PLOTS[name](made))
    figure = ax.figure
    figure.draw_without_rendering()
    cut = [text for text in figure.findobj(Text) if "…" in text.get_text()]
    assert cut
    for text in cut:
        assert all(map(figure.bbox.padded(1).fully_contains, *text.get_window_extent().corners().T))
    room = ax.get_position(original=True)
    assert min(room.width, room.height) > 0.25
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture := io.BytesIO(), format="svg")
    ElementTree.fromstring(picture.getvalue())


def test_an_ordinary_name_is_left_whole():
    name = "marital_status_Married-civ-spouse"
    ax = plots.share_intervals(pd.DataFrame({"share": 1.0, "std_error": 0.1}, [name]))
    assert ax.get_yticklabels()[0].get_text() == name


@pytest.mark.parametrize("name", ["parts", "market", "effect"])
def test_a_result_shows_names_as_short_text(made, name):
    result = made[name]
    before = pickle.dumps(result.summary())
    page = ElementTree.fromstring(f"<div>{result._repr_html_().replace('&nbsp;', ' ')}</div>")
    headings = [cell.text for cell in page.iter("th") if "…" in (cell.text or "")]
    assert len(set(headings)) == len(headings) >= 6
    assert max(map(len, headings)) <= 65
    assert page.find(".//script") is None
    assert max(map(len, repr(result).splitlines())) < 300
    assert pickle.dumps(result.summary()) == before


def test_a_market_of_oddly_named_players_displays():
    names = ["bin [0, 1)", "<script>alert(1)</script>", "it's (a", "*"]
    market = markets.MarketClassifier([(name, GaussianNB()) for name in names], update=None)
    for model in (market, market.fit([[0], [1], [2], [3]], [0, 0, 1, 1])):
        page = model._repr_html_()
        assert "bin [0, 1)" in page
        assert "<script>alert" not in page


@given(st.lists(st.text("ab…", max_size=30), unique=True), st.integers(4, 12))
def test_shortened_names_are_distinct_and_short_ones_unchanged(names, width):
    short = short_names(names, lambda text: len(text) <= width)
    assert len(set(short)) == len(names)
    for name, text in zip(names, short, strict=True):
        assert len(text.split(" ")[0]) <= width
        assert text == name or len(name) > width or "…" in name
