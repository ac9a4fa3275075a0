"""Is it a world model? Five criteria, each judged from the interval of a paired difference.

They follow "What Does it Mean for a Neural Network to Learn a 'World Model'?": the state is
contained in the activations, learned rather than given, emergent rather than an echo of the
output, causal, and perhaps only local. docs/probing.md gives the rules.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from worldmaps.analyses.base import Analysis, Job, Settings
from worldmaps.analyses.interventions import HEADLINES as ERRORS
from worldmaps.analyses.result import Result
from worldmaps.arrays import Array
from worldmaps.exports.text_report import percent, two_decimals
from worldmaps.metrics import Metric, ratio
from worldmaps.worlds.cells import CellWorld
from worldmaps.worlds.streets.world import StreetWorld

MET, NOT_MET, UNCLEAR = "met", "not met", "unclear"

# The least effect that counts. With none, enough data would make any sliver of a lead "met".
LEAST_LEAD = 0.01  # in accuracy
LEAST_REPAIR = 0.1  # as a share of the error with no edit
# Where a baseline is this close to perfect, a part of the world cannot show a lead.
LEAST_ROOM = 2 * LEAST_LEAD
# With fewer cases that need repair, the normal interval is far too sure of itself.
LEAST_CASES = 20

RIVALS = {
    "contained": ("commonest",),
    "learned": ("tokens", "untrained"),
    "emergent": ("output", "log_output"),
}
_RIVAL_NAMES = {
    "commonest": "guessing the commonest class",
    "tokens": "the same probe on the tokens alone",
    "untrained": "the same probe on the untrained network",
    "output": "the same probe on its next-move probabilities",
    "log_output": "the same probe on the logarithms of its next-move probabilities",
}


Cases = Mapping[str, Mapping[str, Array]]  # by part of the world, each case's errors


@dataclass(frozen=True)
class Wording:
    read: str  # takes the probe's accuracy
    edited: str  # takes the errors with the edit, with none and with a random one
    error_style: Callable[[float], str]
    kind: str  # takes the name of a kind of sequence


OF_CELLS = Wording(
    "A linear probe reads {} of the state from its activations",
    "After an edit to the state inside it, its top moves have {} errors, against {} with no edit "
    "and {} with a random one.",
    two_decimals,
    "in {} sequences",
)
OF_STREETS = Wording(
    "A linear probe names the right intersection {} of the time",
    "Moved to another intersection inside, it takes a turn that is illegal there {} of the time, "
    "against {} with no edit and {} with a random one.",
    percent,
    "on {}",
)


@dataclass(frozen=True)
class Finding:
    verdict: str
    effect: Metric
    rival: str  # the strongest, which the effect is measured against
    has_room: bool = True


def compare(effects: Mapping[str, Metric], least: float) -> tuple[str, str]:
    """Met if it clearly beats every rival by `least`; not met if it clearly fails against one.

    Returns the verdict, and the rival that it leads by least.
    """
    closest = min(effects, key=lambda name: effects[name]["value"] or 0)
    bounds = [(each["low"], each["high"]) for each in effects.values()]
    if all(low is not None and low > least for low, _ in bounds):
        return MET, closest
    return NOT_MET if any(h is not None and h < least for _, h in bounds) else UNCLEAR, closest


def _readable(hits: Mapping[str, Array], rivals: tuple[str, ...]) -> Finding:
    hits = {name: each[hits["trials"] > 0] for name, each in hits.items()}
    rivals = tuple(name for name in rivals if name in hits)  # a twin may not have been probed
    leads = {name: ratio(hits["model"] - hits[name], hits["trials"]) for name in rivals}
    verdict, rival = compare(leads, LEAST_LEAD)
    room = 1 - hits[rival].sum() / hits["trials"].sum()
    behind = (leads[rival]["high"] or 0) < -LEAST_LEAD
    return Finding(verdict, leads[rival], rival, bool(room >= LEAST_ROOM or behind))


def causal(errors: Mapping[str, Array]) -> Finding:
    null = errors["null_error"]
    repairs = {
        name: ratio(errors[name] - errors["error"], null) for name in ("null_error", "random_error")
    }
    verdict, rival = compare(repairs, LEAST_REPAIR)
    enough = bool(np.count_nonzero(null) >= LEAST_CASES)
    return Finding(verdict if enough else UNCLEAR, repairs[rival], rival, enough)


def _cell_cases(world: CellWorld, edits: Result) -> Cases:
    cases = {"all": edits.group("all")}
    for name, span in world.phases.items():
        within = np.isin(cases["all"]["lengths"], span)
        cases[f"phase: {name}"] = {key: each[within] for key, each in cases["all"].items()}
    return cases | {f"district: {n}": edits.group(f"district/{n}") for n in world.districts}


def _street_cases(probes: Result, edits: Result) -> Cases:
    return {
        part: cases for part in probes.details["parts"] if (cases := edits.group(f"parts/{part}"))
    }


def _findings(probes: Result, cases: Cases) -> dict[str, dict[str, Finding]]:
    """By part of the world, then by criterion."""
    findings = {}
    for part in probes.details["parts"]:
        hits = probes.group(f"parts/{part}")
        findings[part] = {name: _readable(hits, rivals) for name, rivals in RIVALS.items()}
        if part in cases:
            findings[part]["causal"] = causal(cases[part])
    return findings


def _local(findings: Mapping[str, Mapping[str, Finding]], words: Wording) -> dict[str, Any]:
    """Met if a criterion is met in one part and not met in another of the same division."""
    pairs = [
        (criterion, here, there)
        for here, there in permutations(findings, 2)
        if here.partition(":")[0] == there.partition(":")[0]
        for criterion, finding in findings[here].items()
        if finding.has_room and findings[there][criterion].has_room
    ]

    def verdicts(pair: tuple[str, str, str]) -> tuple[str, str]:
        return findings[pair[1]][pair[0]].verdict, findings[pair[2]][pair[0]].verdict

    def gap(pair: tuple[str, str, str]) -> Metric:
        return _difference(findings[pair[1]][pair[0]].effect, findings[pair[2]][pair[0]].effect)

    split = [pair for pair in pairs if verdicts(pair) == (MET, NOT_MET)]
    doubtful = [pair for pair in pairs if UNCLEAR in verdicts(pair)]
    doubtful = [
        pair for pair in doubtful if verdicts(pair)[0] != NOT_MET and verdicts(pair)[1] != MET
    ]
    if not pairs:
        return _undecided("This world has no parts that can be compared.")
    widest = max(split or doubtful or pairs, key=lambda pair: gap(pair)["value"] or 0)
    criterion, here, there = widest[0], *(_part_name(part, words) for part in widest[1:])
    if split:
        verdict, sentence = MET, f"The state is {criterion} {here}, but not {there}."
    elif doubtful:
        verdict = UNCLEAR
        sentence = (
            f"The data cannot settle whether the state is {criterion} both {here} and {there}."
        )
    else:
        verdict = NOT_MET
        sentence = "No criterion holds in one part and fails in another"
        uneven = (gap(widest)["low"] or 0) > 0
        sentence += f", though it is more {criterion} {here} than {there}." if uneven else "."
    return {"verdict": verdict, "effect": gap(widest), "sentence": sentence}


def _undecided(why: str) -> dict[str, Any]:
    return {"verdict": UNCLEAR, "effect": ratio(np.zeros(0), np.zeros(0)), "sentence": why}


def _part_name(part: str, words: Wording) -> str:
    division, _, name = part.partition(": ")
    return {"kind": words.kind.format(name), "event": name}.get(division, f"in the {name}")


def _difference(a: Metric, b: Metric) -> Metric:
    """Of two effects, taken as independent."""
    if a["value"] is None or b["value"] is None or a["high"] is None or b["high"] is None:
        return Metric(value=None, low=None, high=None, n=0)
    value = a["value"] - b["value"]
    half = float(np.hypot(a["high"] - a["value"], b["high"] - b["value"]))
    return Metric(value=value, low=value - half, high=value + half, n=min(a["n"], b["n"]))


def _sentence(
    criterion: str, finding: Finding, probes: Result, edits: Result, words: Wording
) -> str:
    if criterion == "causal":
        errors = (edits.metrics[key]["value"] or 0 for key in ERRORS)
        return words.edited.format(*map(words.error_style, errors)) + _later_turns(edits)
    ours, theirs = (
        percent(metrics["best_accuracy"]["value"] or 0)
        for metrics in (probes.metrics, probes.controls[finding.rival])
    )
    return f"{words.read.format(ours)}, against {theirs} for {_RIVAL_NAMES[finding.rival]}."


def _later_turns(edits: Result) -> str:
    """On streets the verdict rests on these."""
    if "three_turn_error" not in edits.metrics:
        return ""
    edited, unedited = (
        percent(metrics["three_turn_error"]["value"] or 0)
        for metrics in (edits.metrics, edits.controls["no_edit"])
    )
    return f" What counts is three turns on: {edited} by then, against {unedited} with no edit."


def _run(job: Job[Settings]) -> Result:
    edits = job.inputs["interventions"]
    if "probes" in job.inputs:
        assert isinstance(job.world, CellWorld)
        return _weigh(job.inputs["probes"], edits, _cell_cases(job.world, edits), OF_CELLS)
    probes = job.inputs["projection"]
    if why := probes.unmeasured.get("best_accuracy"):
        verdicts = {name: _undecided(why) for name in (*RIVALS, "causal", "local")}
        return Result(unmeasured={"completeness": why}, verdicts=verdicts, details={"parts": {}})
    return _weigh(probes, edits, _street_cases(probes, edits), OF_STREETS)


def _weigh(probes: Result, edits: Result, cases: Cases, words: Wording) -> Result:
    findings = _findings(probes, cases)
    verdicts: dict[str, dict[str, Any]] = {
        criterion: {
            "verdict": finding.verdict,
            "effect": finding.effect,
            "sentence": _sentence(criterion, finding, probes, edits, words),
        }
        for criterion, finding in findings["all"].items()
    }
    if "causal" not in verdicts:
        verdicts["causal"] = _undecided(edits.unmeasured["error"])
    verdicts["local"] = _local(findings, words)
    parts = {
        part: {
            criterion: {"verdict": each.verdict if each.has_room else None, "effect": each.effect}
            for criterion, each in found.items()
        }
        for part, found in findings.items()
        if part != "all"
    }
    effects = {f"{name}_effect": each["effect"] for name, each in verdicts.items()}
    return Result(
        metrics={key: effect for key, effect in effects.items() if effect["value"] is not None}
        | {"completeness": probes.metrics["completeness"]},
        verdicts=verdicts,
        details={"parts": parts},
    )


CRITERIA = Analysis(
    "criteria",
    "Judge five criteria",
    1,
    Settings,
    _run,
    inputs=("probes", "projection", "interventions"),
    needs_activations=True,
    world_kind=(CellWorld, StreetWorld),
)
