"""The model and recipe that a config asks for."""

from collections.abc import Iterable
from dataclasses import replace

from daycast_core.config import Config
from daycast_core.errors import DaycastError
from daycast_core.products import source_of
from daycast_core.spelling import did_you_mean
from daycast_core.tables import FIELD_SOURCES
from daycast_core.tables.hrrr_forecasts import HOUR_OF_VARIABLE
from daycast_core.variables import VARIABLES
from model.network.architecture import Architecture
from model.presets import Preset
from model.spec import STATIONS, ModelSpec
from model.train_step import Recipe

# The paper fine-tunes for 80,000 steps after 260,000.
_FINE_TUNING_SHARE = 8 / 26


def configured_recipe(config: Config, preset: Preset) -> Recipe:
    settings = config.training
    recipe = replace(preset.recipe, **settings.model_dump(exclude_none=True, exclude={"surface_model", "space_shards"}))
    if settings.station_steps:
        recipe = replace(recipe, least_station_days=0)
    two_models = bool(preset.recipe.surface_steps) if settings.surface_model is None else settings.surface_model
    return replace(recipe, surface_steps=max(round(recipe.steps * _FINE_TUNING_SHARE), 1) if two_models else 0)


def configured_spec(config: Config, preset: Preset, available: Iterable[str]) -> ModelSpec:
    """With those of the available variables, and `stations`, that the config and preset use. It has no targets yet."""
    wanted = preset.history_minutes | config.model.history_minutes
    history = {}
    for name in sorted(available):
        if name in HOUR_OF_VARIABLE and HOUR_OF_VARIABLE[name] not in config.sources.hrrr.input_hours:
            continue
        source = STATIONS if name == STATIONS else source_of(VARIABLES[name])
        offsets = (0,) if source in FIELD_SOURCES else wanted.get(name)
        if offsets and source in (config.model.sources or [source]):
            history[name] = offsets
    architecture = _resized(preset.architecture, config.model.architecture)
    return ModelSpec(architecture, config.window, history, trained_leads={}, edges=preset.edges)


def configured_targets(config: Config, preset: Preset) -> list[str]:
    sources = config.model.sources or ("mrms", STATIONS)
    return [*(preset.rain_targets if "mrms" in sources else ()), *([STATIONS] if STATIONS in sources else [])]


def _resized(sizes: Architecture, changes: dict[str, int]) -> Architecture:
    whole_numbers = [name for name, value in vars(sizes).items() if type(value) is int]
    for name in changes.keys() - whole_numbers:
        raise DaycastError(f"model.architecture: unknown key '{name}'; {did_you_mean(name, whole_numbers)}")
    sizes = replace(sizes, **changes)  # type: ignore[arg-type]
    kept = sizes.tile_km + 2 * sizes.halo_km
    may_be_zero = {"resnet_blocks_1km", "map_margin_km", "halo_km", "baseline_percent"}
    rules = {
        "sizes must be above 0": all(value for name, value in changes.items() if name not in may_be_zero),
        "tile_km must be 64, 128 or a multiple of 256": sizes.tile_km in (64, 128) or sizes.tile_km % 256 == 0,
        "baseline_percent must be at most 100, and 0 for paper": (
            sizes.baseline_percent <= 100 * (not sizes.pass_per_lead)
        ),
        "halo_km must be a multiple of 16": sizes.halo_km % 16 == 0,
        "context_4km must be a multiple of 32 that holds the tile and its halo": (
            sizes.context_4km % 32 == 0 and sizes.context_4km >= kept
        ),
        "context_8km must be a multiple of 16 times attention_window, and no less than context_4km": (
            sizes.context_8km % max(16 * sizes.attention_window, 32) == 0 and sizes.context_8km >= sizes.context_4km
        ),
        "width_16km must be a multiple of attention_heads": sizes.width_16km % max(sizes.attention_heads, 1) == 0,
    }
    for rule in (rule for rule, kept in rules.items() if not kept):
        raise DaycastError(f"model.architecture: {rule}")
    return sizes
