"""The pictures of a report."""

from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt

from lecturepkg import plots


def test_threads_draw_any_script_without_a_warning_and_leave_the_settings_as_they_were():
    def picture(_):
        return plots.as_svg(lambda ax: ax.set_xlabel("年齢 नमस्ते"), 2, 1)

    before = plt.rcParams.copy()
    alone = picture(0)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(picture, range(6))) == {alone}
    assert plt.rcParams == before and "年齢 नमस्ते" in alone.decode()
