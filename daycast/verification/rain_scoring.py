"""Scores a cycle's precipitation block by block, with every rival on the same observed cells."""

import os
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from itertools import batched
from threading import Condition
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from daycast.forecasting.blocks import cycle_blocks
from daycast.verification.climatology import rain_climate
from daycast.verification.hrrr_forecast import HrrrRuns, read_hrrr
from daycast.verification.published import PublishedCycle
from daycast.verification.rain_sums import ObservedRain, Packed, Rain
from daycast.verification.sums import (
    ALL,
    CLIMATOLOGY,
    CRPS,
    HRRR,
    MODEL,
    PERSISTENCE,
    Chances,
    Collector,
    Ratios,
    Sums,
    Target,
    digest,
    skill_ratio,
)
from daycast_core.archive.arrays import amount_step, arrays_of
from daycast_core.archive.chunks import read_together
from daycast_core.archive.layout import LEADS_PER_CHUNK, Layout
from daycast_core.archive.metadata import PRECIPITATION
from daycast_core.archive.writer import Block
from daycast_core.frames.truth import observed_parts, read_observed, read_truth
from daycast_core.grid import Window
from daycast_core.look_ahead import concurrently, in_order
from daycast_core.registry import BASELINE
from daycast_core.tables.hrrr_fields import KM
from daycast_core.times import MINUTE
from daycast_core.variables import HOURLY_TOTAL, RADAR_QUALITY, RATE, VARIABLES

# Each holds some 50 MB. Scoring frees the GIL, and waits for a bucket as much as it computes.
_SCORERS = min(2 * (os.cpu_count() or 1), 16)
# Totals share their hours, so those of the last few windows are kept.
_KEPT_TRUTHS = 256


class _Piece(NamedTuple):
    """One variable over one window, at a few leads."""

    name: str
    window: Window
    baseline: dict[int, Packed | None]
    """By lead. None if the cycle is the baseline's own."""


