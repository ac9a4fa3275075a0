from typing import Any

from frontend.panels import relocations
from tasks import artifacts
from tasks.models import Stage

BARS = {"error": "Edited", "null_error": "No edit", "random_error": "Random edit"}


def context(stage: Stage) -> dict[str, Any]:
    if "projection" in stage.inputs:
        return relocations.context(stage)
    conditions = artifacts.details(stage)["conditions"]
    longest = max(each[key]["value"] or 0 for each in conditions for key in BARS) or 1
    return {
        "headings": BARS.values(),
        "conditions": [
            each
            | {
                "bars": [
                    {"key": key, "heading": heading, "metric": each[key]}
                    | {"length": (each[key]["value"] or 0) / longest}
                    for key, heading in BARS.items()
                ]
            }
            for each in conditions
        ],
    }
