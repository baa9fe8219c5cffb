"""What the station network learns from: stations at initial times, and what each then reported."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import Float

from daycast_core.look_ahead import ahead
from daycast_core.reports.reader import read_reports
from daycast_core.splits import targets_end
from daycast_core.times import HOUR, MINUTE
from model.examples.builder import ExampleBuilder
from model.inputs.stations import NEAR_MINUTES, ReportSeries, Stations
from model.inputs.surface_state import reporting_stations, station_state
from model.model_input import SCALARS, AnyArray, StationState
from model.spec import STATIONS, ModelSpec

# Other weather teaches more than other stations in the same weather.
_STATIONS_PER_TIME = 64


class StationSamples(NamedTuple):
    """Held in half precision, since a year of them is kept in memory."""

    state: StationState
    changes: Float[AnyArray, "station hour scalar"]
    """At leads of 1 to 24 hours. NaN where either report is lacking."""


def read_station_samples(
    examples: ExampleBuilder, init_times: Sequence[datetime], most_times: int, in_time: Callable[[], bool]
) -> StationSamples | None:
    """At whole hours chosen at random, for as long as it is `in_time`. None if no station has a target."""
    hours = sorted(set(init_times) & set(examples.timeline.times[STATIONS]))
    rng = np.random.default_rng(examples.recipe.seed)
    chosen = [hours[index] for index in rng.permutation(len(hours))[:most_times]]
    spec = examples.spec
    stations_alone = replace(examples, spec=replace(spec, history_minutes={STATIONS: spec.history_minutes[STATIONS]}))
    reports = ahead(examples.frames.storage, partial(_reports_around, stations_alone), chosen)
    read = zip(takewhile(lambda _: in_time(), chosen), reports, strict=False)
    found = [samples for time, around in read if (samples := _at_time(spec, time, *around, rng))]
    return jax.tree.map(lambda *arrays: np.concatenate(arrays), *found) if found else None


def _reports_around(examples: ExampleBuilder, init_time: datetime) -> tuple[Stations, Stations]:
    """The last day's, as inputs, and the next day's, as targets."""
    end = targets_end(examples.timeline.split, init_time, examples.timeline.ranges) or init_time
    times = [init_time + lead * HOUR for lead in range(1, 25)]
    reports = read_reports(examples.frames, init_time, min(times[-1] + NEAR_MINUTES * MINUTE, end - MINUTE))
    return reporting_stations(examples.spec, examples.selection(init_time)), ReportSeries(reports).nearest(*times)


def _at_time(
    spec: ModelSpec, init_time: datetime, stations: Stations, later: Stations, rng: np.random.Generator
) -> StationSamples | None:
    rows = pd.Index(later.names).get_indexer(stations.names)
    known = np.flatnonzero(rows >= 0)
    changes = (later.values[:, rows[known], : len(SCALARS)] - stations.values[0, known]).swapaxes(0, 1)
    useful = rng.permutation(np.flatnonzero(np.isfinite(changes).any((1, 2))))[:_STATIONS_PER_TIME]
    if not len(useful):
        return None
    samples = StationSamples(station_state(spec, stations, known[useful], init_time), changes[useful])
    return jax.tree.map(lambda x: x.astype(np.float16) if x.dtype == np.float32 else x, samples)
