"""HRRR's forecast hours. Each is a product with variables of its own, stamped with the time of its run.

So a forecast never stands in for an analysis, and its latency says when it could first be known.
"""

from dataclasses import replace

from daycast_core.tables.hrrr_fields import FIELDS, FIRST_RUN, PRECIPITATION_FIELDS, VERSION_2, VERSION_3, Field
from daycast_core.tables.product import Product
from daycast_core.tables.variable import Variable
from daycast_core.times import EPOCH

LONGEST_HOUR = 36
LONGEST_HOUR_OF_EVERY_RUN = 18
LONG_RUN_MINUTES = 360
"""Only the runs at multiples of this go on for longer."""
_LONGEST_HOUR_OF_VERSION_1 = 15
_AT_THE_SURFACE = ("temperature_2m", "dew_point_2m", "sea_level_pressure", "wind_u_10m", "wind_v_10m")

FORECAST_FIELDS = {
    field.name.removeprefix("hrrr_"): field
    for field in (*PRECIPITATION_FIELDS, *(FIELDS[f"hrrr_{name}"] for name in _AT_THE_SURFACE))
}
"""By the name of the variable that each is a forecast of."""


def forecast_variable(field: Field, hour: int) -> Variable:
    return replace(
        field.variable,
        name=field.name.replace("hrrr_", f"hrrr_f{hour:02}_"),
        long_name=f"{field.variable.long_name}, {hour} h after the run",
        fresh_minutes=2 * LONG_RUN_MINUTES,
    )


def _product(hour: int) -> Product:
    first = FIRST_RUN if hour <= _LONGEST_HOUR_OF_VERSION_1 else VERSION_2
    # Hour 1 is reported after 53 minutes and hour 48 after 110. Those between are taken to be on the late side.
    latency = 55 + hour + min(hour, LONGEST_HOUR_OF_EVERY_RUN)
    return Product(
        f"hrrr_f{hour:02}",
        "hrrr",
        tuple(forecast_variable(field, hour) for field in FORECAST_FIELDS.values()),
        cadence_minutes=60 if hour <= LONGEST_HOUR_OF_EVERY_RUN else LONG_RUN_MINUTES,
        latency_eras=((EPOCH, latency),),
        raw_bytes=8_000_000,
        stored_bytes=4_000_000,
        cpu_seconds=len(FORECAST_FIELDS) * 0.042,
        start=first if hour <= LONGEST_HOUR_OF_EVERY_RUN else VERSION_3,
    )


FORECAST_HOURS = {hour: _product(hour) for hour in range(1, LONGEST_HOUR + 1)}
HOUR_OF_VARIABLE = {each.name: hour for hour, product in FORECAST_HOURS.items() for each in product.variables}
HOUR_OF_PRODUCT = {product.name: hour for hour, product in FORECAST_HOURS.items()}
