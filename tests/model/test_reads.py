"""In a bucket each read is a request, so training makes as few as it can."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from daycast_core.frames.reader import Frames
from daycast_core.storage.folder import Folder
from daycast_core.times import HOUR
from daycast_core.variables import VARIABLES
from model.examples.station_samples import read_station_samples
from tests.support.every_source import statistics_of
from tests.support.moving_rain import START

FIELDS = ("hrrr_wind_u_10m", "hrrr_dew_point_2m", "hrrr_temperature_2m")


@pytest.fixture
def reads(full_plan, monkeypatch):
    """How often each part is read from now on."""
    counted, read = Counter(), Folder.read

    def counting(storage, key, *span):
        counted[key] += 1
        return read(storage, key, *span)

    monkeypatch.setattr(Folder, "read", counting)
    return counted


def test_the_fields_of_one_part_share_a_read_and_keep_their_order(full, reads):
    frames, region = Frames(full[1].storage), full[1].region
    parts = {name: frames.find_all(VARIABLES[name], START, START).get(START, []) for name in FIELDS}
    wind, absent, temperature = frames.read_fields(parts, 4, region)
    assert list(reads.values()) == [2], "the header, then the tiles"
    assert np.abs(wind).max() < 5.1
    assert np.isnan(absent).all()
    assert temperature.min() > 14.9


def test_statistics_read_a_part_once_for_all_its_fields(full, reads):
    assert {"hrrr_wind_u_10m", "hrrr_temperature_2m"} < statistics_of(*full).keys()
    assert {count for key, count in reads.items() if "/hrrr/" in key} == {2}


def test_validation_reads_no_analysis_after_its_initial_time(full_plan, reads):
    validation = replace(full_plan.validation, frames=Frames(full_plan.snapshot.storage))
    assert validation.example(START + 7 * HOUR, np.random.default_rng(0)).analysis is None
    assert max(key for key in reads if "/hrrr/" in key) < "frames/hrrr/2024-06-01/07"


def test_the_station_fit_looks_at_stations_alone(full_plan):
    frames = Frames(full_plan.snapshot.storage)
    read_station_samples(replace(full_plan.examples, frames=frames), full_plan.init_times, 9, lambda: True)
    assert {source for source, _ in frames._parts} == {"stations"}
