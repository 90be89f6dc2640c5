"""Running the diagnostics for a report, which names what they refuse and does the rest."""

from collections.abc import Callable
from typing import TypeVar

from ..._base.messages import collected_warnings
from ...diagnostics import Examination

Result = TypeVar("Result")


class Sections:
    """Keeps for the page whatever the diagnostics refuse or warn of."""

    def __init__(self, seen: Examination) -> None:
        self.seen = seen
        self.skipped: dict[str, str] = {}
        self.warnings: list[str] = []

    def attempt(
        self,
        section: str,
        diagnostic: str | None,
        compute: Callable[[], Result],
        *,
        refusal: str | None = None,
        quiet: bool = False,
    ) -> Result | None:
        """The section's result, or ``None`` if ``diagnostic`` refuses the model or the rows.

        ``refusal`` replaces the reason for refusing the rows. ``quiet`` drops the warnings, for a
        result whose own picture shows their cause, such as a gap in a curve.
        """
        if diagnostic and (why := self.seen.why_not(diagnostic)):
            self.skipped[section] = why
            return None
        with collected_warnings() as remarks:
            try:
                result = compute()
            except ValueError as unsuitable_rows:
                self.skipped[section] = refusal or str(unsuitable_rows)
                return None
        if not quiet:
            self.warnings += remarks
        return result
