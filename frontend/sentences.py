"""The one plain sentence that opens a result, made from its numbers."""

from collections.abc import Mapping
from typing import Any

from worldmaps.exports.text_report import percent
from worldmaps.metrics import Metric

Metrics = Mapping[str, Metric]

# Below this share of legal moves, a broken map is no surprise and the sentence shows none.
MOSTLY_LEGAL = 0.95


def headline(summaries: Mapping[str, Any]) -> str:
    """From the summary of each finished stage. Empty until an analysis has finished."""
    validity = summaries["validity"]["metrics"] if "validity" in summaries else {}
    legal = validity["legal_moves"]["value"] if "legal_moves" in validity else None
    if "reconstruction" in summaries:
        return _about_the_map(summaries["reconstruction"], legal)
    if not validity:
        return ""
    if legal is None:
        return "None of its rides is well formed."
    valid = percent(validity["valid_sequences"]["value"])
    return f"{_legal_turns(legal)}, and {valid} of its rides are valid from start to end."


def _about_the_map(built: Mapping[str, Any], legal: float | None) -> str:
    keys = ("rides", "skipped_rides", "false_streets", "failed_rides")
    rides, skipped, false, failed = (_total(built["metrics"], key) for key in keys)
    if rides == 0:
        return "It completes no ride, so there is no map to draw."
    if false:
        streets = "1 street that doesn't" if false == 1 else f"{false:,} streets that don't"
        verdict = f"rides need {streets} exist"
    elif failed:
        verdict = f"rides add no false street, but {failed:,} of {rides:,} could not be fitted"
    else:
        verdict = "rides need no street that doesn't exist"

    control = built["controls"]["true_rides"]
    if _total(control, "false_streets") or _total(control, "failed_rides"):
        return f"Its {verdict}, but at this degree even true rides do not fit."
    if rides < MOSTLY_LEGAL * (rides + skipped):
        return f"It completes only {rides:,} of {rides + skipped:,} rides, and those {verdict}."
    if legal is None:
        return f"Its {verdict}."
    joint = "yet" if false and legal >= MOSTLY_LEGAL else "and"
    return f"{_legal_turns(legal)}, {joint} its {verdict}."


def _legal_turns(share: float) -> str:
    if share == 1:
        return "Every turn that it takes is legal"
    return f"{'Only ' * (share < MOSTLY_LEGAL)}{percent(share)} of its turns are legal"


def _total(metrics: Metrics, key: str) -> int:
    return int(metrics[key]["value"] or 0)
