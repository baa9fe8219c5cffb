from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tfrecord.reader import tfrecord_loader

from daycast_core.errors import DaycastError
from daycast_core.frames.header import is_sound_part
from daycast_core.frames.part import Layer, PartReader, encode_part
from daycast_core.frames.part_id import PartId
from daycast_core.frames.records import encode_record, frame_record
from daycast_core.grid import Window
from daycast_core.storage import open_storage
from daycast_core.times import parse_time
from daycast_core.variables import HOURLY_TOTAL, RATE

PART = PartId(parse_time("2021-07-06T00:02"), "mrms_rate", 1)
SQUARE = Window(0, 0, 1024, 1024)
cell_windows = st.tuples(st.integers(-300, 300), st.integers(-300, 300), st.integers(1, 600), st.integers(1, 600))


def holding(data, sizes=None):
    """A storage of one object, which notes the size of each read."""

    def read(key, start, size):
        if sizes is not None:
            sizes.append(size)
        return data[start : start + size]

    return SimpleNamespace(read=read, url=lambda key="": key)


def noisy_part():
    codes = np.random.default_rng(0).integers(1, 6000, SQUARE.shape(1), np.uint16)
    return encode_part(PART, [Layer(RATE, 1, SQUARE, codes)], {"file": "a.grib2"})


@given(cell_windows, cell_windows, st.sampled_from([1, 4, 8]), st.integers(0, 600))
def test_any_window_reads_back_within_half_a_step(stored, asked, km, unobserved_rows):
    stored, asked = (Window(*(cells * km for cells in window)) for window in (stored, asked))
    values = np.random.default_rng(0).uniform(-650, 650, stored.shape(km)).clip(0)
    values[:unobserved_rows] = np.nan
    data = encode_part(PART, [Layer(RATE, km, stored, RATE.encode(values, km))], {})
    plane = Window(-300 * km, -300 * km, 1200 * km, 1200 * km)
    expected = np.full(plane.shape(km), np.nan)
    expected[stored.slices_in(plane, km)] = values
    expected = expected[asked.slices_in(plane, km)]
    found = PartReader(holding(data), PART).read(RATE, km, asked)
    np.testing.assert_allclose(found, expected, rtol=0, atol=RATE.steps[km] * 0.51)
    assert (found[expected == 0] == 0).all()


def test_only_the_tiles_that_a_window_touches_are_read():
    data, sizes = noisy_part(), []
    reader = PartReader(holding(data, sizes), PART)
    assert reader.provenance == {"file": "a.grib2"}
    sizes.clear()
    reader.read(RATE, 1, Window(250, 250, 10, 10))
    assert len(sizes) == 2, "neighbouring tiles share a request"
    assert sum(sizes) == pytest.approx(len(data) / 4, rel=0.01)
    sizes.clear()
    assert np.isnan(reader.read(HOURLY_TOTAL, 1, SQUARE)).all()
    assert np.isnan(reader.read(RATE, 4, SQUARE)).all()
    assert sizes == []


def test_unobserved_tiles_cost_nothing():
    assert len(encode_part(PART, [Layer(RATE, 1, SQUARE, np.zeros(SQUARE.shape(1), np.uint16))], {})) < 300


def test_a_header_longer_than_the_first_read():
    provenance = {"note": "x" * 50_000}
    assert PartReader(holding(encode_part(PART, [], provenance)), PART).provenance == provenance


def test_another_tfrecord_reader_finds_the_header_and_the_tiles(tmp_path):
    (tmp_path / "part").write_bytes(noisy_part())
    header, *tiles = tfrecord_loader(str(tmp_path / "part"), None)
    assert bytes(header["time"]) == b"2021-07-06T00:02Z"
    assert [tile["window"].tolist() for tile in tiles[:2]] == [[0, 0, 256, 256], [0, 256, 256, 256]]
    assert len(tiles) == 16


@pytest.mark.parametrize("place", [0, 9, 40, 5000, -1])
@pytest.mark.parametrize("cut", [False, True], ids=["flipped", "cut off"])
def test_damage_is_found_and_the_part_named(storage, place, cut):
    data = bytearray(noisy_part())
    data[place] ^= 1
    storage.create(PART.key, bytes(data[:place] if cut else data))
    with pytest.raises(DaycastError, match=f"{storage.url(PART.key)} is damaged"):
        PartReader(storage, PART).read(RATE, 1, SQUARE)


@pytest.mark.parametrize("data", [b"", frame_record(b"\xff"), encode_record({"label": 1})])
def test_another_file_under_a_parts_name_is_damage(tmp_path, data):
    (storage := open_storage(tmp_path)).create(PART.key, data)
    with pytest.raises(DaycastError, match="is damaged"):
        PartReader(storage, PART)
    assert not is_sound_part(data)


def test_every_flipped_bit_is_found():
    data = encode_part(PART, [Layer(RATE, 1, Window(255, 0, 2, 1), np.ones((2, 1), np.uint16))], {})
    number = int.from_bytes(data)
    assert is_sound_part(data)
    assert not any(is_sound_part((number ^ 1 << bit).to_bytes(len(data))) for bit in range(8 * len(data)))


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("daycast_core.frames.header.PART_FORMAT", 2)
        data = encode_part(PART, [], {})
    with pytest.raises(DaycastError, match=r"has format 2.*upgrade Daycast"):
        PartReader(holding(data), PART)
