"""The gate from end to end."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from papergap.errors import InputError
from papergap.gate import statistics
from papergap.gate.candidates import Evidence, Problem, gather, is_trace
from papergap.gate.causes import cause
from papergap.gate.comparing import QUANTITIES
from papergap.gate.judging import Judge
from papergap.gate.probing import STATISTICS
from papergap.gate.questions import question_from_checkpoint, questions
from papergap.gate.search import explain
from papergap.gate.stages import locate
from papergap.gate.target import Departures, target
from papergap.gate.traces import Trace
from papergap.gate.verdict import Verdict
from papergap.gate.waivers import read_waivers
from papergap.measure.threads import threads


def check(
    model: str,
    candidate: Any,
    *,
    against: str = "official",
    waivers: str | Path | None = None,
    seed: int = 0,
    python: str | None = None,
    timeout: float = 60,
    weights: str | Path | None = None,
    arguments: Mapping[str, Any] | None = None,
) -> Verdict:
    """`candidate` is a class, `FILE.py:NAME`, `package.module:NAME`, a trace or a folder of traces. This runs its code.

    `weights` is a state dict that the authors' class saved, made with `arguments`; it becomes one more probe.
    """
    gated = target(model)
    waived = read_waivers(Path(waivers), gated) if waivers else {}
    expected = gated.side(against) ^ (waived.keys() - STATISTICS)
    if rivals := gated.conflict(frozenset(expected)):
        raise InputError(f"{rivals[0]} and {rivals[1]} exclude each other, so these waivers describe no port")
    if is_trace(candidate) and (python or weights):
        raise InputError("a trace has been run already, so it takes neither an interpreter nor weights")
    if arguments and not weights:
        raise InputError("arguments describe a file of weights, and none is given")

    def asked(fixed: dict[str, Any]) -> list[Trace]:
        own = [question_from_checkpoint(gated, Path(weights), fixed | dict(arguments or {}), seed)] if weights else []
        return questions(gated, fixed, seed) + own

    name = str(candidate) if isinstance(candidate, str | Path) else getattr(candidate, "__qualname__", "the class")
    verdict = Verdict(model=gated.name, candidate=name, against=against, seed=seed, waived=waived)
    with _undisturbed():
        evidence = gather(gated, candidate, asked, python, timeout)
        verdict.problems = evidence.problems
        if evidence.traces:
            _compare(verdict, Judge(gated, evidence.traces), frozenset(expected), evidence)
    return verdict


def record(model: str, candidate: Any, *, seed: int = 0, python: str | None = None, timeout: float = 60) -> Evidence:
    """The traces of a class. Without one, the probes alone, for another framework to add its results to."""
    gated = target(model)
    if is_trace(candidate):
        raise InputError(f"{str(candidate)!r} must be FILE.py:NAME or package.module:NAME")
    with _undisturbed():
        if candidate is None:
            return Evidence(questions(gated, {}, seed))
        return gather(gated, candidate, lambda fixed: questions(gated, fixed, seed), python, timeout)


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """One thread and float32, whatever the caller has set. Its settings and random state return afterwards."""
    dtype = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with threads(1), torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_default_dtype(dtype)


def _compare(verdict: Verdict, judge: Judge, expected: Departures, evidence: Evidence) -> None:
    verdict.torch = evidence.traces[0].meta.get("torch")
    verdict.extra_keys = sorted({key for trace in evidence.traces for key in trace.meta.get("extra_keys", ())})
    for bench in judge.benches:
        if (shape := bench.trace.arrays["forecast"].shape) != bench.shape:
            message = f"its forecast has shape {list(shape)}, and [B, H, N] is {list(bench.shape)}"
            verdict.problems.append(Problem("output", message, bench.trace.name, bench.trace.meta["args"]))
            return
    if judge.screen(expected) is None:
        raise InputError(f"the waived departures cannot be made together on the {verdict.against} side")

    judgement = judge.judge(expected)
    verdict.checks, verdict.gradient = judgement.checks, judgement.gradient
    found = expected if judgement.passed else _explain(verdict, judge, expected)
    if found is not None and any(trace.has_gradient for trace in evidence.traces):
        idle = [id for id in verdict.waived if id not in (*STATISTICS, *verdict.stale_waivers)]
        verdict.stale_waivers += [id for id in idle if judge.reproduces(found ^ {id})]

    for bench in judge.benches:
        if bench.trace.group("init"):
            verdict.checks.append(statistics.initialisation(bench))
        # Dropout's effect depends on the rest of the model, so it is compared only once that is known.
        if "dropout" in bench.trace.arrays and found is not None:
            verdict.checks.append(statistics.dropout(bench, found))
    made = {check.name for check in verdict.checks}
    failed = {check.name for check in verdict.checks if not check.passed}
    verdict.stale_waivers += [name for name in STATISTICS if name in verdict.waived and name in made - failed]
    verdict.not_compared = [name for name in (*QUANTITIES, *STATISTICS) if name not in made]


def _explain(verdict: Verdict, judge: Judge, expected: Departures) -> Departures | None:
    explanation, ordered = explain(judge, expected), judge.target.ordered
    if explanation is None:
        differing = {check.probe for check in verdict.checks if check.name == "forecast" and not check.passed}
        places = (locate(bench, expected) for bench in judge.benches if bench.trace.name in differing)
        verdict.unexplained, verdict.stage = True, next(filter(None, places), None)
        return None
    found, changes = explanation.departures, ordered(explanation.departures ^ expected)
    verdict.stale_waivers = [id for id in changes if id in verdict.waived]
    verdict.causes = [cause(judge, found, id) for id in changes if id not in verdict.waived]
    verdict.alternatives = [ordered(each ^ expected) for each in explanation.alternatives]
    verdict.masked = explanation.masked
    judgement = judge.judge(found)
    verdict.gradient, verdict.residual = judgement.gradient, min(judgement.checks, key=lambda check: check.margin)
    return found
