"""Makes one frame of the several parts that share a time."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from jaxtyping import Float32

from daycast_core.frames.part import Cutout
from daycast_core.frames.tiles import TILE_CELLS
from daycast_core.geostationary import FixedGrid, Viewpoint
from daycast_core.grid import Window, latitude_longitude
from daycast_core.variables import Variable

# A satellite's weight is this power of the cosine of its zenith angle.
_SHARPNESS = 8
# Its weight also fades over about 200 km towards its sector's edge, where there would be a seam.
_FADE_RADIANS = 0.005
_LEAST_WEIGHT = 1e-20


def view_provenance(grid: FixedGrid) -> dict[str, object]:
    """What a part must record to be merged by viewing angle."""
    return {"satellite_longitude": grid.viewpoint.longitude, "sector_radians": [*grid.x.edges(), *grid.y.edges()]}


def merge_parts(parts: Sequence[Cutout], variable: Variable) -> Float32[np.ndarray, "y x"]:
    """`parts` come best first."""
    if variable.merge == "view" and len(parts) > 1 and len({p.provenance["satellite_longitude"] for p in parts}) > 1:
        return _blend_views(parts, variable)
    values = parts[0].read(variable)
    for part in parts[1:]:
        if (missing := np.isnan(values)).any():
            values[missing] = part.read(variable)[missing]
    return values


def _blend_views(parts: Sequence[Cutout], variable: Variable) -> Float32[np.ndarray, "y x"]:
    """From each longitude, a cell takes the best part that observes it."""
    km, window = parts[0].km, parts[0].window
    total, weights = np.zeros((2, *window.shape(km)), np.float32)
    seen_from: dict[float, np.ndarray] = {}
    for part in parts:
        longitude, values = part.provenance["satellite_longitude"], part.read(variable)
        seen = seen_from.setdefault(longitude, np.zeros(values.shape, bool))
        if (new := ~np.isnan(values) & ~seen).any():
            weight = _weights(longitude, tuple(part.provenance["sector_radians"]), km, window)
            np.add(total, weight * values, out=total, where=new)
            np.add(weights, weight, out=weights, where=new)
            seen |= new
    with np.errstate(invalid="ignore"):
        return total / weights


def _weights(longitude: float, sector: tuple[float, ...], km: int, window: Window) -> Float32[np.ndarray, "y x"]:
    """Put together from fixed tiles, because a model's windows seldom repeat."""
    weights = np.empty(window.shape(km), np.float32)
    for tile in window.snapped(TILE_CELLS * km).tiles(TILE_CELLS * km):
        shared = tile.overlap(window)
        weights[shared.slices_in(window, km)] = _tile_weights(longitude, sector, km, tile)[shared.slices_in(tile, km)]
    return weights


@lru_cache(maxsize=128)
def _tile_weights(longitude: float, sector: tuple[float, ...], km: int, tile: Window) -> Float32[np.ndarray, "y x"]:
    viewpoint, places = Viewpoint(longitude), latitude_longitude(tile.x(km), tile.y(km))
    x, y = viewpoint.scan_angles(*places)
    west, east, south, north = sector
    inward = (np.minimum.reduce([x - west, east - x, y - south, north - y]) / _FADE_RADIANS).clip(0, 1)
    weights = viewpoint.cosine_of_zenith(*places).clip(0) ** _SHARPNESS * inward**2
    return np.maximum(weights, _LEAST_WEIGHT).astype(np.float32)
