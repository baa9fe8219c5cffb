"""One stage of training on a mesh: steps, validation, checkpoints, and stopping when told to."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import grain
import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.sharding import Mesh

from daycast_core.errors import DaycastError, notify
from daycast_core.storage import Storage
from model.checkpoints import Checkpoints
from model.hosts import on_any_host
from model.mesh import everywhere, own_rows, place_batch
from model.model_input import Example
from model.time_cap import TimeCap
from model.train_step import Recipe, Weights, batch_losses, initial_state, make_train_step, with_weights
from model.training_log import TrainingLog
from model.training_plan import TrainingPlan

CHECKPOINT_SECONDS = 60
_VALIDATIONS = 6
_MOST_STEPS_BETWEEN_VALIDATIONS = 2000
# Each thread holds an example, which for `paper` is over a gigabyte.
_READERS = min(max(os.cpu_count() or 1, 4), 16)
_READING = grain.ReadOptions(num_threads=_READERS, prefetch_buffer_size=_READERS)


class StoppedError(DaycastError):
    """The run was told to stop, and has saved a checkpoint."""


@dataclass(frozen=True)
class StageResult:
    best_step: int
    """Whose averaged weights were kept. Step 0 is where the stage began."""
    validation_loss: float | None
    first_validation_loss: float | None
    last_step: int


@dataclass(frozen=True)
class Stage:
    name: str
    plan: TrainingPlan
    recipe: Recipe
    mesh: Mesh
    storage: Storage
    on_step: Callable[[str, int, dict[str, float]], None]
    should_stop: Callable[[], bool]
    cap: TimeCap
    share_of_cap: float
    """That may have been spent when this stage ends."""
    _validation_seconds: list[float] = field(default_factory=list)

    def run(self, starting_weights: Callable[[], Weights], shapes: Weights) -> tuple[Weights, StageResult]:
        """The best weights by validation or, with no validation data, the last."""
        recipe, here = self.recipe, everywhere(self.mesh)
        network = nnx.eval_shape(self.plan.examples.spec.build_network)
        train_step = jax.jit(make_train_step(network, recipe), donate_argnums=0, out_shardings=here)
        log = TrainingLog(self.storage, f"logs/{self.plan.name}/{self.name}")
        validate = self._validator(network, log)
        between = min(max(recipe.steps // _VALIDATIONS, 1), _MOST_STEPS_BETWEEN_VALIDATIONS)

        def start(weights: Weights) -> dict[str, Any]:
            # The best step, its validation loss, and step 0's.
            return {"state": initial_state(weights, recipe), "best": weights, "record": jnp.array([0, np.inf, np.inf])}

        saved_at = time.monotonic()

        def save(step: int) -> None:
            nonlocal saved_at
            log.flush()
            self.cap.record()
            checkpoints.save(step, run)
            saved_at = time.monotonic()

        with Checkpoints(self.storage, f"{self.plan.folder}/{self.name}") as checkpoints:
            if restored := checkpoints.restore(lambda: jax.eval_shape(start, shapes), here):
                done, run = restored
                notify(f"resuming {self.plan.name} from step {done:,}")
            else:
                done, run = 0, jax.jit(start, out_shardings=here)(starting_weights())
                validate(run, 0)
                # Fitting the station network may have taken long, and compiling the first step will.
                if any(on_any_host(time.monotonic() - saved_at >= CHECKPOINT_SECONDS)):
                    save(0)
            # A child would otherwise meet its parent's very examples, if no training day has come since.
            seed = recipe.seed + 2 * self.plan.generation
            examples = self.plan.examples.dataset(self.plan.init_times, seed, recipe.steps * recipe.batch_size)
            step = done
            for step, (batch, waited) in enumerate(_timed(self._batches(examples, done)), done + 1):
                began = time.monotonic()
                run["state"], on_device = train_step(run["state"], batch)
                losses = {name: float(loss) for name, loss in on_device.items()}
                if not all(map(math.isfinite, losses.values())):
                    raise DaycastError(f"step {step} of {self.plan.name} is not finite: {losses}. No checkpoint has it")
                losses |= {"wait_seconds": waited, "step_seconds": time.monotonic() - began}
                log.add(step, "train", losses)
                if step % between == 0 or step == recipe.steps:
                    validate(run, step)
                # The first step's time is mostly compiling. The next may bring a validation, and the end brings two.
                needed = (waited + losses["step_seconds"]) * (step > done + 1)
                needed += sum(self._validation_seconds[-1:]) * (2 + ((step + 1) % between == 0))
                stop, due, late = on_any_host(
                    self.should_stop(),
                    time.monotonic() - saved_at >= CHECKPOINT_SECONDS,
                    step < recipe.steps and self.cap.left(self.share_of_cap) <= needed,
                )
                if late and not stop:
                    self._end_early(run, step, validate, validated=step % between == 0)
                elif stop or due:
                    save(step)
                self.on_step(self.name, step, losses)
                if stop:
                    raise StoppedError(f"stopped at step {step} with a checkpoint: `daycast train` resumes it")
                if late:
                    break
        log.flush()
        if not self.plan.validation_times:
            return run["state"].averaged, StageResult(step, None, None, step)
        best_step, loss, first_loss = np.asarray(run["record"]).tolist()
        return run["best"], StageResult(round(best_step), loss, first_loss, step)

    def _end_early(
        self, run: dict[str, Any], step: int, validate: Callable[[dict[str, Any], int], None], *, validated: bool
    ) -> None:
        """The running average was sized for the whole run, so it may still be little more than the first weights."""
        if not validated:
            validate(run, step)
        if 2 * step < self.recipe.steps:
            run["state"] = run["state"]._replace(averaged=run["state"].weights)
            validate(run, step)

    def _validator(self, network: Any, log: TrainingLog) -> Callable[[dict[str, Any], int], None]:
        """Scores a run's averaged weights on the same examples each time, and keeps them if they are the best yet."""
        plan, recipe, size = self.plan, self.recipe, self.recipe.batch_size

        @jax.jit
        def loss_of(weights: Weights, batch: Example) -> jax.Array:
            model = with_weights(network, weights, bfloat16=recipe.bfloat16)
            return batch_losses(model, recipe, batch, None)["total"]

        def validate(run: dict[str, Any], step: int) -> None:
            if not plan.validation_times:
                return
            count = -(-min(recipe.validation_examples, recipe.steps * size) // size) * size
            batches = self._batches(plan.validation.dataset(plan.validation_times, 0, count), 0)
            losses, ends = [], []
            for batch in batches:
                losses.append(float(loss_of(run["state"].averaged, batch)))
                ends.append(time.monotonic())
            # The first batch may have been compiled for.
            self._validation_seconds.append((ends[-1] - ends[0]) * len(losses) / max(len(losses) - 1, 1))
            loss = fmean(losses)
            log.add(step, "validation", {"total": loss})
            _, best_loss, first_loss = np.asarray(run["record"]).tolist()
            if loss < best_loss:
                record = np.array([step, loss, first_loss if step else loss], np.float32)
                run["record"] = jax.device_put(record, everywhere(self.mesh))
                run["best"] = jax.tree.map(jnp.copy, run["state"].averaged)

        return validate

    def _batches(self, examples: grain.MapDataset, done: int) -> Iterator[Example]:
        """Global batches after the first `done`, of which this host reads only its own rows."""
        size = self.recipe.batch_size
        rows = own_rows(self.mesh, size)
        own = grain.MapDataset.range(done * len(rows), len(examples) // size * len(rows))
        own = own.map(lambda index: examples[index // len(rows) * size + rows[index % len(rows)]])
        batches = own.to_iter_dataset(_READING).batch(len(rows))
        placed_batches = batches.map(lambda batch: place_batch(self.mesh, batch, rows, size))
        return iter(grain.experimental.ThreadPrefetchIterDataset(placed_batches, prefetch_buffer_size=2))


def _timed[T](items: Iterable[T]) -> Iterator[tuple[T, float]]:
    """Each item, with the seconds that were spent waiting for it."""
    asked = time.monotonic()
    for item in items:
        yield item, time.monotonic() - asked
        asked = time.monotonic()
