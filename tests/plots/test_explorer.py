"""The figures to explore, moved in a browser by pointer, by touch and by keyboard."""

import itertools
import re

import numpy as np
import pytest

from lecturepkg import markets, plots
from lecturepkg.plots._explorer import DESCRIPTIONS, FOLDER
from tests.plots import explorer_oracles

# The figure on margins shows one row, and no shares of a mean margin.
pytestmark = pytest.mark.filterwarnings("ignore:The mean margin is")

DESKTOP = {"viewport": {"width": 800, "height": 1000}}
PHONE = {"viewport": {"width": 375, "height": 1400}, "has_touch": True, "is_mobile": True}
SNAPSHOT = """figure => {
  const all = (selector) => [...figure.shadowRoot.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  const words = all("text").filter((text) => text.textContent);
  const isCut = (text) => box(text).right > box(text.ownerSVGElement).right + 1
    || box(text).left < box(text.ownerSVGElement).left - 1;
  const things = [...words, ...all(".knob")];
  const isCovered = (text) => things.some((other) => other !== text && meet(box(other), box(text)));
  return {
    state: figure.state,
    numbers: all("[data-number]").map((e) => [e.dataset.number, e.dataset.value, e.textContent]),
    said: all(".one-of > :not(.unseen)").map((e) => e.textContent).join(" "),
    untidy: words.filter((text) => isCut(text) || isCovered(text)).map((text) => text.textContent),
    size: [box(figure).height, document.documentElement.scrollWidth],
    markup: figure.shadowRoot.querySelector("section").innerHTML,
  };
}"""


