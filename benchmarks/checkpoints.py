"""`predict` on a checkpoint of the published taxi model's size, with its optimizer state."""

import multiprocessing
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import timed

TOKENS = 4589


def measure() -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own: a child's peak memory starts from its parent's.
        writer = multiprocessing.get_context("spawn").Process(target=_write, args=(folder,))
        writer.start()
        writer.join()
        (folder / "rides.txt").write_text("1401 1601 NE\n")

        def predict(model: str, status: int = 0) -> str:
            rides = str(folder / "rides.txt")
            return timed("predict", str(folder / model), rides, "--world=midtown", status=status)

        yield "predict, with next to no weights", predict("tiny.ckpt")
        size = (folder / "taxi.ckpt").stat().st_size / 1e9
        yield f"predict, 89M parameters (0.36 GB) in a {size:.2f} GB file", predict("taxi.ckpt")
        with (folder / "taxi.ckpt").open("r+b") as file:
            file.truncate(10**9)
        yield "Refusing that file, cut off", predict("taxi.ckpt", status=2)


def _write(folder: Path) -> None:
    import torch
    import transformers

    from worldmaps.worlds.catalog import load_world

    words = {word: number for number, word in enumerate(load_world("midtown").tokens)}
    for name, layers, width in (("tiny", 1, 12), ("taxi", 12, 768)):
        sizes = {"n_layer": layers, "n_embd": width, "n_head": 12, "vocab_size": TOKENS}
        config = transformers.GPT2Config.from_dict(sizes | {"bos_token_id": 0, "eos_token_id": 0})
        model = transformers.GPT2LMHeadModel(config)
        moments = [[torch.rand_like(each) for each in model.parameters()] for _ in range(2)]
        checkpoint = {
            "state_dict": model.state_dict(prefix="model."),
            "optimizer_states": moments,
            "hyper_parameters": sizes | {"tokenizer": {"word_to_id": words}},
        }
        torch.save(checkpoint, folder / f"{name}.ckpt")
