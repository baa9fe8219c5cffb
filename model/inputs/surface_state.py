"""What the surface forecast starts from.

A station is expected to repeat yesterday's same hour, plus today's anomaly as that decays. The background is
HRRR's analysis or, without it, a constant. Both are corrected for height.
"""

from dataclasses import replace
from datetime import datetime

import numpy as np
from jaxtyping import Float32, Int

from daycast_core.frames.reader import Frames
from daycast_core.grid import Window
from model.classical.surface import CLIMATE, LAPSE_PER_METRE
from model.inputs.selection import HOURLY_AGES, Selection, station_ages
from model.inputs.station_features import station_features
from model.inputs.stations import Stations
from model.model_input import SCALARS, STATION_FEATURES, AnyArray, StationState, SurfaceState
from model.network.station_network import NO_SITE, SITE_KM, site_map_shape
from model.spec import ModelSpec

BACKGROUND_INPUTS = ("elevation", "hrrr_elevation", *(f"hrrr_{name}" for name in SCALARS if "speed" not in name))
_ANOMALY_HOURS = np.array([24, 24, 24, 6, 9, 9], np.float32)
# How far yesterday is trusted over plain persistence. Pressure and dew point have little daily cycle.
_TRUST_IN_YESTERDAY = np.array([1, 0.3, 0, 0.7, 0.4, 0.4], np.float32)
BRIDGED_HOURS = 2
_NO_STATIONS = Stations(
    np.empty(0, object), np.empty((0, 2), int), np.empty(0, np.float32), np.empty((25, 0, len(SCALARS)), np.float32)
)


