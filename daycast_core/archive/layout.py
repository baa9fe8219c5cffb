"""What a group of a cycle holds: its axes, chunks and CF metadata."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import dask.array as da
import numpy as np
import xarray as xr

from daycast_core.archive.arrays import SECTORS, StoredArray, arrays_of
from daycast_core.archive.metadata import (
    ARCHIVE_FORMAT,
    GROUPS,
    INIT_TIME_ATTRIBUTES,
    LEAD_TIME_ATTRIBUTES,
    PRECIPITATION,
    RADAR_COVERAGE,
    VALID_TIME_ATTRIBUTES,
    lead_axis,
)
from daycast_core.archive.points import KeptPoints
from daycast_core.archive.shards import CODECS, Sharding
from daycast_core.cf import grid_coordinates
from daycast_core.grid import Window
from daycast_core.times import to_datetime64

LEADS_PER_CHUNK = 12
_MOST_CHUNK_CELLS = 128
_LEVEL_ATTRIBUTES = {
    "quantile": {"long_name": "Quantile", "units": "1"},
    "threshold": {"long_name": "Threshold, in mm/h for rates and mm for totals"},
    "sector": {"long_name": "Middle of a 45-degree sector that the wind comes from", "units": "degree"},
}


@dataclass(frozen=True)
class Layout:
    group: str
    region: Window
    leads: dict[str, list[int]]
    """Each variable's leads in minutes."""
    quantiles: tuple[float, ...]
    thresholds: tuple[float, ...]
    shard_km: int
    kept: KeptPoints | None = None

    @property
    def km(self) -> int:
        return GROUPS[self.group]

    @property
    def lead_axis(self) -> list[int]:
        return lead_axis(self.leads)

    def template(self, init_time: datetime) -> xr.Dataset:
        """The group with its coordinates, and placeholders for the forecasts."""
        start = to_datetime64([init_time])[0]
        leads = np.array(self.lead_axis, "timedelta64[m]").astype("timedelta64[ns]")
        seconds = {"units": "seconds since 1970-01-01", "dtype": "float64"}
        coordinates = grid_coordinates(self.region, self.km) | {
            "init_time": xr.Variable((), start, INIT_TIME_ATTRIBUTES, seconds),
            "lead_time": xr.Variable("lead_time", leads, LEAD_TIME_ATTRIBUTES, {"units": "minutes", "dtype": "int32"}),
            "valid_time": xr.Variable("lead_time", start + leads, VALID_TIME_ATTRIBUTES, seconds),
        }
        arrays = {RADAR_COVERAGE: self._coverage()} if self.group == PRECIPITATION else {}
        for variable, minutes in self.leads.items():
            for array in arrays_of(variable):
                arrays[array.name] = self._placeholder(array)
                if dim := array.levels:
                    coordinates[dim] = xr.Variable(dim, list(self._levels(dim)), _LEVEL_ATTRIBUTES[dim])
            arrays[variable].attrs["lead_minutes"] = minutes
        template = xr.Dataset(arrays, coordinates)
        if self.kept:
            template.update(self.kept.template(len(leads)))
        for stored in template.variables.values():
            stored.encoding["compressors"] = CODECS
            # CF allows no missing value on an axis.
            stored.encoding.setdefault("_FillValue", None)
        return template

    def sharding(self, array: StoredArray) -> Sharding:
        """A shard is one level of what a tile gives for a chunk of leads, so nothing is read back and rewritten.

        Zarr also reads what lies between the chunks that it wants: with all levels in one, a point would cost a tile.
        """
        outer, side = (LEADS_PER_CHUNK, *[1] * bool(array.levels)), self.shard_km // self.km
        chunk = max(cells for cells in range(1, _MOST_CHUNK_CELLS + 1) if side % cells == 0)
        return Sharding((*outer, side, side), (*outer, chunk, chunk))

    def _levels(self, dim: str) -> Sequence[float]:
        levels: dict[str, Sequence[float]] = {
            "quantile": self.quantiles,
            "threshold": self.thresholds,
            "sector": SECTORS,
        }
        return levels[dim]

    def _coverage(self) -> xr.Variable:
        attributes = {
            "long_name": "Whether radar saw the cell well at the initial time",
            "flag_values": [0, 1],
            "flag_meanings": "unobserved observed",
            "grid_mapping": "spatial_ref",
        }
        return xr.Variable(("y", "x"), da.zeros(self.region.shape(1), dtype=np.int8, chunks=1024), attributes)

    def _placeholder(self, array: StoredArray) -> xr.Variable:
        sharding = self.sharding(array)
        packing = {"scale_factor": array.step} | ({"add_offset": float(array.offset)} if array.offset else {})
        levels = {array.levels: len(self._levels(array.levels))} if array.levels else {}
        shape = (len(self.lead_axis), *levels.values(), *self.region.shape(self.km))
        return xr.Variable(
            ("lead_time", *levels, "y", "x"),
            da.zeros(shape, dtype=np.float32, chunks=-1),
            array.attributes | {"grid_mapping": "spatial_ref"},
            sharding.encoding | packing,
        )


def schema_of(layouts: Sequence[Layout]) -> str:
    """Cycles with the same schema have the same groups, arrays, axes and packing."""
    packing = [(array.step, array.offset) for layout in layouts for name in layout.leads for array in arrays_of(name)]
    return f"v{ARCHIVE_FORMAT}-{hashlib.sha256(repr([*layouts, *packing]).encode()).hexdigest()[:8]}"
