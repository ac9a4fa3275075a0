"""Turn the name or path of a source into the source. Nothing imports torch until it must."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from worldmaps import zoo
from worldmaps.datasets.downloads import fetch
from worldmaps.errors import WorldMapsError
from worldmaps.sources.base import Model, Source
from worldmaps.sources.oracle import Oracle
from worldmaps.sources.recorded import read_recording
from worldmaps.worlds.base import World
from worldmaps.worlds.catalog import WORLDS

ORACLE = "oracle"
UNTRAINED = "untrained:"
PAPER_CREDIT = "Vafa, Chen, Rambachan, Kleinberg and Mullainathan (2024)"
PAPER_URL = "https://arxiv.org/abs/2406.03689"


@dataclass(frozen=True)
class SourceEntry:
    name: str
    title: str
    description: str
    group: str  # "bundled", "published" or "control"
    worlds: tuple[str, ...]  # those that it suits, its own first
    credit: str = ""
    credit_url: str = ""
    download: str = ""  # the pinned file of published sequences


def _published(name: str, title: str, model: str, folder: str, world: str) -> SourceEntry:
    return SourceEntry(
        name,
        title,
        f"Rides that the paper's {model}, generated.",
        "published",
        (world,),
        credit=f"Rides published by {PAPER_CREDIT}, MIT licence",
        credit_url=PAPER_URL,
        download=f"manhattan/{folder}/samples.txt",
    )


_PUBLISHED = (
    _published(
        "published-random",
        "Published rides: random walks",
        "1.5B-parameter model, trained on random walks",
        "random",
        "manhattan",
    ),
    _published(
        "published-noisy",
        "Published rides: noisy shortest paths",
        "1.5B-parameter model, trained on shortest paths in traffic",
        "traffic",
        "manhattan",
    ),
    _published(
        "published-shortest",
        "Published rides: shortest paths",
        "89M-parameter model, trained on shortest paths",
        "shortest",
        "manhattan-shortest",
    ),
)


@cache
def named_sources() -> dict[str, SourceEntry]:
    cards = zoo.bundled_cards()
    bundled = [
        SourceEntry(name, card.recipe.title, card.summary, "bundled", (card.recipe.world,))
        for name, card in cards.items()
    ]
    oracle = SourceEntry(
        ORACLE,
        "The oracle",
        "The true world acting as a model: what a perfect score looks like.",
        "control",
        tuple(WORLDS),
    )
    twins = [
        SourceEntry(
            UNTRAINED + entry.name,
            f"{entry.title}, untrained",
            "The same network with fresh random weights.",
            "control",
            entry.worlds,
        )
        for entry in bundled
    ]
    return {entry.name: entry for entry in (*bundled, *_PUBLISHED, oracle, *twins)}


def open_source(name: str | Path, world: World, seed: int = 0) -> Source:
    """Open a named source, a model's file or folder, or a file of sequences.

    `untrained:MODEL` is that model's untrained twin, initialised from `seed`.
    """
    name = str(name)
    if name == ORACLE:
        return Oracle(world)
    if name.startswith(UNTRAINED):
        trained = name.removeprefix(UNTRAINED)
        twin = open_model(trained, world).untrained_twin(seed)
        if twin is None:
            raise WorldMapsError(f"{trained} has no weights, so it has no untrained twin.")
        return twin
    entry = named_sources().get(name)
    if entry and world.name not in entry.worlds:
        raise WorldMapsError(f"{name} belongs to the world {entry.worlds[0]}, not {world.name}.")
    if entry and entry.download:
        return read_recording(fetch(entry.download), world)
    path = zoo.FOLDER / name if entry else _existing_path(name)
    if path.is_dir() or path.suffix.lower() == ".safetensors":
        from worldmaps.networks.formats.native import load_model

        return load_model(path, world)
    return read_recording(path, world)


def open_model(name: str | Path, world: World, seed: int = 0) -> Model:
    source = open_source(name, world, seed)
    if not isinstance(source, Model):
        raise WorldMapsError(f"{name} holds recorded sequences, and a model is needed here.")
    return source


def _existing_path(name: str) -> Path:
    if name.startswith("hf:"):
        raise WorldMapsError(f"Cannot open {name}: Hugging Face models are not supported.")
    path = Path(name)
    if not name or not path.exists():
        known = ", ".join(other for other in named_sources() if not other.startswith(UNTRAINED))
        raise WorldMapsError(f"{name!r} is neither a file, a folder, nor one of: {known}.")
    return path
