import pytest

from tests.harness.server import Server
from worldmaps.analyses.plan import suitable_analyses
from worldmaps.worlds.streets.world import StreetWorld

SMALL = {
    "reconstruction-rides": 1500,
    "reconstruction-shuffles": 3,
    "evidence-rides": 1500,
    "projection-train_sequences": 300,
    "projection-test_sequences": 100,
    "interventions-cases": 40,
    "interventions-tuning_cases": 20,
    "coherence-compression_trials": 16,
    "coherence-distinction_trials": 16,
    "coherence-compression_samples": 5,
    "detours-sequences": 30,
    "validity-samples": 300,
    "validity-true_sequences": 50,
}


@pytest.fixture(scope="module")
def midtown_result(tmp_path_factory):
    """A server, and the path of a small public run of midtown-shortest with every analysis."""
    with Server(tmp_path_factory.mktemp("streets")) as server:
        fields = {"source": "midtown-shortest", "world": "midtown", "seed": 0, "public": "on"}
        run = server.start().submit(**fields | SMALL, analyses=suitable_analyses(StreetWorld))
        server.wait_until_done(run)
        yield server, f"/runs/{run}/"
