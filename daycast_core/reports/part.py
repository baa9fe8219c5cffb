"""A part's file: a header record, then one record with a batch of one day's reports, a feature for each column."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np
import zstandard
from jaxtyping import Shaped

from daycast_core.frames.damage import naming_damage
from daycast_core.frames.header import read_header
from daycast_core.frames.part_id import PartId
from daycast_core.frames.records import Feature, decode_record, encode_record
from daycast_core.reports.columns import CELL, MEASURED, PLACE, RANKS, Columns
from daycast_core.storage import Storage
from daycast_core.tables.stations import SEA_LEVEL_PRESSURE, WIND_DIRECTION

_MISSING = -32768
_STEPS_PER_UNIT = {each.name: 10 if each in (WIND_DIRECTION, SEA_LEVEL_PRESSURE) else 100 for each in MEASURED}
# A site is a run of reports from one station at one place.
_SITE_TYPES: Mapping[str, str] = dict.fromkeys(PLACE, "<f8") | dict.fromkeys(CELL, "<i4")


def encode_reports(reports: Columns) -> bytes:
    """The record that follows the header. It is smallest when the reports are in order of station and time."""
    station, time = reports["station"], reports["time"]
    begins_site = np.ones(len(station), bool)
    begins_site[1:] = station[1:] != station[:-1]
    for name in PLACE:
        begins_site[1:] |= np.diff(np.nan_to_num(reports[name], nan=_MISSING)) != 0
    sites = np.flatnonzero(begins_site)
    features: dict[str, Feature] = {
        "station": zstandard.compress(" ".join(station[sites]).encode()),
        "reports": _pack(np.diff(sites, append=len(station)), "<i4"),
        **{name: _pack(reports[name][sites], dtype) for name, dtype in _SITE_TYPES.items()},
        "minute": _pack(time - time.astype("datetime64[D]"), "<i2"),
        **{name: _pack(reports[name], "u1") for name in RANKS},
    }
    for name, steps in _STEPS_PER_UNIT.items():
        features[name] = _pack(np.nan_to_num(np.rint(reports[name] * steps), nan=_MISSING), "<i2")
    return encode_record(features)


def read_part(
    storage: Storage, part: PartId, first: datetime | None = None, last: datetime | None = None
) -> tuple[Columns, dict[str, Any]]:
    """Its reports from `first` to `last` inclusive, and its provenance."""
    data = storage.read(part.key)
    header = read_header(storage, part, data)
    with naming_damage(storage, part):
        features = decode_record(data[header.size :]).features.feature
    packed = {name: feature.bytes_list.value[0] for name, feature in features.items()}
    times = np.datetime64(part.time.date(), "m") + _unpack(packed["minute"], "<i2").astype("timedelta64[m]")
    seconds = times.astype(np.int64) * 60
    wanted = np.flatnonzero(
        (seconds >= (first.timestamp() if first else -np.inf)) & (seconds <= (last.timestamp() if last else np.inf))
    )
    counts = _unpack(packed["reports"], "<i4")
    sites = np.arange(len(counts)).repeat(counts)[wanted]
    reports: Columns = {
        "station": np.array(zstandard.decompress(packed["station"]).decode().split(), object)[sites],
        "time": times[wanted],
        **{name: _unpack(packed[name], dtype)[sites] for name, dtype in _SITE_TYPES.items()},
        **{name: _unpack(packed[name], "u1")[wanted] for name in RANKS},
    }
    for name, steps in _STEPS_PER_UNIT.items():
        codes = _unpack(packed[name], "<i2")[wanted]
        reports[name] = np.where(codes == _MISSING, np.nan, codes / steps).astype(np.float32)
    return reports, header.provenance


def _pack(values: Shaped[np.ndarray, " n"], dtype: str) -> bytes:
    planes = values.astype(dtype).view(np.uint8).reshape(-1, np.dtype(dtype).itemsize).T
    return zstandard.compress(planes.tobytes(), 1)


def _unpack(data: bytes, dtype: str) -> Shaped[np.ndarray, " n"]:
    planes = np.frombuffer(zstandard.decompress(data), np.uint8).reshape(np.dtype(dtype).itemsize, -1)
    return np.stack(list(planes), -1).view(dtype).ravel()
