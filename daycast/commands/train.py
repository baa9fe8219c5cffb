import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated

import typer

from daycast.cloud.options import DryRun, Local
from daycast.cloud.vertex import hand_to_vertex
from daycast.commands.options import DEFAULT_CONFIG, AsJson, ConfigPath
from daycast.terminal import progress, report
from daycast_core.errors import DaycastError


def train(
    warm_start: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Start from this model's weights: a name, live or latest.")
    ] = None,
    max_minutes: Annotated[
        float | None,
        typer.Option(metavar="N", min=0.01, max=100_000, help="Stop by then, and register the best weights so far."),
    ] = None,
    slice_of_tpus: Annotated[bool, typer.Option("--tpu-slice", help="Find the other hosts of this TPU slice.")] = False,
    coordinator: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Where host 0 listens.")] = None,
    hosts: Annotated[int | None, typer.Option(metavar="N", min=1, help="How many hosts train together.")] = None,
    host: Annotated[int | None, typer.Option(metavar="N", min=0, help="Which of them this is.")] = None,
    local: Local = False,
    dry_run: DryRun = False,
    config_path: ConfigPath = DEFAULT_CONFIG,
    as_json: AsJson = False,
) -> None:
    """Train and register a model, or resume a stopped run."""
    from daycast.allocator import keep_training_memory
    from daycast_core.config_file import load_config

    config = load_config(config_path)
    if len({coordinator is None, hosts is None, host is None}) > 1 or (host or 0) >= (hosts or 1):
        raise DaycastError("--coordinator, --hosts and --host go together, and hosts count from 0")
    options = {"warm_start": warm_start, "max_minutes": max_minutes}
    # Whoever names hosts is on one of them.
    local = local or slice_of_tpus or coordinator is not None
    hand_to_vertex(config, "training", "train", options, local=local, dry_run=dry_run, as_json=as_json)
    if config.model.preset in (None, "tiny"):
        keep_training_memory()
    import jax

    if coordinator:
        jax.distributed.initialize(
            coordinator, hosts, host, cluster_detection_method="deactivate", coordinator_bind_address=coordinator
        )
    elif slice_of_tpus:
        jax.distributed.initialize()
    if jax.process_count() > 1 and jax.default_backend() == "cpu":
        # With a warm cache, the hosts wait for each other for ever in their first exchange.
        jax.config.update("jax_enable_compilation_cache", False)
    from daycast.training import describe_training, train_model

    with _stdout_to_stderr() if coordinator else nullcontext(), progress("Training") as on_progress:
        result = train_model(config, on_progress, warm_start, max_minutes)
    advice = f"\nTo make it live: daycast models promote {result['model']}" * result["new"]
    report(result, describe_training(result) + advice, as_json)


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """The library that connects CPU hosts announces itself on stdout, which is for the result alone."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
