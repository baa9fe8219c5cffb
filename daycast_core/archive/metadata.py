"""The names that a cycle's writer and its readers share."""

from collections.abc import Iterable, Mapping
from typing import Any

ARCHIVE_FORMAT = 1
PRECIPITATION, SURFACE = "precipitation", "surface"
GROUPS = {PRECIPITATION: 1, SURFACE: 4}
"""With their cell sizes in km."""
RADAR_COVERAGE = "radar_coverage"
INIT_TIME_ATTRIBUTES, VALID_TIME_ATTRIBUTES = (
    {"standard_name": name, "units_metadata": "leap_seconds: none"} for name in ("forecast_reference_time", "time")
)
LEAD_TIME_ATTRIBUTES = {"standard_name": "forecast_period"}

type Metadata = dict[str, Any]


def lead_axis(leads: Mapping[str, Iterable[int]]) -> list[int]:
    """A group's, from each of its variables' leads in minutes."""
    return sorted({lead for minutes in leads.values() for lead in minutes})
