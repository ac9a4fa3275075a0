from typing import Any

from frontend.panels.reconstruction import CONTROLS
from frontend.panels.table import metric_table
from tasks.models import Stage

ROWS = {
    "false_streets": ("False streets", "More rides need each one than chance would give."),
    "doubtful_streets": ("Could be chance", "Two or more rides need each, but noise does as well."),
    "wrong_rides": ("Wrong rides", "Not valid on the true map."),
    "unexplained_rides": ("Unexplained rides", "Not valid with the false streets either."),
}


def context(stage: Stage) -> dict[str, Any]:
    totals = {key: metric["value"] for key, metric in stage.summary["metrics"].items()}
    return {
        "table": metric_table(stage, ROWS, CONTROLS),
        "totals": totals,
        "mostly_unexplained": 2 * totals["unexplained_rides"] > totals["wrong_rides"],
    }
