"""Which world a file of sequences belongs to, found by trying each."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldmaps.arrays import Ints
from worldmaps.errors import DownloadError, WorldMapsError
from worldmaps.exports.text_report import percent
from worldmaps.metrics import Metric, pooled_share, share
from worldmaps.sequences import Sequences
from worldmaps.sources.readers.rows import BLOCK, Rows, WrongWorldError
from worldmaps.sources.recorded import Recording, read_recording, read_rows
from worldmaps.worlds.base import Outcome, World
from worldmaps.worlds.replay import judge, trace
from worldmaps.worlds.toys import ToyWorld

SAMPLE = BLOCK  # sequences from the start of the file that each world is tried on
TOY_SAMPLE = 64  # they have so few words that this settles it, and others' files pay little
LEAST_TOY_MOVES = 4  # in the median sequence; fewer could be some other file's column of numbers
MOSTLY_LEGAL = 0.7  # more than another world's numbers reach by luck
RIVAL = 1.25  # a world with at most this many times the best one's shortfall fits about as well
_END_OF_A_RIDE = re.compile(rb"\b([NS][EW]?|[EW])\W+end\b")


@dataclass(frozen=True)
class Fit:
    """How one world did on the sample."""

    world: str
    score: float  # the mean share of a sequence's moves before its first fault; malformed is 0
    readable: float  # the share of sequences that are well formed
    legal_moves: Metric
    chance: float = 0.0  # the share of moves that blind guessing would get legal
    refusal: str = ""  # why it read nothing
    certain: bool = False  # no other world could do better


@dataclass(frozen=True)
class WorldGuess:
    world: World
    recording: Recording
    legal_moves: Metric  # on the sample
    tried: tuple[Fit, ...]  # in the order given
    doubts: tuple[str, ...]


def guess_world(
    path: Path, worlds: Iterable[Callable[[], World]], name: str | None = None
) -> WorldGuess:
    """Worlds are loaded in order, until no later one could do better. The first wins a tie."""
    name, worlds = name or path.name, list(worlds)
    tried: list[Fit] = []
    missing: list[str] = []
    best: tuple[Fit, World] | None = None
    for load in worlds:
        try:
            world = load()
        except DownloadError as error:
            missing.append(str(error))
            continue
        if isinstance(world, ToyWorld) and len(worlds) > 1 and _holds_rides(path):
            continue  # rides on a later map should not wait for these
        tried.append(fit := _try(path, world, name, rivals=len(worlds) > 1))
        if fit.readable and (best is None or _rank(fit) > _rank(best[0])):
            best = fit, world
        if fit.certain and fit.score:
            break
    unloaded = f"Not every world could be loaded and tried. {missing[0]}" if missing else ""
    if best is None:
        reasons = [f"Not {fit.world}: {fit.refusal}." for fit in tried]
        raise WorldMapsError(" ".join([f"{name} fits no world.", *reasons, unloaded]).strip())
    fit, world = best
    if len(tried) > 1 and not world.header_length and fit.legal_moves["value"] == 0:
        raise WorldMapsError(
            f"{name} fits no world: in none is any of its moves legal. "
            "If these are rides in your own city, give that map first."
        )
    recording = read_recording(path, world, name=name)
    doubts = _doubts(fit, tried, recording)
    if doubts and unloaded:
        doubts.append(unloaded)
    return WorldGuess(world, recording, fit.legal_moves, tuple(tried), tuple(doubts))


def _rank(fit: Fit) -> tuple[float, float]:
    return fit.score, fit.readable


def _try(path: Path, world: World, name: str, rivals: bool) -> Fit:
    is_toy = isinstance(world, ToyWorld)
    try:
        rows = read_rows(path, world, name, TOY_SAMPLE if is_toy else SAMPLE)
    except WrongWorldError as error:
        return Fit(world.name, 0.0, 0.0, share(0, 0), refusal=error.reason)
    sequences = rows.sequences()[:SAMPLE]
    verdicts = judge(world, sequences)
    sound = verdicts.outcomes != Outcome.MALFORMED
    moves = sequences.lengths - world.header_length
    if is_toy and rivals and not _plainly_toy(world, rows, moves * sound):
        refusal = f"too few of its {rows.unit}s are long enough, and well formed, to tell"
        return Fit(world.name, 0.0, 0.0, share(0, 0), refusal=refusal)
    kept = np.where(moves > 0, verdicts.legal_moves / np.maximum(moves, 1), sound)
    legal = pooled_share(verdicts.legal_moves, verdicts.tried_moves)
    # Maps share their words, so only a faultless fit rules the others out. A game's are its own.
    own_words = not world.header_length and (rows.by_name or (legal["value"] or 0) > MOSTLY_LEGAL)
    return Fit(
        world.name,
        float(kept.mean()),
        float(sound.mean()),
        legal,
        _chance(world, sequences[sound][:256].trimmed()) if sound.any() else 0.0,
        "" if sound.any() else f"its first {len(sequences):,} sequences are malformed",
        certain=bool(kept.min() == 1 or (own_words and sound.mean() > 0.5)),
    )


def _holds_rides(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_END_OF_A_RIDE.search(file.read(4096)))


def _plainly_toy(world: World, rows: Rows, moves: Ints) -> bool:
    in_words = rows.by_name and not world.moves[0].isdigit()
    return bool(np.median(moves) >= (1 if in_words else LEAST_TOY_MOVES))


def _chance(world: World, sequences: Sequences) -> float:
    states, known = trace(world, sequences)
    starts = world.start(sequences.tokens[:, : world.header_length])
    return float(world.legal(np.concatenate([starts, states[known]])).mean())


def _near_chance(fit: Fit) -> bool:
    return (fit.legal_moves["value"] or 0) < (1 + fit.chance) / 2


def _doubts(best: Fit, tried: list[Fit], recording: Recording) -> list[str]:
    doubts = list(recording.doubts)
    doubts += [
        f"{fit.world} fits about as well as {best.world}."
        for fit in tried
        if fit is not best and fit.readable > best.readable / 2
        if 1 - fit.score <= RIVAL * (1 - best.score)
    ]
    malformed, total = len(recording.problems), len(recording.sequences)
    if 2 * malformed >= total:
        doubts.append(f"{malformed:,} of {total:,} {recording.unit}s are malformed.")
    if (legal := best.legal_moves["value"]) is None:
        doubts.append("The file holds no move by which to check the world.")
    elif _near_chance(best):
        doubts.append(
            f"Only {percent(legal)} of its moves are legal in {best.world}, "
            f"and guessing gives {percent(best.chance)}."
        )
    return doubts
