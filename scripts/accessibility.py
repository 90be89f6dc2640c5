"""Run axe-core on every page of the built site, in light and in dark, and list what it finds."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .chromium import NO_BROWSER, ROOT, chromium, find_chromium, wait_for_formulas

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
# The folds are opened so that their contents are judged too. A theme changes only the colours.
_AUDIT = """async () => {
    document.querySelectorAll("article details").forEach(fold => fold.open = true);
    const faults = [];
    for (const [theme, options] of [["light", {}], ["dark", {runOnly: ["cat.color"]}]]) {
        document.documentElement.dataset.theme = theme;
        await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
        const quickly = {resultTypes: ["violations"], preload: false};
        const {violations} = await axe.run({...options, ...quickly});
        for (const {id, nodes} of violations) {
            const why = nodes[0].failureSummary.split("\\n")[1].trim();
            faults.push(`${id} (${theme}, ${nodes.length} times) at ${nodes[0].target}: ${why}`);
        }
    }
    return faults;
}"""


def audit(paths: list[Path]) -> list[str]:
    faults = []
    with chromium() as browser:
        page = browser.new_page(reduced_motion="reduce")
        page.set_default_timeout(120_000)
        for path in paths:
            page.goto(path.as_uri())
            wait_for_formulas(page)
            page.add_style_tag(content="* { transition: none !important }")
            page.add_script_tag(path=AXE)
            faults += [f"{path.name}: {fault}" for fault in page.evaluate(_AUDIT)]
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("html", type=Path, help="the folder of the built book")
    parser.add_argument("--pages", default="**/*.html", help="a pattern, such as book/0*.html")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    if not find_chromium():
        raise SystemExit(NO_BROWSER)
    site = arguments.html.resolve()
    # The theme keeps a template among its static files, and the top page only redirects.
    paths = [
        path
        for path in sorted(site.glob(arguments.pages))
        if "_static" not in path.parts and path != site / "index.html"
    ]
    if not paths:
        parser.error(f"{site} has no page that matches {arguments.pages}")
    parts = [paths[k :: arguments.workers] for k in range(arguments.workers)]
    with ProcessPoolExecutor(arguments.workers) as pool:
        faults = [fault for found in pool.map(audit, parts) for fault in found]
    print(*faults, f"axe-core found {len(faults)} faults on {len(paths)} pages.", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
