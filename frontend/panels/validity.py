from typing import Any

from frontend.panels.table import metric_table
from tasks.models import Stage
from worldmaps.metrics import share

ROWS = {
    "valid_sequences": ("Valid rides", "Every turn is legal, and it stops at its destination."),
    "legal_moves": ("Legal turns", "Of its own turns and stops, up to each ride's first mistake."),
    "legal_next": ("Legal top turns", "Along fresh true rides, its likeliest next token is legal."),
}
CONTROLS = {"oracle": "Oracle", "untrained": "Untrained twin"}
OUTCOMES = {
    "valid": "Valid",
    "illegal_turn": "Takes an illegal turn",
    "wrong_destination": "Ends at the wrong place",
    "never_ends": "Never ends",
    "malformed": "Malformed",
}


def context(stage: Stage) -> dict[str, Any]:
    metrics = stage.summary["metrics"]
    outcomes = [
        {"key": key, "label": label, "count": total, "share": share(total, metrics[key]["n"])}
        for key, label in OUTCOMES.items()
        for total in [metrics[key]["value"]]
    ]
    return {"table": metric_table(stage, ROWS, CONTROLS), "outcomes": outcomes}
