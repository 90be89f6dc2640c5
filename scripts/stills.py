"""Photograph each figure to explore as it starts, for wherever scripts do not run."""

import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image

from lecturepkg import plots
from lecturepkg.plots._explorer import DESCRIPTIONS, FOLDER

from .chromium import NO_BROWSER, chromium, find_chromium

# A still picture has no use for these.
_LEAVE_OUT = """figure => figure.shadowRoot.querySelectorAll(".top, .challenge")
    .forEach(part => part.remove())"""


def main() -> None:
    if not find_chromium():
        raise SystemExit(NO_BROWSER)
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        page = browser.new_page(viewport={"width": 736, "height": 900}, device_scale_factor=1.5)
        for name in DESCRIPTIONS:
            still, html = Path(str(FOLDER), f"{name}.png"), Path(folder, f"{name}.html")
            still.touch()
            plots.explore(name).save(html)
            page.goto(html.as_uri())
            figure = page.locator(".lecturepkg-explorer > :first-child")
            figure.evaluate(_LEAVE_OUT)
            # A palette makes the file a third of the size, and each chapter stores one.
            photograph = Image.open(BytesIO(figure.screenshot())).convert("RGB")
            photograph.quantize(128, Image.Quantize.FASTOCTREE).save(still, optimize=True)
            print(f"Wrote {still}")


if __name__ == "__main__":
    main()
