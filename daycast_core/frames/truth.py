"""Observed rain as the loss and the scores may use it: only where radar sees well enough."""

from collections.abc import Callable
from datetime import datetime
from functools import reduce

import numpy as np
from jaxtyping import Float32

from daycast_core.frames.part_id import PartId
from daycast_core.frames.reader import Frames
from daycast_core.grid import Window
from daycast_core.look_ahead import ahead
from daycast_core.times import HOUR, MINUTE
from daycast_core.variables import HOURLY_TOTAL, RADAR_QUALITY, RATE, Variable

LEAST_QUALITY = 0.3


def observed_parts(frames: Frames, variable: Variable, time: datetime) -> list[PartId]:
    """What makes up a rate or a total at a time: one part, or each hour of a longer total. Empty if any is lacking."""
    times = [time - hour * HOUR for hour in range(max(variable.window_minutes // 60, 1))]
    found = frames.find(HOURLY_TOTAL if variable.window_minutes else variable, times[-1], time)
    return [found[time] for time in times] if all(time in found for time in times) else []


def masking_part(frames: Frames, part: PartId, variable: Variable) -> tuple[PartId, Variable] | None:
    """What says where a part can be trusted: the newest quality index of the hour before.

    MultiSensor totals are filled in beyond the radars' reach and do not say where. So in a store with no
    quality index, they are kept where the newest rate was observed.
    """
    since = part.time - RADAR_QUALITY.fresh_minutes * MINUTE
    for mask in (RADAR_QUALITY,) if variable == RATE else (RADAR_QUALITY, RATE):
        if found := frames.find(mask, since, part.time):
            return found[max(found)], mask
    return None


def read_truth(frames: Frames, part: PartId, variable: Variable, window: Window) -> Float32[np.ndarray, "y x"]:
    """At 1 km, and NaN where its `masking_part` is poor or unobserved."""
    rain = frames.read(part, variable, 1, window)
    if mask := masking_part(frames, part, variable):
        values = frames.read(*mask, 1, window)
        rain[~(values >= LEAST_QUALITY) if mask[1] == RADAR_QUALITY else np.isnan(values)] = np.nan
    return rain


def read_observed(
    frames: Frames, variable: Variable, time: datetime, window: Window, read: Callable[..., np.ndarray] = read_truth
) -> Float32[np.ndarray, "y x"] | None:
    """A rate or a total of any length. `read` may be a `read_truth` that remembers."""
    stored, parts = HOURLY_TOTAL if variable.window_minutes else variable, observed_parts(frames, variable, time)
    fields = ahead(frames.storage, lambda part: read(frames, part, stored, window), parts)
    # Rounding keeps a sum of tenths on the same side of a threshold as the true sum.
    return reduce(np.add, fields).round(1) if len(parts) > 1 else next(fields, None)
