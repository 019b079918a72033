"""A verdict of the gate, from its JSON, for a terminal and as Markdown."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from papergap.catalogue.audit import find
from papergap.gate.probing import STATISTICS
from papergap.report.text import columns, literal, number, printable

Json = dict[str, Any]
Quote = Callable[[str], str]

_OUTCOMES = {
    "match": "it matches {side}",
    "explained": "it differs from {side} by {ids}",
    "unexplained": "it differs from {side}, unexplained",
    "stale-waiver": "a waiver no longer applies",
    "initialisation": "its fresh weights are drawn otherwise",
    "dropout": "its dropout has another effect",
    "raised": "it raised an exception",
    "hung": "it hung",
    "crashed": "it ended its process",
    "not-finite": "it returned NaN or infinity",
    "keys": "its state keys or shapes are not the authors'",
    "output": "it did not return a forecast of the expected shape",
}
_SIDES = {"official": "the authors' code", "paper": "the paper's side"}


def headline(verdict: Json) -> str:
    side = _SIDES[verdict["against"]] + " with the waived departures" * bool(verdict["waived"])
    return _OUTCOMES[verdict["outcome"]].format(side=side, ids=", ".join(verdict["explained_by"]))


def figure(value: float | None) -> str:
    return number(value, 2)


def closest_checks(verdict: Json) -> list[Json]:
    """Of each kind, the one with the least margin. In stored JSON, a gap that is not finite is null."""

    def share(check: Json) -> float:
        return math.inf if check["gap"] is None or not check["tolerance"] else check["gap"] / check["tolerance"]

    names = dict.fromkeys(check["name"] for check in verdict["checks"])
    return [max((check for check in verdict["checks"] if check["name"] == name), key=share) for name in names]


def table(verdict: Json, quote: Quote) -> list[list[str]]:
    rows = [["check", "closest probe", "gap", "tolerance", "result"]]
    for check in closest_checks(verdict):
        unit = " s.e." * (check["name"] in STATISTICS)
        margin = "passed" if not check["gap"] else f"passed, margin {figure(check['margin'])}×"
        result = margin if check["passed"] else "waived" if check["name"] in verdict["waived"] else "FAILED"
        sizes = (figure(check[part]) + unit for part in ("gap", "tolerance"))
        rows.append([check["name"], quote(check["probe"]), *sizes, result])
    return rows if verdict["checks"] else []


def problem_lines(problems: list[Json], quote: Quote = printable) -> list[str]:
    """A problem that every probe meets is told once."""
    lines = []
    for problem in {problem["kind"]: problem for problem in reversed(problems)}.values():
        probes = ", ".join(str(other["probe"]) for other in problems if other["kind"] == problem["kind"])
        lines.append(f"{f'On {probes}' if problem['probe'] else 'On import'}: {problem['message']}")
        if "__init__()" in problem["message"]:
            lines.append("The class must take the authors' arguments. Subclass it with a constructor that does.")
        if arguments := problem["arguments"]:
            lines.append(f"Arguments of {problem['probe']}: " + ", ".join(f"{k}={v!r}" for k, v in arguments.items()))
        if keys := problem["keys"]:
            lines += [f"Only the authors have: {key} {shape}" for key, shape in keys["only_authors"].items()]
            lines += [f"Only the port has: {key} {shape}" for key, shape in keys["only_port"].items()]
            lines += ["{key} is {port} in the port and {authors} in theirs".format(**k) for k in keys["other_shape"]]
            if keys["likely_pairs"]:
                lines.append(f"Likely pairs, to check and set on the class: KEYS = {keys['likely_pairs']}")
    return [quote(line) for line in lines]


def cause_lines(cause: Json, quote: Quote) -> list[str]:
    changes = [(what, cause[f"{what}_change"]) for what in ("forecast", "gradient")]
    moved = " and ".join(f"the {what} by up to {figure(size)}" for what, size in changes if size and size > 1e-9)
    effect = f"Effect: starts at stage {cause['stage']}" + f"; moves {moved} of its largest value" * bool(moved)
    return [quote(line) for line in (f"Port: {cause['port']}", f"Expected: {cause['expected']}", f"{effect}.")]


def remarks(verdict: Json, quote: Quote) -> list[str]:
    lines = []
    if residual := verdict["residual"]:
        sizes = f"{figure(residual['gap'])} in {residual['name']}, with a tolerance of {figure(residual['tolerance'])}"
        lines.append(f"With these changes our model reproduces the port on every probe. The closest gap is {sizes}.")
    lines += [f"Cannot be told apart from: {' + '.join(ids)}." for ids in verdict["alternatives"]]
    if verdict["masked"]:
        lines.append(f"These would then change nothing, and cannot be ruled out: {', '.join(verdict['masked'])}.")
    if verdict["unexplained"]:
        lines.append(f"No known swaps and traps that were tried reproduce it. {_place(verdict)}")
    lines += [f"In {c['name']}: {c['detail']}." for c in closest_checks(verdict) if _needs_detail(c)]
    if verdict["gradient"]:
        lines.append(f"It has the {verdict['gradient']} gradient.")
    for id, reason in verdict["waived"].items():
        stale = id in verdict["stale_waivers"]
        lines.append(f"The waiver of {id} no longer applies; remove it." if stale else f"Waived: {id}. {reason}")
    if verdict["extra_keys"]:
        lines.append(f"Not in the authors' state, so left as built: {', '.join(verdict['extra_keys'])}.")
    if verdict["not_compared"]:
        lines.append(f"Not compared: {', '.join(verdict['not_compared'])}.")
    return [quote(line) for line in lines]


def _needs_detail(check: Json) -> bool:
    return not check["passed"] and check["name"] in STATISTICS


def _place(verdict: Json) -> str:
    if stage := verdict["stage"]:
        last = f"The last stage that matches is {stage['last_match']}" if stage["last_match"] else "No stage matches"
        return f"{last}; the next, which does not, is {stage['first_mismatch']}."
    first = next(check for check in closest_checks(verdict) if not check["passed"])
    return {
        "forecast": "The trace holds no intermediate values, so the stage is not known.",
        "windows": "Whole batches match, and a window that is forecast alone does not.",
        "gradient": f"The forecasts match. The gradient differs most at {first['detail']}.",
        "steps": "Forecasts and gradients match until the weights are stepped; something may be cached.",
    }[first["name"]]


def as_text(verdict: Json) -> str:
    title = f"{'PASSED' if verdict['passed'] else 'FAILED'}: {verdict['candidate']}, as {find(verdict['model']).title}"
    blocks = [[printable(f"{title}: {headline(verdict)}."), *problem_lines(verdict["problems"])]]
    for cause in verdict["causes"]:
        lines = [*cause_lines(cause, printable), *cause["authors_code"]]
        blocks.append([f"{cause['id']} ({cause['kind']})", *(f"  {line}" for line in lines)])
    blocks += [remarks(verdict, printable), columns(table(verdict, printable)).splitlines()]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def markdown_body(verdict: Json) -> str:
    blocks = [[f"- {line}" for line in problem_lines(verdict["problems"], literal)]]
    for cause in verdict["causes"]:
        links = ", ".join(f"[{literal(link.rpartition('/')[2])}]({link})" for link in cause["authors_code"])
        lines = [*cause_lines(cause, literal), *[f"The authors' code: {links}"] * bool(links)]
        blocks += [[f"**`{cause['id']}`** ({cause['kind']})"], [f"- {line}" for line in lines]]
    blocks += [[line] for line in remarks(verdict, literal)]
    if rows := table(verdict, literal):
        blocks.append([f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])])
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def as_markdown(verdict: Json) -> str:
    title = f"{'Passed' if verdict['passed'] else 'Failed'}: {literal(verdict['candidate'])}"
    return f"### {title}\n\nAs {find(verdict['model']).title}, {headline(verdict)}.\n\n{markdown_body(verdict)}"


def add_to_step_summary(verdict: Json) -> None:
    """GitHub Actions shows this file on a run's page."""
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(name).open("a", encoding="utf-8") as summary:
            summary.write(as_markdown(verdict) + "\n")
