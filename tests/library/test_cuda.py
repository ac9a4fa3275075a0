"""The GPU against the CPU."""

import numpy as np
import pytest

import worldmaps
from tests.library.test_training import TINY, after
from worldmaps.randomness import Stream
from worldmaps.sources.catalog import open_model
from worldmaps.training.train import train

pytestmark = pytest.mark.cuda
STREAM = Stream(0, "test")


@pytest.fixture
def on_both(midtown, monkeypatch):
    on_gpu = open_model("midtown-shortest", midtown)
    monkeypatch.setenv("WORLDMAPS_DEVICE", "cpu")
    assert on_gpu.device.startswith("cuda")
    return on_gpu, open_model("midtown-shortest", midtown)


def test_predictions_agree(midtown, on_both):
    rides = midtown.sample(np.arange(200), STREAM, "shortest", "test", 103).trimmed()
    on_gpu, on_cpu = (model.predict(rides).moves[rides.tokens >= 0] for model in on_both)
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-4)


def test_samples_agree_but_for_rounding(on_both):
    on_gpu, on_cpu = (model.sample(1000, STREAM).widened(103).tokens for model in on_both)
    assert (on_gpu == on_cpu).all(axis=1).mean() >= 0.995


def test_training_resumes_and_learns_as_on_the_cpu(tmp_path, monkeypatch):
    train(TINY, tmp_path / "gpu", should_stop=after(45))
    on_gpu = train(TINY, tmp_path / "gpu")
    monkeypatch.setenv("WORLDMAPS_DEVICE", "cpu")
    on_cpu = train(TINY, tmp_path / "cpu")
    assert on_gpu.cost.devices[0].startswith("cuda")
    expected = on_cpu.scores["legal_next"]["value"]
    assert on_gpu.scores["legal_next"]["value"] == pytest.approx(expected, abs=0.05)


def test_probes_and_interventions_agree(monkeypatch):
    settings = {
        "probes": {"train_sequences": 150, "test_sequences": 50},
        "interventions": {"cases": 200, "tuning_cases": 30},
    }

    def analysed():
        return worldmaps.analyze("othello-gpt", "othello", only=["criteria"], settings=settings)

    on_gpu = analysed()
    monkeypatch.setenv("WORLDMAPS_DEVICE", "cpu")
    on_cpu = analysed()
    assert on_gpu["provenance"]["device"].startswith("cuda")
    for name, key, margin in (("probes", "best_accuracy", 0.005), ("interventions", "error", 0.15)):
        ours, theirs = (each["analyses"][name]["metrics"][key] for each in (on_gpu, on_cpu))
        assert ours["value"] == pytest.approx(theirs["value"], abs=margin)