def build_surface_state(frames: Frames, spec: ModelSpec, selection: Selection, tile: Window) -> SurfaceState:
    """For a tile's 4 km cells, row by row."""
    around, count = tile.grown(spec.classical.margin_4km), spec.architecture.stations
    in_tile = tile.slices_in(around, 4)
    parts = {name: selection.frames.get(name, [[]])[0] for name in BACKGROUND_INPUTS}
    fields = dict(zip(parts, frames.read_fields(parts, 4, around), strict=True))
    fields["hrrr_wind_speed_10m"] = np.hypot(fields["hrrr_wind_u_10m"], fields["hrrr_wind_v_10m"])
    height = np.where(np.isnan(fields["elevation"]), fields["hrrr_elevation"], fields["elevation"])
    has_heights = np.isfinite(height).any()
    height = np.where(np.isnan(height), 0, height)
    model_height = np.where(np.isnan(fields["hrrr_elevation"]), height, fields["hrrr_elevation"])

    at_sea_level = np.empty((len(SCALARS), *around.shape(4)), np.float32)
    analysed = np.zeros(len(SCALARS), np.float32)
    for index, name in enumerate(SCALARS):
        field = fields[f"hrrr_{name}"] + LAPSE_PER_METRE[index] * model_height
        known = np.isfinite(field)
        at_sea_level[index] = np.where(known, field, field[known].mean() if known.any() else CLIMATE[index])
        analysed[index] = known[in_tile].any()

    stations = reporting_stations(spec, selection)
    cells = stations.cells - (around.top // 4, around.left // 4)
    inside = np.flatnonzero(((cells >= 0) & (cells < len(height))).all(1))
    chosen = inside[np.argsort(np.square(cells[inside] + 0.5 - len(height) / 2).sum(1), kind="stable")[:count]]
    (rows, columns), elevation = cells[chosen].T, stations.elevation[chosen]
    own_height = np.where(np.isnan(elevation), height[rows, columns], elevation) * has_heights
    cell_places = _places(np.indices(tile.shape(4)).reshape(2, -1).T, height[in_tile].ravel())
    return SurfaceState(
        places=cell_places,
        background=_lifted(at_sea_level[:, *in_tile].reshape(len(SCALARS), -1).T, cell_places[:, 2]),
        analysed=analysed,
        station_places=_padded(_places(cells[chosen] - spec.classical.margin_4km // 4, own_height), count),
        departures=_padded(
            stations.values[0, chosen] - _lifted(at_sea_level[:, rows, columns].T, own_height), count, np.nan
        ),
        stations=StationState(*(_padded(x, count) for x in station_state(spec, stations, chosen, selection.init_time))),
    )


def build_site_state(
    spec: ModelSpec, selection: Selection, cells: Int[np.ndarray, "site 2"], metres: Float32[np.ndarray, " site"]
) -> SurfaceState:
    """For scattered cells of the lattice at known heights, from every station whose own height is known."""
    stations, step = reporting_stations(spec, selection), spec.architecture.stations
    chosen = np.flatnonzero(np.isfinite(stations.elevation))
    # Few sizes, so that few are compiled.
    count, elevation = (len(chosen) // step + 1) * step, stations.elevation[chosen]
    return SurfaceState(
        places=_places(cells, metres),
        background=_lifted(CLIMATE, metres),
        analysed=np.zeros(len(SCALARS), np.float32),
        station_places=_padded(_places(stations.cells[chosen], elevation), count),
        departures=_padded(stations.values[0, chosen] - _lifted(CLIMATE, elevation), count, np.nan),
        stations=StationState(*(_padded(x, count) for x in station_state(spec, stations, chosen, selection.init_time))),
    )


def reporting_stations(spec: ModelSpec, selection: Selection) -> Stations:
    """Those with a fresh report, and their scalars at 0 to 24 hours ago."""
    if not (stations := selection.stations):
        return _NO_STATIONS
    hourly = stations.values[np.searchsorted(station_ages(spec), HOURLY_AGES), :, : len(SCALARS)]
    return replace(stations, values=hourly).only(np.isfinite(hourly[0]).any(1))


def station_state(
    spec: ModelSpec, stations: Stations, chosen: Int[np.ndarray, " chosen"], init_time: datetime
) -> StationState:
    """Of some of the reporting stations."""
    history, origin = stations.values[:, chosen], spec.topographic_map
    now, yesterday = history[0], _bridged(history)[::-1]
    decay = np.exp(-np.arange(len(history), dtype=np.float32)[:, None, None] / _ANOMALY_HOURS)
    # Without yesterday's reports it is persistence.
    changes = _TRUST_IN_YESTERDAY * np.nan_to_num(yesterday + (now - yesterday[0]) * decay - now)
    squares, shape = (stations.cells[chosen] * 4 - (origin.top, origin.left)) // SITE_KM, site_map_shape(spec.task)
    on_map = ((squares >= 0) & (squares < shape)).all(1)
    return StationState(
        changes=changes.swapaxes(0, 1),
        features=station_features(stations, chosen, init_time)
        if len(chosen)
        else np.empty((0, STATION_FEATURES), np.float32),
        sites=np.where(on_map, squares @ (shape[1], 1), NO_SITE).astype(np.int32),
    )


def _bridged(history: Float32[np.ndarray, "hour station scalar"]) -> Float32[np.ndarray, "hour station scalar"]:
    """Fills short gaps, since one missed report a day ago would otherwise cost a station its daily cycle."""
    hours, known, last = np.arange(len(history))[:, None, None], np.isfinite(history), len(history) - 1
    newer = np.maximum.accumulate(np.where(known, hours, 0))
    older = np.minimum.accumulate(np.where(known, hours, last + 1)[::-1])[::-1]
    # With nothing older, the oldest report is held.
    start, end = (np.take_along_axis(history, index, 0) for index in (newer, np.where(older > last, newer, older)))
    share = np.float32((hours - newer) / np.maximum(older - newer, 1))
    return np.where(older - newer <= BRIDGED_HOURS + 1, start + share * (end - start), np.nan)


def _places(cells: Int[np.ndarray, "n 2"], metres: Float32[np.ndarray, " n"]) -> Float32[np.ndarray, "n 3"]:
    return np.column_stack([cells * 4, metres]).astype(np.float32)


def _lifted(
    at_sea_level: Float32[np.ndarray, "*n scalar"], metres: Float32[np.ndarray, " n"]
) -> Float32[np.ndarray, "n scalar"]:
    return (at_sea_level - LAPSE_PER_METRE * metres[:, None]).astype(np.float32)


def _padded(rows: AnyArray, count: int, fill: float = 0) -> np.ndarray:
    return np.concatenate([rows, np.full((count - len(rows), *rows.shape[1:]), fill, rows.dtype)])
