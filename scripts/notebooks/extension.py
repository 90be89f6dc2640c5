"""A Sphinx extension that adds the notebooks, their zips and the wheel to the built site."""

from pathlib import Path

from sphinx.application import Sphinx

from .archive import write_archive, write_wheel
from .assemble import notebooks
from .published import ARCHIVE, WORKED_ARCHIVE, book_address


def publish(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    site = Path(app.outdir)
    made = notebooks(address=book_address())
    for name, text in made.items():
        path = site / "notebooks" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    wheel = write_wheel(site)
    write_archive(site / ARCHIVE, notebooks(solutions=False, address=book_address()), wheel)
    write_archive(site / WORKED_ARCHIVE, made, wheel)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("build-finished", publish)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
