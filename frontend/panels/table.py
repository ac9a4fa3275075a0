"""Metrics beside their controls."""

from collections.abc import Mapping
from typing import Any

from tasks.models import Stage


def metric_table(
    stage: Stage, rows: Mapping[str, tuple[str, str]], controls: Mapping[str, str]
) -> dict[str, Any]:
    """`rows` gives each metric's label and meaning, and `controls` each column's heading."""
    summary = stage.summary
    present = [name for name in controls if name in summary["controls"]]
    columns = [summary["metrics"], *(summary["controls"][name] for name in present)]
    headings = ["This source", *(controls[name] for name in present)]
    return {
        "headings": headings,
        "rows": [
            {
                "key": key,
                "label": label,
                "meaning": meaning,
                "unmeasured": summary["unmeasured"].get(key),
                "cells": [
                    (heading, column.get(key))
                    for heading, column in zip(headings, columns, strict=True)
                ],
            }
            for key, (label, meaning) in rows.items()
        ],
        "missing": [
            why for name, why in summary["unmeasured"].items() if name.split(".")[0] in controls
        ],
    }
