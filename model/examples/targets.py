"""What was observed at a lead, as the losses take it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from jaxtyping import Float32, Int

from daycast_core.frames.reader import Frames
from daycast_core.frames.truth import read_observed
from daycast_core.grid import Window
from daycast_core.look_ahead import concurrently
from daycast_core.reports.reader import read_reports
from daycast_core.times import HOUR, MINUTE, floor_time
from daycast_core.variables import VARIABLES
from model.inputs.stations import LONGEST_GAP_MINUTES, ReportSeries
from model.model_input import SURFACE
from model.spec import ModelSpec

NO_TARGET = -1


@dataclass(frozen=True)
class TargetReader:
    frames: Frames
    spec: ModelSpec
    tile: Window
    init_time: datetime
    end: datetime
    """Nothing from this time on, or from before the initial time, is read."""
    interpolate: bool
    """Whether a time between observations has a target, as it does in training only."""

    def rain_bins(self, name: str, time: datetime) -> Int[np.ndarray, "y x"]:
        variable = VARIABLES[name]

        def read(time: datetime) -> Float32[np.ndarray, "y x"] | None:
            after_start = time - variable.window_minutes * MINUTE >= self.init_time
            return read_observed(self.frames, variable, time, self.tile) if after_start and time < self.end else None

        rain = self._between_hours(read, time) if variable.window_minutes else read(time)
        if rain is None:
            return np.full(self.tile.shape(1), NO_TARGET, np.int16)
        bins = np.searchsorted(np.array(self.spec.edges_of(name)[1:-1], np.float32), rain, side="right").astype(
            np.int16
        )
        bins[np.isnan(rain)] = NO_TARGET
        return bins

    def stations(
        self, time: datetime, usable: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[Int[np.ndarray, " station"], Float32[np.ndarray, "station variable"]]:
        """The cells and values of the tile's stations whose names are usable, padded to a fixed number."""
        reach = LONGEST_GAP_MINUTES * MINUTE
        first, last = max(time - reach, self.init_time), min(time + reach, self.end - MINUTE)
        series = ReportSeries(read_reports(self.frames, first, last))
        found, _ = (series.interpolated(time) if self.interpolate else series.nearest(time)).within(self.tile)
        found, cells = found.only(usable(found.names) & np.isfinite(found.values[0]).any(1)).within(self.tile)
        count = self.spec.architecture.stations
        flat, values = np.zeros(count, np.int32), np.full((count, len(SURFACE)), np.nan, np.float32)
        flat[: len(cells)] = (cells[:, 0] * self.tile.shape(4)[1] + cells[:, 1])[:count]
        values[: len(cells)] = found.values[0, :count]
        return flat, values

    def analysis(self, time: datetime) -> Float32[np.ndarray, "y x field"]:
        names = self.spec.analysis_inputs

        def read(time: datetime) -> Float32[np.ndarray, "field y x"] | None:
            parts = {name: self.frames.find_all(VARIABLES[name], time, time).get(time, []) for name in names}
            if not (any(parts.values()) and self.init_time <= time < self.end):
                return None
            return np.stack(list(self.frames.read_fields(parts, 4, self.tile)))

        if (fields := self._between_hours(read, time)) is None:
            return np.full((*self.tile.shape(4), len(names)), np.nan, np.float32)
        return np.stack(list(map(self.spec.standardise, names, fields)), -1)

    def _between_hours(
        self, read: Callable[[datetime], Float32[np.ndarray, "*field y x"] | None], time: datetime
    ) -> Float32[np.ndarray, "*field y x"] | None:
        """The frame at a time or else, from the whole hours on both sides, a linear blend."""
        hour = floor_time(time, HOUR)
        if (exact := read(time)) is not None or time == hour or not self.interpolate:
            return exact
        before, after = concurrently(self.frames.storage, read, (hour, hour + HOUR))
        return None if before is None or after is None else before + (after - before) * ((time - hour) / HOUR)
