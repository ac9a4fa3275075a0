"""The one plain sentence that opens a result, made from its numbers."""

from collections.abc import Mapping

from worldmaps.exports.text_report import percent
from worldmaps.metrics import Metric

Metrics = Mapping[str, Metric]

# Below this share of legal moves, a broken map is no surprise and the sentence shows none.
MOSTLY_LEGAL = 0.95


def headline(metrics: Mapping[str, Metrics]) -> str:
    """`metrics` holds those of each finished stage. Empty until an analysis has finished."""
    validity, built = metrics.get("validity", {}), metrics.get("reconstruction")
    legal = validity["legal_moves"]["value"] if "legal_moves" in validity else None
    if built is None:
        if not validity:
            return ""
        valid = percent(validity["valid_sequences"]["value"] or 0)
        if legal is None:
            return "None of its rides is well formed."
        return f"{_legal_turns(legal)}, and {valid} of its rides are valid from start to end."

    rides, false, failed = (
        _total(built, key) for key in ("rides", "false_streets", "failed_rides")
    )
    if rides == 0:
        return "It completes no ride, so there is no map to draw."
    if false:
        streets = "1 street that doesn't" if false == 1 else f"{false:,} streets that don't"
        verdict = f"its rides need {streets} exist"
    elif failed:
        verdict = f"its rides add no false street, but {failed:,} of {rides:,} fit no map"
    else:
        verdict = "its rides need no street that doesn't exist"
    if legal is None:
        return f"{verdict[0].upper()}{verdict[1:]}."
    return (
        f"{_legal_turns(legal)}, {'yet' if false and legal >= MOSTLY_LEGAL else 'and'} {verdict}."
    )


def _legal_turns(share: float) -> str:
    if share == 1:
        return "Every turn that it takes is legal"
    return f"{'Only ' * (share < MOSTLY_LEGAL)}{percent(share)} of its turns are legal"


def _total(metrics: Metrics, key: str) -> int:
    return int(metrics[key]["value"] or 0)
