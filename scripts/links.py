"""Ask for every outside address that the built book links to, and list those that fail."""

import argparse
import html
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests

# Many publishers answer a program with one of these, though the page exists.
_REFUSALS = (401, 403, 429)


def outside_links(site: Path) -> list[str]:
    pages = "".join(path.read_text(encoding="utf-8") for path in site.glob("book/**/*.html"))
    return sorted(
        {html.unescape(link) for link in re.findall(r'<a [^>]*href="(http[^"]+)"', pages)}
    )


def fault_of(address: str) -> str | None:
    # A DOI is sound if its resolver knows where it leads.
    follow = not address.startswith("https://doi.org/")
    try:
        with requests.get(address, timeout=60, allow_redirects=follow, stream=True) as response:
            status = response.status_code
    except requests.RequestException as error:
        return f"{address}: {type(error).__name__}"
    return f"{address}: status {status}" if status >= 400 and status not in _REFUSALS else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("html", type=Path, help="the folder of the built book")
    site = parser.parse_args().html
    addresses = outside_links(site)
    if not addresses:
        parser.error(f"{site} has no page with an outside link. Run make book first.")
    with ThreadPoolExecutor(4) as pool:
        faults = [fault for fault in pool.map(fault_of, addresses) if fault]
    print(*faults, f"{len(faults)} of {len(addresses)} outside links failed.", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
