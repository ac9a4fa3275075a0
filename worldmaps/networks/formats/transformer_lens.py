"""TransformerLens. Matrices are [in, out] and split by head.

Folded files have no `ln*.w` or `ln*.b`: they still normalise, with no gain or bias.
"""

import torch

from worldmaps.networks.formats.checkpoint import Checkpoint, Imported, Weights
from worldmaps.networks.formats.gpt_layout import imported_gpt


def read(checkpoint: Checkpoint) -> Imported | None:
    if not checkpoint.enter("embed.W_E"):
        return None
    checkpoint.discard(r"\.attn\.(mask|IGNORE)$")
    weights = {
        "token_embedding.weight": checkpoint.take("embed.W_E"),
        "position_embedding.weight": checkpoint.take("pos_embed.W_pos"),
        "head.weight": checkpoint.take("unembed.W_U").T,
    } | checkpoint.optional({"unembed.b_U": "head.bias"})
    weights |= _norm(checkpoint, "ln_final", "final_norm")
    for layer in range(checkpoint.count("blocks.{}.attn.W_Q")):
        weights |= _block(checkpoint, f"blocks.{layer}")
    title = "TransformerLens" + ("" if checkpoint.has("blocks.0.ln1.w") else ", LayerNorm folded")
    return imported_gpt(title, checkpoint, weights, heads=len(checkpoint.take("blocks.0.attn.W_Q")))


def _block(checkpoint: Checkpoint, block: str) -> Weights:
    def take(name: str) -> torch.Tensor:
        return checkpoint.take(f"{block}.{name}")

    weights = {
        "attention_in.weight": torch.cat([take(f"attn.W_{x}").mT for x in "QKV"]).flatten(0, 1),
        "attention_in.bias": torch.cat([take(f"attn.b_{x}") for x in "QKV"]).flatten(),
        "attention_out.weight": take("attn.W_O").flatten(0, 1).T,
        "attention_out.bias": take("attn.b_O"),
        "mlp_in.weight": take("mlp.W_in").T,
        "mlp_in.bias": take("mlp.b_in"),
        "mlp_out.weight": take("mlp.W_out").T,
        "mlp_out.bias": take("mlp.b_out"),
    }
    weights |= _norm(checkpoint, f"{block}.ln1", "attention_norm")
    weights |= _norm(checkpoint, f"{block}.ln2", "mlp_norm")
    return {f"{block}.{name}": tensor for name, tensor in weights.items()}


def _norm(checkpoint: Checkpoint, theirs: str, ours: str) -> Weights:
    if not checkpoint.has(f"{theirs}.w"):
        return {}
    # A gain with no bias would be RMSNorm, which must not pass for LayerNorm.
    gain, bias = (checkpoint.take(f"{theirs}.{kind}") for kind in "wb")
    return {f"{ours}.weight": gain, f"{ours}.bias": bias}
