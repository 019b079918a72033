"""The gate against ports that share no code with ours, in bulk: `python -m tests.gate.trials [MODEL]...`.

It takes some minutes a model, writes reports/gate-trials.json, and exits with 1 if a target is missed.
"""

import itertools
import json
import random
import sys
from importlib import import_module
from pathlib import Path

import torch

from papergap.files import staged, to_json
from papergap.foreign import observing
from papergap.foreign.adapted import Adapted
from papergap.gate.checking import check, record
from papergap.gate.comparing import gap
from papergap.gate.target import target

RESULTS = Path(__file__).parents[2] / "reports" / "gate-trials.json"
PAIRS, SEEDS = 30, 100
LEAST_SHARE_OF_PAIRS = 0.9
HARD_PAIRS = {
    "msgnet": [("no-position-embedding", "norm-after-last-layer-only")],  # a wrong swap matches more stages at first
    "stemgnn": [("key-query-exchanged", "direct-multi-step"), ("column-degrees", "softmax-over-rows")],
}


def without_effect(model, planted):
    """Those that leave the plain port's forecast and gradient as they are, by its own account and not the gate's."""
    plain, convention = import_module(f"tests.ports.plain_{model}"), target(model).checkpoint.CONVENTION

    def results(faults):
        for probe in record(model, None).traces:
            port = Adapted(plain.port(*faults), probe.meta["args"], convention, probe.arrays["y"].shape[1]).double()
            port.take({key: torch.tensor(array) for key, array in probe.group("state").items()})
            inputs, y = probe.inputs(torch.float64), torch.tensor(probe.arrays["y"]).double()
            yield {"": observing.forecast(port, inputs)}
            yield observing.gradient(port, inputs, y)

    return {id for id in planted if max(map(gap, results(planted), results(set(planted) - {id}), strict=True)) < 1e-10}


def naming(model, plain, planted):
    verdict = check(model, plain.port(*planted))
    sets = [set(ids) for ids in (verdict.explained_by, *verdict.alternatives)]
    if set(planted) in sets:
        result = "named" if len(sets) == 1 else "named among equals"
    elif set(planted) - without_effect(model, planted) in sets:
        result = "named but for one without effect" if verdict.explained_by else "without effect"
    elif not any(each <= set(planted) for each in sets):
        result = "wrong"
    else:
        result = "partly named" if verdict.explained_by else verdict.outcome
    said = {"explained_by": verdict.explained_by, "alternatives": verdict.alternatives, "masked": verdict.masked}
    return {"planted": list(planted), "result": result} | (said if result != "named" else {})


def locating(model, plain, fault):
    verdict = check(model, plain.port(fault))
    place = verdict.stage._asdict() if verdict.stage else {}
    return {"planted": fault, "stage": plain.UNLISTED[fault], "outcome": verdict.outcome} | place


def correct_ports(model, plain):
    ports = [plain.Correct, plain.Reordered]
    verdicts = [check(model, ports[seed % 2], seed=seed) for seed in range(SEEDS)]
    checks = [each for verdict in verdicts for each in verdict.checks]
    names = dict.fromkeys(each.name for each in checks)
    return {
        "seeds": SEEDS,
        "false_alarms": [{"seed": v.seed, "outcome": v.outcome} for v in verdicts if not v.passed],
        "least_margin": {name: min(each.margin for each in checks if each.name == name) for name in names},
    }


def trials(model):
    plain = import_module(f"tests.ports.plain_{model}")
    compatible = [pair for pair in itertools.combinations(plain.FAULTS, 2) if not target(model).conflict(set(pair))]
    return {
        "alone": [naming(model, plain, [fault]) for fault in plain.FAULTS],
        "pairs": [naming(model, plain, pair) for pair in random.Random(1).sample(compatible, PAIRS)],
        "hard_pairs": [naming(model, plain, pair) for pair in HARD_PAIRS.get(model, ())],
        "unlisted": [locating(model, plain, fault) for fault in plain.UNLISTED],
        "correct": correct_ports(model, plain),
    }


def misses(model, found):
    def named(row):
        return row["result"].startswith(("named", "without effect"))

    def located(row):
        # A port that computes a stage rightly and then spoils it does hold that stage, as the last that matches.
        return row["outcome"] == "unexplained" and row["stage"] in (row.get("last_match"), row.get("first_mismatch"))

    too_few = sum(map(named, found["pairs"])) < LEAST_SHARE_OF_PAIRS * len(found["pairs"])
    return [
        *(row for row in found["alone"] + found["hard_pairs"] if not named(row)),
        *(row for row in found["pairs"] if row["result"] == "wrong" or (too_few and not named(row))),
        *(row for row in found["unlisted"] if not located(row)),
        *found["correct"]["false_alarms"],
    ]


def main(models):
    missed = []
    for model in models or ("fouriergnn", "msgnet", "stemgnn"):
        found = trials(model)
        results = json.loads(RESULTS.read_text("utf-8"))["models"] if RESULTS.exists() else {}
        with staged(RESULTS.parent) as stage:
            (stage / RESULTS.name).write_text(to_json({"format": 1, "models": results | {model: found}}), "utf-8")
        missed += misses(model, found)
        print(model, "misses:", misses(model, found) or "none", flush=True)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
