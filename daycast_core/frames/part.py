"""A part's file: a header record with provenance and the tile index, then one record for each tile."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from jaxtyping import Float32, Int, UInt16

from daycast_core.frames.damage import naming_damage
from daycast_core.frames.header import INDEX_COLUMNS, encode_header, read_header
from daycast_core.frames.part_id import PartId
from daycast_core.frames.records import decode_record, encode_record
from daycast_core.frames.tiles import TILE_CELLS, compress_tile, decompress_tile
from daycast_core.grid import Window
from daycast_core.look_ahead import concurrently
from daycast_core.storage import Storage
from daycast_core.variables import UNOBSERVED, Variable

# Reading across a gap this small costs less than another request.
_BRIDGED_GAP_BYTES = 65_536


@dataclass(frozen=True)
class Layer:
    """One variable on one grid, as the codes that `Variable.encode` gives."""

    variable: Variable
    km: int
    window: Window
    codes: UInt16[np.ndarray, "y x"]


def encode_part(part: PartId, layers: Iterable[Layer], provenance: Mapping[str, object]) -> bytes:
    records: list[bytes] = []
    index: list[int] = []
    described = []
    for number, layer in enumerate(layers):
        variable, km = layer.variable, layer.km
        described.append({"variable": variable.name, "km": km, "minimum": variable.minimum, "step": variable.steps[km]})
        for square in layer.window.snapped(TILE_CELLS * km).tiles(TILE_CELLS * km):
            tile = square.overlap(layer.window)
            codes = layer.codes[tile.slices_in(layer.window, km)]
            if codes[0, 0] == UNOBSERVED and codes.max() == UNOBSERVED:
                continue
            place = [tile.top, tile.left, tile.height, tile.width]
            records.append(encode_record({"layer": number, "window": place, "codes": compress_tile(codes)}))
            index += [number, *place, len(records[-1])]
    header = encode_header(part, provenance, layers=json.dumps(described), index=index)
    return b"".join([header, *records])


@cache
def _values_by_code(minimum: float, step: float) -> Float32[np.ndarray, "65536"]:
    values = minimum + (np.arange(2.0**16) - 1) * step
    values[UNOBSERVED] = np.nan
    return values.astype(np.float32)


@dataclass(frozen=True)
class Cutout:
    """What a part has of some variables in a window, still compressed."""

    storage: Storage
    part: PartId
    provenance: dict[str, Any]
    km: int
    window: Window
    tiles: dict[str, list[tuple[dict[str, Any], Window, bytes]]]
    """By variable: each tile's layer, place and record."""

    def read(self, variable: Variable) -> Float32[np.ndarray, "y x"]:
        """Physical values, NaN where unobserved."""
        km, window = self.km, self.window
        values = np.full(window.shape(km), np.nan, np.float32)
        for layer, tile, record in self.tiles[variable.name]:
            with naming_damage(self.storage, self.part):
                packed = decode_record(record).features.feature["codes"].bytes_list.value[0]
            shared, by_code = tile.overlap(window), _values_by_code(layer["minimum"], layer["step"])
            codes = decompress_tile(packed, tile.shape(km))
            values[shared.slices_in(window, km)] = by_code.take(codes[shared.slices_in(tile, km)])
        return values


class PartReader:
    """Reads the header once, and then only the tiles that a window touches."""

    def __init__(self, storage: Storage, part: PartId) -> None:
        self._storage, self._part = storage, part
        header = read_header(storage, part)
        self.provenance = header.provenance
        self._layers: list[dict[str, Any]] = json.loads(header.features["layers"].bytes_list.value[0])
        self._index = np.array(header.features["index"].int64_list.value, np.int64).reshape(-1, INDEX_COLUMNS)
        self._ends = header.size + np.cumsum(self._index[:, 5])
        self._starts = self._ends - self._index[:, 5]

    def read(self, variable: Variable, km: int, window: Window) -> Float32[np.ndarray, "y x"]:
        return self.cut_out([variable.name], km, window).read(variable)

    def cut_out(self, names: Iterable[str], km: int, window: Window) -> Cutout:
        """Neighbouring tiles share a request, whichever variables they are of."""
        tiles: dict[str, list] = {name: [] for name in names}
        wanted = self._touching([layer["km"] == km and layer["variable"] in tiles for layer in self._layers], window)
        gaps = self._starts[wanted[1:]] - self._ends[wanted[:-1]]
        runs = np.split(wanted, np.flatnonzero(gaps > _BRIDGED_GAP_BYTES) + 1) if wanted.size else []
        records = chain.from_iterable(concurrently(self._storage, self._records, runs))
        for (number, *place, _), record in zip(self._index[wanted].tolist(), records, strict=True):
            layer = self._layers[number]
            tiles[layer["variable"]].append((layer, Window(*place), record))
        return Cutout(self._storage, self._part, self.provenance, km, window, tiles)

    def _touching(self, layers: list[bool], window: Window) -> Int[np.ndarray, " tiles"]:
        number, top, left, height, width, _ = self._index.T
        in_rows = (top < window.bottom) & (top + height > window.top)
        in_columns = (left < window.right) & (left + width > window.left)
        return np.flatnonzero(np.array(layers, bool)[number] & in_rows & in_columns)

    def _records(self, run: Int[np.ndarray, " tiles"]) -> list[bytes]:
        first = int(self._starts[run[0]])
        data = self._storage.read(self._part.key, first, int(self._ends[run[-1]]) - first)
        return [data[self._starts[entry] - first : self._ends[entry] - first] for entry in run]
