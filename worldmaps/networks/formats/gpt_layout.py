"""The last step for every GPT: its shape, from weights that are already in our layout."""

from typing import Any

import torch

from worldmaps.networks.formats.checkpoint import Checkpoint, Imported, Weights
from worldmaps.networks.shape import GPTShape


def imported_gpt(
    title: str,
    checkpoint: Checkpoint,
    weights: Weights,
    usual_activation: str = "gelu",
    heads: int | None = None,
    **more: Any,
) -> Imported:
    embedding = weights["token_embedding.weight"]
    head = weights.get("head.weight", embedding)
    tied = "head.bias" not in weights and torch.equal(head, embedding)
    width, inner = weights["blocks.0.attention_out.weight"].shape
    mlp_width = len(weights["blocks.0.mlp_in.weight"])
    heads, possible_heads = (heads, {}) if heads else checkpoint.heads(inner)
    activation, possible_activations = checkpoint.activation(usual_activation)
    shape = GPTShape(
        layers=sum(name.endswith("mlp_in.weight") for name in weights),
        width=width,
        heads=heads,
        context=len(weights["position_embedding.weight"]),
        tied_head=tied,
        head_bias="head.bias" in weights,
        activation=activation,
        attention_width=None if inner == width else inner,
        mlp_width=None if mlp_width == 4 * width else mlp_width,
        epsilon=checkpoint.setting("layer_norm_epsilon") or 1e-5,
    )
    weights = {name: each for name, each in weights.items() if not tied or name != "head.weight"}
    return Imported(title, shape, weights, possible_heads | possible_activations, **more)


def fused_blocks(checkpoint: Checkpoint, stem: str, transposed: bool = False) -> Weights:
    """Blocks named as GPT-2's are, with query, key and value in one matrix."""
    matrices = {
        "attn.c_attn": "attention_in",
        "attn.c_proj": "attention_out",
        "mlp.c_fc": "mlp_in",
        "mlp.c_proj": "mlp_out",
    }
    checkpoint.discard(r"\.attn\.(bias|masked_bias|mask)$")
    weights: Weights = {}
    for layer in range(checkpoint.count(stem + ".{}.attn.c_attn.weight")):
        theirs, ours = f"{stem}.{layer}", f"blocks.{layer}"
        weights |= checkpoint.layer(f"{theirs}.ln_1", f"{ours}.attention_norm")
        weights |= checkpoint.layer(f"{theirs}.ln_2", f"{ours}.mlp_norm")
        for old, new in matrices.items():
            weights |= checkpoint.layer(f"{theirs}.{old}", f"{ours}.{new}", transposed)
    return weights
