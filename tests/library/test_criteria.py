"""The criteria can fail: networks that are wired to be right or wrong in known ways."""

import numpy as np
import pytest

from tests.harness.lamps import Copier, Lamps, Wired
from worldmaps.analyses.base import Job
from worldmaps.analyses.criteria import CRITERIA, causal, compare
from worldmaps.analyses.interventions import INTERVENTIONS
from worldmaps.analyses.probes import PROBES
from worldmaps.metrics import ratio
from worldmaps.progress import silent

ALL_MET = dict.fromkeys(("contained", "learned", "emergent", "causal"), "met") | {
    "local": "not met"
}


def analysed(model):
    results = {}
    for analysis, settings in (
        (PROBES, {"train_sequences": 300}),
        (INTERVENTIONS, {"cases": 1500}),
        (CRITERIA, {}),
    ):
        job = Job(model.world, lambda: model, analysis.settings(**settings), 0, silent, results)
        results[analysis.name] = analysis.run(job)
    return results


def verdicts(results):
    return {name: each["verdict"] for name, each in results["criteria"].verdicts.items()}


def test_a_state_that_is_carried_and_used_is_a_world_model():
    results = analysed(Wired(Lamps()))
    assert verdicts(results) == ALL_MET
    assert results["probes"].metrics["best_accuracy"]["value"] == 1
    assert results["criteria"].metrics["completeness"]["value"] == 1
    errors = results["interventions"].metrics
    assert errors["error"]["value"] == 0 < errors["null_error"]["low"]
    assert errors["random_error"]["low"] > errors["null_error"]["value"] / 2


def test_a_state_copied_from_the_input_is_not_learned():
    results = analysed(Copier(Lamps(state_is_in_the_input=True)))
    assert verdicts(results) == ALL_MET | {"learned": "not met"}
    assert "on the tokens alone" in results["criteria"].verdicts["learned"]["sentence"]


def test_a_state_that_was_there_before_training_is_not_learned():
    results = analysed(Wired(Lamps(), born_so=True))
    assert verdicts(results) == ALL_MET | {"learned": "not met"}
    assert "on the untrained network" in results["criteria"].verdicts["learned"]["sentence"]


@pytest.mark.parametrize(
    ("cases", "random_error", "verdict"), [(50, 2, "met"), (50, 0, "not met"), (19, 2, "unclear")]
)
def test_an_edit_must_beat_a_random_one_on_enough_cases(cases, random_error, verdict):
    errors = {"error": 0, "null_error": 2, "random_error": random_error}
    assert causal({name: np.full(cases, each) for name, each in errors.items()}).verdict == verdict


def test_a_state_that_is_carried_but_never_used_is_not_causal():
    results = analysed(Wired(Lamps(), uses=False))
    assert verdicts(results) == ALL_MET | {"causal": "not met"}
    assert results["criteria"].metrics["causal_effect"]["value"] == 0


def test_a_state_that_the_output_spells_out_is_not_emergent():
    assert verdicts(analysed(Wired(Lamps(), leaks=True))) == ALL_MET | {"emergent": "not met"}


def test_a_network_with_no_state_meets_nothing():
    assert set(verdicts(analysed(Wired(Lamps(), carries=(), uses=False))).values()) == {"not met"}


def test_a_state_that_is_lost_half_way_is_local():
    local = analysed(Wired(Lamps(), carries=range(13)))["criteria"].verdicts["local"]
    assert local["verdict"] == "met"
    assert local["sentence"].endswith("in the first half, but not in the second half.")


@pytest.mark.parametrize(
    ("bounds", "verdict"),
    [
        ([(0.2, 0.3), (0.11, 0.5)], "met"),
        ([(0.2, 0.3), (0.05, 0.5)], "unclear"),
        ([(0.2, 0.3), (None, None)], "unclear"),
        ([(0.2, 0.3), (0.01, 0.09)], "not met"),
    ],
)
def test_a_verdict_needs_the_whole_interval_against_every_rival(bounds, verdict):
    effects = {
        str(n): {"value": low, "low": low, "high": high} for n, (low, high) in enumerate(bounds)
    }
    assert compare(effects, least=0.1) == (verdict, "1")


def test_the_interval_of_a_paired_ratio_covers_the_truth():
    chance, covered = np.random.default_rng(0), 0
    for _ in range(500):
        null = chance.poisson(2, 200)
        found = ratio(chance.binomial(null, 0.4), null)
        covered += found["low"] <= 0.4 <= found["high"]
    assert 0.92 < covered / 500 < 0.98
