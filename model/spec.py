"""Everything that defines a model, but for its weights. It is stored with them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import jax
import numpy as np
from flax import nnx
from jaxtyping import Float

from daycast_core.bins import LONG_TOTAL_EDGES, RAIN_EDGES
from daycast_core.grid import Window
from daycast_core.products import source_of
from daycast_core.tables import FIELD_SOURCES, TABLES
from daycast_core.tables.hrrr_forecasts import HOUR_OF_VARIABLE
from daycast_core.tables.mrms import LONGER_TOTALS
from daycast_core.variables import RAIN_TARGETS, RAIN_VARIABLES, VARIABLES
from model.classical.rain import ClassicalSettings
from model.model_input import SURFACE
from model.network import Corrector, Network, PaperNet
from model.network.architecture import Architecture, Task

STATIONS = "stations"
"""The key, among histories and trained leads, of all the surface variables together."""
PLACE_AND_CLOCK = ("latitude", "longitude", "day_sin", "day_cos", "year_sin", "year_cos")


@dataclass(frozen=True)
class ModelSpec:
    architecture: Architecture
    region: Window
    history_minutes: dict[str, tuple[int, ...]]
    """How long before the initial time each slice of each input is, newest first."""
    trained_leads: dict[str, tuple[int, int]]
    """The shortest and longest lead, in minutes, that each target was trained at."""
    statistics: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The mean and standard deviation, in the training data, of each input but radar."""
    classical: ClassicalSettings = ClassicalSettings()  # noqa: RUF009 (it is frozen)
    edges: tuple[float, ...] = RAIN_EDGES
    long_total_edges: tuple[float, ...] = LONG_TOTAL_EDGES

    def edges_of(self, name: str) -> tuple[float, ...]:
        """Of a rain variable's bins."""
        return self.long_total_edges if VARIABLES[name] in LONGER_TOTALS else self.edges

    @property
    def topographic_map(self) -> Window:
        sizes = self.architecture
        return self.region.grown((sizes.context_4km - sizes.tile_km) // 2 + sizes.map_margin_km)

    @cached_property
    def inputs_by_source(self) -> dict[str, list[str]]:
        sources: dict[str, list[str]] = {}
        for name in sorted(self.history_minutes):
            sources.setdefault(STATIONS if name == STATIONS else source_of(VARIABLES[name]), []).append(name)
        return sources

    @property
    def analysis_inputs(self) -> list[str]:
        """HRRR's fields, apart from its forecast hours."""
        return [name for name in self.inputs_by_source.get("hrrr", []) if name not in HOUR_OF_VARIABLE]

    @property
    def forecast_age_channels(self) -> dict[str, str]:
        """By variable. Each forecast hour comes from its own newest run, so the network is told how old that is."""
        hours = {name: HOUR_OF_VARIABLE.get(name) for name in self.inputs_by_source.get("hrrr", [])}
        return {name: f"hrrr_f{hour:02}_age" for name, hour in hours.items() if hour}

    @property
    def rain_inputs(self) -> list[str]:
        return [variable.name for variable in RAIN_VARIABLES if variable.name in self.history_minutes]

    @property
    def rain_targets(self) -> list[str]:
        return [variable.name for variable in RAIN_TARGETS if variable.name in self.trained_leads]

    @property
    def has_trunk(self) -> bool:
        gridded = [source for source in self.inputs_by_source if source != STATIONS and not TABLES[source].timeless]
        return bool(self.architecture.pass_per_lead or self.rain_targets or gridded)

    @cached_property
    def channels_4km(self) -> list[str]:
        """In order. A slice is named NAME@MINUTES."""
        if not self.has_trunk:
            return []
        inputs = self.inputs_by_source
        names = [f"{name}@{age}" for name in inputs.get("mrms", []) for age in self.history_minutes[name]]
        names += [*self._field_channels(4), *(["hrrr_age"] if "hrrr" in inputs else [])]
        names += sorted(set(self.forecast_age_channels.values()))
        ages = self.history_minutes.get(STATIONS, ())
        return [
            *names,
            *PLACE_AND_CLOCK,
            *(f"{v}{kind}@{age}" for age in ages for kind in ("", "_mask") for v in SURFACE),
        ]

    @cached_property
    def channels_8km(self) -> list[str]:
        return [*self.rain_inputs, *self._field_channels(8)] or ["nothing"] * self.has_trunk

    def field_sources(self, km: int) -> list[str]:
        """Those in the stack of that cell size. A source is in the 4 km one if it is stored at 4 km."""
        inputs = self.inputs_by_source
        return [
            each for each in FIELD_SOURCES if each in inputs and (4 in VARIABLES[inputs[each][0]].steps) == (km == 4)
        ]

    def _field_channels(self, km: int) -> Iterator[str]:
        for source in self.field_sources(km):
            yield from self.inputs_by_source[source]
            if not (self.architecture.pass_per_lead or TABLES[source].timeless):
                yield f"{source}_mask"

    @cached_property
    def task(self) -> Task:
        return Task(
            channels_4km=len(self.channels_4km),
            channels_8km=len(self.channels_8km),
            map_km=self.topographic_map.shape(1),
            rain_windows=tuple(VARIABLES[name].window_minutes for name in self.rain_targets),
            rain_edges=tuple(map(self.edges_of, self.rain_targets)),
            surface=STATIONS in self.trained_leads,
            trunk=self.has_trunk,
            analysis_fields=len(self.analysis_inputs),
            classical=self.classical,
        )

    def build_network(self, seed: int = 0) -> Network:
        kind = PaperNet if self.architecture.pass_per_lead else Corrector
        return kind(self.architecture, self.task, nnx.Rngs(jax.random.key(seed, impl="rbg")))

    def standardise(self, name: str, values: Float[np.ndarray, "*shape"]) -> Float[np.ndarray, "*shape"]:
        mean, deviation = self.statistics.get(name, (0.0, 1.0))
        return (values - mean) / (deviation or 1.0)
