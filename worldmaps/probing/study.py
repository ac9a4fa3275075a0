"""The work of the `probes` analysis: fit, choose on validation data, score on test data."""

from typing import Any

import numpy as np

from worldmaps.analyses.result import Result
from worldmaps.arrays import Array, Bools, Floats
from worldmaps.errors import DownloadError
from worldmaps.metrics import Metric, pooled_share
from worldmaps.networks.inspectable import Inspectable
from worldmaps.probing.fit import Fitted, fit_probes
from worldmaps.probing.probe import KINDS
from worldmaps.probing.scoring import COMMONEST, Tally, likeliest
from worldmaps.probing.sites import (
    LOG_OUTPUT,
    MODEL,
    OUTPUT,
    TOKENS,
    UNTRAINED,
    Positions,
    Site,
    positions_of,
)
from worldmaps.probing.steering import Compass
from worldmaps.probing.stored import Reader, pack_probes
from worldmaps.probing.trials import top_moves
from worldmaps.progress import Progress, part
from worldmaps.randomness import Stream
from worldmaps.sequences import Sequences
from worldmaps.worlds.base import Split
from worldmaps.worlds.cells import CellWorld

SCORES = ("square", "board", "changed")
FIRST_SHOWN, WORST_SHOWN = 6, 4
MOST_OF_ANOTHER_KIND = 150


