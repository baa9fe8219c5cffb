"""A selection's input for one tile."""

from datetime import datetime
from functools import lru_cache

import numpy as np
from jaxtyping import Float32, Int

from daycast_core.frames.part_id import PartId
from daycast_core.frames.reader import Frames
from daycast_core.grid import Window, latitude_longitude
from daycast_core.look_ahead import concurrently
from daycast_core.times import DAY, EPOCH, HOUR, MINUTE
from daycast_core.variables import VARIABLES, Variable
from model.inputs.radar_state import build_radar_state
from model.inputs.selection import Selection, station_ages
from model.inputs.station_features import YEAR, cell_degrees
from model.inputs.surface_state import build_site_state, build_surface_state
from model.model_input import SURFACE, ModelInput, squash
from model.spec import PLACE_AND_CLOCK, STATIONS, ModelSpec

# Standardised values are clipped here, so that one corrupt value cannot overflow the network.
_MOST_DEVIATIONS = 20

type Field = Float32[np.ndarray, "y x"]


def build_input(
    frames: Frames, spec: ModelSpec, selection: Selection, tile: Window, *, stacks: bool = True
) -> ModelInput:
    """Without `stacks`, it has only what the classical forecast needs."""
    sizes, origin = spec.architecture, spec.topographic_map
    context_4km = tile.grown((sizes.context_4km - sizes.tile_km) // 2)
    context_8km = tile.grown((sizes.context_8km - sizes.tile_km) // 2)
    fine = _Stack(frames, spec, selection, spec.channels_4km if stacks else [], context_4km, 4)
    coarse = _Stack(frames, spec, selection, spec.channels_8km if stacks else [], context_8km, 8)
    if stacks and spec.has_trunk:
        fine.add_radar_history()
        fine.add_fields()
        fine.add_forecast_ages()
        fine.add_place_and_clock()
        fine.add_stations()
        coarse.add_newest_rain()
        coarse.add_fields()
    classical = not sizes.pass_per_lead
    return ModelInput(
        stack_4km=fine.values,
        stack_8km=coarse.values,
        corner_km=np.array([context_4km.top - origin.top, context_4km.left - origin.left], np.float32),
        solar_minutes=_solar_minutes(selection.init_time, _degrees(tile)[1]),
        radar=build_radar_state(frames, spec, selection, tile) if classical and spec.rain_targets else None,
        surface=build_surface_state(frames, spec, selection, tile) if classical and spec.task.surface else None,
    )


def build_site_input(
    spec: ModelSpec, selection: Selection, cells: Int[np.ndarray, "site 2"], metres: Float32[np.ndarray, " site"]
) -> ModelInput:
    """For scattered 4 km cells of the lattice, at their own heights rather than the terrain's."""
    _, longitude = cell_degrees(cells)
    solar_minutes = _solar_minutes(selection.init_time, longitude[None].astype(np.float32))
    nothing, surface = np.empty(0, np.float32), build_site_state(spec, selection, cells, metres)
    return ModelInput(nothing, nothing, nothing, solar_minutes, None, surface)


class _Stack:
    """Channels by name. What is absent stays 0, but for radar."""

    def __init__(
        self, frames: Frames, spec: ModelSpec, selection: Selection, names: list[str], window: Window, km: int
    ) -> None:
        self._frames, self._spec, self._selection, self._window, self._km = frames, spec, selection, window, km
        self.values = np.zeros((len(names), *window.shape(km)), np.float32)
        self._channels = dict(zip(names, self.values, strict=True))

    def add_radar_history(self) -> None:
        parts = {
            f"{name}@{age}": (VARIABLES[name], frame[0] if frame else None)
            for name in self._spec.inputs_by_source.get("mrms", [])
            for age, frame in zip(self._spec.history_minutes[name], self._selection.frames[name], strict=True)
        }
        distinct = list(dict.fromkeys(parts.values()))
        read = concurrently(self._frames.storage, lambda each: self._radar(*each), distinct)
        scaled = dict(zip(distinct, read, strict=True))
        for channel, each in parts.items():
            self._channels[channel][:] = scaled[each]

    def add_newest_rain(self) -> None:
        for name in self._spec.rain_inputs:
            present = self._selection.present(name)
            self._channels[name][:] = self._radar(VARIABLES[name], present[0][0] if present else None)

    def add_fields(self) -> None:
        for source in self._spec.field_sources(self._km):
            self._add_standardised(source)

    def _add_standardised(self, source: str) -> None:
        names = self._spec.inputs_by_source[source]
        present = {name: frame for name in names if (frame := self._selection.frames[name][0])}
        for name, values in zip(present, self._frames.read_fields(present, self._km, self._window), strict=True):
            known = np.isfinite(values)
            np.copyto(self._channels[name], _bounded(self._spec.standardise(name, values)), where=known)
            if (mask := self._channels.get(f"{source}_mask")) is not None:
                mask += known * np.float32(1 / len(names))
        times = [frame[0].time for frame in present.values()]
        if times and (age := self._channels.get(f"{source}_age")) is not None:
            age[:] = 1 + (self._selection.init_time - max(times)) / HOUR

    def add_forecast_ages(self) -> None:
        for name, channel in self._spec.forecast_age_channels.items():
            for frame in self._selection.present(name):
                self._channels[channel][:] = 1 + (self._selection.init_time - frame[0].time) / (6 * HOUR)

    def add_place_and_clock(self) -> None:
        latitude, longitude = _degrees(self._window)
        values = [(latitude - 38.5) / 15, (longitude + 97.5) / 30, *_clock(self._selection.init_time)]
        for name, value in zip(PLACE_AND_CLOCK, values, strict=True):
            self._channels[name][:] = value

    def add_stations(self) -> None:
        """Each report goes in its 4 km cell, and those that share one are averaged."""
        if not self._selection.stations:
            return
        stations, cells = self._selection.stations.within(self._window)
        occupied, which = np.unique(cells, axis=0, return_inverse=True)
        rows, columns = occupied.T
        ages = station_ages(self._spec)
        for age in self._spec.history_minutes[STATIONS]:
            for name, values in zip(SURFACE, stations.values[ages.index(age)].T, strict=True):
                known = np.isfinite(values)
                count = np.bincount(which, known, len(occupied))
                total = np.bincount(which, np.where(known, self._spec.standardise(name, values), 0), len(occupied))
                self._channels[f"{name}@{age}"][rows, columns] = _bounded(total / np.maximum(count, 1))
                self._channels[f"{name}_mask@{age}"][rows, columns] = count > 0

    def _radar(self, variable: Variable, part: PartId | None) -> Field | float:
        if part is None:
            return -1.0
        values = self._frames.read(part, variable, self._km, self._window)
        if not variable.categories:
            return squash(values)
        ranks = np.searchsorted(np.array(list(variable.categories), np.float32), values) / len(variable.categories)
        return np.where(np.isnan(values), -1, ranks)


def _bounded(values: np.ndarray) -> np.ndarray:
    return values.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


@lru_cache(maxsize=16)
def _degrees(window: Window) -> tuple[Field, Field]:
    latitude, longitude = latitude_longitude(window.x(4), window.y(4))
    return latitude.astype(np.float32), longitude.astype(np.float32)


def _solar_minutes(time: datetime, longitude: Field) -> Field:
    return (time - EPOCH) % DAY / MINUTE + 4 * longitude


def _clock(time: datetime) -> list[float]:
    """The time of day and of year as points on circles, so that midnight and New Year are no jumps."""
    angles = [2 * np.pi * ((time - EPOCH) % period / period) for period in (DAY, YEAR)]
    return [turn(angle) for angle in angles for turn in (np.sin, np.cos)]
