"""GPT-2's names: nanoGPT, the later minGPT, Hugging Face, and Lightning around Hugging Face.

Hugging Face keeps its block matrices as [in, out] and uses the tanh GELU; nanoGPT has [out, in],
the exact GELU and often no biases. If only one of `wte` and `lm_head` is there, they are tied.
"""

from collections.abc import Mapping
from typing import Any

from worldmaps.errors import WorldMapsError
from worldmaps.networks.formats.checkpoint import Checkpoint, Imported, is_known_activation
from worldmaps.networks.formats.gpt_layout import fused_blocks, imported_gpt

_PLAIN = {
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "add_cross_attention": False,
}


def is_plain(config: Mapping[str, Any]) -> bool:
    """Whether our GPT computes just what this config describes."""
    return (
        config.get("model_type", "gpt2") == "gpt2"
        and is_known_activation(config.get("activation_function", "gelu_new"))
        and all(config.get(key, usual) == usual for key, usual in _PLAIN.items())
    )


def read(checkpoint: Checkpoint) -> Imported | None:
    if not (checkpoint.enter("transformer.wpe.weight") or checkpoint.enter("wpe.weight")):
        return None
    if not is_plain(checkpoint.config or {**checkpoint.settings, "model_type": "gpt2"}):
        raise WorldMapsError(f"{checkpoint.name} is an unusual GPT-2. Add its config.json.")
    stem = "transformer." * checkpoint.has("transformer.wpe.weight")
    had_masks = checkpoint.has(f"{stem}h.0.attn.bias")
    rows, columns = checkpoint.take(f"{stem}h.0.attn.c_attn.weight").shape
    weights = fused_blocks(checkpoint, f"{stem}h", transposed=rows < columns)
    kept_once = checkpoint.has("lm_head.weight") and not checkpoint.has(f"{stem}wte.weight")
    weights["token_embedding.weight"] = checkpoint.take(
        "lm_head.weight" if kept_once else f"{stem}wte.weight"
    )
    weights |= checkpoint.layer(f"{stem}wpe", "position_embedding")
    weights |= checkpoint.layer(f"{stem}ln_f", "final_norm")
    untied = (checkpoint.config or {}).get("tie_word_embeddings") is False
    if untied or checkpoint.has("lm_head.weight"):
        weights |= checkpoint.layer("lm_head", "head")

    if rows < columns:
        lightning = "pytorch-lightning_version" in checkpoint.settings
        title = "Lightning, around GPT-2" if lightning else "Hugging Face GPT-2"
        return _checked(imported_gpt(title, checkpoint, weights, "gelu_tanh"), checkpoint)
    found = imported_gpt("nanoGPT", checkpoint, weights)
    if had_masks and "head.weight" in found.weights:  # nanoGPT always ties its head
        return imported_gpt("minGPT", checkpoint, weights, "gelu_tanh")
    return _checked(found, checkpoint)


def _checked(found: Imported, checkpoint: Checkpoint) -> Imported:
    sizes = {"n_layer": found.shape.layers, "n_embd": found.shape.width}
    for key, size in sizes.items():
        if (stated := checkpoint.setting(key)) not in (None, size):
            raise WorldMapsError(
                f"The settings of {checkpoint.name} give {key} as {stated}, "
                f"but its weights have {size}."
            )
    return found
