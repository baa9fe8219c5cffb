"""What is timed that is not a whole command: `python -m benchmarks.commands.programs NAME CONFIG`."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import daycast
from daycast_core.config_file import load_config

_DAY, _WEEK = "2024-06-03", slice("2024-05-28T19:00", "2024-06-04T18:00")


def frames_map(config: Path) -> None:
    daycast.open_frames(load_config(config).store, "precipitation_rate", 1).sel(time=f"{_DAY}T12:00").load()


def frames_series(config: Path) -> None:
    daycast.open_frames(load_config(config).store, "precipitation_1h", 1).sel(time=_WEEK).isel(y=100, x=100).load()


def reports_week(config: Path) -> None:
    daycast.open_reports(load_config(config).store, _WEEK.start, _WEEK.stop)


def archive_map(config: Path) -> None:
    archive = daycast.open_archive(load_config(config).store, "precipitation")
    archive.precipitation_rate.isel(init_time=-1).sel(lead_time="1h").load()


def archive_series(config: Path) -> None:
    archive = daycast.open_archive(load_config(config).store, "precipitation")
    archive.precipitation_1h_exceedance.sel(init_time=_WEEK, lead_time="3h", threshold=10).isel(y=100, x=100).load()


def view(config: Path) -> None:
    """What the page asks for before it shows its first two maps."""
    command = [sys.executable, "-m", "daycast", "view", "--no-browser", "--json", "-c", config]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            url = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")["url"]

            def ask(question: str, **parameters: object) -> bytes:
                return build_opener(ProxyHandler({})).open(f"{url}api/{question}?{urlencode(parameters)}").read()

            archive = json.loads(ask("archive"))
            cycle, window = archive["cycles"][-1], ",".join(map(str, archive["region"].values()))
            ask("cycle", cycle=cycle)
            ask("forecast", cycle=cycle, array="precipitation_rate", level=0, lead=60, window=window, km=1)
            ask("radar", cycle=cycle, variable="precipitation_rate", lead=60, window=window, km=1)
        finally:
            server.terminate()


def first_step(config: Path) -> None:
    from daycast.allocator import keep_training_memory
    from daycast.compile_cache import keep_compiled_programs

    keep_training_memory()
    keep_compiled_programs()
    from daycast.training import train_model

    train_model(load_config(config), lambda *_: os._exit(0))


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
