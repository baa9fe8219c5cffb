"""MRMS radar: its variables, products and settings."""

from dataclasses import replace
from datetime import datetime
from math import lcm

from pydantic import Field

from daycast_core.tables.product import Product, Schedule
from daycast_core.tables.source import EveryMinutes, SourceSettings, SourceTable
from daycast_core.tables.variable import Variable
from daycast_core.times import EPOCH, parse_time

_RAIN_STEPS = {1: 0.1, 4: 0.01, 8: 0.01}

RATE = Variable(
    "precipitation_rate",
    "Precipitation rate",
    "mm/h",
    minimum=0,
    maximum=650,
    steps=_RAIN_STEPS,
    standard_name="lwe_precipitation_rate",
)
HOURLY_TOTAL = Variable(
    "precipitation_1h",
    "Precipitation in the hour before",
    "mm",
    minimum=0,
    maximum=400,
    steps=_RAIN_STEPS,
    standard_name="lwe_thickness_of_precipitation_amount",
    window_minutes=60,
    fresh_minutes=59,
)
LONGER_TOTALS = tuple(
    replace(
        HOURLY_TOTAL,
        name=f"precipitation_{hours}h",
        long_name=f"Precipitation in the {hours} hours before",
        window_minutes=60 * hours,
    )
    for hours in (6, 24)
)
"""Forecast, but not stored: their truth is summed from hourly totals."""
PRECIPITATION_TYPE = Variable(
    "precipitation_type",
    "Precipitation type",
    "1",
    minimum=0,
    maximum=100,
    steps={1: 1, 4: 1, 8: 1},
    categories={
        0: "none",
        1: "warm_stratiform_rain",
        3: "snow",
        6: "convective_rain",
        7: "rain_with_hail",
        10: "cold_stratiform_rain",
        91: "tropical_stratiform_rain",
        96: "tropical_convective_rain",
    },
)

RADAR_QUALITY = Variable(
    "radar_quality",
    "Radar quality index",
    "1",
    minimum=0,
    maximum=1.001,
    steps={1: 0.01, 4: 0.01, 8: 0.01},
    fresh_minutes=60,
)

_FIRST_ARCHIVED = parse_time("2014-10-01")
VERSION_12 = parse_time("2020-10-14")
_END_OF_GAUGE_CORRECTED = parse_time("2020-10-14T13:00")
_FIRST_MULTI_SENSOR = parse_time("2020-10-14T20:00")
_FASTER_GAUGES = parse_time("2018-05-17")
_FASTER_PASSES = parse_time("2021-02-24")
# Reports of the radar products' delay range from 2 to 10 minutes.
_RADAR_LATENCY = ((EPOCH, 5),)
_GAUGE_LATENCY = ((EPOCH, 70), (_FASTER_GAUGES, 50))


def _product(
    name: str,
    variable: Variable,
    every: int,
    latency: tuple[tuple[datetime, int], ...],
    raw_bytes: int,
    start: datetime = _FIRST_ARCHIVED,
    end: datetime | None = None,
) -> Product:
    return Product(name, "mrms", (variable,), every, latency, raw_bytes, raw_bytes, 0.13, start, end)


PRODUCTS = (
    _product("mrms_rate", RATE, 2, _RADAR_LATENCY, 700_000),
    _product("mrms_type", PRECIPITATION_TYPE, 2, _RADAR_LATENCY, 250_000),
    _product("mrms_pass2", HOURLY_TOTAL, 60, ((EPOCH, 120), (_FASTER_PASSES, 60)), 600_000, _FIRST_MULTI_SENSOR),
    _product("mrms_gauge_corrected", HOURLY_TOTAL, 60, _GAUGE_LATENCY, 700_000, end=_END_OF_GAUGE_CORRECTED),
    _product("mrms_pass1", HOURLY_TOTAL, 60, ((EPOCH, 60), (_FASTER_PASSES, 20)), 600_000, _FIRST_MULTI_SENSOR),
    _product("mrms_radar_only", HOURLY_TOTAL, 60, _RADAR_LATENCY, 700_000),
    _product("mrms_quality", RADAR_QUALITY, 60, _RADAR_LATENCY, 700_000),
)


class MrmsSettings(SourceSettings):
    every_minutes: EveryMinutes = Field(2, multiple_of=2)

    def schedules(self, day: datetime, now: datetime) -> list[Schedule]:
        return [product.schedule(day, lcm(product.cadence_minutes, self.every_minutes)) for product in PRODUCTS]


TABLE = SourceTable("mrms", PRODUCTS)
