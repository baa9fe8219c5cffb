"""Makes cycles from a store's frames and publishes them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from daycast.allocator import keep_freed_memory
from daycast.forecasting.blocks import cycle_blocks
from daycast.forecasting.degradation import why_degraded
from daycast.forecasting.layouts import cycle_layouts
from daycast.terminal import OnProgress
from daycast_core.archive.cycles import Archive
from daycast_core.archive.writer import publish_cycle, remove_abandoned_cycles
from daycast_core.config import Config
from daycast_core.errors import DaycastError
from daycast_core.frames.despite_damage import despite_damage
from daycast_core.frames.reader import Frames
from daycast_core.frames.truth import read_truth
from daycast_core.reports.newest import newest_report_time
from daycast_core.store import SIMULATED, configured_store
from daycast_core.tables import TABLES
from daycast_core.times import HOUR, MINUTE, floor_time, format_time
from daycast_core.variables import RAIN_VARIABLES
from model.inputs.selection import Selection, select_inputs
from model.prediction import Predictor

_REPORTED = ("model", "created", "degraded", "degraded_because")


def forecast_cycles(
    config: Config,
    init_times: Sequence[datetime],
    model: str,
    run: str | None,
    on_progress: OnProgress,
    *,
    without_observations: bool = False,
) -> list[dict[str, Any]]:
    """What became of each cycle. With no initial times, the newest hour that has observations is forecast."""
    store = configured_store(config)
    archive, frames = Archive(store.storage, run), Frames(store.storage)
    init_times = init_times or [floor_time(despite_damage(frames, lambda sound, _: _newest_observation(sound)), HOUR)]
    for init_time in init_times:
        if init_time != floor_time(init_time, 2 * MINUTE):
            raise DaycastError(f"{format_time(init_time)} cannot be an initial time: radar comes at even minutes")
        if init_time > datetime.now(UTC):
            raise DaycastError(f"{format_time(init_time)} is still to come, and a published cycle is never replaced")
    keep_freed_memory()
    predictor = Predictor.load(store, model)
    published = archive.cycles(min(init_times), max(init_times) + MINUTE)

    def make(number: int, init_time: datetime, frames: Frames, damage: list[str]) -> dict[str, str]:
        def on_share(share: float) -> None:
            on_progress(int(100 * (number + share)), 100 * len(init_times))

        if init_time in published:
            return {"outcome": "exists"}
        selection = select_inputs(frames, predictor.spec, config.inputs, init_time)
        if not (without_observations or selection.has_weather(predictor.spec)):
            return {"outcome": "refused", "cause": "; ".join([_why_refused(frames, predictor, init_time), *damage])}
        degraded_because = [*why_degraded(config, predictor.spec, selection), *(f"{error}." for error in damage)]
        is_new = _publish(config, archive, frames, predictor, selection, degraded_because, on_share)
        return {"outcome": "published" if is_new else "exists"}

    results = []
    for number, init_time in enumerate(init_times):
        result: dict[str, Any] = {"init_time": format_time(init_time), "path": archive.url(init_time)}
        result |= {"model": predictor.name} | despite_damage(frames, partial(make, number, init_time))
        if result["outcome"] != "refused":
            recorded = archive.attributes(init_time)
            result |= {key: recorded.get(key) for key in _REPORTED} | {"degraded": bool(recorded.get("degraded"))}
        results.append(result)
    with suppress(OSError, DaycastError):  # The cycles are out, and the next run will try again.
        remove_abandoned_cycles(archive)
    return results


def describe_cycles(cycles: list[dict[str, Any]]) -> str:
    sentences = {
        "published": "Published {init_time} from {model}: {path}",
        "exists": "{init_time} is already published, from {model}, and was left as it is: {path}",
        "refused": "Refused: {cause}",
    }
    lines = []
    for cycle in cycles:
        lines.append(sentences[cycle["outcome"]].format(**cycle))
        lines += [f"  Degraded: {sentence}" for sentence in cycle.get("degraded_because") or ()]
    return "\n".join(lines)


def _publish(
    config: Config,
    archive: Archive,
    frames: Frames,
    predictor: Predictor,
    selection: Selection,
    degraded_because: list[str],
    on_share: Callable[[float], None],
) -> bool:
    spec, layouts = predictor.spec, cycle_layouts(config.forecast, predictor, selection)
    attributes = {
        "title": "Daycast forecast" + " of simulated weather" * archive.storage.exists(SIMULATED),
        "model": predictor.name,
        "created": format_time(datetime.now(UTC).replace(microsecond=0)),
        "degraded": int(bool(degraded_because)),  # NetCDF has no booleans.
        "degraded_because": degraded_because,
        "absent_sources": selection.absent_sources(spec),
        "inputs": selection.describe(spec),
    }
    coverage = np.zeros(spec.region.shape(1), bool)
    if rain := selection.newest_rain(spec):
        coverage = np.isfinite(read_truth(frames, rain[1][0], rain[0], spec.region))
    blocks = cycle_blocks(frames, predictor, selection, layouts, on_share)
    return publish_cycle(archive, layouts, selection.init_time, attributes, coverage, blocks)


def _newest_observation(frames: Frames) -> datetime:
    """Of radar or, if that is out, of stations."""
    radar = frames.newest_time(*RAIN_VARIABLES)
    reports = newest_report_time(frames)
    if newest := reports if reports and (not radar or reports - radar > HOUR) else radar:
        return newest
    raise DaycastError(f"{frames.storage.url()} has no radar or station frames: run `daycast ingest` first")


def _why_refused(frames: Frames, predictor: Predictor, init_time: datetime) -> str:
    sources = " or ".join(source for source in predictor.spec.inputs_by_source if not TABLES[source].timeless)
    return (
        f"{predictor.name} needs {sources} from shortly before {format_time(init_time)}, and the store has none "
        f"that would be published by then; its newest observation is of {format_time(_newest_observation(frames))}"
    )