class Figure:
    """An open figure. After each move its numbers must be right, and nothing jump or overlap."""

    def __init__(self, page, name):
        self.page, self.oracle = page, getattr(explorer_oracles, name)
        self.element = page.locator(".lecturepkg-explorer > :first-child")
        self.size = self.element.evaluate(SNAPSHOT)["size"]
        self.check()

    def check(self):
        seen = self.element.evaluate(SNAPSHOT)
        self.state, self.said = seen["state"], seen["said"]
        expected = self.oracle(self.state)
        assert {name for name, *_ in seen["numbers"]} == set(expected)
        for name, value, text in seen["numbers"]:
            if expected[name] is None or np.isinf(expected[name]):
                assert value == "null" and re.fullmatch("[a-z ]+", text), (name, self.state)
            else:
                assert float(value) == pytest.approx(expected[name], abs=1e-6), (name, self.state)
                assert float(text.replace("−", "-")) == pytest.approx(float(value), abs=0.0051)
        assert (seen["size"], seen["untidy"]) == (self.size, []), self.state
        assert not re.search("NaN|Infinity|undefined", seen["markup"])

    def control(self, name):
        labelled = self.page.get_by_label(name, exact=True)
        return labelled.or_(self.page.get_by_role("button", name=name, exact=True))

    def press(self, name, *keys):
        self.control(name).first.focus()
        for key in keys or ["Enter"]:
            self.page.keyboard.press(key)
        self.check()

    def drag(self, knob, dx, dy, *, by_touch):
        box = knob.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if by_touch:
            session = self.page.context.new_cdp_session(self.page)
            path = [("Start", 0), ("Move", 0.5), ("Move", 1), ("End", None)]
            for kind, along in path:
                points = [] if along is None else [{"x": x + along * dx, "y": y + along * dy}]
                event = {"type": f"touch{kind}", "touchPoints": points}
                session.send("Input.dispatchTouchEvent", event)
        else:
            self.page.mouse.move(x, y)
            self.page.mouse.down()
            self.page.mouse.move(x + dx, y + dy)
            self.page.mouse.up()
        self.check()
        moved = knob.bounding_box()
        return moved["x"] - box["x"], moved["y"] - box["y"]


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a figure from disk, with no network."""
    faults, contexts = [], []

    def open_figure(name, device=DESKTOP):
        plots.explore(name).save(tmp_path / "figure.html")
        contexts.append(browser.new_context(offline=True, **device))
        contexts[-1].on("weberror", lambda error: faults.append(error.error))
        page = contexts[-1].new_page()
        page.goto((tmp_path / "figure.html").as_uri())
        return Figure(page, name) if device.get("java_script_enabled", True) else page

    yield open_figure
    for context in contexts:
        context.close()
    assert faults == []


@pytest.mark.browser
@pytest.mark.parametrize("by_touch", [False, True])
@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_every_control_answers_the_pointer(opened, name, by_touch):
    figure = opened(name, PHONE if by_touch else DESKTOP)
    start = figure.state
    knobs = figure.page.locator(".knob").all()
    for knob in knobs:
        dx = -30 if float(knob.get_attribute("aria-valuenow")) > 0.4 else 30
        followed = figure.drag(knob, dx, 0, by_touch=by_touch)
        assert followed == pytest.approx((dx, 0), abs=4)
    for knob, far in itertools.product(knobs, [(-350, 350), (350, -350)]):
        figure.drag(knob, *far, by_touch=by_touch)
    for control in figure.page.locator(".panels :is(button, input)").all():
        (control.tap if by_touch else control.click)(force=True)
        figure.check()
    assert figure.state != start
    figure.control("Reset").click()
    figure.check()
    assert figure.state == start and "Solved" not in figure.said


@pytest.mark.browser
def test_the_grid_of_votes_by_keyboard(opened):
    figure = opened("vote_grid")

    def set_row(b, votes):
        for i, vote in enumerate(votes):
            if figure.state["votes"][b][i] != vote:
                figure.press(f"{'−' if vote > 0 else '+'}1: tree {b + 1}, row {i + 1}", "Space")

    for b, votes in enumerate([[1] * 5, [1] * 5, [1, 1, -1, -1, -1]]):
        set_row(b, votes)
    assert "vacuous:" in figure.said and "Solved" in figure.said
    set_row(2, [-1] * 5)
    assert "no correlation" in figure.said
    set_row(1, [-1] * 5)
    assert "bound does not exist" in figure.said


@pytest.mark.browser
def test_the_weak_learner_by_keyboard(opened):
    figure = opened("weak_learner")

    def place(cut, side):
        figure.press("The stump’s cut", "Home", *["ArrowRight"] * int(cut))
        if figure.state["side"] != side:
            figure.press("Swap sides")

    for stump in itertools.islice(itertools.cycle([(7.5, 1), (2.5, -1), (0.5, 1)]), 8):
        place(*stump)
        figure.press("Keep this stump")
        assert "no better than chance" in figure.said or "last round" in figure.said
    assert len(figure.state["kept"]) == 7 and "Solved" in figure.said
    figure.press("Undo")
    assert (figure.state["cut"], len(figure.state["kept"])) == (7.5, 6)


@pytest.mark.browser
def test_the_margin_by_feature_by_keyboard(opened):
    figure = opened("feature_margins")
    stump = "Threshold and weight of stump {}".format
    figure.press(stump(3), *["Shift+ArrowUp"] * 4)
    figure.press(stump(2), *["Shift+ArrowDown"] * 4)
    assert "Solved" in figure.said
    for t in (2, 4):
        figure.press(stump(t), *["Shift+ArrowDown"] * 3)
    assert "no conditional margin" in figure.said
    for t in (1, 3):
        figure.press(stump(t), *["Shift+ArrowDown"] * 9)
    assert "no vote and no margin" in figure.said


@pytest.mark.browser
def test_the_auctioneer_clears_the_market_where_the_package_does(opened):
    figure = opened("auctioneer")

    def clear():
        price = markets.equilibrium(*explorer_oracles.market_of(figure.state)).prices[0]
        fives, ones = divmod(round((price - 0.02) / 0.005), 5)
        figure.press("The price of sun", "Home")
        assert "too cheap" in figure.said
        figure.press("The price of sun", *["Shift+ArrowRight"] * fives, *["ArrowRight"] * ones, "a")

    clear()
    assert "at the mixture" in figure.said and figure.state["price"] == 0.7
    figure.press("Player 1’s wealth", "End")
    figure.press("Player 2’s wealth", "Home")
    clear()
    assert "Solved" in figure.said
    figure.press("Exponential")
    clear()
    assert "no formula" in figure.said
    figure.control("Exponential").last.press("Enter")
    figure.press("Player 2’s belief in sun", "Home")
    clear()
    assert "at the product" in figure.said


@pytest.mark.browser
def test_the_hull_by_keyboard(opened):
    figure = opened("maximin_hull")
    assert "worse than predicting 0" in figure.said
    figure.press("The effect in group 1", "End", *["Shift+ArrowUp"] * 8)
    figure.press("The effect in group 2", "End")
    figure.press("The effect in group 3", "End")
    assert "harms no group" in figure.said  # all three are at one point
    figure.press("The effect in group 2", "Home", *["Shift+ArrowDown"] * 16)
    assert "effect is 0" in figure.said and "Solved" in figure.said  # on a line through the origin
    figure.press("The effect in group 3", "ArrowUp")
    figure.press("The effect in group 1", "ArrowDown")
    assert "effect is 0" in figure.said


@pytest.mark.browser
def test_paper_and_a_page_without_scripts_get_the_still_picture(opened):
    assert opened("auctioneer", {"java_script_enabled": False}).get_by_role("img").is_visible()
    page = opened("auctioneer").page
    assert not page.locator("img").is_visible()
    page.emulate_media(media="print")
    assert page.locator("img").is_visible() and not page.locator("section").is_visible()


def test_the_scripts_are_small_and_an_unknown_name_is_refused():
    sources = [entry for entry in FOLDER.iterdir() if entry.name.endswith((".js", ".css"))]
    assert len(sources) == 7 and sum(len(entry.read_bytes()) for entry in sources) < 60_000
    with pytest.raises(ValueError, match="vote_grid"):
        plots.explore("votes")
