"""Limits of size. Each is set above real use, checked before the work, and on the API page."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limit:
    """At most ``most`` of ``what``. Declare one at the top of the module that needs it."""

    most: int
    what: str
    remedy: str

    def check(self, count: int, name: str) -> int:
        """Return the count, or refuse it. ``name`` is the argument that it comes from."""
        if count > self.most:
            raise ValueError(
                f"{name}: {count:,} {self.what} exceed the limit of {self.most:,}. {self.remedy}"
            )
        return count


MEMBERS = Limit(1_000_000, "members", "Ask for fewer.")
CLASSES = Limit(
    10_000, "classes", "If it is an ID, choose another column; if a quantity, use a regressor."
)
THIN_CLASSES = Limit(1_000, "classes, of under two rows each on average,", CLASSES.remedy)
