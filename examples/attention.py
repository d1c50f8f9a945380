"""One training step of an attention layer. docs/memory.md finds the line that takes the most memory."""

import jax
import jax.numpy as jnp


def loss(weights, x):
    q, k, v = (x @ weights[name] for name in "qkv")
    scores = q @ k.mT / jnp.sqrt(q.shape[-1])
    mixed = jax.nn.softmax(scores) @ v
    return jnp.mean((mixed - x) ** 2)


@jax.jit
def train_step(weights, x):
    gradients = jax.grad(loss)(weights, x)
    return jax.tree.map(lambda weight, gradient: weight - 0.1 * gradient, weights, gradients)


weights = {name: jnp.eye(256) for name in "qkv"}
train_step(weights, jnp.ones((8, 1024, 256)))
