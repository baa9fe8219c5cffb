"""The Beam pipelines, and running them on every core of this machine or on Dataflow."""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from itertools import batched
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from beam_jobs.backfill import Share, Tally, backfill
from beam_jobs.errands import Errand, plan_errands, run_errand, summed, write_tallies
from beam_jobs.ingest import Outcome, ingest_file
from beam_jobs.quiet_imports import quiet_imports
from beam_jobs.relay import listening
from beam_jobs.sources.source import Context
from daycast_core.config import SplitRanges
from daycast_core.coverage.period import Period
from daycast_core.errors import DaycastError
from daycast_core.frames.reader import Frames
from daycast_core.look_ahead import concurrently
from daycast_core.spelling import did_you_mean
from daycast_core.storage import Storage
from daycast_core.store import Store

with quiet_imports():
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions

# Decoding, regridding and compression release the GIL, and processes take seconds to start. So threads
# serve until there are enough of them, for long enough, to queue for the GIL.
_MOST_THREADS = 4
_ITEMS_WORTH_A_PROCESS = 20
_SAMPLES_AT_ONCE = 8
FRAMES_COUNTER = "frames"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ingest_files(files: Sequence[Path], context: Context, workers: int) -> Iterator[Outcome]:
    """Yields each file's outcome as it is known."""
    work = partial(_ingest_one, context=context)
    results = _run(list(map(str, files)), work, workers)
    return (Outcome(**result) for result in results)


def backfill_period(sources: Sequence[str], period: Period, context: Context, workers: int) -> Iterator[Tally]:
    shares = [
        Share(source, day, number, workers)
        for source in sources
        for day in period.days(source)
        for number in range(workers)
    ]
    work = partial(_backfill_one, period=period, context=context)
    results = _run(shares, work, workers)
    return (Tally(**result) for result in results)


def read_flags(flags: Sequence[str]) -> dict[str, Any]:
    """Every one of Beam's options, by name. Beam itself would only warn of a misspelt flag."""
    parsers: list[argparse.ArgumentParser] = []
    known = PipelineOptions([]).get_all_options(add_extra_args_fn=parsers.append)
    parsers[0].exit_on_error = False
    try:
        options, unknown = parsers[0].parse_known_args(flags)
    except argparse.ArgumentError as error:
        raise DaycastError(str(error)) from None
    if unknown:
        flag = unknown[0].partition("=")[0]
        hint = did_you_mean(flag, (f"--{name}" for name in known))
        raise DaycastError(f"neither Daycast nor Beam has {flag}" + (f"; {hint}" if hint.endswith("?") else ""))
    return vars(options)


def submit_backfill(
    sources: Sequence[str], period: Period, context: Context, flags: Sequence[str], scratch: Storage, result_key: str
) -> Any:
    """Hands the job to the runner that the flags name. Its last step leaves the tallies in `scratch`."""
    try:
        pipeline = beam.Pipeline(options=PipelineOptions(list(flags)))
    except ValueError as error:
        raise DaycastError(" ".join(str(error).split())) from None
    (
        pipeline
        # Planned by a worker, since years of errands would outgrow the job's description.
        | "Sources" >> beam.Create(sources)
        | "Plan" >> beam.FlatMap(plan_errands, period)
        | "Spread" >> beam.Reshuffle()
        | "Backfill" >> beam.Map(_run_errand, period, context)
        | "Sum" >> beam.CombineGlobally(summed)
        | "Report" >> beam.Map(partial(write_tallies, scratch=scratch, key=result_key))
    )
    return pipeline.run()


def input_statistics(store: Store, splits: SplitRanges | None, hold_out: bool) -> dict[str, tuple[float, float]]:
    """The mean and standard deviation of each stored variable but radar's."""
    from beam_jobs.statistics import choose_samples, mean_and_deviation, moments

    def work(samples: Any) -> Iterable[Any]:
        """A few at a time, so that they wait for a bucket together."""
        sums = concurrently(store.storage, lambda sample: list(moments(sample, store, splits, hold_out)), samples)
        return [each for own in sums for each in own]

    combine = beam.GroupByKey() | beam.MapTuple(lambda name, sums: (name, mean_and_deviation(sums)))
    batches = list(batched(choose_samples(Frames(store.storage), splits), _SAMPLES_AT_ONCE))
    results = _run(batches, work, usable_cores(), combine)
    return {name: tuple(found) for name, found in sorted(results) if found}


def _ingest_one(path: str, context: Context) -> Iterator[dict[str, Any]]:
    yield asdict(ingest_file(path, context))


def _backfill_one(share: Share, period: Period, context: Context) -> Iterator[dict[str, Any]]:
    return map(asdict, backfill(share, period, context))


def _run_errand(errand: Errand, period: Period, context: Context) -> list[Tally]:
    tallies: list[Tally] = []
    for done in run_errand(errand, period, context):
        beam.metrics.Metrics.counter("daycast", FRAMES_COUNTER).inc(sum(tally.frames for tally in done))
        tallies = summed([tallies, done])
    return tallies


def _run(
    items: Sequence[Any], work: Callable[[Any], Iterable[Any]], workers: int, then: beam.PTransform | None = None
) -> Iterator[Any]:
    """Yields the results of the items' work, or what `then` makes of them, as they come."""
    if not items:
        return
    in_processes = workers > _MOST_THREADS and len(items) >= _ITEMS_WORTH_A_PROCESS * workers
    options = PipelineOptions(
        [],
        runner="FnApiRunner",
        direct_running_mode="multi_processing" if in_processes else "multi_threading",
        direct_num_workers=min(workers, len(items)),
    )
    messages: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
    with ThreadPoolExecutor(1) as background, listening(messages) as relay:
        pipeline = beam.Pipeline(options=options)
        Path(pipeline.local_tempdir).rmdir()  # Only steps in other languages use it, and a kill would leave it.
        results = pipeline | beam.Create(items) | beam.FlatMap(relay.attempt, work)
        (results | then if then else results) | beam.Map(relay.tell)
        running = background.submit(lambda: pipeline.run().wait_until_finish())
        running.add_done_callback(lambda _: messages.put(None))
        for message in iter(messages.get, None):
            if "failure" in message:
                raise DaycastError(message["failure"])
            yield message["result"]
        running.result()
