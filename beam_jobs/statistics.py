"""The sums behind each input's mean and deviation, from training times and training stations only."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import chain

import numpy as np

from daycast_core.config import SplitRanges
from daycast_core.frames.part_id import PartId
from daycast_core.frames.reader import Frames
from daycast_core.products import held_variables
from daycast_core.reports.hold_out import is_held_out
from daycast_core.reports.reader import as_frame, read_reports
from daycast_core.splits import targets_end
from daycast_core.store import Store
from daycast_core.tables import FIELD_SOURCES, TABLES
from daycast_core.times import DAY, parse_time
from daycast_core.variables import VARIABLES

MOST_SAMPLES = 64
"""Of frames for each variable, or of days of station reports."""

type Moments = tuple[int, float, float]
"""The count, sum and sum of squares."""


@dataclass(frozen=True)
class FrameSample:
    km: int
    parts: dict[str, list[PartId]]
    """By variable, all of one time."""


type Sample = FrameSample | datetime
"""Frames, or the day of some station reports."""


def choose_samples(frames: Frames, splits: SplitRanges | None) -> list[Sample]:
    samples: list[Sample] = [sample for source in FIELD_SOURCES for sample in _of_source(frames, source, splits)]
    days = map(parse_time, frames.days("stations"))
    hours = [hour * DAY / 24 for hour in range(24)]
    return samples + list(_spread([day for day in days if any(_in_training(day + hour, splits) for hour in hours)]))


def _of_source(frames: Frames, source: str, splits: SplitRanges | None) -> Iterator[FrameSample]:
    """Hundreds of variables share a few kinds of part, so times are chosen once for each set of kinds."""
    times: defaultdict[tuple[str, str], set[datetime]] = defaultdict(set)
    for part in chain.from_iterable(frames.parts_by_day(source, None, None)):
        if TABLES[source].timeless or _in_training(part.time, splits):
            times[part.product, part.holds].add(part.time)
    chosen = cache(lambda *kinds: _spread(sorted({time for kind in kinds for time in times[kind]})))
    samples: defaultdict[tuple[datetime, int], dict[str, list[PartId]]] = defaultdict(dict)
    for name in sorted({name for kind in times for name in held_variables(*kind)} & VARIABLES.keys()):
        variable = VARIABLES[name]
        km = min(km for km in variable.steps if km > 1)
        for time in chosen(*(kind for kind in times if name in held_variables(*kind))):
            samples[time, km][name] = frames.find_all(variable, time, time)[time]
    return (FrameSample(km, parts) for (_, km), parts in samples.items())


def moments(sample: Sample, store: Store, splits: SplitRanges | None, hold_out: bool) -> Iterator[tuple[str, Moments]]:
    frames = Frames(store.storage)
    if isinstance(sample, FrameSample):
        fields = frames.read_fields(sample.parts, sample.km, store.region)
        yield from zip(sample.parts, map(_moments, fields), strict=True)
        return
    reports = as_frame(read_reports(frames, sample, sample + DAY - DAY.resolution))
    stations = [station for station in reports.station.unique() if not (hold_out and is_held_out(station))]
    times = [time for time in reports.time.unique() if _in_training(parse_time(time.isoformat()), splits)]
    usable = reports[reports.station.isin(stations) & reports.time.isin(times)]
    for variable in TABLES["stations"].products[0].variables:
        yield variable.name, _moments(usable[variable.name].to_numpy())


def mean_and_deviation(sums: Iterable[Moments]) -> tuple[float, float] | None:
    """The same to the last bit in whatever order the sums arrive. None if nothing was observed."""
    count, total, squares = map(math.fsum, zip(*sums, strict=True))
    return (total / count, math.sqrt(max(squares / count - (total / count) ** 2, 0))) if count else None


def _moments(values: np.ndarray) -> Moments:
    observed = values[np.isfinite(values)].astype(float)
    return observed.size, float(observed.sum()), float(np.square(observed).sum())


def _in_training(time: datetime, splits: SplitRanges | None) -> bool:
    return targets_end("train", time, splits) is not None


def _spread(times: list[datetime]) -> list[datetime]:
    """At random, since even steps could all fall at one time of day."""
    chosen = np.random.default_rng(0).permutation(len(times))[:MOST_SAMPLES]
    return [times[index] for index in sorted(chosen)]
