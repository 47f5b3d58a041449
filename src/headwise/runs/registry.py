"""A study by its name. Importing this module is cheap."""

from importlib import import_module
from typing import TYPE_CHECKING

from headwise.errors import HeadwiseError

if TYPE_CHECKING:
    from headwise.runs.declaration import Study


def study_named(name: str) -> "Study":
    """A result is named after the public function that made it."""
    if declared := getattr(getattr(import_module("headwise"), str(name), None), "study", None):
        return declared
    raise HeadwiseError(f"This headwise does not know the study {name!r}, which made the result. Upgrade headwise.")
