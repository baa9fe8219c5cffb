"""Times training beside the `metnet` package's PyTorch MetNet-3: `python -m benchmarks.model_peer --peer-python PATH`.

All three networks get the same width, depth, tile and contexts, every source, one example a step, float32 and one core.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

from benchmarks.narrow import one_width
from benchmarks.report import Figure, report
from benchmarks.step_time import time_step
from daycast_core.config import Config
from model.description import full_spec
from model.distributions import SURFACE_BINS
from model.presets import PRESETS
from model.spec import ModelSpec

_STEPS = 5
# About a quarter of the published sides.
_ARCHITECTURE = one_width(64) | {
    "tile_km": 128,
    "context_4km": 640,
    "context_8km": 1280,
    "halo_km": 32,
    "map_margin_km": 0,
    "resnet_blocks": 2,
    "resnet_blocks_1km": 2,
    "maxvit_blocks": 2,
    "attention_heads": 4,
    "stations": 32,
}


# The trunk stays matched, and the 1 km stage keeps its proportions in the preset.
_LIGHT_DECODER = {"width_1km": 24, "resnet_blocks_1km": 1, "head_width": 40}


def matched_spec(preset: str, changes: dict[str, int]) -> ModelSpec:
    """The region is one tile, as the peer's topographic table is. Nor does the peer rematerialise."""
    config = Config(
        store="unused",
        region={"latitude": 40, "longitude": -95, "size_km": _ARCHITECTURE["tile_km"]},
        sources={"hrrr": {"fields": "full"}},
        model={"architecture": _ARCHITECTURE | changes},
    )
    spec = full_spec(config, preset)
    return replace(spec, architecture=replace(spec.architecture, rematerialise=False))


def own_cpu_seconds(preset: str, leads: int, changes: dict[str, int]) -> float:
    """Per example and lead."""
    recipe = replace(PRESETS[preset].recipe, batch_size=1, leads_per_example=leads, bfloat16=False)
    return time_step(matched_spec(preset, changes), recipe, _STEPS).cpu_seconds / leads


def peer_cpu_seconds(python: Path) -> float:
    spec = matched_spec("paper", {})
    sizes = asdict(spec.architecture) | {
        "channels_4km": spec.task.channels_4km,
        "channels_8km": spec.task.channels_8km,
        "analysis_fields": spec.task.analysis_fields,
        "surface_bins": [bins.number for bins in SURFACE_BINS.values()],
        "rain_variables": len(spec.rain_targets),
        "rain_bins": len(spec.edges) - 1,
        "steps": _STEPS,
    }
    # Isolated, so that the benchmarks' names shadow none of its imports.
    command = [python, "-I", Path(__file__).with_name("model_peer_step.py"), json.dumps(sizes)]
    run = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | {"HF_HUB_OFFLINE": "1"}, check=False)
    if run.returncode:
        sys.exit(f"{python} could not time the peer")
    result = json.loads(run.stdout)
    print(f"Peer: {result['versions']}", flush=True)
    return result["cpu_seconds"]


def measure(python: Path, other_leads: list[int]) -> list[Figure]:
    preset_leads = PRESETS["fast"].recipe.leads_per_example
    peer, paper = peer_cpu_seconds(python), own_cpu_seconds("paper", 1, {})
    figures = [
        Figure("CPU s per example and lead: metnet", peer),
        Figure("CPU s per example and lead: paper", paper),
        Figure("Speed over metnet's: paper", peer / paper),
    ]
    for leads in dict.fromkeys([preset_leads, *other_leads]):
        fast, target = own_cpu_seconds("fast", leads, {}), 10 if leads == preset_leads else None
        figures += [
            Figure(f"CPU s per example and lead: fast, {leads} leads", fast),
            Figure(f"Speed over metnet's: fast, {leads} leads", peer / fast, at_least=target),
            Figure("The same, with its own light decoder", peer / own_cpu_seconds("fast", leads, _LIGHT_DECODER)),
        ]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", type=Path, help="an interpreter that has torch and metnet")
    parser.add_argument("--leads", type=int, nargs="*", default=[16], help="per example, besides the preset's own")
    arguments = parser.parse_args()
    if not arguments.peer_python:
        print("Skipped: --peer-python names no environment with the peer.")
        return
    if not arguments.peer_python.is_file():
        parser.error(f"--peer-python: {arguments.peer_python} is not a file")
    if any(leads < 1 for leads in arguments.leads):
        parser.error("--leads must be above 0")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    report(measure(arguments.peer_python, arguments.leads))


if __name__ == "__main__":
    main()
