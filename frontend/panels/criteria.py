from typing import Any

from tasks import artifacts
from tasks.models import Stage
from worldmaps.analyses.criteria import LEAST_LEAD, LEAST_REPAIR

# Each criterion's question, and the unit of its effect.
QUESTIONS = {
    "contained": ("Can the {} be read from it?", "points of accuracy"),
    "learned": ("Did training put it there?", "points of accuracy"),
    "emergent": ("Is there more than its output shows?", "points of accuracy"),
    "causal": ("Does it act on that {}?", "% of errors removed"),
    "local": ("Does that hold only in places?", "points between parts"),
}


# By the analysis that read the state.
WORDS = {
    "probes": {"state": "board", "sequence": "game", "world": "game"},
    "projection": {"state": "location", "sequence": "ride", "world": "world"},
}


def context(stage: Stage) -> dict[str, Any]:
    tested = list(QUESTIONS)[:-1]
    words = WORDS["projection" if "projection" in stage.inputs else "probes"]
    return {
        "words": words,
        "criteria": [
            {"name": name, "question": question.format(words["state"]), "unit": unit}
            | stage.summary["verdicts"][name]
            for name, (question, unit) in QUESTIONS.items()
        ],
        "tested": tested,
        "parts": [
            (part.partition(": ")[2], [found.get(name) for name in tested])
            for part, found in artifacts.details(stage)["parts"].items()
        ],
        "completeness": stage.summary["metrics"].get("completeness"),
        "least": {"lead": f"{100 * LEAST_LEAD:g}", "repair": f"{LEAST_REPAIR:.0%}"},
    }
