"""`papergap probe`."""

import os
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import click

from papergap.cli.shared import FOLDER, json_option, seed_option
from papergap.errors import InputError, unknown
from papergap.files import to_json
from papergap.probing.outcome import QUESTIONS, Report
from papergap.report.text import printable


@click.command()
@click.argument("reference", metavar="FILE.py:NAME")
@click.option("--skip", multiple=True, type=click.Choice(list(QUESTIONS)), metavar="PROBE", help="Repeatable.")
@seed_option
@json_option
@click.option("--save", type=FOLDER, help="Add the result to probes.json and probes.md in this folder.")
@click.option("--label", help="The name to save it under.  [default: NAME]")
@click.option("--origin", help="Saved with it: where the code is from.")
@click.option("--commit", help="Saved with it: the version of that code.")
@click.option("--note", help="Saved with it: sizes and settings.")
@click.option("--confirm", multiple=True, metavar="PROBE=TEXT", help="Saved with it: how a finding was confirmed.")
def probe(
    reference: str,
    skip: Sequence[str],
    seed: int,
    as_json: bool,
    save: Path | None,
    label: str | None,
    confirm: Sequence[str],
    **about: str | None,
) -> None:
    """Look for common surprises in any torch forecaster. This runs FILE.py.

    NAME() returns (model, example), or a dict that may also hold train and loader. The probes are dead-parameters,
    batch-dependence, gradient, randomness, ignored-inputs and series-order; with train, stale-gradients; with loader,
    scaler-leak and dropped-windows.

    Exit status: 0 nothing found, 1 a finding, a model that raises or no probe run, 2 bad usage.
    """
    from papergap.report.probes_page import PROBES, save_probes

    confirmations = dict(map(_confirmation, confirm))
    if save:
        save = save.absolute()  # the user's code may change directory
        PROBES.check_destination(save)
    elif label or confirm or any(about.values()):
        raise InputError("--label, --origin, --commit, --note and --confirm need --save")

    from papergap.probing.running import probe_reference
    from papergap.provenance import machine

    with _prints_to_stderr():
        report = probe_reference(reference, seed, skip)
    result = report.as_dict() | {"seed": seed}
    click.echo(to_json(result) if as_json else _text(report), nl=False)
    if save:
        if unfounded := [name for name in confirmations if name not in report.found]:
            raise InputError(f"--confirm names {unfounded[0]}, which found nothing; the result was not saved")
        extra = {"confirmations": confirmations, "machine": machine()}
        save_probes(save, label or reference.rpartition(":")[2], result | dict(sorted(about.items())) | extra)
    sys.exit(0 if report.passed else 1)


def _confirmation(pair: str) -> tuple[str, str]:
    name, _, text = pair.partition("=")
    if not text.strip():
        raise InputError(f"--confirm takes PROBE=TEXT, not {pair!r}")
    if name not in QUESTIONS:
        raise unknown("probe", name, QUESTIONS)
    return name, text


@contextmanager
def _prints_to_stderr() -> Iterator[None]:
    """Also those of the user's compiled code and child processes."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def _text(report: Report) -> str:
    lines = []
    for name, outcome in report.outcomes.items():
        head = f"{name:<18}{outcome.status:<9}"
        lines += textwrap.wrap(printable(outcome.detail), 110, initial_indent=head, subsequent_indent=" " * len(head))
    verdicts = {
        "raised": f"The model raised {printable(report.error)}" if report.error else "The code raised under a probe.",
        "found": f"Found: {', '.join(report.found)}. A finding is a property of the code, and may be intended.",
        "clear": "Nothing found by the probes that ran.",
        "not run": "No probe could run.",
    }
    return "\n".join([*lines, "", verdicts[report.verdict], ""])
