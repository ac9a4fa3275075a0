"""A report as plain text, and the wording of numbers that the pages share with it."""

from typing import Any

from worldmaps.metrics import Metric


def percent(share: float) -> str:
    """One decimal; two near the ends, and more where that would pass for all or for none.

    >>> percent(0.5), percent(0.99987), percent(1), percent(0.00002)
    ('50.0%', '99.99%', '100%', '0.002%')
    """
    if share in (0, 1):
        return f"{share:.0%}"
    for decimals in range(1 if 0.01 <= share <= 0.99 else 2, 7):
        if 0 < round(100 * share, decimals) < 100:
            break
    return f"{share:.{decimals}%}"


def value_of(metric: Metric) -> str:
    if metric["value"] is None:
        return "not measured"
    return f"{metric['value']:,}" if metric["low"] is None else percent(metric["value"])


def interval_of(metric: Metric) -> str:
    low, high = metric["low"], metric["high"]
    return "" if low is None or high is None else f"{percent(low)} to {percent(high)}"


def text_report(report: dict[str, Any]) -> str:
    lines = [f"{report['source']} on {report['world']}, seed {report['seed']}"]
    for name, analysis in report["analyses"].items():
        controls = analysis["controls"]
        rows = [[name, "value", "95% interval", "n", *controls]]
        rows += [
            [
                f"  {key}",
                value_of(metric),
                interval_of(metric),
                f"{metric['n']:,}",
                *(value_of(each[key]) if key in each else "" for each in controls.values()),
            ]
            for key, metric in analysis["metrics"].items()
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines.append("")
        for label, *cells in rows:
            padded = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
            lines.append("  ".join([label.ljust(widths[0]), *padded]).rstrip())
        lines += [f"  {key}: not measured. {why}" for key, why in analysis["unmeasured"].items()]
    return "\n".join(lines)
