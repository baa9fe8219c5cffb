"""What was observed at a forecast's valid times: radar as maps, stations as reports, and either at one place."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from threading import Condition
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached
from jaxtyping import Float32

from daycast.points.places import Place
from daycast.viewer.scales import scale_of
from daycast_core.frames.reader import Frames
from daycast_core.frames.truth import observed_parts
from daycast_core.grid import Window, projection
from daycast_core.reports.reader import as_frame, read_reports
from daycast_core.store import Store
from daycast_core.times import DAY, MINUTE
from daycast_core.variables import HOURLY_TOTAL, RAIN_TARGETS, Variable

_REPORT_WITHIN = 30 * MINUTE
_STATION_WITHIN_KM = 15
_READERS = 8


class Observations:
    """An instance keeps its listings, so it does not see what is ingested later."""

    def __init__(self, store: Store) -> None:
        self._frames, self._region = Frames(store.storage), store.region
        self._reports = cached(LRUCache(2), condition=Condition())(self._read_reports)

    def radar_png(self, variable: Variable, time: datetime, window: Window, km: int) -> bytes | None:
        stored_km = max(size for size in variable.steps if size <= km)
        rain = self._rain(variable, stored_km, window, time)
        if rain is None:
            return None
        scale, step = scale_of(variable), km // stored_km
        return scale.png(scale.classify(rain[step // 2 :: step, step // 2 :: step]))

    def stations(self, variable: Variable, init_time: datetime, lead: int) -> list[dict[str, Any]]:
        """Each station's report nearest in time."""
        reports = self._reports(init_time).dropna(subset=variable.name)
        apart = (reports["minutes"] - lead).abs()
        nearest = reports.loc[apart[apart <= _REPORT_WITHIN / MINUTE].sort_values().index].drop_duplicates("station")
        values, scale = nearest[variable.name].to_numpy(float), scale_of(variable)
        shown = nearest[["station", "x", "y", "minutes"]].assign(value=values, colour=scale.classify(values))
        return shown.round(1).sort_values("station").to_dict("records")

    def at_place(self, variable: Variable, init_time: datetime, leads: Sequence[int], place: Place) -> dict[str, Any]:
        """Radar in the place's cell at each lead, or the reports of the nearest station."""
        row, column = self._region.top + place.row, self._region.left + place.column
        if variable in RAIN_TARGETS:
            read = partial(self._rain, variable, 1, Window(row, column, 1, 1))
            with ThreadPoolExecutor(_READERS) as pool:
                cells = pool.map(read, (init_time + lead * MINUTE for lead in leads))
            return _series("radar", pd.Series([np.nan if cell is None else cell.item() for cell in cells], leads))
        reports = self._reports(init_time).dropna(subset=variable.name)
        reports = reports.assign(km=np.hypot(reports["x"] - (column + 0.5), reports["y"] + (row + 0.5)))
        reports = reports[(reports["km"] <= _STATION_WITHIN_KM) & reports["minutes"].between(0, leads[-1])]
        if reports.empty:
            return _series("", pd.Series([], dtype=float))
        station, km = reports.loc[reports["km"].idxmin(), ["station", "km"]]
        values = reports[reports["station"] == station].set_index("minutes")[variable.name]
        return _series(f"{station}, {km:.0f} km", values)

    def _rain(self, variable: Variable, km: int, window: Window, time: datetime) -> Float32[np.ndarray, "y x"] | None:
        stored = HOURLY_TOTAL if variable.window_minutes else variable
        parts = observed_parts(self._frames, variable, time)
        return np.asarray(sum(self._frames.read(part, stored, km, window) for part in parts)) if parts else None

    def _read_reports(self, init_time: datetime) -> pd.DataFrame:
        """Of a cycle's day in the region, with `x` and `y` in km, and `minutes` since the initial time."""
        reports = as_frame(read_reports(self._frames, init_time, init_time + DAY + _REPORT_WITHIN))
        x, y = np.array(projection()(reports["longitude"].to_numpy(), reports["latitude"].to_numpy())) / 1000
        minutes = (reports["time"] - init_time.replace(tzinfo=None)) // MINUTE
        region = self._region
        inside = (region.left <= x) & (x < region.right) & (region.top <= -y) & (-y < region.bottom)
        return reports.assign(x=x, y=y, minutes=minutes)[inside]


def _series(source: str, values: pd.Series) -> dict[str, Any]:
    values = values.dropna().astype(float).round(2)
    return {"source": source, "leads": values.index.tolist(), "values": values.tolist()}