class RainScoring:
    def __init__(self, cycle: PublishedCycle, hrrr: HrrrRuns) -> None:
        self._cycle, self._hrrr, self._baseline = cycle, hrrr, cycle.scorer.baseline
        self._region = cycle.scorer.store.region

    def truths(self) -> Iterator[tuple[Target, str, list[datetime]]]:
        """Each target that was observed, what its sums would be made from, and the times of its observations."""
        frames = self._cycle.frames
        for target in self._cycle.targets(PRECIPITATION):
            time = self._cycle.valid_time(target.lead)
            if parts := observed_parts(frames, VARIABLES[target.variable], time):
                quality = frames.find(RADAR_QUALITY, parts[-1].time - RADAR_QUALITY.fresh_minutes * MINUTE, time)
                yield target, digest(parts, quality, self._hrrr.pieces(target.variable, time)), [p.time for p in parts]

    def sums(self, targets: Collection[Target]) -> Sums:
        cycle, collector = self._cycle, Collector()
        leads: dict[str, list[int]] = {}
        for name, lead in sorted(targets):
            leads.setdefault(name, []).append(lead)
        self._selection = cycle.selection(self._baseline.spec)
        self._read_truth = cached(LRUCache(_KEPT_TRUTHS), condition=Condition())(read_truth)
        self._levels = cycle.levels(PRECIPITATION, "quantile"), cycle.levels(PRECIPITATION, "threshold")
        self._climate = {
            name: rain_climate(cycle.scorer.past_rain(VARIABLES[name], cycle.day), *self._levels, amount_step(name))
            for name in leads
        }
        pieces = self._own_pieces(leads) if cycle.model == BASELINE else self._pieces_with_baseline(leads)
        with ThreadPoolExecutor(_SCORERS) as pool:
            for scored in in_order((pool.submit(list, self._score(piece)) for piece in pieces), _SCORERS):
                for target, who, ratios, chances in scored:
                    collector.add(target, ALL, who, ratios, chances)
        return collector.sums()

    def _pieces_with_baseline(self, leads: dict[str, list[int]]) -> Iterator[_Piece]:
        """With the very codes that `daycast forecast --model baseline` would have published."""
        cycle = self._cycle
        layout = Layout(PRECIPITATION, self._region, leads, *self._levels, self._baseline.tiling.stride_km)
        for block in cycle_blocks(cycle.frames, self._baseline, self._selection, [layout], cycle.on_share):
            assert isinstance(block, Block), "the layout keeps no points"
            window = block.tile.overlap(self._region)
            arrays = [array[..., *window.slices_in(block.tile, 1)] for array in block.arrays]
            by_lead = zip(layout.lead_axis[block.leads], zip(*arrays, strict=True), strict=True)
            yield _Piece(block.variable, window, {lead: at for lead, at in by_lead if lead in leads[block.variable]})

    def _own_pieces(self, leads: dict[str, list[int]]) -> Iterator[_Piece]:
        tiles = list(self._region.tiles(self._baseline.tiling.stride_km))
        for done, tile in enumerate(tiles, 1):
            for name, own in leads.items():
                for some in batched(own, LEADS_PER_CHUNK):
                    yield _Piece(name, tile.overlap(self._region), dict.fromkeys(some))
            self._cycle.on_share(done / len(tiles))

    def _score(self, piece: _Piece) -> Iterator[tuple[Target, str, Ratios, Chances]]:
        name, window = piece.name, piece.window
        if not (truths := self._observed(piece)):
            return
        persisted, usual = self._persisted(name, window), self._even(name, window)
        for (lead, rain), published in zip(truths.items(), self._published(name, list(truths), window), strict=True):
            target, observed = Target(name, lead), ObservedRain(rain, *self._levels, amount_step(name))
            scored = {MODEL: observed.of_distribution(published)}
            scored[BASELINE] = observed.of_distribution(packed) if (packed := piece.baseline[lead]) else scored[MODEL]
            if usual:
                scored[CLIMATOLOGY] = observed.of_distribution(usual, fss=False)[0], {}
            for who, amount in {PERSISTENCE: persisted, HRRR: self._hrrr_rain(target, window, rain)}.items():
                if amount is not None:
                    scored[who] = observed.of_amount(amount), {}
            for who, (ratios, chances) in scored.items():
                skill = skill_ratio(scored[MODEL][0][CRPS][0], ratios[CRPS][0]) if who != MODEL else {}
                yield target, who, ratios | skill, chances

    def _observed(self, piece: _Piece) -> dict[int, Rain]:
        """At the leads at which radar saw any of the window."""
        cycle = self._cycle
        read = partial(read_observed, cycle.frames, VARIABLES[piece.name], window=piece.window, read=self._read_truth)
        found = zip(
            piece.baseline,
            concurrently(cycle.archive.storage, read, map(cycle.valid_time, piece.baseline)),
            strict=True,
        )
        return {lead: rain for lead, rain in found if rain is not None and not np.isnan(rain).all()}

    def _published(self, name: str, leads: list[int], window: Window) -> Iterator[Packed]:
        group, cells = self._cycle.groups[PRECIPITATION], window.slices_in(self._region, 1)
        places = np.searchsorted(group.lead_axis, leads)
        readings = [
            group.arrays[array.name].reading(places, *[slice(None)] * bool(array.levels), *cells)
            for array in arrays_of(name)
        ]
        return zip(*(codes.view(np.uint16) for codes in read_together(group.archive, readings)), strict=True)

    def _persisted(self, name: str, window: Window) -> Rain | None:
        """The newest rate or hourly total goes on, whichever is nearer in kind. Unobserved is taken for dry."""
        minutes = VARIABLES[name].window_minutes
        for variable in (HOURLY_TOTAL, RATE) if minutes else (RATE, HOURLY_TOTAL):
            for frame in self._selection.present(variable.name):
                return np.nan_to_num(self._cycle.frames.read(frame[0], variable, 1, window)) * max(minutes // 60, 1)
        return None

    def _even(self, name: str, window: Window) -> Packed:
        return [np.tile(array, window.shape(1)) for array in self._climate[name] or ()]

    def _hrrr_rain(self, target: Target, window: Window, observed: Rain) -> Rain | None:
        """None unless it has every observed cell."""
        if not (pieces := self._hrrr.pieces(target.variable, self._cycle.valid_time(target.lead))):
            return None
        rain = read_hrrr(self._cycle.frames, target.variable, pieces, window).repeat(KM, 0).repeat(KM, 1)
        return None if (np.isnan(rain) & ~np.isnan(observed)).any() else rain
