"""What a store holds."""

from datetime import UTC, datetime
from functools import partial
from itertools import compress
from typing import Any

from daycast.promotion.listing import list_models
from daycast.status.source_coverage import source_coverage
from daycast_core.archive.cycles import Archive
from daycast_core.config import Config
from daycast_core.coverage.asked import asked_periods
from daycast_core.coverage.summaries import read_coverage
from daycast_core.frames.damage import marked_parts, repair_command
from daycast_core.frames.despite_damage import despite_damage
from daycast_core.frames.part_id import PartId
from daycast_core.frames.reader import Frames
from daycast_core.look_ahead import concurrently, together
from daycast_core.registry import Registry
from daycast_core.reports.newest import newest_report_time
from daycast_core.storage import Storage
from daycast_core.store import configured_store
from daycast_core.tables import TABLES
from daycast_core.times import MINUTE, format_time

_NEWEST_MODELS = 5


def store_status(config: Config, *, rebuild: bool = False) -> dict[str, Any]:
    store, now = configured_store(config), datetime.now(UTC)
    storage = store.storage
    asked, coverage, (newest, unreadable), registered, forecasts, reforecasts, damaged = together(
        storage,
        partial(asked_periods, storage),
        partial(read_coverage, storage, rebuild=rebuild),
        partial(_newest_report, storage),
        partial(list_models, Registry(storage), _NEWEST_MODELS),
        partial(_cycles, storage, now, None),
        partial(_runs, storage, now),
        partial(_damaged, storage),
    )
    sources = {
        source: source_coverage(config, source, coverage.get(source, {}), asked.get(source), now)
        for source in TABLES
        if source in asked or any(day.parts or day.gaps for day in coverage.get(source, {}).values())
    }
    # A batch of reports is stamped with its start, so only the reports themselves say how fresh it is.
    if "stations" in sources and newest:
        sources["stations"] |= {"newest_report": format_time(newest), "age_minutes": (now - newest) // MINUTE}
    return {
        "store": storage.url(),
        "region": str(store.region),
        "products": {name: held for source in sources.values() for name, held in source.pop("products").items()},
        "sources": sources,
        "live_model": registered["live"],
        "promotion_paused": registered["paused"],
        "model_count": registered["count"],
        "models": registered["models"],
        "forecasts": forecasts,
        "reforecasts": reforecasts,
        "damaged": list({each["path"]: each for each in (*damaged, *unreadable)}.values()),
    }


def _newest_report(storage: Storage) -> tuple[datetime | None, list[dict[str, str]]]:
    """Damage must not keep `status` from saying what is damaged."""
    newest, damaged = despite_damage(Frames(storage), lambda sound, _: (newest_report_time(sound), sound.left_out))
    return newest, [_repair(storage, part) for part in damaged]


def _damaged(storage: Storage) -> list[dict[str, str]]:
    parts = marked_parts(storage)
    present = concurrently(storage, lambda part: storage.exists(part.key), parts)
    return [_repair(storage, part) for part in compress(parts, present)]


def _repair(storage: Storage, part: PartId) -> dict[str, str]:
    return {"path": storage.url(part.key), "repair": repair_command(part)}


def _runs(storage: Storage, now: datetime) -> dict[str, Any]:
    runs = storage.children("reforecasts")
    return dict(zip(runs, concurrently(storage, partial(_cycles, storage, now), runs), strict=True))


def _cycles(storage: Storage, now: datetime, run: str | None) -> dict[str, Any]:
    archive = Archive(storage, run)
    cycles = archive.cycles()
    times = list(cycles)
    if not times:
        return {"cycles": 0}
    span = {"first": format_time(times[0]), "last": format_time(times[-1]), "age_minutes": (now - times[-1]) // MINUTE}
    recorded = archive.attributes(times[-1])
    degraded = {"degraded": bool(recorded.get("degraded")), "degraded_because": recorded.get("degraded_because", [])}
    return {"cycles": len(times), **span, "model": cycles[times[-1]].model, **degraded}
