"""Whole examples, served by Grain."""

from dataclasses import dataclass, replace
from datetime import datetime

import grain
import numpy as np

from daycast_core.config import InputSettings
from daycast_core.frames.reader import Frames
from daycast_core.grid import COARSEST_KM, Window
from daycast_core.reports.hold_out import is_held_out
from daycast_core.splits import inputs_start, targets_end
from daycast_core.tables import TABLES
from daycast_core.times import DAY, MINUTE
from daycast_core.variables import VARIABLES
from model.examples.targets import TargetReader
from model.examples.timeline import Timeline
from model.inputs.selection import Selection, select_inputs
from model.inputs.tile import build_input
from model.model_input import AnalysisTargets, Example, RainTargets, SurfaceTargets
from model.spec import STATIONS, ModelSpec
from model.train_step import Recipe

_TILE_CANDIDATES = 4
# How often a rain variable is drawn, by its window in minutes.
_VARIABLE_SHARES = {0: 6.0, 60: 3.0, 360: 1.0, 1440: 0.5}


@dataclass(frozen=True)
class ExampleBuilder:
    frames: Frames
    spec: ModelSpec
    settings: InputSettings
    timeline: Timeline
    recipe: Recipe
    hold_out: bool

    def dataset(self, init_times: list[datetime], seed: int, count: int) -> grain.MapDataset:
        """Shuffled anew on each pass over the times. Each example depends on the seed and its index alone."""
        return grain.MapDataset.source(init_times).seed(seed).shuffle().repeat()[:count].random_map(self.example)

    def selection(self, init_time: datetime) -> Selection:
        """Without the test range or the held-out stations."""
        earliest = inputs_start(init_time, self.timeline.ranges)
        selection = select_inputs(self.frames, self.spec, self.settings, init_time, earliest)
        stations = selection.stations
        return replace(selection, stations=stations.only(self._usable(stations.names))) if stations else selection

    def example(self, init_time: datetime, rng: np.random.Generator) -> Example:
        spec, training, selection = self.spec, self.timeline.split == "train", self.selection(init_time)
        tile = self._choose_tile(selection, rng)
        end = targets_end(self.timeline.split, init_time, self.timeline.ranges) or init_time
        targets = TargetReader(self.frames, spec, tile, init_time, end, interpolate=training)
        rain_leads, time = self._choose_leads(init_time, rng)
        minutes = np.array((time - init_time) / MINUTE, np.float32)
        # HRRR is only an aid to training, so validation does not score it.
        analysed = training and spec.task.analysis_fields
        return Example(
            inputs=build_input(self.frames, spec, self._degraded(selection, rng, training), tile),
            rain=self._rain(rain_leads, targets) if rain_leads else None,
            surface=SurfaceTargets(minutes, *targets.stations(time, self._usable)) if spec.task.surface else None,
            analysis=AnalysisTargets(minutes, targets.analysis(time)) if analysed else None,
        )

    def _usable(self, names: np.ndarray) -> np.ndarray:
        return np.array([not (self.hold_out and is_held_out(name)) for name in names], bool)

    def _degraded(self, selection: Selection, rng: np.random.Generator, training: bool) -> Selection:
        """Stations are hidden, and sources dropped, before anything is derived from them."""
        sources = [source for source in sorted(self.spec.inputs_by_source) if not TABLES[source].timeless]
        dropped = [source for source in sources if rng.random() < self.recipe.dropped_source_share * training]
        for source in dropped if len(dropped) < len(sources) else ():
            selection = selection.without(source, self.spec)
        if stations := selection.stations:
            shown = rng.random(len(stations.names)) >= self.recipe.hidden_station_share
            selection = replace(selection, stations=stations.only(shown))
        return selection

    def _choose_tile(self, selection: Selection, rng: np.random.Generator) -> Window:
        """Favours tiles with rain or stations. Choosing by the input, never the target, keeps forecasts calibrated."""
        region, size = self.spec.region, self.spec.architecture.tile_km
        room = [max(side - size, 0) // COARSEST_KM for side in region.shape(1)]
        corners = rng.integers(0, room, (_TILE_CANDIDATES, 2), endpoint=True)
        if selection.stations and len(cells := selection.stations.within(region)[1]):
            corners[0] = (rng.choice(cells) // 2 - rng.integers(0, size // COARSEST_KM, 2)).clip(0, room)
        tiles = [Window(region.top + y, region.left + x, size, size) for y, x in (corners * COARSEST_KM).tolist()]
        weights = np.full(len(tiles), 1e-6)
        if rain := selection.newest_rain(self.spec):
            nearby = [self.frames.read(rain[1][0], rain[0], 8, tile.grown(64)) for tile in tiles]
            weights += [(field > 0).mean() + 0.02 * np.isfinite(field).mean() for field in nearby]
        if selection.stations:
            weights += [0.02 * bool(len(selection.stations.within(tile)[1])) for tile in tiles]
        return tiles[rng.choice(len(tiles), p=weights / weights.sum())]

    def _choose_leads(
        self, init_time: datetime, rng: np.random.Generator
    ) -> tuple[list[tuple[str, datetime]], datetime]:
        """The rain variables and their valid times, and the valid time of the surface and the analysis."""
        names = self.spec.rain_targets
        times = {
            name: found for name in self.spec.trained_leads if (found := self.timeline.target_times(name, init_time))
        }

        def draw(choices: list[datetime], favour_short: bool) -> datetime:
            days = np.array([(time - init_time) / DAY for time in choices])
            # The paper's 0 h is ten times as likely as its 24 h. A correction has most to learn in the first hours.
            weights = 1 / (days + 1 / 48) if favour_short else 0.1**days
            return choices[rng.choice(len(choices), p=weights / weights.sum())]

        every_time = sorted({time for found in times.values() for time in found}) or [init_time + 2 * MINUTE]
        if self.spec.architecture.pass_per_lead:
            time = draw(every_time, favour_short=False)
            return [(name, time) for name in names], time
        leads = []
        for _ in range(self.recipe.leads_per_example if names else 0):
            shares = np.array(
                [_VARIABLE_SHARES[VARIABLES[name].window_minutes] * (name in times) + 1e-9 for name in names]
            )
            name = names[rng.choice(len(names), p=shares / shares.sum())]
            leads.append((name, draw(times.get(name, every_time), favour_short=True)))
        return leads, draw(times.get(STATIONS, every_time), favour_short=False)

    def _rain(self, leads: list[tuple[str, datetime]], targets: TargetReader) -> RainTargets:
        return RainTargets(
            minutes=np.array([(time - targets.init_time) / MINUTE for _, time in leads], np.float32),
            which=np.array([self.spec.rain_targets.index(name) for name, _ in leads], np.int32),
            bins=np.stack([targets.rain_bins(name, time) for name, time in leads]),
        )
