"""Work out what a file leaves open, by trying each possibility on a world's own sequences.

A first round drops those whose loss is clearly worse. The rest go on to more sequences, where the
lowest loss wins. The winner must also beat itself with its tokens shuffled, or else the model
knows nothing of this world and the choice means nothing.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from worldmaps.arrays import Floats
from worldmaps.checkpoints import fitting
from worldmaps.checkpoints.description import Basis, Choices, Findings, Trial
from worldmaps.checkpoints.loaded import Loaded
from worldmaps.errors import WorldMapsError
from worldmaps.metrics import Metric, pooled_share
from worldmaps.networks.numberings import ABSENT, FROM_WORDS, Numbering
from worldmaps.progress import Progress, silent
from worldmaps.randomness import Stream
from worldmaps.sequences import Sequences
from worldmaps.worlds.base import World
from worldmaps.worlds.replay import trace
from worldmaps.worlds.toys import ToyWorld

FIRST_ROUND = 8  # sequences
MOST_SEQUENCES = 256
BUDGET = 4e8  # parameters times sequences, for one possibility in the second round
CLEAR = 4  # standard errors between two losses
LEAST_LEGAL = 0.4
EARLY_MOVES = 2
LEAST_LEGAL_EARLY = 0.75
# Beyond this many unused ids, an unconvincing model is taken to be for some other world.
PLAUSIBLE_SPARE_TOKENS = 5

_FLAGS = {"numbering": "token numbering", "heads": "head count", "activation": "activation"}
_STREAM = Stream(0, "trials")


@dataclass(frozen=True)
class Score:
    choices: Choices
    losses: Floats  # a sequence
    legal: Metric
    legal_early: float

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    def clearly_beats(self, other: "Score") -> bool:
        gaps = other.losses - self.losses
        return bool(gaps.mean() > max(1e-3, CLEAR * gaps.std(ddof=1) / np.sqrt(len(gaps))))


def examine(loaded: Loaded, world: World, wanted: Choices, progress: Progress = silent) -> Findings:
    """`wanted` holds the user's own choices, which are kept, and doubted if they look wrong."""
    return _Examination(loaded, world, wanted, progress).findings()


