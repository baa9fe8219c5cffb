"""Station reports as arrays by station and time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from jaxtyping import Bool, Float32, Int

from daycast_core.grid import Window
from daycast_core.reports.columns import CELL, Columns
from daycast_core.times import EPOCH, MINUTE
from model.model_input import SURFACE

FRESH_MINUTES = 65
"""How old a report may be and still stand for a time. Most stations report hourly."""
LONGEST_GAP_MINUTES = 70
NEAR_MINUTES = 10
# Keys of station and minute sort together as long as no minute reaches this.
_STATION_STRIDE = 2**32


@dataclass(frozen=True)
class Stations:
    names: np.ndarray
    cells: Int[np.ndarray, "station 2"]
    """The row and column on the 4 km lattice."""
    elevation: Float32[np.ndarray, " station"]
    values: Float32[np.ndarray, "time station variable"]
    """NaN where nothing was reported."""

    def only(self, wanted: Bool[np.ndarray, " station"] | Int[np.ndarray, " kept"]) -> "Stations":
        return Stations(self.names[wanted], self.cells[wanted], self.elevation[wanted], self.values[:, wanted])

    def within(self, window: Window) -> tuple["Stations", Int[np.ndarray, "station 2"]]:
        """Those in a window, and their 4 km cells in it."""
        cells = self.cells - (window.top // 4, window.left // 4)
        inside = ((cells >= 0) & (cells < window.shape(4))).all(1)
        return self.only(inside), cells[inside]


class ReportSeries:
    """Looks up every station's reports by time at once."""

    def __init__(self, reports: Columns) -> None:
        """They must be in order of station and time."""
        station = reports["station"]
        is_newest = np.append(station[1:] != station[:-1], True)[: len(station)]
        keys = (np.cumsum(is_newest) - is_newest) * _STATION_STRIDE + reports["time"].astype(np.int64)
        self._names = station[is_newest]
        self._cells = np.stack([reports[axis][is_newest] for axis in CELL], -1, dtype=int)
        self._elevation = reports["elevation"][is_newest].astype(np.float32)
        self._series = []
        for name in SURFACE:
            values = reports[name]
            reported = np.isfinite(values)
            # The ends are padded, so that every time has a report on each side.
            padded_keys = np.concatenate([[-_STATION_STRIDE], keys[reported], [2**62]])
            self._series.append((padded_keys, np.pad(values[reported], 1)))

    def latest(self, times: Sequence[datetime]) -> Stations:
        """The newest fresh report at or before each time."""
        since, before, _, _ = self._around(times)
        return self._stations(np.where(since < FRESH_MINUTES, before, np.nan))

    def nearest(self, *times: datetime) -> Stations:
        """Only what was really reported, within ten minutes."""
        since, before, until, after = self._around(times)
        found = np.where(since <= until, before, after)
        return self._stations(np.where(np.minimum(since, until) <= NEAR_MINUTES, found, np.nan))

    def interpolated(self, time: datetime) -> Stations:
        """Linear between two reports, but never across a long gap. Directions turn the short way."""
        since, before, until, after = self._around([time])
        change = after - before
        change[..., -1] = (change[..., -1] + 180) % 360 - 180
        found = before + change * (since / (since + until))
        found[..., -1] %= 360
        return self._stations(np.where(since + until <= LONGEST_GAP_MINUTES, found, self.nearest(time).values))

    def _around(self, times: Sequence[datetime]) -> tuple[np.ndarray, ...]:
        """By time, station and variable: the minutes since the last report and its value, and the same of the next."""
        minutes = np.array([(time - EPOCH) // MINUTE for time in times])
        # In order of station, as the keys are, since a search that jumps about misses the cache.
        wanted = np.arange(len(self._names))[:, None] * _STATION_STRIDE + minutes
        found = []
        for keys, values in self._series:
            later = np.searchsorted(keys, wanted, side="right")
            found.append((wanted - keys[later - 1], values[later - 1], keys[later] - wanted, values[later]))
        return tuple(np.stack(each).T for each in zip(*found, strict=True))

    def _stations(self, values: np.ndarray) -> Stations:
        values = values.astype(np.float32, order="C")
        values[..., -1] %= 360
        return Stations(self._names, self._cells, self._elevation, values)
