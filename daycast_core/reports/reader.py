"""The one reader of a store's station reports."""

from collections.abc import Mapping
from datetime import datetime
from operator import itemgetter

import numpy as np
import pandas as pd

from daycast_core.frames.part_id import PartId
from daycast_core.frames.reader import Frames
from daycast_core.look_ahead import concurrently
from daycast_core.reports.columns import CELL, MEASURED, PLACE, RANKS, Columns, concatenate, select
from daycast_core.reports.merge import merge_repeats
from daycast_core.reports.part import read_part
from daycast_core.tables.stations import PRODUCTS, SURFACE_VARIABLES, TABLE, WIND_DIRECTION, WIND_SPEED, WIND_U, WIND_V
from daycast_core.times import DAY, MINUTE, floor_time

REPORT_COLUMNS = ("station", "time", *PLACE, *(variable.name for variable in SURFACE_VARIABLES))
_RANK = {product.name: rank for rank, product in enumerate(PRODUCTS)}
_NO_REPORTS: Columns = {
    "station": np.empty(0, object),
    "time": np.empty(0, "datetime64[m]"),
    **{name: np.empty(0) for name in PLACE},
    **{name: np.empty(0, np.int32) for name in CELL},
    **{name: np.empty(0, np.uint8) for name in (*RANKS, "product")},
    **{variable.name: np.empty(0, np.float32) for variable in MEASURED},
}


def read_reports(
    frames: Frames,
    first: datetime | None = None,
    last: datetime | None = None,
    *,
    published_by: datetime | None = None,
    latency_minutes: Mapping[str, int] | None = None,
) -> Columns:
    """One report for each station and time from `first` to `last` inclusive, in order of station and time.

    It has REPORT_COLUMNS, the 4 km cell's `row` and `column`, and the `product`'s rank. `published_by` keeps the
    reports whose time plus their product's latency is no later; `latency_minutes` overrides latencies by product.
    """

    def batch(part: PartId) -> tuple[tuple[object, ...], Columns] | None:
        """With its place in the order of merging."""
        rank, until = _RANK[part.product], last
        if published_by:
            latency = (latency_minutes or {}).get(part.product, PRODUCTS[rank].latency_minutes(part.time))
            until = min(published_by - latency * MINUTE, last or published_by)
        if until and until < floor_time(part.time, DAY):
            return None
        reports, provenance = read_part(frames.storage, part, first, until)
        reports["product"] = np.full(len(reports["time"]), rank, np.uint8)
        return (-rank, part.recipe, provenance.get("received", ""), part), reports

    parts = (part for day in frames.parts_by_day(TABLE.name, first, last) for part in day)
    batches = sorted(filter(None, concurrently(frames.storage, batch, parts)), key=itemgetter(0))
    reports = merge_repeats(concatenate([_NO_REPORTS, *(reports for _, reports in batches)]))
    speed, angle = reports[WIND_SPEED.name], np.radians(reports[WIND_DIRECTION.name], dtype=float)
    for component, share in ((WIND_U, np.sin), (WIND_V, np.cos)):
        reports[component.name] = np.where(speed == 0, 0, -speed * share(angle)).astype(np.float32)
    return reports


def as_frame(reports: Columns) -> pd.DataFrame:
    """Of what `read_reports` gives, in order of time and station."""
    reports = select(reports, np.argsort(reports["time"], kind="stable"))
    columns = reports | {
        "station": pd.array(reports["station"], "str"),
        "time": reports["time"].astype("datetime64[ns]"),
        "product": pd.Categorical.from_codes(reports["product"], list(_RANK)),
    }
    return pd.DataFrame({name: columns[name] for name in (*REPORT_COLUMNS, *CELL, "product")}, copy=False)
