"""The HRRR model: its sets of fields, products and settings."""

from datetime import datetime
from math import lcm
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from daycast_core.spelling import did_you_mean
from daycast_core.tables.hrrr_fields import FIELDS, FIRST_RUN, VERSION_3, VERSION_4
from daycast_core.tables.hrrr_forecasts import FORECAST_HOURS, LONGEST_HOUR
from daycast_core.tables.product import Product, Schedule
from daycast_core.tables.source import EveryMinutes, SourceSettings, SourceTable
from daycast_core.times import EPOCH

COMPACT = tuple(
    f"hrrr_{name}"
    for name in (
        *("temperature_2m", "dew_point_2m", "wind_u_10m", "wind_v_10m", "wind_gust"),
        *("sea_level_pressure", "surface_pressure", "elevation"),
        *("composite_reflectivity", "cape", "cin", "precipitable_water", "cloud_cover"),
        *("temperature_850hpa", "dew_point_850hpa", "wind_u_850hpa", "wind_v_850hpa"),
        *("height_500hpa", "wind_u_500hpa", "wind_v_500hpa"),
    )
)
"""All are in the small surface file."""

_VARIABLES = tuple(field.variable for field in FIELDS.values())
_FULL_SINCE = {"full": VERSION_4, "full_v3": VERSION_3, "full_v2": EPOCH}
SETS = {
    **{
        name: tuple(field.variable for field in FIELDS.values() if field.since <= since)
        for name, since in _FULL_SINCE.items()
    },
    "compact": tuple(FIELDS[name].variable for name in COMPACT),
}
"""Largest first."""

ANALYSIS, FORECAST = (
    Product(
        name,
        "hrrr",
        _VARIABLES,
        cadence_minutes=60,
        latency_eras=((EPOCH, 55),),
        raw_bytes=len(FIELDS) * 900_000,
        stored_bytes=len(FIELDS) * 600_000,
        cpu_seconds=len(FIELDS) * 0.042,
        start=FIRST_RUN,
        sets=SETS,
    )
    for name in ("hrrr_analysis", "hrrr_forecast")
)
"""The second is any field of a forecast file at hand, at its valid time."""


def _choice_of_fields(value: object) -> object:
    if isinstance(value, str) and value.lower() in ("compact", "full"):
        return value.lower()
    if not isinstance(value, list | tuple) or not value:
        raise ValueError(f"'{value}' is not compact, full, or a list of names such as [hrrr_temperature_2m]")
    for name in map(str, value):
        if name not in FIELDS:
            hint = did_you_mean(name if name.startswith("hrrr_") else f"hrrr_{name}", FIELDS)
            raise ValueError(
                f"'{name}' is not an HRRR field; {hint if hint.endswith('?') else 'docs/sources/hrrr.md lists them'}"
            )
    return tuple(sorted(set(value)))


Hours = Annotated[
    tuple[Annotated[int, Field(ge=1, le=LONGEST_HOUR)], ...], AfterValidator(lambda hours: tuple(sorted(set(hours))))
]


class HrrrSettings(SourceSettings):
    every_minutes: EveryMinutes = Field(60, multiple_of=60)
    fields: Annotated[str | tuple[str, ...], BeforeValidator(_choice_of_fields)] = "compact"
    """compact, full, or variables' names."""
    forecast_hours: Hours = ()
    forecast_every_minutes: EveryMinutes = Field(360, multiple_of=60)
    """Between the runs whose forecast hours are fetched."""
    input_hours: Hours = ()
    """The forecast hours that a new model reads."""

    def schedules(self, day: datetime, now: datetime) -> list[Schedule]:
        holds = self._holds(day)
        analyses = [ANALYSIS.schedule(day, self.every_minutes, holds=holds)] if holds else []
        forecasts = (FORECAST_HOURS[hour] for hour in self.forecast_hours)
        return analyses + [
            one.schedule(day, lcm(one.cadence_minutes, self.forecast_every_minutes)) for one in forecasts
        ]

    def _holds(self, day: datetime) -> str:
        """The chosen fields, as far as that day's version of HRRR has them."""
        if self.fields == "full":
            return next(name for name, since in _FULL_SINCE.items() if since <= day)
        if isinstance(self.fields, str):
            return self.fields
        return "+".join(name for name in self.fields if FIELDS[name].since <= day)


TABLE = SourceTable("hrrr", (ANALYSIS, FORECAST, *FORECAST_HOURS.values()))