class Study:
    def __init__(self, model: Inspectable, world: CellWorld, policy: str, seed: int) -> None:
        self.model, self.world, self.policy = model, world, policy
        self.twin, self.stream = model.untrained_twin(seed), Stream(seed, "probes")
        self.notes: list[str] = []

    def run(self, training: int, testing: int, progress: Progress) -> Result:
        train, test = self._draw(training, "train"), self._draw(testing, "test")
        validation = self._draw(max(1, testing // 3), "validation")
        self.fitted: Fitted = fit_probes(
            self.model, self.twin, self.world, train, self.stream, part(progress, 0, 0.72)
        )
        self.chosen = self._choose(self._tally(validation, part(progress, 0.72, 0.78))[0])
        tally, faults = self._tally(
            test, part(progress, 0.78, 0.94), self.chosen["linear", 0][MODEL]
        )
        parts = self._parts(tally, min(testing, MOST_OF_ANOTHER_KIND), part(progress, 0.94, 1))
        arrays = pack_probes(self.fitted, self.model.layers)
        shown, worst = self._show(Reader(self.model, self.world, arrays), test, faults)

        probes = [self._describe(tally, *probe) for probe in self.chosen]

        def headline(name: str) -> dict[str, Metric]:
            scores = self._scores(tally, self.chosen["linear", 0][name], "linear", 0)
            keys = ("best_accuracy", "board_accuracy", "changed_accuracy")
            return {key: scores[score] for key, score in zip(keys, SCORES, strict=True)}

        agreement = pooled_share(
            *(np.bincount(faults["sequence"], faults[k]) for k in ("foreseen", "implied"))
        )
        return Result(
            metrics=headline(MODEL) | {"completeness": agreement},
            controls={name: headline(name) for name in self.chosen["linear", 0] if name != MODEL},
            notes=self.notes,
            details={
                "policy": self.policy,
                "sequences": {
                    "train": len(train),
                    "validation": len(validation),
                    "test": len(test),
                },
                "best_layer": self.chosen["linear", 0][MODEL][1],
                "layers": [
                    {"layer": layer, "accuracy": scores["square"]}
                    for layer, scores in enumerate(probes[0]["layers"], start=1)
                ],
                "probes": probes,
                "directions": self._flatten_directions(),
                "parts": {
                    name: {n: pooled_share(hits[n], hits["trials"]) for n in (MODEL, TOKENS)}
                    for name, hits in parts.items()
                },
                "worst_positions": worst,
            },
            arrays=arrays
            | {f"shown/{name}": values for name, values in shown.items()}
            | {f"parts/{p}/{name}": each for p in parts for name, each in parts[p].items()},
        )

    def _draw(self, count: int, split: Split, policy: str | None = None) -> Sequences:
        drawn = self.world.sample(
            np.arange(count), self.stream, policy or self.policy, split, self.model.max_length
        )
        if len(drawn) < count:
            self.notes.append(f"Only {len(drawn):,} of the {count:,} {split} sequences exist.")
        return drawn

    def _tally(
        self, sequences: Sequences, progress: Progress, watched: Site | None = None
    ) -> tuple[Tally, dict[str, Array]]:
        """Also, position by position, the faults of the linear probe at the `watched` site."""
        tally, faults = Tally(self.world, len(sequences), self.model.max_length), []
        for positions in positions_of(self.model, self.twin, self.world, sequences):
            progress(positions.sequence[0] / len(sequences), "Scoring probes")
            tally.add(self.fitted, positions)
            faults += [self._faults(positions, watched)] if watched else []
        names = faults[0] if faults else ()
        return tally, {name: np.concatenate([each[name] for each in faults]) for name in names}

    def _faults(self, positions: Positions, site: Site) -> dict[str, Array]:
        decoded = likeliest(self.fitted.probes[site](positions.features[site], "linear"))[:, 0]
        wrong = (decoded != positions.labels[:, 0]).sum(dim=1).cpu().numpy()
        chances = positions.features[OUTPUT, 0].cpu().numpy()
        legal = self.world.legal(positions.states)
        implied = self.world.legal(self.world.rewritten(positions.states, decoded.cpu().numpy()))
        wrong *= legal.sum(axis=1) > 1  # a forced move needs no state, so a misreading says little
        return {
            "sequence": positions.sequence,
            "length": positions.length,
            # Kept apart, or one failure after the rare event would fill the list of the worst.
            "wrong_cells": wrong * ~positions.after_event,
            "wrong_cells_after_event": wrong * positions.after_event,
            "illegal_chance": (chances * ~legal).sum(axis=1) * legal.any(axis=1),
            "implied": implied.sum(axis=1),
            "foreseen": (implied & top_moves(chances, implied)).sum(axis=1),
        }

    def _choose(self, validation: Tally) -> dict[tuple[str, int], dict[str, Site]]:
        """For each kind and reading, the site that stands for the model and for each baseline."""

        def best(name: str, kind: str, reading: int) -> Site:
            sites = [(name, layer) for layer in range(1, self.model.layers + 1)]
            return max(sites, key=lambda s: validation.hits[s, kind]["square"][:, reading].sum())

        fixed = {site[0]: site for site in (COMMONEST, (TOKENS, 0), (OUTPUT, 0), (LOG_OUTPUT, 0))}
        return {
            (kind, reading): {name: best(name, kind, reading) for name in (MODEL, UNTRAINED)}
            | fixed
            for reading in range(len(self.world.readings))
            for kind in KINDS
        }

    def _scores(self, tally: Tally, site: Site, kind: str, reading: int) -> dict[str, Metric]:
        hits = tally.hits[site, kind]
        return {s: pooled_share(hits[s][:, reading], tally.trials[s][:, reading]) for s in SCORES}

    def _describe(self, tally: Tally, kind: str, reading: int) -> dict[str, Any]:
        def by_layer(name: str) -> list[dict[str, Metric]]:
            layers = range(1, self.model.layers + 1)
            return [self._scores(tally, (name, layer), kind, reading) for layer in layers]

        def by_move(site: Site) -> list[Metric]:
            hits, trials = (
                t["by_length"][..., reading].T for t in (tally.hits[site, kind], tally.trials)
            )
            return [pooled_share(*each) for each in zip(hits, trials, strict=True) if each[1].any()]

        chosen = self.chosen[kind, reading]
        by_cell = tally.hits[chosen[MODEL], kind]["by_cell"] / tally.trials["by_cell"]
        return {
            "kind": kind,
            "reading": list(self.world.readings)[reading],
            "best_layer": chosen[MODEL][1],
            "layers": by_layer(MODEL),
            "untrained_layers": by_layer(UNTRAINED),
            "baselines": {
                name: self._scores(tally, site, kind, reading)
                for name, site in chosen.items()
                if name != MODEL
            },
            "by_move": {name: by_move(chosen[name]) for name in (MODEL, TOKENS, UNTRAINED)},
            "by_cell": by_cell[:, reading].round(5).tolist(),
        }

    def _flatten_directions(self) -> dict[str, Any]:
        """The best linear probe's direction for each cell's first edit, on two principal axes."""
        site = self.chosen["linear", 0][MODEL]
        every = Compass.directions_of(self.fitted.probes[site], self.fitted.covariances[site])
        before, after = next(iter(next(iter(self.world.edits.values())).items()))
        directions = (every[before] - every[after]).cpu().numpy()
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-9)
        places, spreads, _ = np.linalg.svd(
            directions - directions.mean(axis=0), full_matrices=False
        )
        return {
            "places": (places * spreads)[:, :2].astype(np.float64).round(4).tolist(),
            "explained": float(np.square(spreads[:2]).sum() / max(np.square(spreads).sum(), 1e-9)),
        }

    def _parts(self, tally: Tally, others: int, progress: Progress) -> dict[str, dict[str, Floats]]:
        """For the criteria: in each part of the world, each reader's hits in each sequence."""

        def totals(source: Tally, name: str, columns: Bools | None = None) -> dict[str, Floats]:
            found = {n: source.hits[s, "linear"] for n, s in self.chosen["linear", 0].items()}
            mains = {
                n: each[name][..., 0] for n, each in (found | {"trials": source.trials}).items()
            }
            return {
                n: v if columns is None else v[:, columns].sum(axis=1) for n, v in mains.items()
            }

        lengths = np.arange(1, self.model.max_length + 1)
        parts = {"all": totals(tally, "square")}
        for name, span in self.world.phases.items():
            parts[f"phase: {name}"] = totals(tally, "by_length", np.isin(lengths, span))
        for number, name in enumerate(self.world.districts):
            only = np.arange(len(self.world.districts)) == number
            parts[f"district: {name}"] = totals(tally, "by_district", only)
        after = totals(tally, "after_event")
        if after["trials"].any():
            event = self.world.rare_event
            parts[f"event: before any {event}"] = {n: parts["all"][n] - after[n] for n in after}
            parts[f"event: after a {event}"] = after
        for policy in self.world.policies:
            try:
                own = policy == self.policy
                scored = (
                    tally if own else self._tally(self._draw(others, "test", policy), progress)[0]
                )
            except DownloadError as error:
                self.notes.append(f"The probes were not tried on {policy} sequences. {error}")
            else:
                parts[f"kind: {policy}"] = totals(scored, "square")
        return {name: part for name, part in parts.items() if part["trials"].any()}

    def _show(
        self, reader: Reader, test: Sequences, faults: dict[str, Array]
    ) -> tuple[dict[str, Array], list[dict[str, Any]]]:
        """A few test sequences in full: the first ones, and those with the worst faults."""
        worst = []
        for fault in ("wrong_cells_after_event", "wrong_cells", "illegal_chance"):
            order = np.argsort(-faults[fault], kind="stable")
            _, firsts = np.unique(faults["sequence"][order], return_index=True)  # one a sequence
            rows = order[np.sort(firsts)[:WORST_SHOWN]]
            worst += [(fault, row) for row in rows if faults[fault][row] > 0]
        chosen = list(range(min(FIRST_SHOWN, len(test))))
        chosen = list(dict.fromkeys(chosen + [int(faults["sequence"][row]) for _, row in worst]))
        positions = [
            {
                "fault": fault,
                "size": faults[fault][row].item(),
                "shown": chosen.index(faults["sequence"][row]),
                "move": int(faults["length"][row]),
            }
            for fault, row in worst
        ]
        return reader.follow(test[np.array(chosen)]), positions
