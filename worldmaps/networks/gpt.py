"""A pre-norm GPT with learned positions and a key-value cache."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from worldmaps.networks.shape import GPTShape


class Cache:
    """Room for the keys and values of a batch, allocated once and filled as it is decoded."""

    def __init__(self, shape: GPTShape, batch: int, like: Tensor) -> None:
        head_width = shape.width // shape.heads
        self.slots = like.new_empty(shape.layers, 2, batch, shape.heads, shape.context, head_width)
        self.length = 0

    def keep(self, rows: Tensor) -> None:
        """Drop every other row, copying only the positions that are in use."""
        kept = self.slots[:, :, rows, :, : self.length]
        self.slots = self.slots[:, :, : len(rows)]
        self.slots[..., : self.length, :] = kept


class Block(nn.Module):
    def __init__(self, shape: GPTShape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.attention_norm = nn.LayerNorm(shape.width)
        self.attention_in = nn.Linear(shape.width, 3 * shape.width)
        self.attention_out = nn.Linear(shape.width, shape.width)
        self.mlp_norm = nn.LayerNorm(shape.width)
        self.mlp_in = nn.Linear(shape.width, 4 * shape.width)
        self.mlp_out = nn.Linear(4 * shape.width, shape.width)

    def forward(self, stream: Tensor, slots: Tensor | None, start: int) -> Tensor:
        stream = stream + self._attend(self.attention_norm(stream), slots, start)
        update: Tensor = self.mlp_out(functional.gelu(self.mlp_in(self.mlp_norm(stream))))
        return stream + update

    def _attend(self, stream: Tensor, slots: Tensor | None, start: int) -> Tensor:
        batch, length, width = stream.shape
        packed = self.attention_in(stream).view(batch, length, 3, self.heads, width // self.heads)
        query, key, value = (part.transpose(1, 2) for part in packed.unbind(2))  # [B, H, T, D]
        mask = None
        if slots is not None:
            end = start + length
            slots[0, :, :, start:end], slots[1, :, :, start:end] = key, value
            key, value = slots[:, :, :, :end]
            if start and length > 1:
                mask = torch.ones(length, end, dtype=torch.bool, device=stream.device).tril(start)
        mixed = functional.scaled_dot_product_attention(
            query, key, value, attn_mask=mask, is_causal=start == 0
        )
        update: Tensor = self.attention_out(mixed.transpose(1, 2).reshape(batch, length, width))
        return update


class GPT(nn.Module):
    def __init__(self, shape: GPTShape, vocabulary: int) -> None:
        super().__init__()
        self.shape = shape
        self.vocabulary = vocabulary
        self.token_embedding = nn.Embedding(vocabulary, shape.width)
        self.position_embedding = nn.Embedding(shape.context, shape.width)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.final_norm = nn.LayerNorm(shape.width)
        self.head = None if shape.tied_head else nn.Linear(shape.width, vocabulary, bias=False)

    @classmethod
    def fresh(cls, shape: GPTShape, vocabulary: int, seed: int) -> "GPT":
        """GPT-2's initialisation, drawn on the CPU so that every device gets the same weights."""
        network = cls(shape, vocabulary)
        generator = torch.Generator().manual_seed(seed)
        for name, parameter in network.named_parameters():
            if parameter.ndim == 2:
                depth = math.sqrt(2 * shape.layers) if name.endswith("_out.weight") else 1
                nn.init.normal_(parameter, std=0.02 / depth, generator=generator)
            elif name.endswith("bias"):
                nn.init.zeros_(parameter)
        return network

    def forward(self, tokens: Tensor, cache: Cache | None = None) -> Tensor:
        """Logits [B, T, vocabulary] for tokens [B, T], which follow those in the cache."""
        start = cache.length if cache else 0
        end = start + tokens.shape[1]
        if end > self.shape.context:
            raise ValueError(f"{end} tokens do not fit a context of {self.shape.context}")
        stream = self.token_embedding(tokens) + self.position_embedding.weight[start:end]
        for layer, block in enumerate(self.blocks):
            stream = block(stream, cache.slots[layer] if cache else None, start)
        if cache:
            cache.length = end
        head = self.token_embedding if self.head is None else self.head
        return functional.linear(self.final_norm(stream), head.weight)
