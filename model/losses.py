"""Losses over the cells that have a target. Each is 0 if there are none."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from model.distributions import SURFACE_BINS, SurfaceForecast
from model.model_input import SURFACE


def _mean_where(values: Float[Array, "*cell"], wanted: Bool[Array, "*cell"]) -> Float[Array, ""]:
    return jnp.where(wanted, values, 0).sum() / jnp.maximum(wanted.sum(), 1)


def cross_entropy(logits: Float[Array, "*batch bin y x"], bins: Int[Array, "*batch y x"]) -> Float[Array, ""]:
    """The mean in nats over pixels whose bin is not negative."""
    hits = jax.nn.one_hot(bins, logits.shape[-3], axis=-3)
    return _mean_where(-(hits * jax.nn.log_softmax(logits, axis=-3)).sum(-3), bins >= 0)


def binned_crps(
    logits: Float[Array, "*batch bin y x"],
    bins: Int[Array, "*batch y x"],
    edges: Float[Array, "*batch bin+1"],
    hours: Float[Array, "*batch"],
) -> Float[Array, ""]:
    """The mean in mm/h, with each bin at its lower edge. Unlike cross-entropy, it is ruled by the heavy rain."""
    wet = np.arange(1, logits.shape[-3])
    reaches = (np.arange(logits.shape[-3]) >= wet[:, None]).astype(np.float32)
    # With the batch in both factors and flat maps, nothing as large as the logits is transposed.
    flat = jnp.exp(jax.nn.log_softmax(logits, axis=-3)).reshape(*logits.shape[:-2], -1)
    # By default an accelerator would round each chance to about three digits.
    chances = jnp.matmul(jnp.broadcast_to(reaches, (*flat.shape[:-2], *reaches.shape)), flat, precision="highest")
    squares = jnp.square(chances - (bins.reshape(*bins.shape[:-2], 1, -1) >= wet[:, None]))
    crps = jnp.matmul(jnp.diff(edges[..., None, :-1]), squares, precision="highest").reshape(bins.shape)
    return _mean_where(crps / hours[..., None, None], bins >= 0)


def station_loss(forecast: SurfaceForecast, values: Float[Array, "batch station variable"]) -> Float[Array, ""]:
    """The sum over variables of the mean cross-entropy at stations that reported."""
    total = jnp.zeros(())
    for index, name in enumerate(SURFACE):
        value = values[..., index]
        total += _mean_where(forecast[name].surprise(jnp.nan_to_num(value), SURFACE_BINS[name]), ~jnp.isnan(value))
    return total


def logistic_crps(
    errors: Float[Array, "*cell"], scale: Float[Array, "*cell"], weights: Float[Array, "*cell"]
) -> Float[Array, ""]:
    """The weighted mean of logistic distributions' CRPS, where the error of their centre is not NaN."""
    deviations = jnp.abs(jnp.nan_to_num(errors)) / scale
    return _mean_where(weights * scale * (deviations + 2 * jnp.log1p(jnp.exp(-deviations)) - 1), ~jnp.isnan(errors))


def analysis_loss(
    forecast: Float[Array, "batch y x field"], values: Float[Array, "batch y x field"]
) -> Float[Array, ""]:
    """The mean squared error, with its gradient shared evenly among the fields."""
    return _mean_where(jnp.square(even_gradients(forecast) - jnp.nan_to_num(values)), ~jnp.isnan(values))


@jax.custom_vjp
def even_gradients(fields: Float[Array, "batch y x field"]) -> Float[Array, "batch y x field"]:
    """The identity. Backwards, each field of an example gets the same L1 norm, so a corrupt one cannot take over."""
    return fields


def _rescale(_: None, gradient: Float[Array, "batch y x field"]) -> tuple[Float[Array, "batch y x field"]]:
    norms = jnp.abs(gradient).sum((1, 2), keepdims=True)
    # The arithmetic mean keeps the total. With the harmonic one, a single perfect field would silence all.
    mean = norms.sum(-1, keepdims=True) / jnp.maximum((norms > 0).sum(-1, keepdims=True), 1)
    return (gradient / jnp.where(norms > 0, norms, 1) * mean,)


even_gradients.defvjp(lambda fields: (fields, None), _rescale)
