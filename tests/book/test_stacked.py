"""A figure's panels, moved one above another for a phone."""

import matplotlib.pyplot as plt
import pytest

from scripts.stacked import stack


def test_stacked_panels_keep_their_order_and_get_their_own_labels():
    figure, axes = plt.subplots(1, 3, figsize=(7.5, 3), sharey=True, layout="constrained")
    axes[0].set_ylabel("error")
    twin = axes[1].twinx()
    assert stack(figure)
    figure.draw_without_rendering()
    boxes = [ax.get_position() for ax in axes]
    assert boxes[0].y0 > boxes[1].y1 and boxes[1].y0 > boxes[2].y1
    assert twin.get_position().bounds == pytest.approx(boxes[1].bounds)
    assert all(ax.get_ylabel() == "error" and ax.get_yticklabels() for ax in axes)


@pytest.mark.parametrize("shape", [(1, 1), (2, 1)])
def test_a_figure_of_one_column_is_left_alone(shape):
    assert not stack(plt.subplots(*shape)[0])