class _Examination:
    def __init__(self, loaded: Loaded, world: World, wanted: Choices, progress: Progress) -> None:
        self.loaded, self.world, self.wanted, self.progress = loaded, world, wanted, progress
        self.known = known = loaded.description
        self.numberings = fitting.possible_numberings(known, world, wanted.numbering)
        self.stated = FROM_WORDS in self.numberings or bool(known.world_fingerprint)
        self.options: dict[str, list[Any]] = {
            "numbering": list(self.numberings),
            "heads": known.unstated.get("heads", [known.shape.heads]),
            "activation": known.unstated.get(
                "activation", [getattr(known.shape, "activation", None)]
            ),
        }
        self._check_wanted()
        self.usual = Choices(
            **{key: getattr(wanted, key) or options[0] for key, options in self.options.items()}
        )
        count = int(np.clip(BUDGET / known.parameters, FIRST_ROUND, MOST_SEQUENCES))
        policy = known.policy or world.policies[0]
        model = loaded.model(world, self.usual)
        self.truths = model.true_sequences(count, _STREAM, policy, "validation")
        prefixes = Sequences(self.truths.tokens[:, :-1])
        states, self.asked = trace(world, prefixes)
        self.asked &= self.truths.tokens[:, 1:] >= 0
        self.legal = np.zeros((*self.asked.shape, len(world.moves)), bool)
        self.legal[self.asked] = world.legal(states[self.asked])
        self._scores: dict[tuple[Choices, int], Score] = {}

    def findings(self) -> Findings:
        first = sorted(
            (self._score(each, FIRST_ROUND) for each in self._candidates()), key=lambda s: s.loss
        )
        finalists = [each for each in first if not first[0].clearly_beats(each)]
        scores = sorted((self._score(each.choices) for each in finalists), key=lambda s: s.loss)
        allowed = [each for each in first if self._is_wanted(each.choices)]
        in_the_running = [each for each in scores if self._is_wanted(each.choices)]
        best = self._best_activation((in_the_running or [self._score(allowed[0].choices)])[0])
        chance = float(self.legal[self.asked].mean())
        convincing = self._is_convincing(best)
        if not convincing:
            self._check_size()
            best = self._score(self.usual)
        return Findings(
            world=self.world.name,
            choices=best.choices,
            bases=self._bases(best.choices, convincing),
            numberings={name: each.title for name, each in self.numberings.items()},
            legal=best.legal,
            chance=chance,
            convincing=convincing,
            trials=[Trial(choices=s.choices, loss=s.loss, legal=s.legal) for s in first],
            doubts=self.known.doubts + self._doubts(best, scores, convincing, chance),
            notes=self._notes(best.choices),
        )

    def _check_wanted(self) -> None:
        name = self.known.name
        for key, options in self.options.items():
            value = getattr(self.wanted, key)
            if value is None or value in options:
                continue
            if key == "heads" and key not in self.known.unstated:
                raise WorldMapsError(
                    f"{name} has {options[0] or 'no'} attention heads, not {value}."
                )
            if options == [None]:
                raise WorldMapsError(f"{name} has no {_FLAGS[key]} to choose.")
            raise WorldMapsError(
                f"The {_FLAGS[key]} of {name} cannot be {value!r}. "
                f"Choose from {', '.join(map(str, sorted(options)))}."
            )

    def _candidates(self) -> list[Choices]:
        """A user's choice and a vocabulary have rivals too, so that a wrong one is noticed."""
        names = [name for name, each in self.numberings.items() if each.testable]
        return [
            Choices(numbering=name, heads=heads, activation=self.usual.activation)
            for name in dict.fromkeys([*names, self.usual.numbering])
            for heads in self.options["heads"]
        ]

    def _is_wanted(self, choices: Choices) -> bool:
        if self.stated and choices.numbering != self.usual.numbering:
            return False
        return all(value in (None, getattr(choices, key)) for key, value in self.wanted)

    def _best_activation(self, best: Score) -> Score:
        """The two GELUs cannot be told apart, and the usual one stands unless clearly beaten."""
        others = [] if self.wanted.activation else self.options["activation"][1:]
        usual = best
        for name in others:
            if not name.startswith("gelu"):
                rival = self._score(usual.choices.model_copy(update={"activation": name}))
                best = rival if rival.clearly_beats(usual) and rival.loss < best.loss else best
        return best

    def _is_convincing(self, best: Score) -> bool:
        if (best.legal["value"] or 0) < LEAST_LEGAL:
            return False
        vouched = self.known.world_fingerprint or fitting.carries_map_of(self.known, self.world)
        if vouched and best.choices.numbering == self.options["numbering"][0]:
            return True
        # Squares that are off by one still pass for legal on a full board, but not in the opening.
        if not self.world.header_length and best.legal_early < LEAST_LEGAL_EARLY:
            return False
        if isinstance(self.world, ToyWorld) and self.world.symmetric:
            return True  # no shuffle of its tokens would do worse
        numbering, moves = self.numberings[str(best.choices.numbering)], len(self.world.moves)
        # On streets, the shape of a grid alone makes most turns legal. Only places tell.
        ids, start = numbering.ids.copy(), moves if len(numbering.ids) > moves else 0
        places = start + np.flatnonzero(ids[start:] != ABSENT)
        order = np.argsort(_STREAM.uniform(places))
        if isinstance(self.world, ToyWorld):  # a shuffle of so few may move none
            order = np.roll(np.arange(len(places)), 1)
        ids[places] = ids[places[order]]
        decoy = self._measure(best.choices, len(self.truths), replace(numbering, ids=ids))
        return best.clearly_beats(decoy)

    def _check_size(self) -> None:
        spare = self.known.vocabulary - len(self.world.tokens)
        guessed = not (self.stated or self.wanted.numbering)
        if guessed and spare > PLAUSIBLE_SPARE_TOKENS:
            raise fitting.wrong_vocabulary(self.known, self.world)

    def _bases(self, chosen: Choices, convincing: bool) -> dict[str, Basis]:
        def basis(key: str) -> Basis:
            if key == "numbering" and self.stated:
                return "file" if chosen.numbering == self.options[key][0] else "user"
            if key != "numbering" and key not in self.known.unstated:
                return "file"
            if getattr(self.wanted, key):
                return "user"
            is_usual = key == "activation" and chosen.activation == self.usual.activation
            return "trial" if convincing and not is_usual else "usual"

        return {key: basis(key) for key, value in chosen if value is not None}

    def _doubts(
        self, best: Score, rivals: list[Score], convincing: bool, chance: float
    ) -> list[str]:
        bases, doubts = self._bases(best.choices, convincing), []
        if fitting.carries_map_of(self.known, self.world) is False:
            doubts.append(
                f"The map in {self.known.words_from} is not that of {self.world.name}, so some "
                "streets that it was trained on may count as false."
            )
        if self.known.words and FROM_WORDS not in self.numberings:
            doubts.append(
                f"The words in {self.known.words_from} are not those of {self.world.name}, "
                "so they were not used."
            )
        if not convincing:
            guessed = [_FLAGS[key] for key in ("numbering", "heads") if bases.get(key) == "usual"]
            doubts.append(
                f"It shows no clear knowledge of {self.world.name}: {best.legal['value']:.0%} of "
                f"its top moves are legal, against {chance:.0%} by chance. It may be barely "
                "trained, or for another world or vocabulary."
                + f" The {' and '.join(guessed)} used here may be wrong."
                * bool(guessed)
            )
        numbering = best.choices.numbering
        for key in ("numbering", "heads"):
            chosen = getattr(best.choices, key)
            alike = (s for s in rivals if key == "numbering" or s.choices.numbering == numbering)
            rival = next((s for s in alike if getattr(s.choices, key) != chosen), None)
            if rival is None:
                continue
            values = f"{getattr(rival.choices, key)} (loss {rival.loss:.3f})"
            if bases[key] == "trial" and not best.clearly_beats(rival):
                doubts.append(
                    f"The {_FLAGS[key]} is a close call: {chosen} (loss {best.loss:.3f}) does not "
                    f"clearly beat {values}. Set it yourself if you know it."
                )
            whose = {"user": "you chose", "file": "its files give"}.get(bases[key])
            if whose and rival.clearly_beats(best) and self._is_convincing(rival):
                doubts.append(
                    f"The {_FLAGS[key]} that {whose}, {chosen} (loss {best.loss:.3f}), does "
                    f"clearly worse than {values}."
                )
        return doubts

    def _notes(self, chosen: Choices) -> list[str]:
        if chosen.numbering != FROM_WORDS:
            return []
        return fitting.coverage_notes(self.numberings[FROM_WORDS], self.world)

    def _score(self, choices: Choices, count: int | None = None) -> Score:
        key = choices, count or len(self.truths)
        if key not in self._scores:
            done = len(self._scores) / (len(self._candidates()) + 6)
            self.progress(min(done, 1), f"Trying it on {self.world.nouns[0]}s of {self.world.name}")
            self._scores[key] = self._measure(*key, self.numberings[str(choices.numbering)])
        return self._scores[key]

    def _measure(self, choices: Choices, count: int, numbering: Numbering) -> Score:
        tokens, asked = self.truths.tokens[:count], self.asked[:count]
        said = self.loaded.model(self.world, choices, numbering).predict(Sequences(tokens[:, :-1]))
        if not np.isfinite(said.moves[asked]).all():
            raise WorldMapsError(
                f"The weights of {self.known.name} are so large that it gives NaN."
            )
        chances = np.take_along_axis(said.moves, (tokens[:, 1:] * asked)[..., None], -1)[..., 0]
        losses = np.where(asked, -np.log(np.maximum(chances, 1e-9)), 0).sum(axis=1)
        is_move = (said.top >= 0) & (said.top < len(self.world.moves))
        legal = np.take_along_axis(self.legal[:count], (said.top * is_move)[..., None], -1)[..., 0]
        hits, tries = (legal & is_move & asked).sum(axis=1), asked.sum(axis=1)
        early = asked & (asked.cumsum(axis=1) <= EARLY_MOVES)
        legal_early = float((legal & is_move)[early].mean())
        return Score(choices, losses / tries, pooled_share(hits, tries), legal_early)
